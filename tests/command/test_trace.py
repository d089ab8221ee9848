"""The trace view, against programs that log their own events and against brute force."""

import json
import re

from support import LEVELS, CommandTest

# Each function logs its entry and its exit.
LOGGING = r"""
    #include <pthread.h>
    #include <stdio.h>
    #define FUNCTION(name, body) __attribute__((noinline)) static void name(int n) { \
        puts("call " #name); body; puts("return " #name); __asm__ volatile(""); }
    FUNCTION(leaf, )
    FUNCTION(other, )
    FUNCTION(branch, for (volatile int i = 0; i < n; i++) leaf(i))
    FUNCTION(cycle, for (volatile int i = 0; i < n; i++) { branch(3); other(i); })
    FUNCTION(descend, if (n) descend(n - 1); else branch(2))
    static void *work(void *unused) { branch(7); return NULL; }
    int main(void) {
        pthread_t thread;
        cycle(500);
        descend(2);
        leaf(0);
        pthread_create(&thread, NULL, work, NULL);
        return pthread_join(thread, NULL);
    }"""
LOGGED = "^(leaf|other|branch|cycle|descend)$"

# Random accesses of every width, in blocks that are freed and allocated again.
ACCESSES = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    typedef long __attribute__((aligned(1))) loose;
    char table[96];
    __attribute__((noinline)) void touch(char *p, unsigned r) {
        if (r % 5 == 0) memset(p + r % 31, 0, 1 + r % 23);
        else if (r % 5 == 1) (void)*(volatile loose *)(p + r % 53);
        else *(volatile char *)(p + r % 61) = 1;
    }
    int main(void) {
        char *block = NULL;
        for (int i = 0; i < 1500; i++) {
            if (i % 100 == 0) free(block), block = malloc(64); // block
            touch(i % 3 ? block : table, rand());
        }
        printf("%p", table);
    }"""


class TraceTest(CommandTest):
    def events(self, *options):
        return [json.loads(line) for line in self.llscope("trace", "--json", *options).stdout.splitlines()]


class CallTrace(TraceTest):
    def rows(self, *options):
        """The text's tree, without the margin and the places."""
        lines = self.llscope("trace", "--thread=0", *options).stdout.splitlines()[2:]
        return [re.sub(r"  a\.c:\d+", "", line[24:]) for line in lines]

    def test_events_are_the_programs_own_log(self):
        source = self.write("a.c", LOGGING)
        for level in LEVELS:
            log = self.run_quietly(level, "--trace=calls", "--collect=none", source).stdout.splitlines()
            self.assertEqual([f"{e['event']} {e['function']}" for e in self.events("--filter", LOGGED)], log)
            everything = self.events()
            for thread in (0, 1):
                events = [e for e in everything if e["thread"] == thread]
                self.assertEqual(self.events(f"--thread={thread}"), events)
                self.assertEqual([e["seq"] for e in events], list(range(len(events))))
                self.assertEqual([e["time_ns"] for e in events], sorted(e["time_ns"] for e in events))
            self.assertEqual(self.events("--top=5"), everything[:5])
            self.assertEqual(self.events("--depth=2"), [e for e in everything if e["depth"] < 2])
            self.assertEqual(self.events("--function=other"), [e for e in everything if e["function"] == "other"])
            first, *_, last = [e["seq"] for e in everything if e["function"] == "descend"]
            self.assertEqual(self.events("--from=descend"), everything[first:last + 1])
            self.assertEqual(self.events("--from=descend", "--depth=1"), [everything[first], everything[last]])
            self.assertEqual({(e["file"], e["line"], e["function_id"]) for e in self.events("--function=cycle")},
                             {("a.c", self.line_of(source, "cycle(500)"), "a.c:cycle")})

    def test_text_folds_repeats_subtrees_and_cycles(self):
        source = self.write("a.c", LOGGING)
        for level in LEVELS:
            self.run_quietly(level, "--trace=calls", source)
            self.assertEqual(self.rows("--filter", LOGGED), [
                "cycle", "  500 × in turn:", "    branch", "      3 × leaf", "    other",
                "descend", "  descend", "    descend", "      branch", "        2 × leaf", "leaf"])
            self.assertEqual(self.rows("--top=2"), ["main", "  cycle"])

    def test_durations_are_the_clocks(self):
        source = self.write("a.c", r"""
            #include <stdio.h>
            #include <time.h>
            #include <unistd.h>
            static long now(void) { struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec * 1e9 + t.tv_nsec; }
            int main(void) {
                long start = now();
                for (int i = 0; i < 3; i++) usleep(20000);
                printf("%ld", now() - start);
            }""")
        around = int(self.run_quietly("--trace=calls", source).stdout)
        times = [e["time_ns"] for e in self.events("--function=usleep")]
        total = sum(times[1::2]) - sum(times[::2])
        self.assertTrue(0.99 * 60e6 < total < 1.01 * around, (total, around))
        shown = re.search(r"([\d.]+) (m?s)  3 × usleep", self.llscope("trace", "--function=usleep").stdout)
        self.assertAlmostEqual(float(shown[1]) * (1e6 if shown[2] == "ms" else 1e9), total, delta=total / 100)

    def test_long_work_is_charged_to_the_call_that_did_it(self):
        source = self.write("a.c", r"""
            #include <string.h>
            #define APART __attribute__((noinline)) static
            char big[1 << 24], other[1 << 24];
            volatile unsigned long size = sizeof big - 1, sum;
            APART void quick(void) { sum++; }
            APART void loop(void) { for (unsigned long i = size; i--;) sum += i; }
            APART void jumps(void) {
                unsigned long i = size;
                if (sum & 1) goto second;
            first: sum += 3;
            second: if (i--) goto first;
            }
            APART void fill(void) { memset(big, 1, size); sum++; }
            int main(void) {
                quick(); loop(); quick(); jumps(); quick(); fill(); quick();
                sum += strlen(big); quick();
                sum += memchr(other, 1, size) != 0; quick();
            }""")
        for level in LEVELS:
            self.run_quietly("--trace=calls", level, source)
            events = [e for e in self.events() if e["depth"] == 1]
            # No machine goes through 16 MiB in 20 microseconds, and a time that was not read is that of the call.
            slow = {call["function"] for call, end in zip(events[::2], events[1::2]) if end["time_ns"] - call["time_ns"] > 20000}
            self.assertEqual(slow - {"quick"}, {"loop", "jumps", "fill", "strlen", "memchr"})

    def test_bodies_are_printed_once(self):
        self.run_quietly("--trace=calls", "--collect=none", self.write("a.c", LOGGING))
        names = ["main", "cycle", "branch", "leaf", "other", "descend", "work"]
        text = self.llscope("trace", "--bodies").stdout
        self.assertEqual(re.findall(r"define .*?@(\w+)", text), names)
        self.assertIn("a.c:13  cycle(500);", text)
        bodies = {e["function"]: e["body"] for e in self.events("--bodies") if "body" in e}
        self.assertEqual(list(bodies), names)
        self.assertRegex(bodies["work"], r"(?s)^define .*@work.*call .*@branch.*\n}\n$")

    def test_tail_calls_and_skipped_returns_are_marked(self):
        self.run_quietly("--trace=calls", self.write("a.c", """
            #include <setjmp.h>
            jmp_buf out;
            volatile int cell;
            __attribute__((noinline)) int last(int n) { return cell; }
            __attribute__((noinline)) int first(int n) { __attribute__((musttail)) return last(n); }
            __attribute__((noinline)) void jump(void) { longjmp(out, 1); }
            int main(void) { first(0); if (!setjmp(out)) jump(); return cell; }"""))
        self.assertEqual(self.rows("--filter=^(first|last|jump)$"), ["first", "  last  (tail call)", "jump  (no return seen)"])
        self.assertIs(self.events("--function=last")[0]["tail"], True)
        self.assertIs(self.events("--function=jump")[1]["filled"], True)

    def test_a_call_too_long_to_hold_gets_its_time_at_its_end(self):
        self.run_quietly("--trace=calls", "--collect=none", "-O0", self.write("a.c", """
            static void leaf(void) {}
            static void some(int n) { while (n--) leaf(); }
            int main(void) { for (int i = 0; i < 40000; i++) some(2 + i % 11); }"""))
        rows = self.rows()
        self.assertEqual((rows[0], rows[-1], len(rows)), ("main", "end of main", 80002))
        self.assertEqual(rows[2::2], [f"    {2 + i % 11} × leaf" for i in range(40000)])

    def test_a_cut_is_reported(self):
        source = self.write("a.c", "int rand(void); int main(void) { for (int i = 0; i < 300000; i++) rand(); }")
        self.run_quietly("--trace=calls", "--trace-limit=8K", source)
        self.assertIn("--trace-limit", self.llscope("trace", "--top=1").stdout)
        self.assertIn("--trace-limit", self.llscope("trace", "--json", "--top=1").stderr)
        self.assertLess(len(self.events()), 600000)
        self.run_quietly("--trace=calls", source)
        self.assertEqual(self.llscope("trace", "--json", "--top=1").stderr, "")

    def test_what_the_profile_cannot_answer(self):
        source = self.write("a.c", "int main(void) { return 0; }")
        self.assertIn("needs --trace", self.llscope("run", "--trace-limit=1M", source, status=125).stderr)
        self.assertIn("calls and memory", self.llscope("run", "--trace=blocks", source, status=125).stderr)
        self.run_quietly(source)
        self.assertIn("--trace=calls", self.llscope("trace", status=2).stderr)
        self.run_quietly("--trace=calls", source)
        for option, words in [("--object=x", "--trace=memory"), ("--thread=3", "no thread 3"), ("--range=9-2", "no bytes"),
                              ("--range=9", "START-END"), ("--depth=0", "more than 0"), ("--from=x", "no function")]:
            self.assertIn(words, self.llscope("trace", option, status=2).stderr)


