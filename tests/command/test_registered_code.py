"""`record` on JITs that it cannot attach to, whose code it knows only from gdb's JIT interface."""

import collections
import re

from needs import needs_header, peer
from support import BUILD, CLANG, HARDENING, LLVM_BIN, PROCESSOR, RETURN_BYTES, ROOT, CommandTest, matrix, not_emulated

# The first function is the entry. NAME_inner spins or crashes, in a function that is inlined into it.
OBJECT = """
    #define KEEP static __attribute__((noinline))
    KEEP long NAME_middle(long n);
    KEEP long NAME_inner(long n);
    long NAME_outer(void) {
        volatile char room[1000];
        room[0] = 1;
        return NAME_middle(room[0]) + 1;
    }
    KEEP long NAME_middle(long n) {
        volatile char *grown = __builtin_alloca((unsigned long)n * 100);
        _Alignas(256) volatile char aligned[300];
        aligned[0] = grown[0] = 0;
        return NAME_inner(n) + aligned[0];
    }
    static inline __attribute__((always_inline)) long inlined(volatile long *sum) {
        WORK; // work
        return *sum;
    }
    KEEP long NAME_inner(long n) {
        volatile long sum = n;
        #ifdef __x86_64__
        __asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
        #else
        __asm__ volatile("mov x19, #0; mov x30, #0" ::: "x19", "x30");
        #endif
        return inlined(&sum); // inner
    }"""
SPIN = "for (long i = 0; i < 100000000; i++) *sum += i & 1"
CRASH = "*sum = *(volatile long *)*sum"


