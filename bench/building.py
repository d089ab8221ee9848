"""What `llscope cc` costs in a real build."""

import workloads
from harness import Bench
from measure import Command
from table import Figure
from workloads import Workload

MOST_BY_COLLECTOR = {"none": 1.12, "calls": 2.5}


def cpu_of_builds(bench: Bench, compilers: list[Command], workload: Workload) -> list[Figure]:
    """Each compiles the files one by one, as make does."""
    options = ["-O2", "-w", "-Qunused-arguments", "-c", *workload.options]
    by_file = [bench.together(*([*compiler, *options, source, "-o", f"built{i}.o"] for i, compiler in enumerate(compilers)))
               for source in workload.sources]
    return [Figure([sum(turn) for turn in zip(*(result.cpu.values for result in results))], "CPU s",
                   max(result.cpu.peak_bytes for result in results)) for results in zip(*by_file)]


def build(bench: Bench) -> None:
    compilers: list[Command] = [[bench.clang], *([str(bench.llscope), "cc", f"--collect={what}"]
                                                 for what in MOST_BY_COLLECTOR)]
    for name in ("lua", "json"):
        if name in bench.names:
            plain, *ours = cpu_of_builds(bench, compilers, workloads.ALL[name](bench.folder, 1))
            for (what, most), cost in zip(MOST_BY_COLLECTOR.items(), ours):
                bench.table.compare(f"Build with `--collect={what}`", name, cost, "clang", plain, most)
