"""Bounds against painted stacks: never below the measurement, and tight.

LLSCOPE_SEEDS=N draws N times as many programs. Each test prints how many of its entries ended in a gap, and why.
"""

import collections
import os
import struct
import subprocess

import stack_builds
import stack_programs
from stack_builds import BUILT, PREBUILT, SOURCES, Build
from stack_targets import TARGETS, X86_64, Option
from needs import require
from support import CLANG, LLSCOPE, LLVM_BIN, RUNS_ALL, CommandTest, long, only_on

FUNCTIONS = 60
SEEDS = int(os.environ.get("LLSCOPE_SEEDS", "1"))
FILES = ("a.c", "helpers.c")
MOST_GAPS = 0.3  # as a share of a target's entries, so that a gap everywhere cannot pass


def emulators_of(target):
    return [word for processor in target.processors for word in processor.emulator.split()[:1]]


class Painting(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("helpers.c", stack_programs.HELPERS)
        self.entries, self.gaps, self.harnesses = 0, collections.Counter(), {}

    def harness(self, target, processor):
        if processor not in self.harnesses:
            names = [f"{stem}{len(self.harnesses)}" for stem in ("harness", "start")]
            files = map(self.write, (f"{names[0]}.c", f"{names[1]}.S"), stack_programs.harness(target))
            self.execute(CLANG, f"--target={processor.triple}", *processor.options.split(), "-ffreestanding", "-w", "-O2",
                         "-c", *files)
            self.harnesses[processor] = [f"{name}.o" for name in names]
        return self.harnesses[processor]

    @staticmethod
    def compiler_options(build):
        triple = [f"--target={build.processor.triple}"] if build.compiler == "clang" else []
        return [*triple, "-ffreestanding", "-w", *(word for word in build.words() if not word.startswith("-Wl,"))]

    def measure(self, target, build, program):
        self.write("a.c", program.source)
        compiler = [target.gcc] if build.compiler == "gcc" else [CLANG]
        if build.way == BUILT:
            compiler = [LLSCOPE, "cc", "--collect=none"]
        self.execute(*compiler, *self.compiler_options(build), "-c", *FILES)
        objects = ["a.o", "helpers.o", *self.harness(target, build.processor)]
        if build.compiler == "gcc" or "-msave-restore" in build.words():
            processor = build.processor.options.replace("_zba_zbb_zbs", "").split()
            objects.append(self.execute(target.gcc, *processor, "-print-libgcc-file-name").stdout.strip())
        linker = LLVM_BIN / "ld.lld"
        if build.linker == "bfd":
            linker = target.gcc.replace("gcc", "ld")
            objects += ["-m", "elf32lriscv"] if "-mabi=ilp32" in build.words() else []
        linking = [word.removeprefix("-Wl,") for word in build.words() if word.startswith("-Wl,")]
        self.execute(linker, "-static", *linking, *objects, "-o", "painted")
        output = subprocess.run([*build.processor.emulator.split(), self.folder / "painted"], check=True,
                                capture_output=True, timeout=300).stdout
        return struct.unpack(f"<{FUNCTIONS}I", output)

    def analyse(self, build):
        inputs = [*self.compiler_options(build), *FILES] if build.way == SOURCES else ["painted"]
        entries = [] if build.way == PREBUILT else [f"--entry=e{i}" for i in range(FUNCTIONS)]
        return self.functions("stack", *inputs, *entries)

    @staticmethod
    def slack(target, build, program, path):
        """How far a bound may lie above the measurement."""
        slack = target.alignment + sum(option.unwritten for option in build.options)
        # The code may leave slots alone: the register scavenger's, and on x86-64 a variadic function's room for the
        # registers of its named arguments.
        slack += 48 * any(function["name"] in program.variadic for function in path[-2:]) if target is X86_64 else 8
        # Without a frame's layout, a leaf that reaches it through pointers is charged the whole red zone.
        slack += 128 * (target is X86_64 and build.way == PREBUILT)
        # A loop of probes steps a page down before it looks whether it must. One for an alloca is charged three turns.
        if "-fstack-clash-protection" in build.words():
            slack += 4096 * max(3 if f["dynamic"] else program.alignments.get(f["name"], 0) > 16 for f in path)
        # A realigned frame is charged its worst entry, which one path may not give.
        return slack + sum(program.alignments.get(function["name"], 0) for function in path)

    def check(self, target, build, program, measured, may_have_gaps):
        bounds = self.analyse(build)
        for index, peak in enumerate(measured):
            bound = bounds[f"e{index}"]
            self.entries += 1
            if may_have_gaps and bound["worst_bytes"] is None:
                self.gaps[" and ".join(sorted({gap.get("cause") or gap["kind"] for gap in bound["reasons"]}))] += 1
                continue
            self.assertEqual(bound["reasons"], [], bound["name"])
            self.assertGreaterEqual(bound["worst_bytes"], peak, bound["worst_path"])
            slack = self.slack(target, build, program, [bounds[name] for name in bound["worst_path"]])
            self.assertLessEqual(bound["worst_bytes"], peak + slack, bound["worst_path"])

    def check_drawn(self, target, seeds, with_gcc):
        self.entries, self.gaps, crashed = 0, collections.Counter(), 0
        for seed in seeds:
            build = stack_builds.draw(seed, target, with_gcc)
            extras = stack_programs.Extras(seed, target, build.with_assembly, build.way != PREBUILT)
            program = stack_programs.generate(seed, FUNCTIONS, extras)
            with self.subTest(seed=seed, way=build.way, compiler=build.compiler, options=" ".join(build.words())):
                try:
                    measured = self.measure(target, build, program)
                except subprocess.CalledProcessError:
                    crashed += 1  # compilers get a few of these mixtures wrong, with or without llscope
                    continue
                self.check(target, build, program, measured, may_have_gaps=True)
        self.assertLessEqual(crashed, len(seeds) // 6)
        gaps = sum(self.gaps.values())
        print(f"{target.processors[0].triple}: {gaps} of {self.entries} entries end in a gap:", dict(self.gaps))
        self.assertLess(gaps, MOST_GAPS * self.entries)

    def check_with_clang(self, target):
        require(*emulators_of(target))
        # These two seeds have met outlined epilogues and outlined indirect calls.
        levels, usual = stack_builds.LEVELS, target.processors[0]
        probed = Build(usual, levels[3], options=[Option("-fstack-clash-protection")])
        plain = [(11, Build(usual, levels[-1])), (17, Build(usual, levels[-1])), (3, probed),
                 *((seed, Build(usual, level)) for seed, level in enumerate(levels))]
        for seed, build in plain if RUNS_ALL else plain[:1]:
            with self.subTest(seed=seed, options=" ".join(build.words())):
                program = stack_programs.generate(seed, FUNCTIONS)
                self.check(target, build, program, self.measure(target, build, program), may_have_gaps=False)
        self.check_drawn(target, range(len(stack_builds.WAYS) * SEEDS), with_gcc=False)

    @only_on("x86_64")
    def test_x86_64(self):
        self.check_with_clang(TARGETS["x86_64"])

    def test_aarch64(self):
        self.check_with_clang(TARGETS["aarch64"])

    def test_thumb(self):
        self.check_with_clang(TARGETS["thumb"])

    def test_riscv(self):
        self.check_with_clang(TARGETS["riscv"])

    @long
    def test_with_gcc_too(self):
        for name, target in TARGETS.items():
            with self.subTest(target=name):
                require(target.gcc, *emulators_of(target))
                self.check_drawn(target, range(1000, 1000 + 18 * SEEDS), with_gcc=True)
