"""What timing passes costs, beside LLVM's -time-passes and time trace in the same host."""

import os
import pathlib
import statistics
import subprocess
import sys
import time

import workloads
from harness import Bench, Table

MODES = {"none": "untimed", "llscope": "llscope", "time-passes": "`-time-passes`", "time-trace": "`-time-trace`"}
MODULES = 600

# For each mode, the CPU seconds of each of its runs.
Seconds = dict[str, list[float]]


def run_together(host: pathlib.Path, modes: list[str], job: list[str], seconds: Seconds) -> bytes:
    """The hosts share one processor, and so meet the same noise. Returns what they all made."""
    processor = str(min(os.sched_getaffinity(0)))
    processes = [subprocess.Popen(["taskset", "-c", processor, host, mode, *job], cwd=host.parent, stdout=subprocess.PIPE)
                 for mode in modes]
    outputs = [process.communicate()[0].partition(b"\n") for process in processes]
    for mode, process, (taken, _, made) in zip(modes, processes, outputs):
        if process.returncode or made != outputs[0][2]:
            sys.exit(f"with {mode}, the host failed or made other code")
        seconds.setdefault(mode, []).append(float(taken))
    return outputs[0][2]


def add_row(table: Table, name: str, seconds: Seconds, scale: float, unit: str) -> None:
    """Each run is compared with the untimed one of its own round."""
    plain = seconds["none"]
    cells = []
    for mode in MODES:
        values = [taken * scale if mode == "none" else taken / base for taken, base in zip(seconds[mode], plain)]
        digits = 1 if mode == "none" else 3
        spread = f" ({min(values):.{digits}f}–{max(values):.{digits}f})" if len(values) > 1 else ""
        cells.append(f"{statistics.median(values):.{digits}f}{unit if mode == 'none' else ''}{spread}")
    table.add(name, *cells)


def passes(bench: Bench) -> None:
    host = bench.host("timed")
    source = workloads.sqlite_amalgamation(bench.folder)
    table = Table("CPU time with passes timed", *MODES.values())
    for job, name in (("stream", "a tiny JIT module"), ("stream-O2", "the same, after `default<O2>`")):
        stream: Seconds = {}
        for _ in range(bench.repeats):
            run_together(host, list(MODES), [job, str(MODULES)], stream)
        add_row(table, name, stream, 1e6 / MODULES, " µs")

    bench.execute([bench.clang, "-O2", "-w", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", source, "-o", "sqlite.bc"])
    for job, name, given, made in (("optimize", "optimising SQLite", "sqlite.bc", "optimized.bc"),
                                   ("generate", "generating its code", "optimized.bc", "sqlite.o")):
        whole: Seconds = {}
        # One round is long, so the two that are close run twice in it.
        (bench.folder / made).write_bytes(run_together(host, [*MODES, "none", "llscope"], [job, given], whole))
        add_row(table, name, whole, 1, " s")

    result = bench.view("passes", "-w", str(source), "--by=pass", "-o", "passes.db")
    start = time.monotonic()
    bench.execute([bench.llscope, "passes", "passes.db"])
    print(f"\nOn SQLite, self times add up to {sum(p['self_ns'] for p in result['passes']) / result['wall_ns']:.1%} of "
          f"`wall_ns`, and the text view of its profile takes {time.monotonic() - start:.2f} s.")
