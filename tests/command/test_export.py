"""Each export, read back by its real consumer."""

import collections
import gzip
import json
import resource
import signal
import sqlite3

from consumers import FLAMEGRAPH, ExportTest, number, slices
from needs import peer
from support import ROOT

PROGRAM = """
    #include <stdlib.h>
    #include <string.h>
    #define APART __attribute__((noinline, disable_tail_calls))
    static volatile int cells[1 << 14], sink;
    static inline void bump(int i) { cells[i * 16 % (1 << 14)]++; } // bump
    APART void leaf(void) { for (int i = 0; i < 1000; i++) bump(i); }
    APART void thrice(void) { leaf(); leaf(); leaf(); }
    APART void once(void) { leaf(); }
    APART void pong(int n);
    APART void ping(int n) { if (n) pong(n - 1); sink = n; }
    APART void pong(int n) { if (n) ping(n - 1); sink = n; }
    void (*volatile chosen)(void) = once;
    void *volatile kept;
    int main(int argc, char **argv) {
        for (int i = 0; i < 10; i++) { thrice(); chosen(); }
        ping(7);
        kept = malloc(100);
        kept = strdup(argc > 5 ? argv[0] : "four");
        for (long i = argc > 1 ? 60000000 : 0; i; i--) sink = 1;
    }"""
CALLS = {"main": 1, "thrice": 10, "once": 10, "leaf": 40, "ping": 4, "pong": 4, "malloc": 1, "strdup": 1}


