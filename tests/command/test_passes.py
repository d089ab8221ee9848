"""Pass times, against LLVM's own -time-passes and -debug-pass-manager."""

import collections
import contextlib
import re
import shutil
import sqlite3

from support import CLANG, LLVM_BIN, ROOT, CommandTest

EXAMPLE = ROOT / "examples" / "shapes.c"


def timed_names(report):
    rows = re.findall(r"^\s+(?:[\d.]+ \(\s*[\d.]+%\)\s+|-----\s+)+(?:\d+\s+)?(\S.*)$", report, re.M)
    return {re.sub(r" #\d+$", "", name) for name in rows} - {"Total"}


class Passes(CommandTest):
    def setUp(self):
        super().setUp()
        self.execute(CLANG, "-O2", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", EXAMPLE,
                     "-o", "a.ll")

    def opt(self, *options):
        return self.execute(LLVM_BIN / "opt", "-O2", "-disable-verify", "a.ll", "-o", "a.bc", *options).stderr

    def test_names_and_runs_agree_with_opt(self):
        ours = {p["name"]: p["runs"] for p in self.view("passes", "a.ll")["passes"]
                if p["phase"] != "codegen"}
        theirs = timed_names(self.opt("-time-passes"))
        self.assertEqual(set(ours), theirs - {"BitcodeWriterPass", "Parse IR"})
        log = self.opt("-debug-pass-manager")
        runs = collections.Counter(re.findall(r"Running (?:pass|analysis): (.*?) on ", log))
        self.assertEqual(ours, {name: runs[name] for name in ours})

    def test_code_generation_names_are_llcs(self):
        self.opt()
        theirs = timed_names(self.execute(LLVM_BIN / "llc", "-O2", "-time-passes", "a.bc").stderr)
        for source in ("a.ll", EXAMPLE):
            ours = {p["name"] for p in self.view("passes", source)["passes"] if p["phase"] == "codegen"}
            self.assertGreater(len(ours), 80)
            self.assertEqual(ours - theirs - {"ObjC ARC contraction"}, set())

    def test_times_add_up(self):
        for source in ("a.ll", EXAMPLE):
            result = self.view("passes", source)
            self.assertLessEqual(sum(p["self_ns"] for p in result["passes"]), result["wall_ns"])
            self.assertTrue(all(0 <= p["self_ns"] <= p["total_ns"] for p in result["passes"]))
            for function in result["functions"]:
                self.assertEqual(function["self_ns"], sum(
                    p["self_ns"] for p in result["pairs"] if p["function_id"] == function["id"]))
            phases = collections.defaultdict(set)
            for pair in result["pairs"]:
                phases[pair["function"]].add(pair["phase"])
            self.assertEqual(phases["main"], {"optimize", "analysis", "codegen"})
            self.assertEqual(phases["is_wide"], {"optimize", "analysis"})  # inlined, then deleted

    def test_a_busy_machine_is_pointed_out(self):
        result = self.view("passes", "a.ll", "-o", "a.db")
        self.assertLess(result["waited_ns"], result["wall_ns"])
        for waited in (result["wall_ns"] // 20, result["wall_ns"] // 5):
            with contextlib.closing(sqlite3.connect(self.folder / "a.db")) as db, db:
                db.execute("UPDATE pass_modules SET waited_ns = ?", (waited,))
            self.assertEqual("busy machine" in self.llscope("passes", "a.db").stdout, waited > result["wall_ns"] // 10)

    def test_a_pipeline_of_ones_own(self):
        passes = self.view("passes", "--passes=sroa,dce,dce", "a.ll")["passes"]
        functions = (self.folder / "a.ll").read_text().count("\ndefine ")
        self.assertEqual({p["name"]: p["runs"] for p in passes if p["phase"] == "optimize"},
                         {"SROAPass": functions, "DCEPass": 2 * functions})

    def test_code_generation_runs_are_those_that_llvm_logs(self):
        log = self.llscope("passes", "-mllvm", "-debug-pass=Executions", "a.ll").stderr
        theirs = collections.Counter(name for name in re.findall(r"Executing Pass '(.*?)' on ", log)
                                     if not name.endswith("Pass Manager") and name != "llscope marker")
        self.assertIn("Loop Strength Reduction", theirs)
        self.assertEqual({p["name"]: p["runs"] for p in self.view("passes", "a.ll")["passes"] if p["phase"] == "codegen"}, theirs)

    def test_machine_instructions_are_those_of_llvms_remarks(self):
        self.opt()
        log = self.execute(LLVM_BIN / "llc", "-O2", "-relocation-model=pic", "-pass-remarks-analysis=size-info", "a.bc").stderr
        theirs = collections.Counter()
        for name, function, change in re.findall(r":0: (.*?): Function: (\w+): MI Instruction count .* Delta: (-?\d+)", log):
            theirs[name, function] += int(change)
        self.assertGreater(len(theirs), 20)
        pairs = self.view("passes", "--count-instructions", "a.ll")["pairs"]
        ours = {(p["pass"], p["function"]): p["instructions"] for p in pairs}
        self.assertEqual({key: ours[key] for key in theirs}, theirs)
        self.assertEqual({p["instructions"] for p in self.view("passes", "a.ll")["passes"]}, {None})

    def test_other_targets_and_llvms_own_timers(self):
        source = self.write("b.c", "int sum(int *p, int n) { int s = 0; while (n--) s += *p++; return s; }")
        for option in ("--target=aarch64-linux-gnu", "--target=thumbv7em-none-eabi", "--target=riscv32", "-O0",
                       "-ftime-trace=t.json", "-ftime-report"):
            result = self.view("passes", option, source)
            self.assertEqual([p["runs"] for p in result["pairs"] if p["pass"].endswith("Assembly Printer")], [1], option)
            self.assertEqual(result["notes"], [])

    def test_llvms_options_reach_ir_and_sources(self):
        for source in ("a.ll", EXAMPLE):
            names = [{p["name"] for p in self.view("passes", *options, source)["passes"]}
                     for options in ([], ["-mllvm", "-disable-lsr"])]
            self.assertEqual(["Loop Strength Reduction" in passes for passes in names], [True, False])
            self.assertIn("no-such-option", self.llscope("passes", "-mllvm", "-no-such-option", source, status=2).stderr)
            self.assertIn("absent.so", self.llscope("passes", "--load-pass-plugin=absent.so", source, status=2).stderr)

    def test_several_files(self):
        shared = "inline int shared(int n) { return n * n; }\nstatic int own(int n) { return shared(n) + 1; }\n"
        files = [self.write(f"{name}.cpp", shared + f"int {name}(int n) {{ return own(n); }}") for name in "bc"]
        result = self.view("passes", *files, "-o", "p.db")
        self.assertEqual({f["id"] for f in result["functions"]},
                         {"_Z6sharedi", "b.cpp:_ZL3owni", "c.cpp:_ZL3owni", "_Z1bi", "_Z1ci"})
        self.assertEqual(sorted(f["name"] for f in result["files"]), files)
        self.assertEqual(sum(f["wall_ns"] for f in result["files"]), result["wall_ns"])
        runs = [(p["function_id"], p["runs"]) for p in result["pairs"] if p["pass"] == "PromotePass"]
        self.assertEqual(sorted(runs), sorted((f["id"], 2 if f["name"] == "shared(int)" else 1) for f in result["functions"]))
        for key, column in (("self", "self_ns"), ("runs", "runs"), ("unchanged", "unchanged_ns")):
            self.assertEqual([p[column] for p in self.view("passes", "p.db", "--sort", key, "--top=7")["pairs"]],
                             sorted((p[column] or 0 for p in result["pairs"]), reverse=True)[:7])
        self.assertEqual(self.view("passes", "p.db", "--filter=^own|GVN")["pairs"],
                         [p for p in result["pairs"] if re.search("^own|GVN", p["function"]) or "GVN" in p["pass"]])
        tables = {"pass": ("passes", "Passes"), "function": ("functions", "Functions"), "pair": ("pairs", "Passes on functions"),
                  "file": ("files", "Files")}
        for table, (key, title) in tables.items():
            self.assertEqual({k: v for k, v in self.view("passes", "--by", table, "p.db").items() if v and isinstance(v, list)},
                             {key: result[key]})
            text = self.llscope("passes", "--by", table, "p.db").stdout
            self.assertEqual(re.findall(r"^\S.*", text, re.M), ["Compile time", title])
        self.assertIn(f"… and {len(result['pairs']) - 15} more", self.llscope("passes", "--by=pair", "p.db").stdout)
        for key in ("total", "instructions", "spread", "name"):
            self.llscope("passes", "p.db", "--sort", key)

    def test_runs_that_changed_nothing(self):
        result = self.view("passes", "--passes=sroa,mem2reg", "a.ll")
        passes = {p["name"]: p for p in result["passes"]}
        useful, idle = passes["SROAPass"], passes["PromotePass"]
        self.assertEqual((useful["changed_runs"], useful["unchanged_ns"]), (useful["runs"], 0))
        self.assertEqual((idle["changed_runs"], idle["unchanged_ns"]), (0, idle["self_ns"]))
        self.assertEqual(result["unchanged_ns"], idle["self_ns"])
        self.assertEqual({p["unchanged_ns"] for p in result["passes"] if p["phase"] != "optimize"}, {None})

    def test_repeats(self):
        for inputs in (["a.ll"], [EXAMPLE], ["--passes=sroa", EXAMPLE]):
            once = self.view("passes", *inputs, "-o", "p.db")
            self.assertIn("medians of 3 compiles", self.llscope("passes", "--repeat=3", *inputs, "-o", "p.db").stdout)
            result = self.view("passes", "p.db")
            self.assertEqual((once["repeats"], once["spread_ns"], result["repeats"]), (1, None, 3))
            self.assertEqual(*({p["name"]: p["runs"] for p in r["passes"]} for r in (once, result)))
            for table in ("passes", "functions", "pairs", "files"):
                self.assertEqual({row["spread_ns"] for row in once[table]}, {None})
                self.assertGreater(sum(row["spread_ns"] for row in result[table]), 0)

    def test_a_budget(self):
        wall = self.view("passes", "a.ll", "-o", "p.db")["wall_ns"]
        self.assertEqual(self.llscope("passes", "p.db", f"--max-time={wall}ns").stderr, "")
        self.assertIn("over the limit", self.llscope("passes", "p.db", f"--max-time={wall - 1}ns", status=1).stderr)
        for unit, scale in (("us", 1e3), ("ms", 1e6), ("s", 1e9), ("", 1e9), ("min", 6e10)):
            self.llscope("passes", "p.db", f"--max-time={1.1 * wall / scale:.9f}{unit}")
            self.llscope("passes", "p.db", f"--max-time={0.9 * wall / scale:.9f}{unit}", status=1)
        self.execute(CLANG, "-c", "-fstack-size-section", EXAMPLE, "-o", "a.o")
        self.llscope("stack", "a.o", "a.ll", "-o", "partly.db")
        self.assertIn("cannot be shown", self.llscope("passes", "partly.db", "--max-time=100s", status=1).stderr)

    def test_bad_options(self):
        self.llscope("passes", "a.ll", "-o", "p.db")
        for option in ("--by=loop", "--repeat=0", "--max-time=soon", "--max-time=0", "--max-time=-1s", "--timeline"):
            self.assertIn(option.split("=")[0], self.llscope("passes", option, "a.ll", status=2).stderr)
        for option in ("--repeat=2", "--count-instructions"):
            self.assertIn("needs files", self.llscope("passes", option, "p.db", status=2).stderr)

    def query(self, path, sql):
        with contextlib.closing(sqlite3.connect(self.folder / path)) as database:
            return database.execute(sql).fetchall()

    def test_the_timeline(self):
        self.llscope("passes", "a.ll", "-o", "p.db")
        self.assertEqual(self.query("p.db", "SELECT * FROM pass_spans"), [])
        for command in (["passes", "a.ll"], ["run", "-q", EXAMPLE]):
            self.llscope(*command, "--timeline", "-o", "p.db")
            self.assertEqual(self.query("p.db", "SELECT id, runs, total_ns FROM passes WHERE phase = 'optimize' ORDER BY 1"),
                             self.query("p.db", "SELECT pass, count(*), sum(duration_ns) FROM pass_spans"
                                        " JOIN passes ON id = pass WHERE phase = 'optimize' GROUP BY 1"))
            self.assertEqual(self.query(
                "p.db", "SELECT count(*) FROM pass_spans JOIN passes p ON p.id = pass JOIN pass_functions f"
                " ON f.id = pass_function WHERE f.name = 'main' AND p.name GLOB '* Assembly Printer'"), [(1,)])
            spans = self.query("p.db", "SELECT start_ns, start_ns + duration_ns, depth FROM pass_spans ORDER BY 1, 3, 2")
            self.assertEqual(spans[0][0], 0)
            ends = []
            for start, end, depth in spans:
                self.assertLessEqual(depth, len(ends))
                self.assertTrue(all(e <= start for e in ends[depth:]) and all(e >= end for e in ends[:depth]))
                ends[depth:] = [end]

    def test_compile_time_beside_execution(self):
        self.run_quietly(self.write("b.c", """
            volatile int sink;
            __attribute__((noinline)) void hot(void) { sink = 1; }
            __attribute__((noinline)) void cold(void) { sink = 2; }
            void inlined(void) { sink = 3; }
            static void deleted(void) { sink = 4; sink = 5; }
            int main(int argc, char **argv) {
                for (int i = 0; i < 1000 * argc; i++) { hot(); inlined(); deleted(); }
                if (argc > 1) cold();
            }
            """))
        work = {name: (f["executed"], f["inlined_executed"]) for name, f in self.functions("passes").items()}
        self.assertEqual(work.pop("main"), (self.functions("calls")["main"]["instructions"], None))
        self.assertEqual(work, {"hot": (2000, None), "cold": (0, None), "inlined": (0, 1000), "deleted": (None, 2000)})
        unused = self.llscope("passes", "--by=function").stdout.partition("never ran\n")[2]
        self.assertEqual([line.split()[-2] for line in unused.splitlines()], ["function", "cold"])
        self.assertIsNone(self.functions("passes", "b.c")["cold"]["executed"])

    def test_a_profile_of_the_first_format(self):
        shutil.copy(ROOT / "tests" / "fixtures" / "format-1.db", self.folder / "old.db")
        self.assertEqual(sorted((f["symbol"], f["self_ns"]) for f in self.view("passes", "old.db")["functions"]), self.query(
            "old.db", "SELECT symbol, sum(self_ns) FROM pass_pairs JOIN pass_functions ON id = pass_function"
            " GROUP BY key ORDER BY 1"))
        self.llscope("passes", "old.db", "--max-time=100s")
