"""`llscope record` on JIT hosts that know nothing of it. The oracles are the counts that the programs keep
themselves, and what each host does alone."""

import collections
import gzip
import os
import pathlib
import shutil
import signal
import unittest

from needs import DEBIAN_LIBRARIES, peer
from support import (BUILD, CLANG, HOST_BUILD, LLSCOPE, LLVM_BIN, LLVM_MAJOR, OTHER_PROCESSOR, PROCESSOR,
                     ROOT, CommandTest, long, matrix)

LLI = LLVM_BIN / "lli"
OLD_LLVM = DEBIAN_LIBRARIES / "libLLVM-14.so.1"
EVERYTHING = "--collect=calls,blocks,memory"

LLI_KINDS = [("--jit-kind=orc",), ("--jit-kind=orc", "--jit-linker=rtdyld"), ("--jit-kind=mcjit",), ("--jit-kind=orc-lazy",),
             ("--jit-kind=orc-lazy", "--compile-threads=2"), ("--jit-kind=orc-lazy", "--jit-linker=rtdyld")]

# It is C and C++, and has one declaration on each line, as clang-repl wants.
COUNTING = """
    #include <stdio.h>
    #include <stdlib.h>
    #define KEEP __attribute__((noinline, disable_tail_calls))
    long walks, evens, odds; volatile int table[256];
    KEEP int even(int x) { evens++; return x / 2; }
    KEEP int odd(int x) { odds++; return 3 * x + 1; }
    int (*volatile steps[2])(int) = {even, odd};
    KEEP int walk(int x) { walks++; return x == 1 ? 0 : 1 + walk(steps[x % 2](x)); }
    KEEP int wide(int x) { volatile char room[3000]; room[x] = 1; return room[x]; }
    KEEP void fill(volatile int *block) { for (int i = 0; i < 100; i++) table[i] = block[i] = walk(i + 1); }
    KEEP int work(void) { int *block = (int *)malloc(400); fill(block); free(block); return wide(5); }
    KEEP int report(void) { return printf("%ld %ld %ld\\n", walks, evens, odds) + fflush(stdout); }
    KEEP int fall(volatile int *nowhere) { return *nowhere + 1; }
"""

# Its `run` calls a function of its own through a pointer, and returns how often.
MODULE = """
    @target = internal global i64 (i64)* @{name}
    define internal i64 @{name}(i64 %count) noinline {{
      %cell = alloca i64
      store i64 %count, i64* %cell
      %old = load i64, i64* %cell
      %new = add i64 %old, 1
      ret i64 %new
    }}
    define i64 @run() {{
    entry:
      br label %loop
    loop:
      %count = phi i64 [0, %entry], [%next, %loop]
      %target = load volatile i64 (i64)*, i64 (i64)** @target
      %next = call i64 %target(i64 %count)
      %again = icmp ult i64 %next, {times}
      br i1 %again, label %loop, label %done
    done:
      ret i64 %next
    }}
"""

# Loads each library that is named, apart from the others, and gives it the words that follow.
LOADER = """
    #define _GNU_SOURCE
    #include <dlfcn.h>
    #include <stdio.h>
    #include <string.h>
    __attribute__((disable_tail_calls)) static void *call(void *(*make)(void *, void *), void *jit, void *builder) {
        return make(jit, builder);
    }
    int main(int count, char **words) {
        for (int start = 1, end; start < count; start = end + 1) {
            for (end = start; end < count && strcmp(words[end], "and"); end++)
                continue;
            words[end] = NULL;
            void *library = dlopen(words[start], RTLD_NOW | RTLD_LOCAL);
            if (!library)
                return puts(dlerror());
            ((void (*)(char **, void *))dlsym(library, "plain_host"))(words + start + 1, call);
        }
        printf("%d\\n", !!dlsym(RTLD_DEFAULT, "LLVMOrcCreateLLJIT"));
    }
"""


