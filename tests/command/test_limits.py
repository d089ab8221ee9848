"""Large programs work within the limits of docs/limits.md. Past them, llscope says so."""

import json
import resource

from support import CommandTest, InABuild

EVERYTHING = ("--collect=calls,blocks,memory,samples", "--trace=calls,memory")

THREADS = r"""
    #include <pthread.h>
    #include <stdlib.h>
    static pthread_barrier_t all;
    static pthread_t threads[AT_ONCE];
    volatile int cells[AT_ONCE];
    __attribute__((noinline)) void step(long i) { cells[i] = 1; }
    static void *work(void *i) { step((long)i); pthread_barrier_wait(&all); step((long)i); return NULL; }
    int main(void) {
        pthread_attr_t small;
        pthread_attr_init(&small);
        pthread_attr_setstacksize(&small, 32768);
        pthread_barrier_init(&all, NULL, AT_ONCE);
        for (int round = 0; round < ROUNDS; round++) {
            for (long i = 0; i < AT_ONCE; i++)
                if (pthread_create(&threads[i], &small, work, (void *)i)) exit(1);
            for (long i = 0; i < AT_ONCE; i++) pthread_join(threads[i], NULL);
        }
    }"""

RECURSION = r"""
    volatile int cell;
    __attribute__((noinline)) void descend(int left) {
        if (left > 1) descend(left - 1);
        else *(volatile int *)BOTTOM = 1;
        cell = left;
    }
    int main(void) { descend(1000000); return 7; }"""


def raise_stack_limit():
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 20, resource.getrlimit(resource.RLIMIT_STACK)[1]))


class Limits(CommandTest):
    def bytes_written(self, name):
        (found,) = [o for o in self.view("memory")["objects"] if o["name"] == name]
        return found["bytes_written"]

    def trace(self, *options):
        return [json.loads(line) for line in self.llscope("trace", "--json", *options).stdout.splitlines()]

    def check_threads(self, at_once, rounds):
        count = at_once * rounds
        self.run_quietly(*EVERYTHING, self.write("a.c", THREADS), f"-DAT_ONCE={at_once}", f"-DROUNDS={rounds}")
        self.assertEqual(self.functions("calls")["step"]["calls"], 2 * count)
        self.assertEqual(self.bytes_written("cells"), 8 * count)
        self.assertEqual(sum(thread["peak_bytes"] > 0 for thread in self.view("stack")["threads"]), 1 + count)
        self.assertEqual([event["event"] for event in self.trace(f"--thread={count}", "--function=step")],
                         2 * ["call", "write", "return"])

    def test_a_thousand_threads(self):
        self.check_threads(1000, 1)

    def test_ten_thousand_short_lived_threads(self):
        self.check_threads(4, 2500)

    def test_too_many_threads_are_counted(self):
        self.run_quietly("--collect=calls", self.write("a.c", THREADS), "-DAT_ONCE=4200", "-DROUNDS=1")
        self.assertEqual(self.functions("calls")["step"]["calls"], 2 * 4095)
        self.assertIn("105 threads were not recorded", " ".join(self.view("calls")["notes"]))

    def test_recursion_a_million_deep(self):
        self.run_quietly(*EVERYTHING, self.write("a.c", RECURSION), "-DBOTTOM=&cell", status=7, preexec_fn=raise_stack_limit)
        self.assertEqual(self.functions("calls")["descend"]["calls"], 1000000)
        self.assertEqual(self.bytes_written("cell"), 4 * 1000001)
        self.assertGreaterEqual(self.view("stack")["peak_bytes"], 16 * 1000000)
        self.assertEqual([event["depth"] for event in self.trace("--object=cell", "--top=2")], [1000001, 1000001])

    def test_a_crash_a_million_deep(self):
        self.run_quietly("--collect=none", self.write("a.c", RECURSION), "-DBOTTOM=8", status=139, preexec_fn=raise_stack_limit)
        frames = self.view("backtrace")["frames"]
        self.assertEqual((frames[0]["line"], frames[-1]["function"]), (self.line_of("a.c", "BOTTOM"), "main"))
        self.assertEqual([frame["kind"] for frame in frames].count("gap"), 1)


class BuiltLimits(InABuild, Limits):
    pass


class TooMuchCode(CommandTest):
    def test_too_many_counters_are_refused_before_the_run(self):
        body = "call void %p()\n" * 1000
        functions = "".join(f"define void @f{i}(ptr %p) {{\n{body}ret void\n}}\n" for i in range(350))
        self.write("a.ll", functions + "define i32 @main() {\nret i32 0\n}\n")
        self.assertIn("a.ll: the program needs over 2097152 counters", self.run_quietly("-O0", "a.ll", status=125).stderr)
