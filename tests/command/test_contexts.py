"""The tree of calling contexts, against a trace and against programs whose calls are known by design."""

import collections
import os

from context_programs import by_path, naive_contexts, random_program
from support import CLANG, LEVELS, CommandTest, InABuild, InAJit, long, not_emulated
from test_nesting import PRELUDE

SEEDS = int(os.environ.get("LLSCOPE_SEEDS", 1))
WORK = r"""
    volatile long sink;
    __attribute__((noinline)) void work(long n) { while (n--) sink++; }
"""


class WithContexts(CommandTest):
    def contexts(self, *arguments):
        return self.view("calls", "--contexts", *arguments)["contexts"]

    def figure(self, key, *arguments):
        """By the names on a path, joined with spaces."""
        sums = collections.Counter()
        for path, context in by_path(self.contexts(*arguments)):
            sums[" ".join(path)] += context[key]
        return sums

    def check_sums(self):
        """The plain counters are another mechanism, and must agree."""
        result = self.view("calls", "--contexts")
        for key in ("calls", "instructions"):
            sums = collections.Counter()
            for context in result["contexts"]:
                sums[context["function_id"]] += context[key] or 0
            self.assertEqual(+sums, {f["id"]: f[key] for f in result["functions"] if f[key]}, key)

    def check(self, program, expected, *options):
        """`expected` has the calls of each path that ends in an f_ function, without the other functions."""
        source = self.write("a.cpp", PRELUDE + "#include <pthread.h>\n#include <string.h>\n" + program)
        for level in LEVELS:
            self.run_quietly(level, source, *options)
            found = collections.Counter()
            for path, context in by_path(self.contexts()):
                if path[-1].startswith("f_"):
                    found[" ".join(name.removeprefix("f_") for name in path if name.startswith("f_") or name == "main")] \
                        += context["calls"]
            self.assertEqual(dict(found), expected, level)
            self.check_sums()


