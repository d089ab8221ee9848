"""Summing profiles: each view of the sum against the views of its inputs."""

import collections
import json
import shutil
import sqlite3

from consumers import ExportTest, slices
from needs import peer
from support import BUILD, ROOT

# Its argument decides which objects and sites come first, and so their ids.
PROGRAM = """
    #include <pthread.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/wait.h>
    #include <unistd.h>
    #define APART __attribute__((noinline, disable_tail_calls))
    static _Alignas(64) volatile int neighbours[2];
    static volatile char *volatile kept;
    APART static void small(int n) { kept = malloc(100); for (int i = 0; i < n; i++) kept[i] = 1; }
    APART static void large(int n) { kept = malloc(1000 * n); kept[0] = 2; free((void *)kept); }
    APART static void deep(int n) { volatile char pad[200]; pad[n] = 0; if (n) deep(n - 1); pad[0] = 1; }
    static pthread_barrier_t turn;
    APART static void *worker(void *which) {
        for (int i = 0; i < 50; i++) { neighbours[(long)which]++; pthread_barrier_wait(&turn); }
        return 0;
    }
    APART static void spin(void) { for (volatile long i = 0; i < 30000000; i++); }
    APART static void fall(void) { *(volatile int *)8 = 1; }
    APART static void stumble(void) { *(volatile int *)16 = 1; }
    void (*volatile steps[])(int) = {small, large};
    int main(int argc, char **argv) {
        int n = atoi(argv[1]);
        const char *mode = argc > 2 ? argv[2] : "";
        for (int i = 0; i < n; i++) steps[(i + n) % 2](n);
        deep(n);
        pthread_t thread;
        pthread_barrier_init(&turn, 0, 2);
        pthread_create(&thread, 0, worker, (void *)1);
        worker(0);
        pthread_join(thread, 0);
        if (!strcmp(mode, "spin")) spin();
        if (!strcmp(mode, "fork") && !fork()) stumble();
        wait(0);
        if (!strcmp(mode, "fall")) fall();
        if (!strcmp(mode, "stumble")) stumble();
        return VALUE;
    }"""


def tally(rows, keys, values):
    sums = collections.Counter()
    for row in rows:
        for value in values:
            sums[(*(json.dumps(row[key]) for key in keys), value)] += row[value] or 0
    return +sums


class MergeTest(ExportTest):
    def merge(self, *inputs, output="sum.db"):
        before = [(self.folder / name).read_bytes() for name in inputs]
        self.llscope("merge", *inputs, "-o", output)
        self.assertEqual([(self.folder / name).read_bytes() for name in inputs], before)

    def refused(self, words, *arguments):
        before = {path: path.read_bytes() for path in self.folder.glob("*.db*")}
        self.assertRegex(self.llscope("merge", *arguments, status=2).stderr, words)
        self.assertEqual({path: path.read_bytes() for path in self.folder.glob("*.db*")}, before)

    def query(self, name, sql):
        with sqlite3.connect(self.folder / name) as db:
            return db.execute(sql).fetchall()

    def assert_summed(self, inputs, view, table, keys, values):
        def rows(name):
            answer = self.view(view, name)
            places = {site["id"]: [site[key] for key in ("function", "block", "instruction", "access")]
                      for site in answer.get("sites", [])}
            return [{**row, "from": places.get(row.get("from")), "to": places.get(row.get("to"))} for row in answer[table]]

        expected = tally([row for name in inputs for row in rows(name)], keys, values)
        self.assertTrue(expected)
        merged = rows("sum.db")
        self.assertEqual(tally(merged, keys, values), expected)
        return merged

    def assert_counts_summed(self, *inputs):
        self.assert_summed(inputs, "calls", "functions", ["name"], ["calls", "instructions"])
        self.assert_summed(inputs, "calls", "edges", ["caller", "callee", "file", "line", "inlined"], ["count"])
        self.assert_summed(inputs, "calls", "lines", ["file", "line"], ["instructions"])
        self.assert_summed(inputs, "memory", "sites", ["function", "block", "instruction", "access"], ["count", "misses", "cold"])
        self.assert_summed(inputs, "memory", "next_use", ["from", "to"], ["count"])
        keys = ["kind", "name", "function", "file", "line", "column"]
        objects = self.assert_summed(inputs, "memory", "objects", keys,
                                     ["allocations", "bytes", "unfreed_bytes", "bytes_written"])
        self.assertEqual(set(tally([{**row, "one": 1} for row in objects], keys, ["one"]).values()), {1})


