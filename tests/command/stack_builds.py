"""Draws a way to build a painted program, and to show it to llscope."""

import dataclasses
import random

from stack_targets import HARDENING, LINKING, Option, Processor
from support import LLVM_MAJOR

LEVELS = ("-O0", "-O1 -fno-omit-frame-pointer", "-O2 -fomit-frame-pointer", "-O3 -fomit-frame-pointer",
          "-Os -fno-omit-frame-pointer", "-Oz -fomit-frame-pointer")

# llscope compiles the sources itself, or reads the program that `llscope cc` made, or one without any IR.
SOURCES, BUILT, PREBUILT = WAYS = "sources", "built", "prebuilt"


@dataclasses.dataclass
class Build:
    processor: Processor
    level: str
    way: str = SOURCES
    compiler: str = "clang"
    linker: str = "lld"
    with_assembly: bool = False
    options: list[Option] = dataclasses.field(default_factory=list)

    def words(self):
        return " ".join([self.processor.options, self.level, "-fno-pic", *(option.words for option in self.options)]).split()

    def add(self, option):
        """Leaves out one that does not go with the rest."""
        present = {*self.words(), f"-fuse-ld={self.linker}"}
        excluded = {word for other in self.options for word in other.excludes.split()}
        if (option.only in ("", self.compiler, self.linker) and not present & set(option.excludes.split())
                and not excluded & set(option.words.split()) and option.since <= LLVM_MAJOR):
            self.options.append(option)


def draw(seed, target, with_gcc):
    """`with_gcc` says that GCC's compilers, linkers and libraries may be used."""
    generator = random.Random(f"build {seed} {target.gcc}")
    build = Build(generator.choice(target.processors), generator.choice(LEVELS), WAYS[seed % len(WAYS)])
    if with_gcc and build.way == PREBUILT and generator.random() < 0.8:
        build.compiler, build.linker = "gcc", "bfd"
    build.with_assembly = generator.random() < 0.5
    # Sources do not tell how they will be linked.
    choices = ((target.models, generator.choice([0, 1, 1])), (HARDENING + target.hardening, generator.choice([0, 1, 2, 3])),
               (LINKING + target.linking, 0 if build.way == SOURCES else generator.choice([1, 2, 3])))
    for options, count in choices:
        for option in generator.sample(options, count):
            if with_gcc or option.words != "-msave-restore":
                build.add(option)
    return build