class JitTest(CommandTest):
    def bitcode(self, name, source, *options):
        compiler = LLVM_BIN / ("clang++" if name.endswith(".cpp") else "clang")
        self.execute(compiler, "-O1", "-g", "-c", "-emit-llvm", *options, self.write(name, source))
        return name.rpartition(".")[0] + ".bc"

    def record(self, *command, options=(), llscope=LLSCOPE, **settings):
        """Runs the command alone too, and returns the output that both must have."""
        alone = self.execute(*command, status=None, **settings)
        ours = self.execute(llscope, "record", "-q", *options, "--", *command, status=alone.returncode, **settings)
        self.assertEqual((ours.stdout, ours.stderr), (alone.stdout, alone.stderr))
        return ours.stdout

    def calls(self):
        found = collections.Counter()
        for function in self.view("calls")["functions"]:
            found[function["name"].partition("(")[0]] += function["calls"] or 0
        return found

    def notes(self, view="calls"):
        return " ".join(self.view(view)["notes"])

    def check_five_answers(self, output, host):
        """For a run of COUNTING that has ended in `fall`."""
        walks, evens, odds = map(int, output.split())
        self.assertGreater(odds, 1000)
        calls = self.calls()
        self.assertEqual([calls[name] for name in ("walk", "even", "odd", "fill")], [walks, evens, odds, 1])
        (site,) = [site for site in self.view("calls")["indirect_sites"] if site["caller"].startswith("walk")]
        self.assertEqual({target["name"].partition("(")[0]: target["count"] for target in site["observed"]},
                         {"even": evens, "odd": odds})

        (wide,) = [f for f in self.view("stack")["functions"] if f["name"].startswith("wide")]
        self.assertIn(wide["frame_bytes"], range(3000, 3100))
        self.assertEqual((wide["worst_bytes"], wide["jit"]), (wide["frame_bytes"], True))

        objects = self.view("memory")["objects"]
        written = {found["name"]: found["bytes_written"] for found in objects if found["kind"] == "global"}
        self.assertEqual([written[name] for name in ("table", "walks", "odds")], [400, 8 * walks, 8 * odds])
        self.assertEqual([(found["bytes"], found["bytes_written"]) for found in objects
                          if found["kind"] == "heap" and (found["function"] or "").startswith("work")], [(400, 400)])

        crash = self.view("backtrace")
        frames = [((frame["function"] or "").partition("(")[0], frame["library"]) for frame in crash["frames"]]
        self.assertEqual(crash["signal"], "SIGSEGV")
        self.assertIn("fall", dict(frames))
        self.assertIn(("main", os.path.realpath(host)), [(name, path and os.path.realpath(path)) for name, path in frames])

        passes = self.view("passes")
        self.assertGreater(passes["codegen_ns"], 0)
        self.assertIn("walk", {f["name"].partition("(")[0] for f in passes["functions"]})
        return passes


# LLVM's own report of a crash would start its symbolizer.
QUIET_CRASH = {"LLVM_DISABLE_SYMBOLIZATION": "1"}
# An emulator would put RuntimeDyld's sections beyond each other's reach.
NEAR_SECTIONS = {"QEMU_RESERVED_VA": "4G"}


