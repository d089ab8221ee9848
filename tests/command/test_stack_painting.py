"""Bounds against painted stacks: never below the measurement, and tight."""

import os
import struct
import subprocess

import stack_programs
from support import CLANG, LLVM_BIN, CommandTest, matrix

FUNCTIONS = 60
SEEDS = int(os.environ.get("LLSCOPE_SEEDS", "1"))
BUILDS = (["-O0"], ["-O1", "-fno-omit-frame-pointer"], ["-O2", "-fomit-frame-pointer"],
          ["-O3", "-fomit-frame-pointer", "-fstack-clash-protection"], ["-Os", "-fno-omit-frame-pointer"],
          ["-Oz", "-fomit-frame-pointer"])


class Painting(CommandTest):
    def measure(self, target, options):
        self.execute(CLANG, *options, "-c", "a.c", "helpers.c")
        self.execute(LLVM_BIN / "ld.lld", "-static", "a.o", "helpers.o", "harness.o", "start.o", "-o", "painted")
        emulator = stack_programs.TARGETS[target][0]
        output = subprocess.run([*filter(None, [emulator]), self.folder / "painted"], check=True,
                                capture_output=True, timeout=300).stdout
        return struct.unpack(f"<{FUNCTIONS}I", output)

    @staticmethod
    def unwritten(target, function):
        """Slots that the code may leave alone: the register scavenger's, and on x86-64 a variadic
        function's room for the registers of its named arguments."""
        if not target.startswith("x86"):
            return 8
        return 48 * any(v["bytes"] == 176 for v in function["locals"])

    def check(self, target):
        common = [f"--target={target}", "-ffreestanding", "-w"]
        harness, start = stack_programs.harness(target)
        self.write("helpers.c", stack_programs.HELPERS)
        self.execute(CLANG, *common, "-O2", "-c", self.write("harness.c", harness), self.write("start.s", start))
        # The last two seeds have met outlined epilogues and outlined indirect calls.
        for seed, build in [*matrix(list(enumerate(BUILDS * SEEDS))), (11, BUILDS[-1]), (17, BUILDS[-1])]:
            source, alignments = stack_programs.generate(seed, FUNCTIONS)
            self.write("a.c", source)
            measured = self.measure(target, common + build)
            bounds = self.functions("stack", *common, *build, "a.c", "helpers.c",
                                    *(f"--entry=e{i}" for i in range(FUNCTIONS)))
            for index, peak in enumerate(measured):
                with self.subTest(seed=seed, build=build, entry=index):
                    bound = bounds[f"e{index}"]
                    self.assertEqual(bound["reasons"], [])
                    self.assertGreaterEqual(bound["worst_bytes"], peak)
                    path = [bounds[name] for name in bound["worst_path"]]
                    slack = stack_programs.TARGETS[target][1] + self.unwritten(target, path[-1])
                    for function, callee in zip(path, path[1:] + [None]):
                        if callee and callee["name"].startswith("OUTLINED"):
                            slack += function["frame_bytes"]
                        # A realigned frame is charged its worst entry, which one path may not give.
                        slack += alignments.get(function["name"], 0)
                        if function["dynamic"] and not target.startswith("x86"):
                            slack += function["breakdown"]["outgoing_arguments"]
                    self.assertLessEqual(bound["worst_bytes"], peak + slack, bound["worst_path"])

    def test_x86_64(self):
        self.check("x86_64-linux-gnu")

    def test_aarch64(self):
        self.check("aarch64-linux-gnu")

    def test_thumb(self):
        self.check("thumbv7em-none-eabi")

    def test_riscv(self):
        self.check("riscv32-unknown-elf")