class Counts(ExportTest):
    COLLECT = "calls,blocks,memory"

    def setUp(self):
        super().setUp()
        self.run_quietly(self.write("a.c", PROGRAM), "-O1", f"--collect={self.COLLECT}")
        memory = self.view("memory", "--cache=4K")
        self.instructions = {name: f["instructions"] for name, f in self.functions("calls").items() if f["instructions"]}
        self.totals = {"instructions": sum(self.instructions.values()), "calls": sum(CALLS.values()),
                       "misses": sum(site["misses"] for site in memory["sites"]), "reads": memory["reads"],
                       "writes": memory["writes"], "allocations": 2, "allocated": 105}

    @peer("go")
    def test_pprof(self):
        path = self.export("pprof", "--cache=4K")
        self.assertEqual(b"estimates" in gzip.decompress((self.folder / path).read_bytes()), "contexts" not in self.COLLECT)
        for metric, total in self.totals.items():
            self.assertEqual(self.pprof(path, metric)[0], total, metric)
        self.assertEqual({name: flat for name, (flat, _) in self.pprof(path, "calls")[1].items() if flat}, CALLS)
        rows = self.pprof(path, "instructions", "-noinlines")[1]
        self.assertEqual({name: flat for name, (flat, _) in rows.items() if flat}, self.instructions)
        self.assertEqual(rows["main"][1], self.totals["instructions"])
        # Every call of leaf costs the same, so here the estimate is the truth.
        writes = self.pprof(path, "writes")[1]
        self.assertEqual([writes[name] for name in ("bump (inline)", "thrice", "once")], [(40000, 40000), (0, 30000), (0, 10000)])
        lines = self.pprof(path, "writes", "-lines")[1]
        self.assertEqual(lines[f"bump a.c:{self.line_of('a.c', '// bump')} (inline)"][0], 40000)
        self.assertEqual(self.pprof(path, "allocated")[1]["main"][0], 105)

    @peer("callgrind_annotate")
    def test_callgrind(self):
        path = self.export("callgrind", "--cache=4K")
        for metric, total in self.totals.items():
            stated, rows = self.callgrind(path, metric)
            self.assertEqual((stated, sum(rows.values())), (total, total), metric)
        self.assertEqual({name: count for name, count in self.callgrind(path, "instructions")[1].items() if count},
                         {f"a.c:{name}": count for name, count in self.instructions.items()})
        total, rows = self.callgrind(path, "writes", "--inclusive=yes")
        self.assertEqual([rows[f"a.c:{name}"] for name in ("main", "thrice", "once", "ping")], [total, 30000, 10000, 8])
        self.assertRegex(self.consume("callgrind_annotate", "--tree=caller", "--auto=no", path), r"< a.c:thrice \(30x\)")
        self.assertRegex(self.consume("callgrind_annotate", "--show=writes", path), r"\n40,000 .*// bump")

    @peer("callgrind_annotate")
    def test_callgrind_follows_inlined_code_into_its_file(self):
        self.write("b.h", "static inline void put(volatile int *p) {\n *p = 1;\n}\n")
        self.run_quietly(self.write(
            "b.c", '#include "b.h"\nint x;\nint main(void) { put(&x); put(&x); *(volatile int *)&x = 2; }'))
        rows = self.callgrind(self.export("callgrind"), "writes")[1]
        self.assertEqual((rows["b.h:main"], rows["b.c:main"]), (2, 1))

    @peer(FLAMEGRAPH)
    def test_folded(self):
        for metric, total in self.totals.items():
            self.assertEqual(self.flames(self.export("folded", "--cache=4K", f"--metric={metric}"))[0], total, metric)
        result = self.llscope("export", "--format=folded", "--metric=writes")
        is_estimate = "contexts" not in self.COLLECT
        self.assertIn("[callers estimated];" * is_estimate + "main;thrice;leaf;bump_[i] 30000", result.stdout.splitlines())
        self.assertEqual("estimates" in result.stderr, is_estimate)

    @peer("dot")
    def test_dot(self):
        nodes, arrows = self.graph(self.export("dot"))
        self.assertEqual({name: number(lines[0].split()[1]) for name, lines in nodes.items()}, self.instructions)
        self.assertEqual({pair: number(label) for pair, (label,) in arrows.items()}, {
            ("main", "thrice"): 10, ("main", "once"): 10, ("thrice", "leaf"): 30, ("once", "leaf"): 10,
            ("main", "ping"): 1, ("ping", "pong"): 4, ("pong", "ping"): 3})
        nodes, arrows = self.graph(self.export("dot", "--top=2"))
        self.assertEqual(set(nodes), {"main", "leaf", "all other functions"})
        self.assertEqual(arrows, {("main", "leaf"): []})
        self.assertEqual(sum(number(lines[0].split()[1]) for lines in nodes.values()), self.totals["instructions"])
        self.assertEqual(set(self.graph(self.export("dot", "--filter=^p.ng"))[0]), {"ping", "pong", "all other functions"})

    def test_csv(self):
        def total(rows, column):
            return sum(int(row[column] or 0) for row in rows)

        rows = self.table("--cache=4K")
        self.assertEqual({row["name"]: int(row["calls"]) for row in rows}, CALLS)
        for metric in ("instructions", "reads", "writes", "misses"):
            self.assertEqual(total(rows, metric), self.totals[metric])
        self.assertEqual({row["name"]: int(row["frame_bytes"]) for row in rows if row["frame_bytes"]},
                         {name: f["frame_bytes"] for name, f in self.functions("stack").items() if name in CALLS})
        self.assertEqual([row["worst_bytes"] for row in rows if row["name"] == "ping"], [""])
        self.assertEqual(total(self.table("--table=edges"), "count"), self.totals["calls"])
        for table in ("sites", "objects"):
            self.assertEqual(total(self.table(f"--table={table}", "--cache=4K"), "misses"), self.totals["misses"])
        self.assertEqual(total(self.table("--table=passes"), "self_ns"), sum(p["self_ns"] for p in self.view("passes")["passes"]))
        self.assertEqual([row["name"] for row in self.table("--top=1")], ["leaf"])
        self.assertEqual({row["name"] for row in self.table("--filter=^p.ng")}, {"ping", "pong"})

    @peer("go", FLAMEGRAPH)
    def test_compile_time(self):
        wall = self.view("passes")["wall_ns"]
        self.assertEqual(self.flames(self.export("folded", "--metric=compile"))[0], wall)
        total, rows = self.pprof(self.export("pprof", "--metric=compile"), "compile")
        self.assertEqual((total, rows["leaf"][1]), (wall, self.functions("passes")["leaf"]["self_ns"]))

    def test_refusals_leave_files_alone(self):
        self.write("kept.txt", "precious")
        before = {path: path.read_bytes() for path in self.folder.iterdir()}
        for arguments, words in [
                ([], "--format"), (["--format=perf"], "'perf' is not one of"),
                (["--format=csv", "-o", "llscope.db"], "will not replace a profile"),
                (["--format=csv", "-o", "a.c"], "source"), (["--format=csv", "-o", "no/such.csv"], "no/such.csv: .*No such"),
                (["--format=csv", "-o", "/dev/full"], "No space"), (["--format=csv", "--table=x"], "'x' is not one of"),
                (["--format=chrome", "-o", "kept.txt"], "--timeline.*--trace=calls"),
                (["--format=pprof", "--metric=cpu", "-o", "kept.txt"], "--collect=samples"),
                (["--format=dot", "--metric=cpu"], "not a metric of this format"),
                (["--format=pprof", "--top=3"], "no use for --top"), (["--format=csv", "a.c"], "not an llscope profile")]:
            result = self.llscope("export", *arguments, status=2)
            self.assertRegex(result.stderr, words)
            self.assertEqual(result.stdout, "")

        def fill_disk():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        for form in ("pprof", "callgrind", "folded", "dot", "csv"):
            result = self.llscope("export", "--format", form, "-o", "kept.txt", status=2, preexec_fn=fill_disk)
            self.assertRegex(result.stderr, "kept.txt: .*too large")
        self.assertEqual({path: path.read_bytes() for path in self.folder.iterdir()}, before)