class Registered(CommandTest):
    def make_host(self, *flags):
        self.execute(CLANG, "-O2", "-g", *flags, ROOT / "tests/programs/tiny_jit.c", "-o", "host")

    def make_object(self, name, work):
        self.write(f"{name}.c", OBJECT.replace("NAME", name).replace("WORK", work))
        self.execute(CLANG, "-O2", "-g", "-c", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                     "-fstack-usage", f"{name}.c")
        return f"load:{name}.o"

    def record(self, *steps, options=(), status=0):
        return self.llscope("record", "--collect=samples", *options, "--", "./host", *steps, status=status)

    def sampled_stacks(self):
        """The CPU time of each process's stacks that have JIT code, outermost first."""
        processes = {thread["thread"]: thread["process"] for thread in self.view("stack")["threads"]}
        stacks = collections.Counter()
        for sample in self.view("backtrace")["samples"]:
            names = [frame["function"] for frame in reversed(sample["frames"])]
            if "inlined" in names:
                stacks[(processes[sample["thread"]], *names)] += sample["cpu_ns"]
        return stacks

    def busy_stacks(self):
        # A few samples may come before the rules for unwinding do.
        stacks = self.sampled_stacks()
        return {stack for stack, time in stacks.items() if time > stacks.total() / 10 and stack[1]}

    @staticmethod
    def stack_of(process, name):
        return (process, "main", f"{name}_outer", f"{name}_middle", f"{name}_inner", "inlined")

    def test_a_crash_has_lines_and_callers_without_unwind_tables(self):
        load = self.make_object("a", CRASH)
        for flags in ((), ("-O0",), ("-no-pie",), ("-fvisibility=hidden", HARDENING)):
            with self.subTest(flags=flags):
                self.make_host(*flags)
                self.record(load, "run", status=139)
                crash = self.view("backtrace")
                self.assertEqual([frame["function"] for frame in crash["frames"]],
                                 ["inlined", "a_inner", "a_middle", "a_outer", "main"])
                self.assertEqual([frame["line"] for frame in crash["frames"][:2]],
                                 [self.line_of("a.c", "// work"), self.line_of("a.c", "// inner")])

    def test_frames_and_bounds_come_from_the_machine_code(self):
        self.make_host()
        self.record(self.make_object("a", SPIN))
        functions = self.functions("stack")
        usage = re.search(r"a_outer\t(\d+)", (self.folder / "a.su").read_text())
        self.assertEqual(functions["a_outer"]["frame_bytes"], int(usage[1]) + RETURN_BYTES)
        self.assertEqual(functions["a_outer"]["worst_path"], ["a_outer", "a_middle", "a_inner"])
        self.assertEqual([reason["kind"] for reason in functions["a_outer"]["reasons"]], ["dynamic"])
        self.assertEqual(functions["a_inner"]["worst_bytes"], functions["a_inner"]["frame_bytes"])
        self.assertEqual({(f["jit"], f["removed"]) for f in functions.values()}, {(True, False)})

    def test_an_address_is_named_by_the_code_that_had_it_then(self):
        self.make_host()
        first, second, third = (self.make_object(name, SPIN) for name in "abc")
        # The second is overwritten without a word.
        self.record(first, "run", "withdraw", "unmap", second, "run", third, "run")
        self.assertEqual(self.busy_stacks(), {self.stack_of(0, name) for name in "abc"})
        functions = self.functions("stack")
        self.assertEqual([functions[f"{name}_outer"]["removed"] for name in "abc"], [True, True, False])
        self.assertRegex(self.llscope("stack").stdout, r"a_outer .*\(removed\)")

    def test_each_process_has_its_own_code(self):
        self.make_host()
        first, second, third = (self.make_object(name, SPIN) for name in "abc")
        self.record(first, "fork", "run", "withdraw", "unmap", second, "run", "exit", "run", third, "run")
        self.assertEqual(self.busy_stacks(),
                         {self.stack_of(1, "a"), self.stack_of(1, "b"), self.stack_of(0, "a"), self.stack_of(0, "c")})

    def test_withdrawn_code_lives_until_it_is_unmapped(self):
        self.make_host()
        self.record(self.make_object("a", SPIN), "withdraw", "run")
        self.assertEqual(self.busy_stacks(), {self.stack_of(0, "a")})
        self.assertFalse(self.functions("stack")["a_outer"]["removed"])
        self.record("load:a.o", "withdraw", "unmap")
        self.assertTrue(self.functions("stack")["a_outer"]["removed"])

    def test_a_note_says_why_code_has_no_names(self):
        load = self.make_object("a", SPIN)
        for flags, options, words in ((("-s",), (), "not stripped"), ((), ("--no-jit",), "--no-jit"),
                                      (("-Os",), (), "could not set a hook")):
            if PROCESSOR == "aarch64" and "-Os" in flags:
                continue  # A jump needs no more room than a return.
            with self.subTest(words=words):
                self.make_host(*flags)
                result = self.record(load, "run", options=options)
                self.assertEqual(result.stdout, self.execute("./host", load, "run").stdout)
                self.assertIn(words, " ".join(result.stderr.split()))
                self.assertEqual(self.functions("stack"), {})

    def test_the_notes_do_not_ask_for_a_build(self):
        self.make_host()
        notes = " ".join(self.llscope("record", "./host", self.make_object("a", SPIN)).stderr.split())
        self.assertIn("3 functions of JIT code are known only as machine code", notes)
        self.assertIn("cannot attach to the JIT in the program", notes)
        self.assertNotIn("llscope cc", notes)

    @not_emulated("has no such LLVM")
    @peer("clang-14", "lli-14")
    def test_an_llvm_without_a_bridge(self):
        self.write("b.c", OBJECT.replace("NAME", "b").replace("WORK", CRASH) + "\nint main(void) { return b_outer(); }")
        self.execute("clang-14", "-O2", "-g", "-c", "-emit-llvm", "-fno-optimize-sibling-calls", "b.c")
        for kind in ("orc", "mcjit", "orc-lazy"):
            with self.subTest(kind=kind):
                self.llscope("record", "lli-14", f"--jit-kind={kind}", "b.bc", status=139)
                crash = self.view("backtrace")
                frames = [(frame["function"], bool(frame["library"])) for frame in crash["frames"]]
                self.assertEqual([name for name, in_library in frames if not in_library][:3],
                                 ["inlined", "b_inner", "b_middle"])
                self.assertEqual(frames[-1], ("main", True))


