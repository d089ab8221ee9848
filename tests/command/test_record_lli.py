"""The oracles of memory and its traces, for programs that lli runs under `llscope record`."""

import test_memory
import test_objects
import test_trace
from support import CLANG, LLSCOPE, LLVM_BIN, ROOT, long


class UnderLli:
    """Makes the tests of `llscope run` compile to bitcode, and record lli."""

    def llscope(self, *arguments, **options):
        if arguments[0] != "run":
            return super().llscope(*arguments, **options)
        words = [str(word) for word in arguments[1:]] + ["--"]
        given, program_arguments = iter(words[:words.index("--")]), words[words.index("--") + 1:-1]
        compiling, recording, sources = ["-O2", "-g", "-w", "-I", ROOT / "include"], [], []
        for word in given:
            if word in ("-q", "--keep-wrappers") or (word.startswith("--") and "=" in word):
                recording.append(word)
            elif word == "-o" or word.startswith("--"):
                recording += [word, next(given)]
            elif word.endswith((".c", ".cpp", ".ll")):
                sources.append(word)
            elif not word.startswith("-l"):
                compiling.append(word)
        if not any(word.startswith("--collect") for word in recording):
            recording.append("--collect=calls,blocks,memory,contexts")
        for source in sources:
            self.execute(CLANG, *compiling, "-c", "-emit-llvm", source, "-o", f"{source}.bc")
        return self.execute(LLSCOPE, "record", "--entry=main", *recording, "--", LLVM_BIN / "lli",
                            *(f"--extra-module={source}.bc" for source in sources[1:]), f"{sources[0]}.bc",
                            *program_arguments, **options)


@long
class Memory(UnderLli, test_memory.Memory):
    test_copies_atomics_and_masks = None  # its IR must not be optimised
    test_a_fault_in_mid_block_loses_nothing_and_invents_nothing = None  # lli has objects of its own


@long
class Objects(UnderLli, test_objects.Objects):
    test_a_child_has_the_objects_of_the_moment_of_its_fork = None  # lli unmaps the global that holds its pool


@long
class MemoryTrace(UnderLli, test_trace.MemoryTrace):
    pass
