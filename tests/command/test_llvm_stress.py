"""Random modules from llvm-stress. The oracles are LLVM's verifier and llc."""

import os
import random
import re
import sys

from support import LEVELS, LLVM_BIN, ROOT, CommandTest

FIRST_SEED = int(os.environ.get("LLSCOPE_FIRST_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + 6 * int(os.environ.get("LLSCOPE_SEEDS", "1")))
EVERYTHING = ("--collect=calls,blocks,memory", "--trace=calls,memory")

# llvm-stress makes no calls, atomics or copies. Its first three arguments are pointers.
EXTRAS = ("call void @outside(ptr %1)", "call void @inside(ptr %0)", "call void %2(ptr %0)",
          "call ptr @malloc(i64 %4)", "atomicrmw add ptr %1, i32 %3 seq_cst", "cmpxchg ptr %1, i8 0, i8 %5 acquire monotonic",
          "call void @llvm.memcpy.p0.p0.i64(ptr %0, ptr %1, i64 %4, i1 false)")
REST = """
declare void @outside(ptr)
declare ptr @malloc(i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define internal void @inside(ptr %p) noinline {
  store volatile i8 0, ptr %p
  ret void
}
"""


def add_calls(module, seed):
    chance = random.Random(seed)
    lines = ['target triple = "x86_64-pc-linux-gnu"']
    for line in module.splitlines():
        if line == "  ret void":
            lines.append("  tail " + chance.choice(EXTRAS[:3]))
        elif line.startswith("  ") and " alloca " not in line and chance.random() < 0.05:
            extra = chance.choice(EXTRAS)
            lines.append("  " + ("" if " void " in extra else f"%extra{len(lines)} = ") + extra)
        lines.append(line)
    return "\n".join(lines) + REST


class LlvmStress(CommandTest):
    def check(self, name, level, host):
        self.assertGreater(self.functions("stack", level, "a.ll")[name]["frame_bytes"], 0)
        self.assertIn(name, self.functions("passes", level, "a.ll"))

        self.write("probed.ll", self.execute(host, "a.ll").stdout.encode())
        self.assertIn("xaddq", (self.folder / "probed.ll").read_text())
        self.execute(LLVM_BIN / "opt", "-passes=verify", "-disable-output", "probed.ll")
        self.execute(LLVM_BIN / "llc", level, "-relocation-model=pic", "-filetype=obj", "probed.ll")

        # With this option the verifier is the first pass of code generation, just after the plugin.
        self.llscope("cc", level, *EVERYTHING, "-fverify-intermediate-code", "-c", "a.ll")
        self.assertGreater(self.functions("stack", "a.o")[name]["frame_bytes"], 0)

    def check_frame(self, name):
        (size,) = re.findall(rf"(\d+) stack bytes in function '{name}'", self.compile_with_llc("-O2").stderr)
        self.assertEqual(self.functions("stack", "a.ll")[name]["llvm_bytes"], int(size))

    def compile_with_llc(self, level):
        return self.execute(LLVM_BIN / "llc", level, "-mcpu=x86-64", "-relocation-model=pic", "-filetype=obj",
                            "-pass-remarks-analysis=prologepilog", "a.ll", status=None)

    def test_modules(self):
        host = self.build_host(ROOT / "tests" / "hosts" / "probes.c")
        skipped = []
        for seed in SEEDS:
            module = self.execute(LLVM_BIN / "llvm-stress", f"-seed={seed}", f"-size={50 + seed * 37 % 250}").stdout
            self.write("a.ll", add_calls(module, seed).encode())
            level = LEVELS[seed % 2]
            if any(self.compile_with_llc(tried).returncode for tried in {level, "-O2"}):
                skipped.append(seed)
                continue
            with self.subTest(seed=seed):
                self.check_frame(f"autogen_SD{seed}")
                self.check(f"autogen_SD{seed}", level, host)
        print(f"seeds {SEEDS[0]} to {SEEDS[-1]}; llc cannot compile: {skipped}", file=sys.stderr)
        self.assertLessEqual(len(skipped), len(SEEDS) // 2)
