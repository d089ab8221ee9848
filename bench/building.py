"""What `llscope cc` costs in a real build, and what its programs cost to run."""

import os
import subprocess
import sys

import workloads
from harness import STARTED, Bench, Table
from measure import Command
from recording import LONG_ROUNDS


def cpu_of_builds(bench: Bench, compilers: list[Command], arguments: list[str]) -> list[float]:
    """Each compiles the files one by one, as make does. They share one processor, and so meet the same noise."""
    sources = [argument for argument in arguments if argument.endswith((".c", ".cpp"))]
    options = [argument for argument in arguments if argument not in sources]
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    seconds = [0.0] * len(compilers)
    for source in sources:
        processes = [subprocess.Popen([*pin, *compiler, "-O2", "-w", "-Qunused-arguments", "-c", *options, source, "-o",
                                       f"built{i}.o"],
                                      cwd=bench.folder) for i, compiler in enumerate(compilers)]
        for i, process in enumerate(processes):
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                sys.exit(f"{compilers[i]} failed on {source}")
            seconds[i] += usage.ru_utime + usage.ru_stime
    return seconds


def build(bench: Bench) -> None:
    table = Table("building", "clang, CPU s", "`--collect=none`", "`--collect=calls`")
    compilers: list[Command] = [[bench.clang], [bench.llscope, "cc", "--collect=none"], [bench.llscope, "cc", "--collect=calls"]]
    for name in ("lua", "sqlite", "json"):
        for debug in ("", "-g") if name in bench.names else ():
            arguments = workloads.ALL[name](bench.folder, 1).build + debug.split()
            plain, *ours = cpu_of_builds(bench, compilers, arguments)
            table.add(f"{name} {debug}".strip(), f"{plain:.1f}", *(taken / plain for taken in ours))
    table.add_means()


def built(bench: Bench) -> None:
    table = Table("built with `--collect=calls`", "native, s", "alone, s", "ratio", "under `record`, s", "ratio")
    for workload in bench.workloads(LONG_ROUNDS):
        language = "c++" if workload.build[0].endswith(".cpp") else "cc"
        bench.execute([bench.llscope, "cc", "-O2", "-c", STARTED, "-o", "started.o"])
        bench.execute([bench.llscope, language, "-O2", *workload.build, "started.o", "-lm", "-o", "built"])
        program = ["./built", *workload.arguments]
        native, alone, recorded = bench.compare(bench.native(workload), program, [bench.llscope, "record", "-q", *program],
                                                same_output=workload.repeatable)
        table.add(workload.name, native.seconds, alone.seconds, alone.wall / native.wall, recorded.seconds,
                  recorded.wall / native.wall)
    table.add_means()