class DerivedRules(CommandTest):
    # readelf's names for the two pointers, and the frame that a call leaves.
    SP, FP, AT_ENTRY = {"x86_64": ("rsp", "rbp", "rsp+8"), "aarch64": ("sp", "x29", "sp+0")}[PROCESSOR]
    # With -Oz, LLVM's tables for AArch64 are right only at calls.
    FOR_SIZE = ("-Oz", "-mavx2") if PROCESSOR == "x86_64" else ("-Os", HARDENING)

    def table_rows(self):
        """Each FDE's end, and its rows: an address, the rule for the frame, and the rule for rbp."""
        text = self.execute("readelf", "--debug-dump=frames-interp", "a.o").stdout
        for start, end, body in re.findall(r"FDE .* pc=(\w+)\.\.(\w+)\n((?:.+\n)*)", text):
            heading, *lines = body.splitlines() or [""]
            rows = [dict(zip(heading.split(), line.split())) for line in lines]
            yield int(start, 16), int(end, 16), rows or [{"LOC": start, "CFA": self.AT_ENTRY}]

    @needs_header("stb/stb_image.h")
    def test_they_agree_with_the_compilers_tables(self):
        self.write("a.c", "#define STB_IMAGE_IMPLEMENTATION\n#define STBI_ONLY_PNG\n#define STBI_ONLY_GIF\n"
                   "#include <stb/stb_image.h>\n" + OBJECT.replace("WORK", CRASH).replace("bp", "bx"))
        for flags in matrix([("-O2",), ("-O0",), ("-O1", "-fno-omit-frame-pointer", "-fstack-clash-protection"),
                             self.FOR_SIZE]):
            with self.subTest(flags=flags):
                self.execute(CLANG, *flags, "-c", "a.c")
                listing = self.execute(BUILD / "tests/procedures", "-s", "a.o").stdout
                steps = {int(address, 16): tuple(map(int, rest))
                         for address, *rest in re.findall(r"step (\w+) (\d+) (\d+) (\d+) (\d+)", listing)}
                code = self.execute(LLVM_BIN / "llvm-objdump", "-d", "--no-show-raw-insn", "a.o").stdout
                after_pops = {int(address, 16) for address in re.findall(r"\tpopq\t.*\n +(?=(\w+):)", code)}
                counts = collections.Counter()
                for start, end, rows in self.table_rows():
                    self.assertIn(start, steps)
                    for address in filter(steps.__contains__, range(start, end)):
                        row = [row for row in rows if int(row["LOC"], 16) <= address][-1]
                        # With -Oz, LLVM drops two arguments with two pops, and writes one row after both.
                        popped = 8 if address in after_pops and address != int(row["LOC"], 16) else 0
                        counts[self.compare(row, popped, *steps[address])] += 1
                self.assertEqual(counts["wrong"], 0)
                self.assertLess(counts["unknown"], counts["right"] / 100)

    def compare(self, row, popped, sp_depth, fp_depth, saved_fp, saved_pc):
        base, _, offset = row["CFA"].partition("+")
        depth = {self.SP: sp_depth, self.FP: fp_depth}.get(base, 0xffffffff)
        if depth == 0xffffffff or 0xffff in (saved_fp, saved_pc):
            return "unknown"

        # A table is late to say that a register is saved, and may never say that it is restored.
        def fits(name, saved):
            rule = row.get(name, "u")
            return rule == f"c-{saved}" or (rule == "u" and base == self.SP) or not saved

        is_right = depth == int(offset) - (popped if base == self.SP else 0) and fits(self.FP, saved_fp) and fits("ra", saved_pc)
        return "right" if is_right else "wrong"
