"""What the parts of the benchmark share: building programs, and running them so that noise hits all alike."""

import concurrent.futures
import dataclasses
import json
import math
import os
import pathlib
import re
import subprocess
import sys
from typing import Any, Callable, Sequence

from measure import Command, Measurement, measure
from programs import NATIVE, Programs
from table import Figure, Table
from workloads import ALL, HERE, STEADY, Workload

STARTED = HERE / "workloads" / "started.c"
LONG = 10
# The most that memory may grow in a run ten times as long, and still count as flat.
FLAT = 1.10
TRIAL_ROUNDS = 10


@dataclasses.dataclass(frozen=True)
class Result:
    """One command's repeats."""
    runs: list[Measurement]

    def figure(self, value: Callable[[Measurement], float], unit: str) -> Figure:
        return Figure([value(run) for run in self.runs], unit, max(run.peak_bytes for run in self.runs))

    @property
    def wall(self) -> Figure:
        return self.figure(lambda run: run.wall, "s")

    @property
    def cpu(self) -> Figure:
        return self.figure(lambda run: run.cpu, "CPU s")


def chosen(variable: str, among: Sequence[str]) -> list[str]:
    names = os.environ.get(variable, "").replace(",", " ").split() or list(among)
    if not set(names) <= set(among):
        sys.exit(f"{variable} takes {', '.join(among)}")
    return names


class Bench:
    def __init__(self, build: pathlib.Path) -> None:
        self.folder = build / "bench"
        self.folder.mkdir(exist_ok=True)
        self.llscope = build / "bin" / "llscope"
        self.llvm = re.findall(r"LLVM (\d+)", self.execute([self.llscope, "--version"]).stdout)[0]
        self.clang = f"clang-{self.llvm}"
        self.repeats = int(os.environ.get("REPEATS") or 3)
        self.names = chosen("WORKLOADS", list(ALL))
        self.sizes = [int(size) for size in chosen("SIZES", ["1", str(LONG)])]
        self.built: set[pathlib.Path] = set()
        self.rounds_a_second: dict[str, float] = {}
        self.programs = Programs(self.folder, self.llscope, self.llvm)
        self.table = Table()

    def workloads(self, rounds: int) -> list[Workload]:
        """Those of the long parts."""
        return [ALL[name](self.folder, rounds) for name in self.names if name in STEADY]

    def lasting(self, name: str, seconds: float) -> Workload:
        """Takes about that long natively, on whatever processor this is."""
        if name not in self.rounds_a_second:
            trial = self.programs.command(ALL[name](self.folder, TRIAL_ROUNDS), NATIVE)
            self.rounds_a_second[name] = TRIAL_ROUNDS / measure(trial, self.folder).wall
        return ALL[name](self.folder, math.ceil(seconds * self.rounds_a_second[name]))

    def execute(self, command: Command) -> "subprocess.CompletedProcess[str]":
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{command[0]} failed with status {result.returncode}:\n{result.stderr[-2000:]}")
        return result

    def view(self, *arguments: str) -> Any:
        return json.loads(self.execute([self.llscope, *arguments, "--json"]).stdout)

    def in_turns(self, *commands: Command, same_output: bool = True, once: bool = False,
                 before_turn: Callable[[], None] = lambda: None) -> list[Result]:
        """The commands take turns, so that a slow spell of the machine hits them all."""
        results = [Result([]) for _ in commands]
        for _ in range(1 if once else self.repeats):
            before_turn()
            for command, result in zip(commands, results):
                result.runs.append(measure(command, self.folder))
        if same_output and len({run.output for result in results for run in result.runs}) > 1:
            sys.exit(f"the outputs differ from that of {commands[0]}")
        return results

    def together(self, *commands: Command, once: bool = False) -> list[Result]:
        """For small differences in CPU time: the commands run at once on one processor, and meet the same noise."""
        pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
        with concurrent.futures.ThreadPoolExecutor(len(commands)) as pool:
            turns = [list(pool.map(lambda command: measure([*pin, *command], self.folder), commands))
                     for _ in range(1 if once else self.repeats)]
        return [Result(list(runs)) for runs in zip(*turns)]

    def native(self, workload: Workload, option: str = "") -> Command:
        program = self.folder / f"{workload.name}{option}"
        if program not in self.built:
            libraries = ["-lstdc++", "-lm"] if workload.is_cxx else []
            self.execute([self.clang, "-O2", "-gdwarf-4", *option.split(), *workload.build, STARTED, *libraries, "-o", program])
            self.built.add(program)
        return [program, *workload.arguments]

    def host(self, name: str, *options: str, folder: pathlib.Path = HERE / "hosts") -> pathlib.Path:
        """Builds a program with the library."""
        library = self.llscope.parents[1] / "lib"
        llvm = self.execute([f"llvm-config-{self.llvm}", "--cflags", "--ldflags", "--libs"]).stdout.split()
        self.execute([self.clang, "-O2", folder / f"{name}.c", f"-I{HERE.parent / 'include'}", *options,
                      f"-L{library}", f"-Wl,-rpath,{library}", "-lllscope", *llvm, "-o", name])
        return self.folder / name

    def run(self, workload: Workload, *options: str) -> Command:
        return [self.llscope, "run", "-q", *options, *workload.build, STARTED, "--", *workload.arguments]


def with_long_turns(command: Command) -> Command:
    """Real-time processes take turns of 100 ms, not 3. Without the right to that, the command stays as it is."""
    prefix = ["chrt", "--rr", "1"]
    return command if subprocess.run([*prefix, "true"], capture_output=True).returncode else [*prefix, *command]


def valgrind(tool: str, program: Command, options: Sequence[str] = ()) -> Command:
    return ["valgrind", f"--tool={tool}", f"--{tool}-out-file=peer.out", *options, *program]