class Lli(JitTest):
    def test_five_answers_beside_a_built_program(self):
        # An emulator fails when LLVM's handler raises the signal again.
        prelude = "signal(SIGSEGV, SIG_DFL);" if HOST_BUILD else ""
        program = self.bitcode("a.c", "#include <signal.h>" + COUNTING
                               + f"int main(void) {{ {prelude} work(); report(); return fall(NULL); }}")
        self.llscope("cc", "-O2", "-o", "built", self.write("built.c", """
            __attribute__((noinline)) void native(void) { __asm__ volatile(""); }
            int main(void) { for (int i = 0; i < 77; i++) native(); }"""))
        for kind in [*matrix(LLI_KINDS[:4]), *matrix(LLI_KINDS[4:])]:
            with self.subTest(kind=kind):
                ours = self.llscope("record", "-q", EVERYTHING, "--", "sh", "-c", './built && exec "$@"', "sh", LLI, *kind,
                                    program, status=None, env=QUIET_CRASH | NEAR_SECTIONS)
                self.assertIn(ours.returncode, (-signal.SIGSEGV, 128 + signal.SIGSEGV))
                self.check_five_answers(ours.stdout, LLI)
                self.assertEqual(self.calls()["native"], 77)

    def test_calls_are_the_default_and_can_be_turned_off(self):
        program = self.bitcode("a.c", COUNTING + "int main(void) { work(); report(); return 7; }")
        walks = int(self.record(LLI, program).split()[0])
        self.assertEqual((self.calls()["walk"], self.view("memory")["reads"]), (walks, None))
        self.assertIsNone(self.view("passes")["optimize_ns"])
        self.record(LLI, program, options=["--collect=none"])
        wide = self.functions("stack")["wide"]
        self.assertEqual((self.calls()["walk"], wide["instrumented"], wide["removed"]), (0, False, True))
        self.record(LLI, program, options=["--no-jit"])
        self.assertNotIn("wide", self.functions("stack"))

    def test_exceptions_threads_and_forks(self):
        program = self.bitcode("a.cpp", """
            #include <pthread.h>
            #include <stdio.h>
            #include <sys/wait.h>
            #include <unistd.h>
            __attribute__((noinline)) void risk(int turn) { if (turn % 3 == 0) throw turn; }
            void *work(void *) {
                long caught = 0;
                for (int turn = 0; turn < 30; turn++)
                    try { risk(turn); } catch (int) { caught++; }
                return (void *)caught;
            }
            int main() {
                pthread_t thread;
                void *caught;
                pthread_create(&thread, nullptr, work, nullptr);
                pthread_join(thread, &caught);
                if (fork() == 0)
                    _exit((long)work(nullptr));
                int status;
                wait(&status);
                printf("%ld %d\\n", (long)caught, WEXITSTATUS(status));
                return 5;
            }""")
        for kind in matrix([LLI_KINDS[3], *LLI_KINDS[:3]]):
            if PROCESSOR == "aarch64" and kind in LLI_KINDS[1:3]:
                continue  # RuntimeDyld cannot link this program there.
            with self.subTest(kind=kind):
                self.assertEqual(self.record(LLI, *kind, program, options=[EVERYTHING]), "10 10\n")
                self.assertEqual((self.calls()["risk"], self.calls()["work"]), (60, 2))

    def test_traces_allocators_and_windows(self):
        program = self.bitcode("a.c", """
            #include <llscope/annotate.h>
            #include <stdlib.h>
            __attribute__((noinline)) void touch(volatile char *block) { *block = 1; }
            __attribute__((noinline, disable_tail_calls)) void *take(size_t size) { return malloc(size); }
            int main(void) {
                char *block = take(48); // the allocation
                touch(block);
                LLSCOPE_START();
                for (int i = 0; i < 3; i++)
                    touch(block + i);
                LLSCOPE_STOP();
                touch(block);
            }""", "-I", ROOT / "include")
        self.record(LLI, program, options=["--trace=calls,memory", "--allocator=take"])
        self.assertEqual(self.calls()["touch"], 3)
        (block,) = [found for found in self.view("memory")["objects"] if found["bytes_written"]]
        self.assertEqual((block["line"], block["bytes_written"]), (self.line_of("a.c", "the allocation"), 3))
        self.assertEqual(self.llscope("trace").stdout.count("write"), 3)

    def test_what_llvm_allocates_is_left_out(self):
        self.record(LLI, self.bitcode("a.c", COUNTING + "int main(void) { work(); }"), options=["--collect=memory"])
        # lli itself makes a few hundred.
        self.assertLess(sum(found["allocations"] for found in self.view("memory")["objects"]), 1000)

    def test_the_host_goes_on_after_the_recording(self):
        program = self.bitcode("a.c", COUNTING + """
            #include <unistd.h>
            int main(void) { walk(1); while (access("llscope.db", F_OK)) usleep(10000); work(); report(); }""")
        ours = self.llscope("record", "-q", "--duration=300ms", EVERYTHING, "--", LLI, "--jit-kind=orc-lazy", program)
        self.assertEqual(ours.stdout, self.execute(LLI, program).stdout)
        self.assertEqual(self.calls()["fill"], 0)

    def test_perf_is_told_of_the_code(self):
        program = self.bitcode("a.c", "#include <stdio.h>\n#include <unistd.h>\nint main(void) { printf(\"%d\", getpid()); }")
        perf_map = pathlib.Path(f"/tmp/perf-{self.llscope('record', '-q', '--expose=perf', '--', LLI, program).stdout}.map")
        self.addCleanup(perf_map.unlink)
        self.assertRegex(perf_map.read_text(), r"(?m)^[0-9a-f]+ [0-9a-f]+ main$")

    def test_the_object_cache_gets_no_probes(self):
        program = self.bitcode("a.c", COUNTING + "int main(void) { work(); report(); }")
        for kind in matrix([LLI_KINDS[2], LLI_KINDS[4], LLI_KINDS[0]]):
            with self.subTest(kind=kind):
                cache = self.folder / kind[0].partition("=")[2]
                command = (LLI, *kind, "--enable-cache-manager", f"--object-cache-dir={cache}/", program)
                cold = self.llscope("record", "-q", "--", *command).stdout
                self.assertEqual(self.calls()["walk"], int(cold.split()[0]))
                # Alone, it would crash in a probe. It also fills the cache for the run after it.
                self.assertEqual(self.record(*command), cold)
                self.assertTrue(list(cache.rglob("*.o")))
                self.assertEqual(self.calls()["walk"], int(cold.split()[0]))

    def test_code_that_runs_elsewhere_gets_no_probes(self):
        program = self.bitcode("a.c", COUNTING + "int main(void) { work(); report(); return 7; }")
        self.record(LLI, "--force-interpreter", self.write("b.ll", "define i32 @main() {\n  ret i32 7\n}"))
        self.assertIn("interpreter", self.notes())
        child = LLVM_BIN / "lli-child-target"
        if not child.exists():
            self.skipTest("this LLVM comes without lli-child-target")
        output = self.record(LLI, "--jit-kind=mcjit", "--remote-mcjit", f"--mcjit-remote-process={child}", program)
        self.assertRegex(output, r"^\d+ ")
        self.assertIn("another process", self.notes())

    def test_a_compiler_is_left_alone(self):
        self.write("a.c", COUNTING)
        self.execute(CLANG, "-O2", "-c", "a.c", "-o", "alone.o")
        loads = self.llscope("record", "-q", "--", "env", "LD_DEBUG=files", CLANG, "-O2", "-c", "a.c").stderr
        self.assertIn("llscope-runtime", loads)
        self.assertNotIn("llscope-agent", loads)
        self.assertEqual((self.folder / "a.o").read_bytes(), (self.folder / "alone.o").read_bytes())