def span(event):
    start = int(event["address"], 16)
    return set(range(start, start + event["size"]))


class MemoryTrace(TraceTest):
    def test_next_equals_a_search_whatever_the_filter(self):
        source = self.write("a.c", ACCESSES)
        block = f"a.c:{self.line_of(source, '// block')}"
        for level in LEVELS:
            table = int(self.run_quietly(level, "--trace=calls,memory", source).stdout, 16)
            events = [e for e in self.events() if "address" in e]
            waiting = {}  # by byte, the events that it could be the next use for
            expected = {e["seq"]: None for e in events}
            for event in events:
                for byte in span(event):
                    earlier = waiting.pop(byte, None)
                    if earlier is not None and expected[earlier] is None and event["event"] in ("read", "write"):
                        expected[earlier] = event["seq"]
                    if event["event"] != "free":
                        waiting[byte] = event["seq"]
            self.assertGreater(len(set(expected.values())), 500)
            self.assertEqual({e["seq"]: e["next"] for e in events}, expected)
            in_table = [e for e in events if e["object"] == "table"]
            self.assertEqual({int(e["address"], 16) - e["offset"] for e in in_table}, {table})
            self.assertEqual(sum(e["event"] in ("read", "write") for e in in_table), 500)
            self.assertEqual(self.events("--object=table"), in_table)
            self.assertEqual(self.events("--object", block), [e for e in events if e["object"] == block])
            self.assertEqual(sum(e["event"] == "alloc" for e in self.events("--object", block)), 15)
            self.assertEqual(self.events(f"--range={table + 8:#x}-{table + 12:#x}"),
                             [e for e in events if span(e) & set(range(table + 8, table + 12))])
            self.assertEqual([e for e in self.events("--function=touch") if "address" in e],
                             [e for e in events if e["function"] == "touch"])
            self.assertIn("no object 'tabel'", self.llscope("trace", "--object=tabel", status=2).stderr)

    def test_text_has_accesses_in_place(self):
        self.run_quietly("--trace=calls,memory", self.write("a.c", """
            volatile int cells[4];
            __attribute__((noinline)) void set(void) { cells[2] = 1; }
            int main(void) { set(); return cells[2] - 1; }"""))
        self.assertRegex(self.llscope("trace").stdout,
                         r"s    set  a\.c:3\n +\d+ {16}write 4 B at 0x\w+  cells\+8  set a\.c:2  next (\d+)\n"
                         r" +\1 {14}read 4 B at 0x\w+  cells\+8  main a\.c:3  no next\n")

    def test_another_threads_free_ends_the_bytes(self):
        self.run_quietly("--trace=memory", self.write("a.c", """
            #include <pthread.h>
            #include <sys/mman.h>
            static void *renew(void *p) {
                munmap(p, 4096);
                return mmap(p, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
            }
            int main(void) {
                volatile short *p = mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
                pthread_t thread;
                *p = 1, *p = 2;
                pthread_create(&thread, 0, renew, (void *)p);
                pthread_join(thread, 0);
                *p = 3;
            }"""))
        first, second, third = [e for e in self.events("--thread=0") if e["size"] == 2]
        self.assertEqual([e["next"] for e in (first, second, third)], [second["seq"], None, None])
