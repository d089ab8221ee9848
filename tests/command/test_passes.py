"""Pass times, against LLVM's own -time-passes and -debug-pass-manager."""

import collections
import re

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

    def test_a_pipeline_of_ones_own(self):
        passes = self.view("passes", "--passes=sroa,dce,dce", "a.ll")["passes"]
        functions = (self.folder / "a.ll").read_text().count("\ndefine ")
        self.assertEqual({p["name"]: p["runs"] for p in passes if p["phase"] == "optimize"},
                         {"SROAPass": functions, "DCEPass": 2 * functions})