@unittest.skipUnless((LLVM_BIN / "clang-repl").exists(), "this LLVM comes without clang-repl")
class ClangRepl(JitTest):
    def test_five_answers_and_the_optimiser(self):
        script = COUNTING + "int done = work() + report();\nint fallen = fall(nullptr);\n"
        ours = self.llscope("record", "-q", EVERYTHING, "--", LLVM_BIN / "clang-repl", "-Xcc", "-O1", "-Xcc", "-g",
                            stdin=script, status=None, env=QUIET_CRASH)
        passes = self.check_five_answers(ours.stdout.replace("clang-repl> ", ""), LLVM_BIN / "clang-repl")
        self.assertGreater(passes["optimize_ns"], 0)
        self.assertIn(("InstCombinePass", "walk(int)"), {(pair["pass"], pair["function"]) for pair in passes["pairs"]})
        self.assertEqual([note for note in passes["notes"] if "optimis" in note], [])

    @long
    def test_an_executor_in_another_process_gets_no_probes(self):
        if LLVM_MAJOR < 22:
            self.skipTest("this clang-repl has no executor")
        (runtime,) = LLVM_BIN.parent.glob(f"lib/clang/*/lib/linux/liborc_rt-{PROCESSOR}.a")
        output = self.record(LLVM_BIN / "clang-repl", f"--oop-executor={LLVM_BIN}/llvm-jitlink-executor",
                             f"--orc-runtime={runtime}", stdin=COUNTING + "int done = work() + report();\n")
        self.assertRegex(output, r"\d+ \d+ \d+")
        self.assertIn("its executor may run", self.notes())


