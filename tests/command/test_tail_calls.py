"""Frames that tail calls removed, against the __LINE__ of each call that a program made."""

import collections
import json
import random

from support import BUILD, CLANG, HARDENING, LLVM_BIN, PROCESSOR, ROOT, CommandTest, matrix

# On AArch64 such a call goes through a register, and its target is said to be unknown.
WITHOUT_PLT = ["-fno-plt"] if PROCESSOR == "x86_64" else []
# Debian 12's start files have no landing pads for AArch64, so a program with such a PLT would not run.
HARDENED_PLT = ["-Wl,-z,ibtplt"] if PROCESSOR == "x86_64" else []
Frame = collections.namedtuple("Frame", "function line kind note")

PRELUDE = r"""
    #define KEEP __attribute__((noinline))
    #define FOLD static inline __attribute__((always_inline))
    #define AT(call) (made[depth].function = __func__, made[depth++].line = __LINE__, call)
    extern struct call { const char *volatile function; volatile int line; } made[];
    extern volatile int depth, zero;
    int report(void);
    """

# Each report is a line of JSON: the calls made, and the trace.
REPORTER = r"""
    #include <llscope/llscope.h>
    struct call made[256];
    volatile int depth, zero;
    static void print(void *user, const llscope_trace_frame *frame) {
        printf(", [\"%s\", %u, %u, \"%s\"]", frame->name ? frame->name : "", frame->line, frame->kind,
               frame->note ? frame->note : "");
    }
    int report(void) {
        static llscope_session *session;
        uint64_t words[64];
        size_t count = llscope_backtrace_capture(NULL, words, 64);
        printf("[[");
        while (depth--)
            printf("[\"%s\", %d]%s", made[depth].function, made[depth].line, depth ? ", " : "]");
        depth = 0;
        if ((!session && llscope_session_create(NULL, &session)) || llscope_backtrace_frames(session, words, count, print, NULL))
            __builtin_trap();
        return puts("]");
    }
    """

KINDS = ("physical", "inlined", "tail", "gap")

CHAIN = """
    KEEP static int second(void) { return AT(leaf()); }
    FOLD int folded(void) { return AT(second()); }
    KEEP int first(void) { return AT(folded()); }
    """
LEAF = "KEEP int leaf(void) { return AT(report()) + zero; }\n"
MAIN = "int first(void);\nint main(void) { return AT(first()) * zero; }\n"