class Contexts(WithContexts):
    def test_random_programs_have_the_tree_of_their_traces(self):
        keys = ("calls", "reads", "writes", "misses", "allocations")
        # In the last, a callback is open twice, and its outer call goes on after the inner has returned.
        for seed in sorted({*range(4 * SEEDS), 21}):
            with self.subTest(seed=seed):
                self.run_quietly(LEVELS[seed % 2], "--trace=calls,memory", self.write("a.cpp", random_program(seed)))
                expected = naive_contexts(self.llscope("trace", "--json").stdout, cache_lines=8)
                found = collections.defaultdict(collections.Counter)
                for path, context in by_path(self.contexts("--cache=512"), lambda c: (c["name"], c["line"], c["column"])):
                    found[path].update({key: context[key] for key in keys})
                self.assertGreater(len(found), 20)
                self.assertEqual({path: +costs for path, costs in found.items()},
                                 {path: +costs for path, costs in expected.items()})
                self.check_sums()

    def test_a_callers_total_is_its_own_share(self):
        self.run_quietly("-O1", self.write("a.c", WORK + """
            __attribute__((noinline)) void none(void) { work(0); sink++; }
            __attribute__((noinline)) void light(void) { for (int i = 0; i < 9; i++) work(100); sink++; }
            __attribute__((noinline)) void heavy(void) { work(9000); sink++; }
            int main(void) { none(); light(); heavy(); }"""))
        self.assertEqual([self.figure(key)[f"main {name} work"] for key in ("reads", "writes") for name in ("light", "heavy")],
                         [900, 9000] * 2)
        own, total = self.figure("instructions"), self.figure("total_instructions")
        self.assertAlmostEqual(own["main heavy work"] / own["main light work"], 10, delta=0.2)
        self.assertEqual(total["main heavy"], own["main heavy"] + own["main heavy work"])
        self.assertEqual(total["main"], sum(own.values()))
        result = self.view("calls")
        self.assertEqual({f["name"]: f["total_instructions"] for f in result["functions"]},
                         {"work": sum(own[path] for path in own if path.endswith("work")),
                          **{path.split()[-1]: total[path] for path in total if not path.endswith("work")}})
        edges = collections.Counter()
        for edge in self.view("calls", "--callers=work")["edges"]:
            edges[edge["caller"]] += edge["total_instructions"]
        self.assertEqual(edges, {name: own[f"main {name} work"] for name in ("none", "light", "heavy")})
        self.assertRegex(self.llscope("calls", "--callers=work").stdout.splitlines()[2], r"9[01]\.\d%.* heavy ")

    def test_recursion_is_folded_and_counted_once(self):
        self.check("""
            F void f_odd(int);
            F void f_even(int n) { f_mark(); if (n) f_odd(n - 1); }
            F void f_odd(int n) { if (n) f_even(n - 1); }
            int main() { f_even(10); f_odd(2); }""",
                   {"main even": 6, "main even mark": 6, "main even odd": 5,
                    "main odd": 2, "main odd even": 1, "main odd even mark": 1})
        functions = self.functions("calls")
        self.assertLess(functions["f_even"]["total_instructions"], functions["main"]["total_instructions"])
        self.assertEqual({name: f["in_cycle"] for name, f in functions.items()},
                         {"main": False, "f_even": True, "f_odd": True, "f_mark": False})
        self.assertEqual([(row["depth"], row["name"], row["count"]) for row in self.view("calls", "--tree")["tree"]
                          if row["recursive"]], [(3, "f_even", 5), (3, "f_odd", 1)])

    def test_a_loop_of_tail_calls_takes_no_stack(self):
        self.check("""
            #define G extern "C" __attribute__((noinline))
            G int f_pong(int);
            G int f_ping(int n) { if (!n) return 0; [[clang::musttail]] return f_pong(n - 1); }
            G int f_pong(int n) { cell = n; [[clang::musttail]] return f_ping(n); }
            int main() { f_ping(3000000); f_mark(); }""", {"main ping": 3000001, "main ping pong": 3000000, "main mark": 1})

    def test_callbacks_that_end_in_tail_calls(self):
        self.check("""
            extern "C" __attribute__((noinline)) int f_compare(const void *a, const void *b) {
                f_mark();
                return strcmp((const char *)a, (const char *)b);
            }
            char words[3][2] = {"a", "b", "c"};
            F void f_sort() { qsort(words, 2, 2, f_compare); qsort(words, 2, 2, f_compare); }
            int main() { for (int i = 0; i < 3; i++) f_sort(); f_compare(words, words); }""",
                   {"main sort": 3, "main sort compare": 6, "main sort compare mark": 6,
                    "main compare": 1, "main compare mark": 1})
        self.assertEqual(self.figure("calls")["main f_sort qsort f_compare strcmp"], 6)

    def test_callbacks_that_a_library_jumps_out_of(self):
        self.execute(CLANG, "-O2", "-shared", "-fPIC", "-o", "libplain.so", self.write("plain.c", """
            #include <setjmp.h>
            static jmp_buf out;
            void fail(void) { longjmp(out, 1); }
            __attribute__((noinline)) static void deeper(void (*call)(void)) { volatile char room[999]; call(); room[0] = 0; }
            void protect(void (*first)(void), void (*second)(void)) {
                if (!setjmp(out)) first();
                if (!setjmp(out)) first();
                deeper(second);
            }"""))
        self.check("""
            extern "C" void fail(), protect(void (*)(), void (*)());
            F void f_inner() { fail(); }
            F void f_first() { f_inner(); }
            F void f_second() { f_mark(); }
            int main() { protect(f_first, f_second); f_mark(); }""",
                   {"main first": 2, "main first inner": 2, "main second": 1, "main second mark": 1, "main mark": 1},
                   self.folder / "libplain.so")

    def test_fibers_are_roots_and_keep_their_paths(self):
        self.check("""
            F void f_yield(ucontext_t *own) { swapcontext(own, &home); f_mark(); }
            F void f_left() { for (int i = 0; i < 3; i++) f_yield(&away); }
            F void f_deep() { f_yield(&other); }
            F void f_right() { for (int i = 0; i < 3; i++) f_deep(); }
            F void f_resume(ucontext_t *fiber) { swapcontext(&home, fiber); f_mark(); }
            int main() {
                prepare(&away, f_left, 0), prepare(&other, f_right, 1);
                for (int i = 0; i < 4; i++) f_resume(&away), f_resume(&other);
            }""", {"main resume": 8, "main resume mark": 8, "left": 1, "left yield": 3, "left yield mark": 3,
                   "right": 1, "right deep": 3, "right deep yield": 3, "right deep yield mark": 3})

    def test_a_fiber_that_changes_thread(self):
        self.check("""
            F void f_inner() { for (int i = 0; i < 3; i++) swapcontext(&away, &home), f_mark(); }
            F void f_fiber() { f_inner(); f_mark(); }
            F void *f_thread(void *) { swapcontext(&home, &away); return 0; }
            int main() {
                prepare(&away, f_fiber, 0);
                pthread_t thread;
                for (int i = 0; i < 4; i++) pthread_create(&thread, 0, f_thread, 0), pthread_join(thread, 0);
            }""", {"thread": 4, "fiber": 1, "fiber inner": 1, "fiber inner mark": 3, "fiber mark": 1})

    def test_a_forked_child_goes_on_in_its_parents_context(self):
        self.check("""
            F void f_born() { f_mark(); }
            F void f_fork() { if (!fork()) { for (int i = 0; i < 1000; i++) f_mark(); return; } wait(0); _exit(0); }
            int main() { pthread_atfork(0, 0, f_born); f_fork(); f_mark(); }""",
                   {"main fork": 1, "main fork mark": 1000, "main fork born": 1, "main fork born mark": 1, "main mark": 1})

    def test_signals_at_any_moment_disturb_no_path(self):
        source = self.write("a.c", WORK + """
            #include <signal.h>
            #include <stdio.h>
            #include <sys/time.h>
            volatile long ticks;
            __attribute__((noinline)) void tock(void) { ticks++; }
            void tick(int number) { tock(); tock(); }
            __attribute__((noinline)) void left(void) { work(1); }
            __attribute__((noinline)) void right(void) { work(2); sink++; }
            void (*volatile sides[])(void) = {left, right};
            int main(void) {
                signal(SIGALRM, tick);
                setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, 0);
                long turns = 0;
                for (; ticks < 6000; turns++) sides[0](), sides[turns & 1](), right();
                setitimer(ITIMER_REAL, &(struct itimerval){0}, 0);
                printf("%ld %ld", turns, ticks);
            }""")
        turns, ticks = map(int, self.run_quietly("-O2", "--collect=contexts,blocks", source).stdout.split())
        calls = self.figure("calls")
        left, right = turns + (turns + 1) // 2, turns + turns // 2
        self.assertEqual({path: count for path, count in calls.items() if "tick" not in path and path.endswith(("t", "k"))},
                         {"main left": left, "main left work": left, "main right": right, "main right work": right})
        self.assertEqual(sum(count for path, count in calls.items() if path.endswith("tick tock")), ticks)
        self.assertGreater(len([path for path in calls if path.endswith("tick")]), 3)
        self.check_sums()