class Runs(MergeTest):
    def record(self, name, *arguments, options=(), status=0):
        self.run_quietly(self.write("a.c", PROGRAM), "-O1", "-DVALUE=0", *options, "-o", name, "--", *arguments, status=status)
        return name

    def test_counts_are_sums_and_peaks_the_largest(self):
        inputs = [self.record(f"{n}.db", n) for n in (1, 8, 2)]
        self.merge(*inputs)
        self.assert_counts_summed(*inputs)
        self.assertEqual({name: self.functions("calls", "sum.db")[name]["calls"] for name in ("main", "small", "large", "deep")},
                         {"main": 3, "small": 5, "large": 6, "deep": 14})
        (large,) = [one for one in self.view("memory", "sum.db")["objects"] if one["function"] == "large"]
        self.assertEqual((large["bytes"], large["peak_bytes"]), (1000 + 4 * 8000 + 2000, 8000))
        stack, each = self.view("stack", "sum.db"), [self.view("stack", name) for name in inputs]
        self.assertEqual(stack["functions"], each[0]["functions"])
        self.assertEqual(stack["peak_bytes"], max(one["peak_bytes"] for one in each))
        self.assertEqual([(t["thread"], t["process"], t["peak_bytes"]) for t in stack["threads"]],
                         [(2 * i + t["thread"], i, t["peak_bytes"]) for i, one in enumerate(each) for t in one["threads"]])
        self.assertEqual({**self.view("passes", "sum.db", "--by=pair"), "notes": []}, self.view("passes", "1.db", "--by=pair"))

        def neighbours(name):
            return [line for line in self.view("memory", name)["shared_lines"] if line["objects"][0]["name"] == "neighbours"]

        shared = neighbours("sum.db")
        self.assertEqual(sorted((line["process"], [t["thread"] for t in line["threads"]], line["writes"]) for line in shared),
                         [(i, [2 * i, 2 * i + 1], line["writes"])
                          for i, name in enumerate(inputs) for line in neighbours(name)])
        self.assertEqual(len(shared), 3)
        shown = [self.view("show", "small", name)["blocks"] for name in ("sum.db", "8.db")]
        self.assertEqual(*([block["instructions"] for block in blocks] for blocks in shown))

    def test_sums_merge_again(self):
        inputs = [self.record(f"{n}.db", n) for n in (1, 2, 3)]
        self.merge(*inputs[1:], output="part.db")
        self.merge(inputs[0], "part.db")
        self.assert_counts_summed(*inputs)
        self.assertEqual(self.query("sum.db", "SELECT profile, process, thread FROM runs"),
                         [("1.db", 0, 0), ("2.db", 1, 2), ("3.db", 2, 4)])
        (note,) = self.view("calls", "sum.db")["notes"]
        self.assertIn("3 runs", note)

    def test_traces(self):
        def events(name):
            return [json.loads(line) for line in self.llscope("trace", "--json", name).stdout.splitlines()]

        inputs = [self.record(f"{n}.db", n, options=["--trace=calls,memory"]) for n in (1, 4)]
        with sqlite3.connect(self.folder / "4.db") as db:
            db.execute("UPDATE facts SET value = value * 3 WHERE key = 'tick_femtoseconds'")
        self.merge(*inputs)
        merged = events("sum.db")
        expected = [{**event, "thread": event["thread"] + 2 * i} for i, name in enumerate(inputs) for event in events(name)]
        self.assertEqual(len(merged), len(expected))
        for got, wanted in zip(merged, expected):
            self.assertAlmostEqual(got.get("time_ns", 0), wanted.get("time_ns", 0), delta=2)
            self.assertEqual(*({**event, "time_ns": 0, "site": 0, "object_id": 0} for event in (got, wanted)))
        threads = self.chrome(self.export("chrome", "sum.db"))
        self.assertEqual({name: sum(call["name"] == "deep" for call in slices(roots)) for name, roots in threads},
                         {"Thread 0": 2, "Thread 1": 0, "Thread 2": 5, "Thread 3": 0})

        self.merge("1.db", self.record("plain.db", 2))
        self.assertIn("traces are left out", " ".join(self.view("calls", "sum.db")["notes"]))
        self.assertIn("no trace", self.llscope("trace", "sum.db", status=2).stderr)
        self.assert_counts_summed("1.db", "plain.db")

    @peer("go")
    def test_samples(self):
        inputs = [self.record(f"{n}.db", n, "spin", options=["--collect=samples"]) for n in (1, 2)]
        self.merge(*inputs)
        self.assert_summed(inputs, "backtrace", "samples", ["frames"], ["count", "cpu_ns"])
        self.assertEqual(self.pprof(self.export("pprof", "sum.db"), "cpu")[1]["spin"][1],
                         sum(self.pprof(self.export("pprof", name), "cpu")[1]["spin"][1] for name in inputs))

    def test_crashes(self):
        inputs = [self.record("fork.db", 1, "fork"), self.record("fall.db", 2, "fall", status=139),
                  self.record("stumble.db", 1, "stumble", status=139)]
        self.merge(*inputs)
        crash = self.view("backtrace", "sum.db")
        self.assertEqual((crash["signal"], crash["address"], crash["frames"]),
                         ("SIGSEGV", "0x8", self.view("backtrace", "fall.db")["frames"]))
        self.assertRegex(" ".join(crash["notes"]), "2 crashed or failed.* fall.db")
        text = self.llscope("backtrace", "sum.db").stdout
        self.assertIn("Process 1 of fork.db, forked by the program, crashed with SIGSEGV in stumble", text)
        self.assertIn("Process 3 of stumble.db crashed with SIGSEGV in stumble", text)
        self.merge("fork.db", self.record("fine.db", 1))
        self.assertIsNone(self.view("backtrace", "sum.db")["signal"])

    def test_refusals(self):
        self.record("llscope.db", 1)
        for option, words in [("--line-bytes=128", "--line-bytes 128, and llscope.db with 64"),
                              ("--sample-lines=4", "--sample-lines 4, and llscope.db with 1"),
                              ("--collect=calls,blocks", "lacks memory accesses .* which llscope.db has"),
                              ("-O0", "not of the same build as llscope.db: .*a.c"),
                              ("-Dfall=drop", "drop in a.c")]:
            self.refused(f"other.db: .*{words}", "llscope.db", self.record("other.db", 1, options=[option]), "-o", "sum.db")
        self.record("other.db", 1, options=["-UVALUE", "-DVALUE=3"], status=3)
        self.refused("main in a.c has other source", "llscope.db", "other.db", "-o", "sum.db")
        self.run_quietly(self.write("b.c", "int main(void) {}"), "-o", "b.db")
        self.refused("b.db: .*no module in common", "llscope.db", "b.db", "-o", "sum.db")
        self.refused("twice", "llscope.db", "./llscope.db", "-o", "sum.db")
        self.refused("would replace the input llscope.db", "llscope.db", "other.db")
        self.refused("would replace the input other.db.old", "llscope.db", "other.db.old", "-o", "other.db")
        self.refused("a.c: not an llscope profile", "llscope.db", "a.c", "-o", "sum.db")
        self.refused("missing.db: .*No such file", "llscope.db", "missing.db", "-o", "sum.db")
        self.refused("give the profiles")

    def test_programs_built_without_llscope(self):
        program = self.build_natively(self.write("a.c", PROGRAM), "-DVALUE=0", "-g", "-pthread")
        for name in ("a.db", "b.db"):
            self.llscope("record", "-q", "--collect=samples", "-o", name, "--", program, "1", "spin")
        self.merge("a.db", "b.db")
        self.assert_summed(["a.db", "b.db"], "backtrace", "samples", ["frames"], ["cpu_ns"])
        self.assertIn("nothing shows that they are of the same build", " ".join(self.view("backtrace", "sum.db")["notes"]))

    def test_old_profiles(self):
        for name in ("a.db", "b.db"):
            shutil.copy(ROOT / "tests" / "fixtures" / "format-1.db", self.folder / name)
        self.merge("a.db", "b.db")
        self.assert_summed(["a.db", "b.db"], "calls", "edges", ["caller", "callee", "line"], ["count"])
        self.assertEqual(self.view("passes", "sum.db")["functions"], self.view("passes", "a.db")["functions"])


