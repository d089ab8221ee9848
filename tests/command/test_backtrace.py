"""Crash traces, against the __LINE__ of each call."""

from support import HOST_BUILD, CommandTest

PRELUDE = r"""
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #define KEEP __attribute__((noinline))
    #define FOLD static inline __attribute__((always_inline))
    #define AT(call) (printf("%s %d\n", __func__, __LINE__), fflush(stdout), call)
    static volatile int zero;
    static int *volatile nowhere;
    """


class Backtrace(CommandTest):
    def crash(self, name, source, *options, status=139):
        """Returns the program's own frames, and those that it printed on the way in."""
        self.write("prelude.h", PRELUDE)
        output = self.run_quietly("-include", "prelude.h", self.write(name, source), *options,
                                  status=status).stdout
        printed = [(line.split()[0], int(line.split()[1])) for line in output.splitlines()][::-1]
        return [f for f in self.view("backtrace")["frames"] if not f["library"]], printed

    def check(self, name, source, *options, status=139):
        frames, printed = self.crash(name, source, *options, status=status)
        if HOST_BUILD and "signal(" in source:  # an emulator's stub for signals lies in no file
            frames = [f for f in frames if f["function"]]
        self.assertEqual([((f["function"] or "").split("(")[0], f["line"]) for f in frames], printed)
        self.assertEqual({f["file"] for f in frames}, {name})
        return [f["kind"] for f in frames]

    def test_inlined_and_tail_called_frames(self):
        source = """
            FOLD int load(void) { return AT(*nowhere); }
            FOLD int wrap(void) { return AT(load()) + zero; }
            KEEP int leaf(void) { return AT(wrap()) + zero; }
            KEEP int second(void) { return AT(leaf()); }
            KEEP int first(void) { return AT(second()); }
            int main(void) { return AT(first()) + zero; }"""
        for options in (["-O0"], ["-O1"], ["-O2", "--collect=none"], ["-O3", "-g"], ["-Os", "-gdwarf-4"],
                        ["-ffunction-sections", "-fno-asynchronous-unwind-tables"]):
            with self.subTest(options):
                left = "physical" if options == ["-O0"] else "tail"
                self.assertEqual(self.check("a.c", source, *options),
                                 ["inlined", "inlined", "physical", left, left, "physical"])
        self.assertEqual([f["function_id"] for f in self.view("backtrace")["frames"]],
                         ["a.c:load", "a.c:wrap", "leaf", "second", "first", "main"])

    def test_exact_frames(self):
        source = """
            KEEP int leaf(int n) { return AT(*nowhere) + n; }
            KEEP int left(void) { return AT(leaf(1)); }
            KEEP int right(void) { return AT(leaf(2)); }
            int (*volatile choices[])(void) = {left, right};
            KEEP int merged(int n) {
                if (zero) { printf("merged %d\\n", __LINE__); return choices[n](); }
                printf("merged %d\\n", __LINE__); return choices[n ^ 1]();
            }
            FOLD int wrap(int n) { return AT(merged(n)); }
            KEEP int count_down(int n) { return n ? AT(count_down(n - 1)) : AT(wrap(zero)); }
            int main(void) { return AT(count_down(zero + 2)); }"""
        for level in ("-O1", "-O2", "-O3", "-Os"):
            kinds = self.check("a.c", source, level, "--exact-frames", "--collect=none")
            self.assertEqual(kinds, ["physical"] * 3 + ["inlined"] + ["physical"] * 4)
        frames, printed = self.crash("a.c", source, "--collect=none")
        self.assertNotEqual([(f["function"], f["line"]) for f in frames], printed)

    def test_text_has_source_lines_and_folds_cycles(self):
        self.crash("a.c", """
            KEEP int odd(int);
            KEEP int even(int n) { return n ? odd(n - 1) + zero : *nowhere; } // the even one
            KEEP int odd(int n) { return even(n - 1) + zero; }
            int main(void) { return even(zero + 100) + zero; }""", "--collect=none")
        (self.folder / "a.c").unlink()
        rows = self.llscope("backtrace").stdout.splitlines()[2:]
        self.assertEqual([row.split()[:2] for row in rows], [["0", "even"], ["1", "odd"], ["2", "even"], ["101", "main"]])
        self.assertRegex(rows[2], r"these 2, 50 times.*frame of \d+ B.*// the even one")

    def test_an_ambiguous_tail_call_is_a_gap(self):
        frames, _ = self.crash("a.c", """
            KEEP int leaf(void) { return *nowhere; }
            KEEP int left(void) { zero = 1; return leaf(); }
            KEEP int right(void) { zero = 2; return leaf(); }
            KEEP int choose(void) { return zero ? left() : right(); }
            int main(void) { return choose() + zero; }""")
        self.assertEqual([(f["function"], f["kind"]) for f in frames],
                         [("leaf", "physical"), (None, "gap"), ("choose", "tail"), ("main", "physical")])
        self.assertIsNone(frames[2]["line"])

    def test_through_libc_and_a_signal_handler(self):
        self.check("a.c", """
            KEEP void handle(int number) { AT(abort()); }
            KEEP int compare(const void *a, const void *b) { return AT(*nowhere) + zero; }
            int main(void) {
                int values[2] = {0};
                signal(SIGSEGV, handle);
                AT(qsort(values, 2, sizeof *values, compare));
                return zero;
            }""", status=134)
        self.assertIn("abort", [f["function"] for f in self.view("backtrace")["frames"]])

    def test_uncaught_exception_on_a_thread(self):
        self.check("a.cpp", """
            #include <pthread.h>
            KEEP void fail() { AT(throw 1); }
            void *work(void *) { AT(fail()); return nullptr; }
            int main() { pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0); }""",
                   status=134)
        self.assertEqual(self.view("backtrace")["thread"], 1)

    def test_call_through_null(self):
        frames, printed = self.crash("a.c", """
            int (*volatile callback)(void);
            int main(void) { return AT(callback()) + zero; }""")
        self.assertEqual([(f["function"], f["line"]) for f in frames], [(None, None), *printed])

    def test_stack_overflow(self):
        frames, _ = self.crash("a.c", """
            KEEP int dive(int n) { volatile char pad[200]; pad[0] = n; return dive(n + 1) + pad[0]; }
            int main(void) { return dive(0) + zero; }""")
        self.assertEqual([f["function"] for f in frames[1:3] + frames[-2:]], ["dive"] * 3 + ["main"])
        self.assertEqual([f["kind"] for f in frames].count("gap"), 1)
        self.assertLess(len(self.llscope("backtrace").stdout.splitlines()), 12)

    def test_a_smashed_stack_ends_in_a_gap(self):
        frames, _ = self.crash("a.c", """
            KEEP int smash(void) {
                ((volatile long *)__builtin_frame_address(0))[1] = 0x1234;
                return *nowhere;
            }
            int main(void) { return smash() + zero; }""")
        self.assertEqual([(f["function"], f["kind"]) for f in frames],
                         [("smash", "physical"), (None, "physical"), (None, "gap")])

    def test_ir_without_debug_info_or_unwind_tables(self):
        self.run_quietly(self.write("a.ll", """
            define internal i32 @load(ptr %p) nounwind {
              %v = load volatile i32, ptr %p
              ret i32 %v
            }
            define i32 @main() nounwind {
              %v = call i32 @load(ptr null)
              ret i32 %v
            }"""), status=139)
        self.assertEqual([(f["function"], f["line"]) for f in self.view("backtrace")["frames"]],
                         [("load", None), ("main", None)])

    def test_no_crash(self):
        self.run_quietly(self.write("a.c", "int main(void) { return 0; }"))
        result = self.view("backtrace")
        self.assertEqual((result["signal"], result["frames"]), (None, []))