class AheadOfTime(CommandTest):
    def setUp(self):
        super().setUp()
        include = self.execute(LLVM_BIN / "llvm-config", "--includedir").stdout.strip()
        self.write("prelude.h", PRELUDE)
        self.execute(CLANG, "-g", "-c", "-include", "prelude.h", "-I", ROOT / "include", "-I", include,
                     self.write("reporter.c", REPORTER))

    def compile(self, compiler, *arguments):
        self.execute(compiler, "-O2", "-include", "prelude.h", *arguments)

    def traces(self, compiler, *arguments):
        """For each report: the frames between it and main's caller, and the calls that were made."""
        self.compile(compiler, *arguments, "reporter.o", f"-L{BUILD}/lib", "-lllscope", "-rdynamic",
                     f"-Wl,-rpath,{BUILD}/lib:{self.folder}", "-o", "prog")
        found = []
        for line in self.execute("./prog").stdout.splitlines():
            made, *rows = json.loads(line)
            frames = [Frame(name, line, KINDS[kind], note) for name, line, kind, note in rows]
            names = [frame.function for frame in frames]
            found.append((frames[names.index("report") + 1:names.index("main") + 1], [tuple(call) for call in made]))
        return found

    def trace(self, compiler, source, *options):
        (only,) = self.traces(compiler, self.write("a.c", source), *options)
        return only

    def assert_whole(self, frames, made):
        self.assertEqual([(f.function, f.line, f.note) for f in frames], [(*call, "") for call in made])

    def test_chain_at_every_level(self):
        for compiler in (CLANG, "gcc"):
            for options in matrix((["-gdwarf-5"], ["-g", "-O0"], ["-gdwarf-4", "-no-pie"], ["-g", "-O1"],
                                   ["-g", "-Os", "-gsplit-dwarf"], ["-g", "-O3", "-flto"],
                                   ["-g", HARDENING, "-ffunction-sections"])):
                with self.subTest((compiler, options)):
                    # Not every LLVM comes with the plugin that GNU ld needs.
                    linker = [f"--ld-path={LLVM_BIN}/ld.lld"] if compiler == CLANG and "-flto" in options else []
                    frames, made = self.trace(compiler, LEAF + CHAIN + MAIN, *options, *linker)
                    self.assert_whole(frames, made)
                    if "-gdwarf-5" in options:
                        self.assertEqual([f.kind for f in frames], ["physical", "tail", "inlined", "tail", "physical"])

    def test_through_libraries(self):
        for compiler in (CLANG, "gcc"):
            for options in (["-gdwarf-4"], ["-g", *WITHOUT_PLT], ["-g", HARDENING, *HARDENED_PLT, "-Wl,-z,now"]):
                with self.subTest((compiler, options)):
                    chain = "int leaf(void);\n" + CHAIN
                    for name, source in (("leaf", LEAF), ("chain", chain)):
                        self.compile(compiler, *options, "-shared", "-fPIC", self.write(f"{name}.c", source),
                                     "-o", f"lib{name}.so")
                    self.assert_whole(*self.trace(compiler, MAIN, *options, "-L.", "-lchain", "-lleaf"))

    def test_an_alias_in_a_library_without_debug_info_is_no_tail_call(self):
        self.compile(CLANG, "-shared", "-fPIC", "-o", "libleaf.so", self.write("leaf.c", """
            int (*volatile hook)(void);
            int leaf(void) { return hook ? hook() : AT(report()) + zero; }
            int a(void) __attribute__((alias("leaf"))), z(void) __attribute__((weak, alias("leaf")));"""))
        self.write("a.c", "int a(void), z(void), leaf(void);\nint main(void) { a(); z(); return leaf() * zero; }")
        kinds = [[f.kind for f in frames] for frames, _ in self.traces(CLANG, "-g", "a.c", "-L.", "-lleaf")]
        self.assertEqual(kinds, [["physical", "physical"]] * 3)

    def test_static_namesakes(self):
        self.write("b.c", """
            int leaf(void);
            KEEP static int step(void) { return AT(leaf()); }
            KEEP int other(void) { return AT(step()); }""")
        for compiler in (CLANG, "gcc"):
            self.assert_whole(*self.trace(compiler, LEAF + """int other(void);
                KEEP static int step(void) { return AT(other()); }
                int main(void) { return AT(step()) * zero; }""", "-g", "b.c"))

    def test_a_switch_is_no_tail_call(self):
        cases = "".join(f"case {n}: zero = {n * n}; zero ^= zero >> {n}; break;\n" for n in range(1, 9))
        source = LEAF + f"KEEP int first(void) {{ switch (zero) {{ {cases} }} return AT(leaf()); }}\n" + MAIN
        for compiler in (CLANG, "gcc"):
            for options in ([], ["-fno-pie", "-no-pie"]):
                with self.subTest((compiler, options)):
                    self.assert_whole(*self.trace(compiler, source, "-g", *options))

    def test_without_call_sites_there_is_a_note(self):
        source = LEAF + "KEEP int first(void) { return AT(leaf()); }\n" + MAIN
        for option in ("-gline-tables-only", "-g0"):
            frames, _ = self.trace(CLANG, source, option)
            self.assertEqual([(f.function, f.kind) for f in frames], [("leaf", "physical"), ("main", "physical")])
            self.assertIn("lacks call-site debug info", frames[1].note)
        self.assert_whole(*self.trace(CLANG, source, "-gline-tables-only", "-fno-optimize-sibling-calls"))

    def test_calls_through_pointers(self):
        for compiler in (CLANG, "gcc"):
            for pointer in ("int (*volatile next[2])(void) = {leaf, leaf};", "int (*next[2])(void) = {leaf, leaf};"):
                for options in ([], ["-fno-pie", "-no-pie"]):
                    source = LEAF + pointer + "\nKEEP int first(void) { return AT(next[zero]()); }\n" + MAIN
                    frames, made = self.trace(compiler, source, "-g", *options)
                    self.assertEqual([(f.function, f.line) for f in frames], made)
                    self.assertTrue(frames[-1].note)
            frames, _ = self.trace(compiler, LEAF + CHAIN + """int (*volatile start)(void) = first;
                int main(void) { return AT(start()) * zero; }""", "-g")
            self.assertEqual([(f.function, bool(f.note)) for f in frames], [("leaf", False), ("main", True)])

    def test_both_ends_of_a_fork_are_known(self):
        frames, _ = self.trace(CLANG, LEAF + """
            KEEP int join(void) { return AT(leaf()); }
            KEEP int left(void) { return AT(join()); }
            KEEP int right(void) { return AT(join()); }
            KEEP int fork_(void) { return zero ? left() : right(); }
            KEEP int first(void) { return AT(fork_()); }\n""" + MAIN, "-g")
        self.assertEqual([(f.function or f.kind, bool(f.line)) for f in frames],
                         [("leaf", True), ("join", True), ("gap", False), ("fork_", False), ("first", True), ("main", True)])

    def test_a_function_that_jumps_back_to_itself(self):
        frames, made = self.trace(CLANG, """
            int back(void);
            KEEP int first(void) { if (depth < 3) return AT(back());
                                   return AT(report()) + zero; }
            KEEP int back(void) { return AT(first()); }\n""" + MAIN, "-g")
        self.assertEqual([(f.function, f.line) for f in frames], [made[0], made[-1]])
        self.assertIn("back to itself", frames[1].note)

    def test_random_graphs(self):
        """Whatever is shown was there, a gap hides something, and silence means that nothing is missing."""
        chance = random.Random(1)
        lines, walks = ["static const char *volatile route;", "extern int (*volatile anywhere[])(void);"], []
        names = [f"f{graph}_{n}" for graph in range(60) for n in range(6)]
        lines += [f"int {name}(void);" for name in names]
        for graph in range(60):
            exits = [chance.sample([m for m in range(6) if m > n or (m != n and chance.random() < 0.1)] or [0], k=1) +
                     [m for m in range(n + 1, 6) if chance.random() < 0.15] for n in range(6)]
            for n, targets in enumerate(exits):
                targets[:] = sorted(set(targets)) if n < 5 or graph % 3 == 0 else []
                lines.append(f"KEEP int f{graph}_{n}(void) {{ char next = *route++;")
                for m in targets:
                    callee = f"anywhere[{graph * 6 + m}]" if chance.random() < 0.03 else f"f{graph}_{m}"
                    lines.append(f"if (next == '{m}') return AT({callee}());")
                lines.append("return AT(report()) + zero; }")
            for _ in range(4):
                route = [0]
                while exits[route[-1]] and chance.random() < 0.85 and len(route) < 20:
                    route.append(chance.choice(exits[route[-1]]))
                walks.append(f'route = "{"".join(map(str, route[1:]))}"; AT(f{graph}_0());')
        lines += [f"int (*volatile anywhere[])(void) = {{{', '.join(names)}}};", "int main(void) {", *walks, "return 0; }"]
        for compiler in (CLANG, "gcc"):
            seen = collections.Counter()
            for frames, made in self.traces(compiler, "-g", self.write("a.c", "\n".join(lines))):
                seen[self.check_consistent(frames, made)] += any(f.kind == "tail" for f in frames)
            self.assertGreater(min(seen[outcome] for outcome in ("whole", "gap", "note")), 3, seen)

    def check_consistent(self, frames, made):
        def fits(shown, calls):
            return len(shown) == len(calls) and all(
                f.function == name and f.line in (0, line) for f, (name, line) in zip(shown, calls))

        kinds = [frame.kind for frame in frames]
        shown = [frame for frame in frames if frame.kind != "gap"]
        missing = len(made) - len(shown)
        outcome = "gap" if "gap" in kinds else "note" if frames[-1].note else "whole"
        splits = [kinds.index("gap")] if outcome == "gap" else range(1, len(shown))
        self.assertTrue({"gap": missing > 0, "note": missing >= 0, "whole": missing == 0}[outcome], (frames, made))
        self.assertTrue(any(fits(shown, made[:at] + made[at + missing:]) for at in splits), (frames, made))
        return outcome


