"""Call counts, against programs that count their own calls."""

import collections
import json
import sqlite3

from support import LEVELS, CommandTest

# Each function tallies its own entries, and the program prints them as it ends.
SELF_COUNTING = r"""
    #include <stdio.h>
    #include <stdlib.h>
    static struct tally { const char *name; long count; } tallies[2000];
    #define COUNT() (tallies[__COUNTER__ / 2].name = __func__, \
                     __atomic_fetch_add(&tallies[__COUNTER__ / 2].count, 1, __ATOMIC_RELAXED))
    #define KEEP __attribute__((noinline))
    __attribute__((destructor)) static void report(void) {
        for (int i = 0; i < 2000; i++)
            if (tallies[i].count) printf("%s %ld\n", tallies[i].name, tallies[i].count);
    }
    """


class Calls(CommandTest):
    def check_self_count(self, name, source, *options):
        self.write("count.h", SELF_COUNTING)
        self.write(name, source)
        for level in LEVELS:
            for collect, *trace in (["calls"], ["calls,blocks,memory"], ["calls", "--trace=calls"]):
                with self.subTest(level=level, collect=collect, trace=trace):
                    output = self.run_quietly(level, f"--collect={collect}", "-include", "count.h",
                                              name, *trace, *options).stdout
                    expected = collections.Counter()
                    for line in output.splitlines():
                        expected[line.split()[0]] += int(line.split()[1])
                    self.assertTrue(expected)
                    calls = {n.split("(")[0]: f["calls"] for n, f in self.functions("calls").items()}
                    self.assertEqual({n: calls[n] for n in expected}, expected)
                    if trace:
                        traced = self.traced_calls()
                        self.assertEqual({n: traced[n] for n in expected}, expected)

    def traced_calls(self):
        """Counts the trace's calls, each of which must lie directly inside the function that has its site."""
        def place(row):
            return tuple(row[key] for key in ("line", "column", "block", "instruction"))
        holders = collections.defaultdict(set)
        for edge in self.view("calls")["edges"]:
            holders[place(edge), edge["callee"]].add(edge["caller"])
        stacks, counts = collections.defaultdict(list), collections.Counter()
        for event in map(json.loads, self.llscope("trace", "--json").stdout.splitlines()):
            stack = stacks[event["thread"]]
            if event["event"] == "return":
                self.assertEqual(stack.pop(), event["function"])
            elif event["block"] is not None:
                self.assertIn(stack[-1], holders[place(event), event["function"]])
            self.assertEqual(event["depth"], len(stack))
            if event["event"] == "call":
                stack.append(event["function"])
                counts[event["function"].split("(")[0]] += not event.get("resumed")
        self.assertFalse(any(stacks.values()))
        return counts

    def test_recursion_callbacks_longjmp_and_exit(self):
        self.check_self_count("a.c", """
            #include <setjmp.h>
            static jmp_buf out;
            KEEP static int fib(int n) { COUNT(); return n < 2 ? n : fib(n - 1) * fib(n - 2) % 7; }
            KEEP static int compare(const void *a, const void *b) {
                COUNT();
                return *(int *)a - *(int *)b;
            }
            KEEP static void maybe_jump(int i) { COUNT(); if (i % 3) longjmp(out, 1); }
            KEEP static void after(void) { COUNT(); }
            KEEP static void leave(int n) { COUNT(); if (n) exit(0); }
            int main(int argc, char **argv) {
                int values[100];
                for (int i = 0; i < 100; i++) values[i] = i * 37 % 101;
                qsort(values, 100, sizeof *values, compare);
                compare(values, values + argc);
                for (volatile int i = 0; i < 30; i++)
                    if (!setjmp(out)) maybe_jump(i), after();
                leave(argc);
                after();
                return fib(argc);
            }""")
        edges = {(e["caller"], e["callee"]): e["count"] for e in self.view("calls")["edges"]}
        self.assertEqual(edges["main", "compare"], 1)
        self.assertEqual(edges["<external>", "compare"], self.functions("calls")["compare"]["calls"] - 1)
        self.assertEqual(edges["<external>", "main"], 1)

    def test_exceptions_and_virtual_calls(self):
        self.check_self_count("a.cpp", """
            KEEP void small() { COUNT(); }
            KEEP void risky(int i) { COUNT(); if (i % 4 == 0) throw i; }
            KEEP void cleanup() { COUNT(); }
            struct Guard { ~Guard() { cleanup(); } };
            struct Base { virtual void act(int) { small(); } };
            struct Derived : Base { void act(int i) override { Guard g; risky(i); small(); } };
            Base base; Derived derived; Base *volatile objects[] = {&base, &derived, &derived};
            int main() {
                for (int i = 0; i < 300; i++) try { objects[i % 3]->act(i); } catch (int) {}
            }""")
        (site,) = self.view("calls")["indirect_sites"]
        self.assertEqual([(t["name"], t["count"]) for t in site["observed"]],
                         [("Derived::act(int)", 200), ("Base::act(int)", 100)])

    def test_threads_signals_and_fork(self):
        self.check_self_count("a.c", """
            #include <pthread.h>
            #include <signal.h>
            #include <string.h>
            #include <sys/time.h>
            #include <sys/wait.h>
            #include <unistd.h>
            KEEP static void a(void) { COUNT(); }
            KEEP static void b(void) { COUNT(); }
            static void (*volatile both[])(void) = {a, b};
            KEEP static void either(long i) { COUNT(); both[i % 2](); }
            KEEP static void tick(int number) { COUNT(); either(1); }
            KEEP static void *work(void *n) { COUNT(); for (long i = (long)n; i--;) either(i); return 0; }
            int main(void) {
                pthread_t threads[3];
                signal(SIGALRM, tick);
                setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
                for (int round = 0; round < 20; round++) {
                    for (int i = 0; i < 3; i++) pthread_create(&threads[i], 0, work, (void *)900);
                    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
                }
                signal(SIGALRM, SIG_IGN);
                if (!fork()) memset(tallies, 0, sizeof tallies), work((void *)77), exit(0);
                wait(NULL);
            }""")
        with sqlite3.connect(self.folder / "llscope.db") as db:
            self.assertEqual(db.execute("SELECT process, count(*) FROM threads GROUP BY 1").fetchall(),
                             [(0, 61), (1, 1)])

    def test_coroutines_on_their_own_stacks(self):
        self.check_self_count("a.c", """
            #include <ucontext.h>
            static ucontext_t scheduler, tasks[3];
            static char stacks[3][1 << 16];
            static volatile int current, steps;
            KEEP static void yield(void) { COUNT(); swapcontext(&tasks[current], &scheduler); steps++; }
            KEEP static void step(int n) { COUNT(); if (n) step(n - 1); else yield(); steps++; }
            KEEP static void task(void) { COUNT(); for (int i = 0; i < 5; i++) step(i); }
            KEEP static void resume(int i) { COUNT(); swapcontext(&scheduler, &tasks[current = i]); steps++; }
            int main(void) {
                for (int i = 0; i < 3; i++) {
                    getcontext(&tasks[i]);
                    tasks[i].uc_stack = (stack_t){stacks[i], 0, sizeof stacks[i]};
                    tasks[i].uc_link = &scheduler;
                    makecontext(&tasks[i], task, 0);
                }
                for (int turn = 0; turn < 17; turn++) resume(turn % 3);
            }""")

    def test_jumps_out_of_a_handler_on_its_own_stack(self):
        self.check_self_count("a.c", """
            #include <setjmp.h>
            #include <signal.h>
            static sigjmp_buf out;
            #ifdef __x86_64__
            static void *builtin[5];
            #else // which lacks them
            static jmp_buf builtin;
            #define __builtin_setjmp _setjmp
            #define __builtin_longjmp _longjmp
            #endif
            static char other_stack[1 << 16];
            static int *volatile nowhere;
            KEEP static void handle(int number) { COUNT(); siglongjmp(out, 1); }
            KEEP static void fault(int n) { COUNT(); if (n) fault(n - 1); *nowhere = 1; }
            KEEP static void after(void) { COUNT(); }
            KEEP static void leap(void) { COUNT(); __builtin_longjmp(builtin, 1); }
            KEEP static void guard(int n) {
                COUNT();
                if (n % 4) guard(n - 1);
                if (!sigsetjmp(out, 1)) { if (n % 2) fault(n); *nowhere = 2; }
                after();
            }
            int main(void) {
                sigaltstack(&(stack_t){other_stack, 0, sizeof other_stack}, 0);
                sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, 0);
                for (int i = 0; i < 12; i++) guard(i);
                if (!__builtin_setjmp(builtin)) leap();
                after();
            }""")

    def test_threads_that_end_early_or_outlive_main(self):
        self.check_self_count("a.c", """
            #include <pthread.h>
            #include <unistd.h>
            static pthread_barrier_t done;
            KEEP static void work(void) { COUNT(); }
            KEEP static void quit(void) { COUNT(); pthread_exit(0); }
            KEEP static void *early(void *unused) { COUNT(); work(); quit(); work(); return 0; }
            KEEP static void *endless(void *unused) { COUNT(); work(); pthread_barrier_wait(&done); for (;;) pause(); }
            KEEP static void *late(void *first) {
                COUNT();
                pthread_join((pthread_t)first, 0);
                for (int i = 0; i < 1000; i++) work();
                pthread_barrier_wait(&done);
                exit(0);
            }
            int main(void) {
                pthread_t thread;
                pthread_barrier_init(&done, 0, 2);
                pthread_create(&thread, 0, early, 0);
                pthread_join(thread, 0);
                pthread_create(&thread, 0, endless, 0);
                pthread_create(&thread, 0, late, (void *)pthread_self());
                pthread_exit(0);
            }""")

    def test_callbacks_that_end_in_tail_calls(self):
        self.check_self_count("a.c", """
            #include <string.h>
            KEEP static int order(const void *a, const void *b) { COUNT(); return strcmp(a, b); }
            KEEP int compare(const void *a, const void *b) { COUNT(); __attribute__((musttail)) return order(a, b); }
            __attribute__((constructor)) static void first(void) { COUNT(); order("a", "b"); }
            int main(void) {
                char words[][2] = {"d", "b", "c", "a", "e"};
                qsort(words, 5, 2, compare);
                return compare("a", words);
            }""")
        events = [json.loads(line) for line in self.llscope("trace", "--json").stdout.splitlines()]
        self.assertEqual({(e["function"], e["depth"]) for e in events if e["function"] in ("main", "compare")},
                         {("main", 0), ("compare", 1), ("compare", 2)})

    def test_a_billion_tail_calls_use_no_stack(self):
        self.write("a.c", """
            #include <stdlib.h>
            static long odd(long), (*volatile next)(long) = odd;
            __attribute__((noinline)) static long even(long n) { if (!n) return 0; __attribute__((musttail)) return next(n - 1); }
            static long odd(long n) { __attribute__((musttail)) return even(n - 1); }
            int main(int argc, char **argv) { return even(atol(argv[1])); }""")
        for level, steps, options in (("-O2", 10**9, []), ("-O0", 10**7, []),
                                      ("-O2", 10**7, ["--trace=calls"]), ("-O0", 10**7, ["--trace=calls"])):
            self.run_quietly(level, "--collect=calls,blocks", *options, "a.c", "--", steps)
            self.assertEqual(self.functions("calls")["odd"]["calls"], steps // 2)
            self.assertLess(self.view("stack")["peak_bytes"], 8192)

    def test_a_site_keeps_every_target(self):
        functions = "".join(f"int f{i}(int x) {{ return x + {i}; }}\n" for i in range(1000))
        table = ", ".join(f"f{i}" for i in range(1000))
        self.run_quietly("--collect=calls", self.write("a.c", f"""
            int abs(int);
            {functions}
            int (*volatile table[])(int) = {{{table}, abs}};
            int main(void) {{
                for (int i = 0; i <= 1000; i++) for (int n = 0; n <= i % 7; n++) table[i](n);
            }}"""), "-fno-unroll-loops")
        (site,) = self.view("calls")["indirect_sites"]
        expected = {f"f{i}": i % 7 + 1 for i in range(1000)} | {"abs": 1000 % 7 + 1}
        self.assertEqual({t["name"]: t["count"] for t in site["observed"]}, expected)
        self.assertEqual((set(site["possible"]), site["open"]), (set(expected), False))

    def test_a_site_has_its_line_and_inline_chain(self):
        source = self.write("a.c", """
            #include <string.h>
            int (*volatile compare)(const char *, const char *) = strcmp;
            static int inner(void) { return compare("a", "a"); } // here
            static int outer(void) { return inner() * 2; }
            int main(void) { return outer(); }""")
        self.assertIn("-O0 shows them all", self.llscope("run", source).stderr)
        (edge,) = [e for e in self.view("calls")["edges"] if e["indirect"]]
        self.assertEqual((edge["caller"], edge["callee"], edge["line"], edge["column"], edge["inlined"]),
                         ("main", "strcmp", self.line_of(source, "here"), 33, ["inner", "outer"]))
        self.assertEqual(edge["inlined_ids"], ["a.c:inner", "a.c:outer"])
        self.assertNotIn("-O0 shows", self.llscope("run", "-O0", source).stderr)

    def test_ir_without_debug_info(self):
        summary = self.llscope("run", self.write("a.ll", """
            @cell = global i64 0
            define private void @0(i64 %i) {
              store i64 %i, ptr @cell
              ret void
            }
            define i32 @main() {
            entry:
              br label %loop
            loop:
              %i = phi i64 [0, %entry], [%next, %loop]
              call void @0(i64 %i)
              %next = add i64 %i, 1
              %more = icmp ult i64 %next, 25
              br i1 %more, label %loop, label %done
            done:
              ret i32 0
            }""")).stderr
        self.assertIn("%loop:1  call void @unnamed(i64 %i)", summary)
        self.assertIn("%0:0  store i64 %i, ptr @cell", summary)
        edge = self.view("calls")["edges"][0]
        self.assertEqual([edge[key] for key in ("count", "block", "instruction", "line")], [25, 1, 1, None])
        with sqlite3.connect(self.folder / "llscope.db") as db:
            rows = db.execute("SELECT b.name, count FROM block_counts JOIN blocks b USING (function, block)")
            self.assertEqual(dict(rows), {"0": 25, "entry": 1, "loop": 25, "done": 1})
