"""Builds each workload in the ways that the benchmark needs, on all processors, before anything is timed."""

import concurrent.futures
import dataclasses
import os
import pathlib
import subprocess
import sys
from typing import Iterable

from measure import Command
from workloads import HERE, Workload


@dataclasses.dataclass(frozen=True)
class Variant:
    name: str
    options: tuple[str, ...]
    by_llscope: bool = True


NATIVE = Variant("native", ("-gdwarf-4",), by_llscope=False)  # valgrind 3.19 reads no later DWARF
PROFILE_GENERATE = Variant("profile-generate", ("-fprofile-generate",), by_llscope=False)
FOR_UFTRACE = Variant("pg", ("-pg",), by_llscope=False)
CALLS = Variant("calls", ("--collect=calls",))
BLOCKS = Variant("blocks", ("--collect=calls,blocks",))
MEMORY = Variant("memory", ("--collect=memory",))
UNTYPED = Variant("untyped", ("--collect=memory", "-gline-tables-only"))
TRACED = Variant("traced", ("--collect=calls", "--trace=calls"))
AS_BY_RUN = Variant("all", ("--collect=calls,blocks,memory,contexts",))


class Programs:
    def __init__(self, folder: pathlib.Path, llscope: pathlib.Path, llvm: str) -> None:
        self.folder = folder / "programs"
        self.folder.mkdir(exist_ok=True)
        self.llscope, self.llvm = llscope, llvm

    def path(self, workload: Workload, variant: Variant) -> pathlib.Path:
        return self.folder / f"{workload.program or workload.name}-{variant.name}"

    def is_current(self, workload: Workload, variant: Variant) -> bool:
        plugins = self.llscope.parents[1].glob("lib/**/llscope-plugin-*") if variant.by_llscope else []
        inputs = [*map(pathlib.Path, workload.sources), HERE / "workloads.py", *plugins]
        program = self.path(workload, variant)
        return program.exists() and all(path.stat().st_mtime < program.stat().st_mtime for path in inputs)

    def compile(self, workload: Workload, variant: Variant) -> None:
        compiler: Command = ([self.llscope, "c++" if workload.is_cxx else "cc"] if variant.by_llscope
                             else [f"clang{'++' * workload.is_cxx}-{self.llvm}"])
        result = subprocess.run([*compiler, "-O2", *variant.options, *workload.build, "-o", self.path(workload, variant)],
                                capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{workload.name} does not build with {' '.join(variant.options)}:\n{result.stderr[-2000:]}")

    def build(self, workloads: Iterable[Workload], *variants: Variant) -> None:
        """The largest go first, so that the processors finish together."""
        wanted = {self.path(workload, variant): (workload, variant)
                  for workload in sorted(workloads, key=lambda one: -sum(map(os.path.getsize, one.sources)))
                  for variant in variants if not self.is_current(workload, variant)}
        with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda job: self.compile(*job), wanted.values()))

    def command(self, workload: Workload, variant: Variant) -> Command:
        self.build([workload], variant)
        return [self.path(workload, variant), *workload.arguments]

    def record(self, workload: Workload, variant: Variant, *options: str) -> Command:
        return [self.llscope, "record", "-q", *options, *self.command(workload, variant)]