class ContextsInABuild(InABuild, Contexts):
    pass


class ContextsInAJit(InAJit, Contexts):
    pass


class Limits(WithContexts):
    def test_a_pause_leaves_out_its_calls(self):
        self.check("""
            #include <llscope/annotate.h>
            F void f_part() { f_mark(); LLSCOPE_START(); f_mark(); f_mark(); LLSCOPE_STOP(); f_mark(); }
            int main() { f_part(); f_mark(); f_part(); }""", {"main part": 0, "main part mark": 4})

    def test_a_crash_loses_no_instruction(self):
        self.run_quietly("-O2", self.write("a.c", """
            __attribute__((noinline)) void run_off(volatile char *at) { for (;;) *at++ = 1; }
            char room[1 << 16];
            int main(void) { run_off(room); }"""), status=None)
        self.assertGreater(self.figure("instructions")["main run_off"], 1 << 16)
        self.check_sums()

    def test_past_the_limit_calls_are_charged_to_an_ancestor(self):
        levels = 20
        chain = "".join(f"__attribute__((noinline)) void f{i}(void) {{ f{i + 1}(); f{i + 1}(); sink++; }}\n"
                        for i in reversed(range(levels)))
        self.run_quietly("-O1", "--collect=contexts,blocks", self.write("a.c", f"""
            volatile long sink;
            __attribute__((noinline)) void f{levels}(void) {{ sink++; }}
            {chain} int main(void) {{ f0(); }}"""))
        result = self.view("calls", "--contexts", "--depth=3")
        self.assertEqual(result["contexts"][0]["total_instructions"], sum(f["instructions"] for f in result["functions"]))
        # The table fills up during the first call of f1, so the whole of the second is charged to f0.
        _, outer, first = result["contexts"]
        self.assertEqual((outer["deeper_calls"], first["calls"]), (2 ** levels - 1, 1))
        self.assertEqual(outer["instructions"], self.functions("calls")["f0"]["instructions"] + first["total_instructions"])
        self.assertTrue(result["totals_partial"])
        self.assertIn(f"500000, or fewer of large functions. So {2 ** (levels + 1) - 499999} deeper calls", result["notes"][-1])

    def test_code_without_these_probes_is_outside(self):
        self.llscope("cc", "-O1", "-c", "--collect=calls,blocks", self.write("middle.c", """
            void work(long);
            void middle(void) { work(5); work(6); }"""))
        self.llscope("cc", "-O1", "--collect=contexts,blocks", "middle.o", "-o", "a", self.write("a.c", WORK + """
            void middle(void);
            int main(void) { middle(); }"""))
        self.execute("./a")
        self.llscope("record", "./a")
        self.assertEqual(self.figure("calls"), {"main": 1, "main middle": 1, "main middle work": 2})
        result = self.view("calls")
        self.assertTrue(result["totals_partial"])
        self.assertIsNone(self.functions("calls")["middle"]["total_instructions"])
        self.llscope("record", "--collect=calls,blocks", "./a")
        self.assertIsNone(self.contexts())
        self.assertEqual({f["total_instructions"] for f in self.view("calls")["functions"]}, {None})
        self.assertIn("llscope cc --collect=contexts", self.llscope("calls", "--contexts").stdout)

    @long
    @not_emulated("does not give the arena's pages back")
    def test_many_threads_and_programs_share_one_tree(self):
        self.llscope("cc", "-O1", "--collect=contexts,blocks", "-o", "a", self.write("a.c", WORK + """
            #include <pthread.h>
            void (*volatile job)(long) = work;
            void *start(void *unused) { job(3); return 0; }
            int main(void) {
                pthread_t threads[50];
                for (int i = 0; i < 50; i++) pthread_create(&threads[i], 0, start, 0);
                for (int i = 0; i < 50; i++) pthread_join(threads[i], 0);
            }"""))
        self.llscope("record", "sh", "-c", "for i in $(seq 40); do ./a; done")
        self.assertEqual([c["calls"] for c in self.contexts() if c["name"] == "work"], [2000])
        self.check_sums()


