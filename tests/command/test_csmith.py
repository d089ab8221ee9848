"""Random programs do under llscope what they do when clang builds them, which is the oracle."""

import os
import sys

import csmith_programs
from csmith_programs import COMPILE_OPTIONS
from needs import peer
from support import CLANG, LEVELS, LLVM_BIN, RUNS_ALL, CommandTest

FIRST_SEED = int(os.environ.get("LLSCOPE_FIRST_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + (4 if RUNS_ALL else 2) * int(os.environ.get("LLSCOPE_SEEDS", "1")))
EVERYTHING = ("--collect=calls,blocks,memory,samples", "--trace=calls,memory")


@peer("csmith")
class Csmith(CommandTest):
    def record(self, level, *collect, **options):
        self.llscope("cc", level, *COMPILE_OPTIONS, *collect, "a.c", "-o", "built")
        return self.llscope("record", "-q", *collect, "--", "./built", **options)

    def run_in_jit(self, level, *collect, **options):
        return self.run_quietly(level, *COMPILE_OPTIONS, *collect, "a.c", **options)

    def record_lli(self, level, *collect, **options):
        self.execute(CLANG, level, *COMPILE_OPTIONS, "-c", "-emit-llvm", "a.c")
        return self.llscope("record", "-q", "--entry=main", *collect, "--", LLVM_BIN / "lli", "a.bc", **options)

    def check_calls(self, routed):
        calls = self.view("calls")
        self.assertEqual(calls["notes"], [])
        for site in calls["indirect_sites"]:
            self.assertFalse(site["open"], site)
            self.assertLessEqual({target["name"] for target in site["observed"]}, set(site["possible"]), site)
        self.assertGreater(routed, 0)
        self.assertEqual(sum(target["count"] for site in calls["indirect_sites"] for target in site["observed"]), routed)

    def check_stack(self):
        # write, memcpy and memset are leaves that keep next to nothing on the stack.
        stack = self.view("stack", "--assume-external=48")
        (main,) = [f for f in stack["functions"] if f["name"] == "main"]
        self.assertEqual((stack["peak_instrumented"], main["reasons"]), (False, []))
        self.assertGreater(stack["peak_bytes"], 0)
        self.assertGreaterEqual(main["worst_bytes"], stack["peak_bytes"], main["worst_path"])

    def check(self, seed, level, native):
        ways = (self.run_in_jit, self.record, self.record_lli)
        for way in ways:
            ours = way(level, *EVERYTHING, status=native.returncode)
            self.assertEqual((ours.stdout, ours.stderr), (native.stdout, native.stderr))
            self.check_calls(int(native.stdout[8:], 16))
        ours = ways[seed % 2](level, "--collect=none", status=native.returncode, env={"LD_BIND_NOW": "1"})
        self.assertEqual(ours.stdout, native.stdout)
        self.check_stack()

    def try_seed(self, seed):
        source = self.execute("csmith", "--seed", seed, *csmith_programs.OPTIONS).stdout
        self.write("a.c", csmith_programs.add_indirect_calls(source, seed).encode())
        for level in LEVELS:
            budget = ["-DBUDGET=100000"] if level == "-O0" else []
            native = self.execute(self.build_natively(level, *COMPILE_OPTIONS, *budget, "a.c"), status=None)
            if native.returncode == csmith_programs.OVER_BUDGET:
                return False
            with self.subTest(seed=seed, level=level):
                self.check(seed, level, native)
        return True

    def test_programs(self):
        skipped = [seed for seed in SEEDS if not self.try_seed(seed)]
        print(f"seeds {SEEDS[0]} to {SEEDS[-1]}; too long to run: {skipped}", file=sys.stderr)
        self.assertLessEqual(len(skipped), len(SEEDS) // 2)