class UnderTheJit(CommandTest):
    def crash(self, *arguments):
        self.run_quietly(*arguments, status=139)
        frames = self.view("backtrace")["frames"]
        return [Frame(f["function"], f["line"], f["kind"], f["note"]) for f in frames if not f["library"]]

    def test_across_files(self):
        self.write("a.c", """
            int first(void);
            volatile int zero;
            __attribute__((noinline)) int leaf(void) { return *(volatile int *)(long)zero; }
            int main(void) { return first() + zero; }""")
        self.write("b.c", """
            int leaf(void);
            __attribute__((noinline)) static int second(void) { return leaf(); }
            int first(void) { return second(); }""")
        for options in ([], ["-g"], ["--collect=none", "-ffunction-sections"], WITHOUT_PLT, ["--exact-frames"], ["-O0"]):
            with self.subTest(options):
                left = "physical" if options in (["--exact-frames"], ["-O0"]) else "tail"
                self.assertEqual(self.crash("a.c", "b.c", *options), [("leaf", 3, "physical", None), ("second", 2, left, None),
                                                                      ("first", 3, left, None), ("main", 4, "physical", None)])

    def test_the_function_that_a_thread_starts_in_may_leave_too(self):
        self.write("a.c", """
            #include <pthread.h>
            volatile long zero;
            __attribute__((noinline)) int leaf(void) { return *(volatile int *)zero; }
            __attribute__((noinline)) void *work(void *unused) { return (void *)(long)leaf(); }
            void *start(void *unused) { return work(unused); }
            __attribute__((noinline)) int spawn(void) {
                pthread_t thread;
                return pthread_create(&thread, 0, start, 0) || pthread_join(thread, 0);
            }
            int main(int count, char **arguments) { return count > 1 ? spawn() : leaf(); }""")
        # With contexts, a function that a library has called keeps its frame.
        self.assertEqual(self.crash("a.c"), [("leaf", 3, "physical", None), ("main", 10, "physical", None)])
        plain = "--collect=calls,blocks,memory"
        self.assertEqual(self.crash(plain, "a.c"), [("leaf", 3, "physical", None), ("main", 10, "tail", None)])
        self.assertEqual(self.crash(plain, "a.c", "--", "thread"),
                         [("leaf", 3, "physical", None), ("work", 4, "physical", None), ("start", 5, "tail", None)])

    def test_a_tail_call_that_the_debug_info_omits_is_not_overlooked(self):
        self.write("a.c", """
            int detour(void);
            volatile int zero;
            __attribute__((noinline)) int leaf(void) { return *(volatile int *)(long)zero; }
            __attribute__((noinline)) int first(void) { if (zero) return leaf();
                                                        return detour(); }
            int main(void) { return first() + zero; }""")
        frames = self.crash("a.c", self.write("b.c", "int leaf(void);\nint detour(void) { return leaf(); }"))
        self.assertEqual([(f.function, f.line) for f in frames], [("leaf", 3), ("first", None), ("main", 6)])
        self.assertIn("more than one path", frames[-1].note)

    def test_a_jump_through_null(self):
        frames = self.crash(self.write("a.c", """
            int (*volatile callback)(void);
            __attribute__((noinline)) int first(void) { return callback(); }
            int main(void) { return first() + 1; }"""))
        self.assertEqual([(f.function, f.line) for f in frames], [(None, None), ("first", 2), ("main", 3)])