class CountsByContext(Counts):
    COLLECT = "contexts,blocks,memory"

    @peer("go", "callgrind_annotate", "dot", FLAMEGRAPH)
    def test_callers_are_charged_what_their_own_calls_cost(self):
        self.run_quietly("-O1", self.write("b.c", """
            #define APART __attribute__((noinline, disable_tail_calls))
            volatile int sink;
            APART void fill(int n) { while (n--) sink = 1; }
            APART void shared(int n) { fill(n); }
            APART void often(void) { for (int i = 0; i < 9; i++) shared(100); }
            APART void seldom(void) { shared(5000); }
            int main(void) { often(); seldom(); }"""))
        expected = {"often": 900, "seldom": 5000, "shared": 5900}
        rows = self.pprof(self.export("pprof"), "writes")[1]
        self.assertEqual({name: rows[name][1] for name in expected}, expected)
        rows = self.callgrind(self.export("callgrind"), "writes", "--inclusive=yes")[1]
        self.assertEqual({name: rows[f"b.c:{name}"] for name in expected}, expected)
        boxes = self.flames(self.export("folded", "--metric=writes"))[1]
        self.assertEqual(sorted(amount for name, amount in boxes if name == "fill"), [900, 5000])
        nodes = self.graph(self.export("dot", "--metric=writes"))[0]
        self.assertEqual({name: nodes[name][1] for name in expected},
                         {name: f"with callees {writes / 5900:.1%}" for name, writes in expected.items()})
        self.assertEqual({row["name"]: int(row["total_instructions"]) for row in self.table()},
                         {name: f["total_instructions"] for name, f in self.functions("calls").items()})