class HostInALibrary(JitTest):
    def setUp(self):
        super().setUp()
        self.execute(CLANG, "-O1", self.write("loader.c", LOADER), "-o", "loader")
        self.write("first.ll", MODULE.format(name="first", times=5))
        self.write("second.ll", MODULE.format(name="second", times=7))

    def host(self, name="host.so", *libraries):
        include, folder, own = self.execute(LLVM_BIN / "llvm-config", "--includedir", "--libdir", "--libs").stdout.split()
        self.execute(CLANG, "-w", "-shared", "-fPIC", "-isystem", include, ROOT / "tests/programs/plain_host.c", "-o", name,
                     "-Wl,--no-as-needed", f"-Wl,-rpath,{folder}", f"-L{folder}", *(libraries or [own]))
        return f"./{name}"

    def jit_functions(self):
        return {f["name"] for f in self.view("stack")["functions"] if f["jit"] and f["frame_bytes"]}

    def test_removed_code_keeps_its_calls(self):
        host = self.host()
        for kind in ("jitlink", "rtdyld", "mcjit"):
            with self.subTest(kind=kind):
                self.assertEqual(self.record("./loader", host, kind, "remove", "first.ll", "second.ll"), "5\n7\n0\n")
                self.assertEqual(sorted([(target["name"], target["count"]) for target in site["observed"]]
                                        for site in self.view("calls")["indirect_sites"]), [[("first", 5)], [("second", 7)]])
                self.assertTrue(self.functions("calls")["first"]["removed"])

    def test_the_optimiser_is_timed(self):
        host = self.host()
        for when in ("early", "late"):
            with self.subTest(when=when):
                self.record("./loader", host, when, "first.ll")
                passes = self.view("passes")
                # Each pass runs on both functions, and only `first` has a variable to promote.
                self.assertEqual([(row["runs"], row["changed_runs"]) for row in passes["passes"] if row["name"] == "SROAPass"],
                                 [(2, 1)])
                self.assertEqual(passes["notes"], [])
        self.record("./loader", host, "each", "first.ll")
        runs = [row["runs"] for row in self.view("passes")["passes"] if row["name"] == "SROAPass"]
        self.assertEqual(runs, [1] if LLVM_MAJOR >= 20 else [])
        self.assertIn("nonsense", self.record("./loader", host, "late", "first.ll", env={"PIPELINE": "nonsense"}))

    @peer(OLD_LLVM)
    def test_two_llvms_are_kept_apart(self):
        old, new = self.host("old.so", OLD_LLVM), self.host()
        output = self.record("./loader", old, "rtdyld", "late", "first.ll", "and", new, "late", "second.ll")
        self.assertEqual((output, self.calls()["first"], self.calls()["second"]), ("5\n7\n0\n", 0, 7))
        self.assertLessEqual({"first", "second"}, self.jit_functions())
        self.assertRegex(self.notes(), r"libLLVM-14.*only for LLVM 18")

    @peer(OLD_LLVM)
    def test_without_a_bridge_code_is_registered_once(self):
        old, new = self.host("old.so", OLD_LLVM), self.host()
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, self.folder / "a copy" / part, symlinks=True)
        llscope = self.folder / "a copy/bin/llscope"
        agents = list((self.folder / "a copy/lib/llscope").glob("llscope-agent-*"))

        def check(host, reason, *words):
            with self.subTest(host=host, words=words):
                self.record("./loader", host, *words, "first.ll", llscope=llscope)
                self.assertIn("first", self.jit_functions())
                self.assertIn(reason, self.notes())

        for agent in agents:
            agent.write_bytes(b"damaged")
        check(new, "cannot be loaded", "rtdyld")
        for agent in agents:
            agent.unlink()
        check(new, "make BRIDGES=", "rtdyld", "gdb")
        for words in ([], ["rtdyld", "gdb"]):
            check(old, "only for LLVM 18", *words)
        # The JITLink of older LLVMs can register code only if their library is in the global scope.
        if "Symbols not found" in self.execute("./loader", new, "gdb", "first.ll", status=None).stdout:
            self.record("./loader", new, "first.ll", llscope=llscope)
            self.assertIn("may have no names", self.notes())
        else:
            for words in ([], ["gdb"]):
                check(new, "make BRIDGES=", *words)

    def test_another_target_gets_no_probes(self):
        self.assertEqual(self.record("./loader", self.host(), "foreign", "rtdyld", "first.ll"), "0\n")
        self.assertIn(OTHER_PROCESSOR, self.notes())

    def test_a_host_with_its_own_session_is_left_to_it(self):
        program = self.write("a.c", COUNTING + "int main(void) { work(); report(); }")
        walks = int(self.record(BUILD / "tests/jit_run", "collect=15", "output=own.db", "quiet=1", program, "--").split()[0])
        self.assertEqual(self.functions("calls", "own.db")["walk"]["calls"], walks)
        self.assertEqual(self.calls()["walk"], 0)
        self.assertIn("libllscope", self.notes())