class OtherCommands(WithContexts):
    def test_a_cost_that_was_not_collected_is_not_zero(self):
        self.run_quietly("--collect=contexts,blocks", self.write("a.c", "int main(void) { return 0; }"))
        text = self.llscope("calls", "--contexts", "--sort", "misses").stdout
        self.assertRegex(text, r"\n +1 +\? +\? +\? +main")
        self.assertIn("did not collect misses", " ".join(text.split()))

    PROGRAM = WORK + """
        #include <stdlib.h>
        void *volatile kept;
        __attribute__((noinline)) void *grab(long n) { return malloc(n); }
        __attribute__((noinline)) void left(long n) { work(n); kept = grab(n); }
        __attribute__((noinline)) void right(long n) { work(n); sink++; }
        __attribute__((noinline)) void fall(int n) { if (n) fall(n - 1); sink++; }
        int main(int count, char **words) {
            if (atol(words[1])) left(atol(words[1]));
            right(atol(words[2]));
            fall(atoi(words[2]) % 100);
        }"""

    def record(self, name, *words, options=()):
        self.run_quietly("-O1", "-o", name, *options, self.write("a.c", self.PROGRAM), "--", *words)

    def test_a_sum_has_the_paths_of_all_its_inputs(self):
        names = ("one.db", "two.db", "three.db")
        for name, words in zip(names, (("0", "707"), ("300", "20"), ("4000", "5"))):
            self.record(name, *words)
        self.llscope("merge", "-o", "llscope.db", *names)
        for key in ("calls", "total_instructions", "writes", "misses", "allocated_bytes"):
            self.assertEqual(+self.figure(key), sum((self.figure(key, name) for name in names), collections.Counter()), key)
        self.assertEqual(self.figure("writes")["main left work"], 4300)
        (path,) = self.view("memory")["allocation_paths"]
        self.assertEqual([path[key] for key in ("path", "allocations", "bytes", "peak_bytes")],
                         [["grab", "left", "main"], 2, 4300, 4000])
        self.assertEqual(self.view("stack")["reached_path"], ["main", *["fall"] * 21])

    def test_a_diff_finds_the_caller_that_grew(self):
        self.record("old.db", "1000", "3000")
        self.record("new.db", "2000", "2000")
        totals = [self.functions("calls", name) for name in ("old.db", "new.db")]
        self.assertEqual(totals[0]["work"]["instructions"], totals[1]["work"]["instructions"])
        rows = self.view("diff", "old.db", "new.db")["total_instructions"]
        self.assertEqual({row["name"]: row["change"] for row in rows},
                         {name: totals[1][name]["total_instructions"] - totals[0][name]["total_instructions"]
                          for name in ("left", "right")})
        self.assertGreater(totals[1]["left"]["total_instructions"], 1.9 * totals[0]["left"]["total_instructions"])

    def test_a_function_shows_what_its_callers_spent_in_it(self):
        self.record("llscope.db", "1000", "3000")
        own = self.figure("instructions")
        text = self.llscope("show", "work").stdout
        for name in ("left", "right"):
            self.assertRegex(text, rf"{own[f'main {name} work']:,} .* {name} ")

    def test_sampled_lines_leave_the_counts_exact(self):
        self.record("llscope.db", "1000", "3000", options=["--sample-lines=4"])
        self.assertEqual([self.figure("writes")[f"main {name} work"] for name in ("left", "right")], [1000, 3000])

    def test_callers_from_samples_alone(self):
        self.record("llscope.db", "20000000", "200000000", options=["--collect=samples"])
        edges = self.view("calls", "--callers=work")["sampled_edges"]
        self.assertEqual([edge["caller"] for edge in edges], ["right", "left"])
        self.assertRegex(self.llscope("calls", "--callers=work").stdout, r"% +right +work")