class Others(ExportTest):
    @peer("go", FLAMEGRAPH)
    def test_samples(self):
        self.run_quietly(self.write("a.c", PROGRAM), "--collect=samples", "--", "spin")
        samples = self.view("backtrace")["samples"]
        total = sum(sample["cpu_ns"] for sample in samples)
        in_main = sum(sample["cpu_ns"] for sample in samples if any(f["function"] == "main" for f in sample["frames"]))
        self.assertGreater(in_main, 0)
        stated, rows = self.pprof(self.export("pprof"), "cpu")
        self.assertEqual((stated, rows["main"][1]), (total, in_main))
        stated, boxes = self.flames(self.export("folded"))
        self.assertEqual((stated, sum(amount for name, amount in boxes if name == "main")), (total, in_main))

    def test_chrome_has_the_calls(self):
        self.run_quietly(self.write("a.c", PROGRAM), "-O1", "--trace=calls")
        ((name, (main,)),) = self.chrome(self.export("chrome"))
        self.assertEqual((name, collections.Counter(call["name"] for call in slices([main]))), ("Thread 0", CALLS))
        self.assertEqual([[inner["name"] for inner in call["children"]] for call in main["children"][:2]],
                         [["leaf"] * 3, ["leaf"]])
        events = [json.loads(line) for line in self.llscope("trace", "--json").stdout.splitlines()]
        self.assertAlmostEqual(main["dur"] * 1000, events[-1]["time_ns"] - events[0]["time_ns"], delta=1)

        result = self.llscope("export", "--format=chrome", "--top=30", "-o", "few.json")
        kept = list(slices(self.chrome("few.json")[0][1]))
        self.assertTrue(0 < len(kept) <= 30)
        self.assertIn(f"Of {sum(CALLS.values())} calls, this has the longest {len(kept)};", result.stderr)
        self.assertEqual(sorted(call["dur"] for call in kept), sorted(call["dur"] for call in slices([main]))[-len(kept):])

    def test_chrome_has_the_passes(self):
        self.llscope("passes", self.write("a.c", PROGRAM), "--timeline", "-o", "p.db")
        ((_, roots),) = self.chrome(self.export("chrome", "p.db"))
        with sqlite3.connect(self.folder / "p.db") as db:
            spans = db.execute("SELECT name, duration_ns, depth FROM pass_spans JOIN passes ON id = pass"
                               " ORDER BY start_ns, depth").fetchall()
        self.assertEqual([(run["name"], round(run["dur"] * 1000)) for run in slices(roots)], [span[:2] for span in spans])
        self.assertEqual(len(roots), sum(depth == 0 for _, _, depth in spans))

    @peer("go", "callgrind_annotate")
    def test_a_long_chain_of_calls(self):
        chain = "".join(f"void f{i}(void) {{ f{i - 1}(); }}\n" for i in range(1, 1000))
        self.run_quietly(self.write("a.c", f"void f0(void) {{}}\n{chain}int main(void) {{ f999(); }}"), "-O0", "--collect=calls")
        self.assertEqual(self.pprof(self.export("pprof"), "calls")[0], 1001)
        self.assertEqual(self.callgrind(self.export("callgrind"), "calls", "--inclusive=yes")[1]["a.c:f499"], 500)

    @peer("go")
    def test_a_profile_that_did_not_run(self):
        self.llscope("stack", self.write("a.c", PROGRAM), "-o", "llscope.db")
        self.assertEqual({row["calls"] for row in self.table()}, {""})
        self.assertEqual(self.pprof(self.export("pprof"), "compile")[0], self.view("passes")["wall_ns"])
        self.assertIn("--collect=calls", self.llscope("export", "--format=dot", status=2).stderr)

    @peer("go")
    def test_an_old_profile(self):
        old = ROOT / "tests" / "fixtures" / "format-1.db"
        calls = sum(f["calls"] for f in self.view("calls", old)["functions"])
        self.assertEqual(self.pprof(self.export("pprof", old), "calls")[0], calls)
        self.assertEqual(sum(int(row["calls"]) for row in self.table(old)), calls)

    @peer("go")
    def test_from_c(self):
        self.run_quietly(self.write("a.c", PROGRAM), "-O1", "-o", "a.db")
        self.run_quietly("a.c", "-O1", "-o", "b.db")
        host = self.build_host(self.write("host.c", """
            #include <assert.h>
            #include <llscope/exchange.h>
            int main(void) {
                llscope_profile *one = NULL, *sum = NULL;
                assert(!llscope_profile_open("a.db", &one));
                assert(!llscope_profile_merge((const char *[]){"a.db", "b.db"}, 2, &sum));
                assert(!llscope_profile_export_file(sum, LLSCOPE_FORMAT_PPROF, NULL, "sum.pb.gz"));
                llscope_error *error = llscope_profile_export(sum, (llscope_format)99, NULL, stdout);
                assert(llscope_error_get_code(error) == LLSCOPE_ERROR_ARGUMENT);
                llscope_error_destroy(error);

                llscope_diff *diff = NULL;
                assert(!llscope_diff_create(one, sum, NULL, &diff));
                llscope_profile_close(one);
                llscope_profile_close(sum);
                uint64_t failures = 9;
                llscope_threshold limit = {sizeof limit, "calls", 100, .percent = 1};
                assert(!llscope_diff_check(diff, &limit, NULL, &failures) && failures == 0);
                limit.growth = 99;
                assert(!llscope_diff_check(diff, &limit, NULL, &failures) && failures == 1);
                assert(!llscope_diff_print(diff, NULL, stdout));
                llscope_diff_destroy(diff);
            }"""))
        self.assertRegex(self.execute(host).stdout, r"71 +142 +\+71 +\+100.0% +calls")
        self.assertEqual(self.pprof("sum.pb.gz", "calls")[0], 2 * sum(CALLS.values()))
