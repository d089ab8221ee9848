"""What `llscope cc` costs in a real build, and what its programs cost to run."""

import workloads
from harness import LONG, STARTED, Bench
from measure import Command
from table import Figure

MOST_BY_COLLECTOR = {"none": 1.15, "calls": 2.5}


def cpu_of_builds(bench: Bench, compilers: list[Command], arguments: list[str]) -> list[Figure]:
    """Each compiles the files one by one, as make does."""
    sources = [argument for argument in arguments if argument.endswith((".c", ".cpp"))]
    options = ["-O2", "-w", "-Qunused-arguments", "-c", *(argument for argument in arguments if argument not in sources)]
    by_file = [bench.together(*([*compiler, *options, source, "-o", f"built{i}.o"] for i, compiler in enumerate(compilers)))
               for source in sources]
    return [Figure([sum(turn) for turn in zip(*(result.cpu.values for result in results))], "CPU s",
                   max(result.cpu.peak_bytes for result in results)) for results in zip(*by_file)]


def build(bench: Bench) -> None:
    compilers: list[Command] = [[bench.clang], *([str(bench.llscope), "cc", f"--collect={what}"]
                                                 for what in MOST_BY_COLLECTOR)]
    for name in ("lua", "json", "sqlite"):
        if name in bench.names:
            plain, *ours = cpu_of_builds(bench, compilers, workloads.ALL[name](bench.folder, 1).build)
            for (what, most), cost in zip(MOST_BY_COLLECTOR.items(), ours):
                bench.table.compare(f"Build with `--collect={what}`", name, cost, "clang", plain, most)


def built(bench: Bench) -> None:
    alone_pairs, recorded_pairs = [], []
    bench.execute([bench.llscope, "cc", "-O2", "-c", STARTED, "-o", "started.o"])
    for workload in bench.workloads(LONG):
        language = "c++" if workload.build[0].endswith(".cpp") else "cc"
        bench.execute([bench.llscope, language, "--collect=calls", "-O2", *workload.build, "started.o", "-lm", "-o", "built"])
        program = ["./built", *workload.arguments]
        native, alone, recorded = bench.in_turns(bench.native(workload), program, [bench.llscope, "record", "-q", *program],
                                                 same_output=workload.repeatable)
        alone_pairs.append((alone.wall, native.wall))
        recorded_pairs.append((recorded.wall, native.wall))
    bench.table.mean("Built to count calls, run alone", f"×{LONG}", "native", alone_pairs)
    bench.table.mean("Built to count calls, under `record`", f"×{LONG}", "native", recorded_pairs)