@long
class OwnMemoryManager(JitTest):
    """As Mesa does, this host keeps its code after it has disposed of the engine."""

    def test_it_takes_the_users_word(self):
        flags = self.execute(LLVM_BIN / "llvm-config", "--cxxflags", "--ldflags", "--libs").stdout.split()
        self.execute(LLVM_BIN / "clang++", self.write("a.cpp", """
            #include <llvm/ExecutionEngine/MCJIT.h>
            #include <llvm/ExecutionEngine/SectionMemoryManager.h>
            #include <llvm/IR/LegacyPassManager.h>
            #include <llvm/IRReader/IRReader.h>
            #include <llvm/Pass.h>
            #include <llvm/Support/SourceMgr.h>
            #include <llvm/Support/TargetSelect.h>
            #include <llvm/Transforms/Utils.h>
            using namespace llvm;
            static SectionMemoryManager lasting;
            struct Lender : RTDyldMemoryManager {
                uint8_t *allocateCodeSection(uintptr_t size, unsigned alignment, unsigned id, StringRef name) override {
                    return lasting.allocateCodeSection(size, alignment, id, name);
                }
                uint8_t *allocateDataSection(uintptr_t size, unsigned alignment, unsigned id, StringRef name, bool ro) override {
                    return lasting.allocateDataSection(size, alignment, id, name, ro);
                }
                bool finalizeMemory(std::string *error) override { return lasting.finalizeMemory(error); }
            };
            int main() {
                InitializeNativeTarget();
                InitializeNativeTargetAsmPrinter();
                LLVMContext context;
                SMDiagnostic problem;
                auto module = parseIRFile("first.ll", problem, context);
                legacy::FunctionPassManager passes(module.get());
                passes.add(createPromoteMemoryToRegisterPass());
                passes.run(*module->getFunction("first"));
                auto *engine = EngineBuilder(std::move(module)).setMCJITMemoryManager(std::make_unique<Lender>()).create();
                auto run = (long (*)())engine->getFunctionAddress("run");
                long before = run();
                delete engine;
                printf("%ld\\n", before + run());
                fflush(stdout);
                _Exit(0);
            }"""), *flags, f"-Wl,-rpath,{LLVM_BIN.parent}/lib", "-o", "host")
        self.write("first.ll", MODULE.format(name="first", times=5))
        self.assertEqual((self.record("./host"), self.calls()["first"]), ("10\n", 0))
        self.assertIn("LLSCOPE_JIT_IN_PROCESS=1", self.notes())
        self.record("./host", env={"LLSCOPE_JIT_IN_PROCESS": "1"})
        first = self.functions("calls")["first"]
        self.assertEqual((first["calls"], first["removed"]), (10, False))
        self.assertIn(("Promote Memory to Register", "optimize", "first"),
                      {(pair["pass"], pair["phase"], pair["function"]) for pair in self.view("passes")["pairs"]})


@long
class Kaleidoscope(JitTest):
    """LLVM's tutorial has a custom ORC stack, and pass managers without callbacks."""

    def test_unmodified(self):
        examples = pathlib.Path("/usr/share/doc") / f"{LLVM_BIN.parent.name}-examples/examples/Kaleidoscope"
        if not examples.exists():
            self.skipTest("this LLVM comes without its examples")
        self.write("Chapter7/toy.cpp", gzip.decompress((examples / "Chapter7/toy.cpp.gz").read_bytes()))
        shutil.copytree(examples / "include", self.folder / "include")
        flags = self.execute(LLVM_BIN / "llvm-config", "--cxxflags", "--ldflags", "--libs").stdout.split()
        self.execute(LLVM_BIN / "clang++", "Chapter7/toy.cpp", *flags, "-rdynamic", "-o", "toy")
        self.record("./toy", stdin="def fib(x) if x < 3 then 1 else fib(x-1) + fib(x-2);\nfib(10);\nfib(5);\n")
        # fib(n) makes 2 fib(n) - 1 calls.
        self.assertEqual((self.calls()["fib"], self.calls()["__anon_expr"]), (109 + 9, 2))
        self.assertIn(("GVNPass", "fib"), {(pair["pass"], pair["function"]) for pair in self.view("passes")["pairs"]})
