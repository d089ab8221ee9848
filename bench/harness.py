"""What the parts of the benchmark share: building, taking turns, and printing tables."""

import dataclasses
import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
from typing import Any, Sequence, Union

from measure import Command, Measurement, measure
from workloads import ALL, HERE, Workload

STARTED = HERE / "workloads" / "started.c"


@dataclasses.dataclass(frozen=True)
class Result:
    """One command's repeats."""
    runs: list[Measurement]

    @property
    def wall(self) -> float:
        return statistics.median(run.wall for run in self.runs)

    @property
    def cpu(self) -> float:
        return statistics.median(run.cpu for run in self.runs)

    @property
    def seconds(self) -> str:
        walls = [run.wall for run in self.runs]
        return f"{self.wall:.2f} ({min(walls):.2f}–{max(walls):.2f})"

    @property
    def peak(self) -> str:
        return f"{max(run.peak_bytes for run in self.runs) / 2**20:.0f}"


class Table:
    """Prints each row as it comes. Floats are ratios, and get a geometric mean."""

    def __init__(self, *headings: str) -> None:
        self.ratios: list[list[float]] = [[] for _ in headings[1:]]
        print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * len(self.ratios)}", flush=True)

    def add(self, name: str, *cells: Union[str, float]) -> None:
        for ratios, cell in zip(self.ratios, cells):
            if isinstance(cell, float):
                ratios.append(cell)
        print(f"| {name} | {' | '.join(cell if isinstance(cell, str) else f'{cell:.2f}' for cell in cells)} |", flush=True)

    def add_means(self) -> None:
        self.add("geometric mean", *(f"{statistics.geometric_mean(r):.2f}" if r and min(r) > 0 else "" for r in self.ratios))


class Bench:
    def __init__(self, build: pathlib.Path) -> None:
        self.folder = build / "bench"
        self.folder.mkdir(exist_ok=True)
        self.llscope = build / "bin" / "llscope"
        major = re.findall(r"LLVM (\d+)", self.execute([self.llscope, "--version"]).stdout)[0]
        self.clang = f"clang-{major}"
        self.repeats = int(os.environ.get("REPEATS") or 3)
        self.names = os.environ.get("WORKLOADS", "").replace(",", " ").split() or list(ALL)
        if not set(self.names) <= set(ALL):
            sys.exit(f"the workloads are {', '.join(ALL)}")
        self.built: set[pathlib.Path] = set()

    def workloads(self, rounds: int) -> list[Workload]:
        return [ALL[name](self.folder, rounds) for name in self.names]

    def execute(self, command: Command) -> "subprocess.CompletedProcess[str]":
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{command[0]} failed with status {result.returncode}:\n{result.stderr[-2000:]}")
        return result

    def view(self, *arguments: str) -> Any:
        return json.loads(self.execute([self.llscope, *arguments, "--json"]).stdout)

    def compare(self, *commands: Command, same_output: bool = True) -> list[Result]:
        """The commands take turns, so that a slow spell of the machine hits them all."""
        results = [Result([]) for _ in commands]
        for _ in range(self.repeats):
            for command, result in zip(commands, results):
                result.runs.append(measure(command, self.folder))
        if same_output and len({run.output for result in results for run in result.runs}) > 1:
            sys.exit(f"the outputs differ from that of {commands[0]}")
        return results

    def once(self, command: Command) -> Result:
        return Result([measure(command, self.folder)])

    def native(self, workload: Workload, option: str = "") -> Command:
        program = self.folder / f"{workload.name}{option}"
        if program not in self.built:
            libraries = ["-lstdc++", "-lm"] if workload.build[0].endswith(".cpp") else []
            self.execute([self.clang, "-O2", "-gdwarf-4", *option.split(), *workload.build, STARTED, *libraries, "-o", program])
            self.built.add(program)
        return [program, *workload.arguments]

    def host(self, name: str, *options: str) -> pathlib.Path:
        """Builds a program in bench/hosts with the library."""
        library = self.llscope.parents[1] / "lib"
        llvm = self.execute([self.clang.replace("clang", "llvm-config"), "--cflags", "--ldflags", "--libs"]).stdout.split()
        self.execute([self.clang, "-O2", HERE / "hosts" / f"{name}.c", f"-I{HERE.parent / 'include'}", *options,
                      f"-L{library}", f"-Wl,-rpath,{library}", "-lllscope", *llvm, "-o", name])
        return self.folder / name

    def run(self, workload: Workload, *options: str) -> Command:
        return [self.llscope, "run", "-q", *options, *workload.build, STARTED, "--", *workload.arguments]


def valgrind(tool: str, program: Command, options: Sequence[str] = ()) -> Command:
    return ["valgrind", f"--tool={tool}", f"--{tool}-out-file=peer.out", *options, *program]
