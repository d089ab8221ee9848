"""What timing passes costs, beside LLVM's -time-passes and time trace in the same host."""

import dataclasses
import pathlib
import sys
from typing import Optional, Sequence

import workloads
from harness import LONG, Bench
from table import Figure

MODES = ("llscope", "none", "time-passes", "time-trace")
MODULES = 600


def run_hosts(bench: Bench, host: pathlib.Path, modes: Sequence[str], job: str, given: str,
              once: bool = False) -> tuple[list[Figure], bytes]:
    """Each mode's CPU seconds by its own account, and what they all made."""
    results = bench.together(*([str(host), mode, job, given] for mode in modes), once=once)
    made = {run.output.partition(b"\n")[2] for result in results for run in result.runs}
    if len(made) > 1:
        sys.exit(f"the modes made different code of {given}")
    return [result.figure(lambda run: float(run.output.partition(b"\n")[0]), "CPU s") for result in results], made.pop()


def run_stream(bench: Bench, host: pathlib.Path, modes: Sequence[str], job: str, count: int, once: bool) -> list[Figure]:
    return [dataclasses.replace(figure, values=[1e6 * value / count for value in figure.values], unit="µs a module")
            for figure in run_hosts(bench, host, modes, job, str(count), once)[0]]


def add_rows(bench: Bench, what: str, size: str, figures: list[Figure], most: Optional[float] = None,
             most_of_trace: Optional[float] = None) -> None:
    ours, untimed, time_passes, time_trace = figures
    bench.table.compare(what, size, ours, "untimed", untimed, most)
    bench.table.compare(what, size, ours, "`-time-passes`", time_passes)
    bench.table.compare(what, size, ours, "`-time-trace`", time_trace, most_of_trace)


def passes(bench: Bench) -> None:
    host = bench.host("timed")
    for size in bench.sizes:
        modules = f"{size * MODULES:,} modules"
        figures = run_stream(bench, host, MODES, "stream", size * MODULES, once=False)
        add_rows(bench, "Time tiny JIT modules", modules, figures, most=1.15)
        figures = run_stream(bench, host, MODES[:2], "stream-O2", size * MODULES, once=size == LONG)
        bench.table.compare("The same, with `default<O2>`", modules, figures[0], "untimed", figures[1], 1.15)
    for name, source in workloads.single_files(bench.folder, bench.sizes).items():
        is_target = name == "SQLite"
        bench.execute([bench.clang, "-O2", "-w", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", source, "-o", "raw.bc"])
        figures, optimized = run_hosts(bench, host, MODES, "optimize", "raw.bc")
        add_rows(bench, "Time the optimiser", name, figures, most=1.03 if is_target else None)
        (bench.folder / "optimized.bc").write_bytes(optimized)
        figures, _ = run_hosts(bench, host, MODES, "generate", "optimized.bc")
        add_rows(bench, "Time code generation", name, figures, most_of_trace=1 if is_target else None)
        result = bench.view("passes", "-w", str(source), "--by=pass")
        uncovered = 100 - 100 * sum(row["self_ns"] for row in result["passes"]) / result["wall_ns"]
        bench.table.bound("Compile time in no pass", name, Figure([uncovered], "%"), 5 if is_target else None)