class Builds(MergeTest):
    """Two programs and two plugins of one build, which share an inline function."""

    def setUp(self):
        super().setUp()
        self.write("shared.h", """
            inline volatile int total;
            __attribute__((noinline)) inline void add(int n) { total = total + n; }
            __attribute__((noinline)) static void helper() { add(1); }""")
        self.write("load.cpp", """
            #include <dlfcn.h>
            void load(char **names) { for (; *names; names++) ((void (*)())dlsym(dlopen(*names, RTLD_NOW), "start"))(); }""")
        self.compile("-c", "load.cpp")
        for name, count in (("one", 1), ("two", 2)):
            self.plugin(name, count)
            self.write(f"{name}.cpp", f"void load(char **);\nint main(int, char **v) {{ {'load(v + 1);' * count} }}")
            self.compile(f"{name}.cpp", "load.o", "-o", name)

    def compile(self, *arguments):
        self.execute(BUILD / "bin" / "llscope-c++", "--collect=calls,blocks,memory", "-O1", "-fPIC", *arguments)

    def plugin(self, name, count, amount=5):
        self.write(f"lib{name}.cpp", f'#include "shared.h"\nextern "C" void start() {{ {"helper();" * count} add({amount}); }}')
        self.compile("-shared", f"lib{name}.cpp", "-o", f"{name}.so")

    def record(self, name, *command):
        self.llscope("record", "-q", "-o", name, "--", *command)
        return name

    def test_runs_that_loaded_different_modules(self):
        inputs = [self.record("a.db", "./one", "./one.so"), self.record("b.db", "./two", "./two.so"),
                  self.record("c.db", "./one", "./two.so", "./one.so")]
        self.merge(*inputs)
        self.assert_counts_summed(*inputs)
        functions = self.view("calls", "sum.db")["functions"]
        self.assertEqual(len({f["id"] for f in functions}), len(functions))
        self.assertEqual(sorted((f["file"], f["calls"]) for f in functions if f["name"] in ("main", "start")),
                         [("libone.cpp", 2), ("libtwo.cpp", 3), ("one.cpp", 2), ("two.cpp", 1)])
        self.assertEqual([f["calls"] for f in functions if f["name"] == "helper()"], [6, 2])
        self.assertEqual([f["calls"] for f in functions if f["name"] == "add(int)"], [13])
        self.assertEqual(self.query("sum.db", "SELECT count(*) FROM modules"), [(5,)])
        commands = self.query("sum.db", "SELECT command FROM threads t JOIN processes p ON p.id = process ORDER BY t.id")
        self.assertEqual([command.split()[0] for command, in commands], ["./one", "./two", "./one"])
        frames = [tally(self.view("stack", name)["functions"], ["name", "file", "frame_bytes"], ["frame_bytes"]).keys()
                  for name in ("sum.db", *inputs)]
        self.assertEqual(set(frames[0]), set().union(*frames[1:]))

    def test_a_call_that_two_programs_link_differently(self):
        self.compile("-c", self.write("shared.cpp", 'extern "C" int rand();\nint roll() { return rand() + 1; }'))
        main = "int roll();\nint main() { roll(); }\n"
        self.compile(self.write("own.cpp", main + 'extern "C" int rand() { return 4; }'), "shared.o", "-o", "own")
        self.compile(self.write("libc.cpp", main), "shared.o", "-o", "libc")
        self.merge(self.record("a.db", "./own"), self.record("b.db", "./libc"))
        self.assertIsNotNone(self.functions("stack", "a.db")["roll()"]["worst_bytes"])
        self.assertIsNone(self.functions("stack", "sum.db")["roll()"]["worst_bytes"])
        self.assertEqual([(f["id"], f["calls"]) for f in self.view("calls", "sum.db")["functions"] if f["name"] == "rand"],
                         [(":rand", 1), ("rand", 1)])

    def test_a_rebuilt_module_is_refused(self):
        self.record("a.db", "./one", "./one.so")
        self.plugin("one", 1)
        self.merge("a.db", self.record("same.db", "./one", "./one.so"))
        self.plugin("one", 1, amount=6)
        self.record("b.db", "./one", "./one.so")
        self.refused("b.db: not of the same build as a.db: start in libone.cpp", "a.db", "b.db", "-o", "x.db")
