"""What llscope costs before a program runs, and how precise its static answers are."""

import os
import statistics
import subprocess
import sys

import workloads
from harness import Bench, Table
from measure import Command


def hello(bench: Bench) -> None:
    (bench.folder / "hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
    peer, ours = bench.compare(["sh", "-c", f"{bench.clang} -O2 hello.c && ./a.out"], [bench.llscope, "run", "hello.c"])
    table = Table("hello world", "seconds", "ratio")
    for name, result in (("clang, then run", peer), ("`llscope run`", ours)):
        table.add(name, result.seconds, result.wall / peer.wall)


def share_one_processor(bench: Bench, title: str, commands: dict[str, Command]) -> None:
    """CPU seconds of commands that run at once on one processor, and so meet the same noise."""
    processor = str(min(os.sched_getaffinity(0)))
    processes = {name: subprocess.Popen(["taskset", "-c", processor, *command], cwd=bench.folder, stdout=subprocess.DEVNULL)
                 for name, command in commands.items()}
    seconds = {}
    for name, process in processes.items():
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{name} failed")
        seconds[name] = usage.ru_utime + usage.ru_stime
    print(f"\n| {title} | CPU seconds | ratio |\n|---|--:|--:|")
    for name, taken in seconds.items():
        print(f"| {name} | {taken:.1f} | {taken / next(iter(seconds.values())):.2f} |")


def stack(bench: Bench) -> None:
    source = workloads.sqlite_amalgamation(bench.folder)
    compile_only: Command = [bench.clang, "-O2", "-c", source, "-o", "/dev/null"]
    share_one_processor(bench, "SQLite's frames", {
        "`clang -c -gline-tables-only`": [*compile_only, "-gline-tables-only"],
        "`clang -c`": compile_only,
        "`llscope stack`": [bench.llscope, "stack", source],
        "`llscope stack --json`": [bench.llscope, "stack", "--json", source],
    })


def chain(bench: Bench) -> None:
    for count in (10_000, 100_000):
        (bench.folder / "chain.ll").write_text("".join(
            f"define void @f{i}() {{\n call void @f{i + 1}()\n ret void\n}}\n" for i in range(count)
        ) + f"define void @f{count}() {{\n ret void\n}}\n")
        share_one_processor(bench, f"a chain of {count:,} functions", {
            "`llc`": [bench.clang.replace("clang", "llc"), "-filetype=obj", "chain.ll", "-o", "chain.o"],
            "`llscope stack`": [bench.llscope, "stack", "chain.ll"],
        })


def targets(bench: Bench) -> None:
    print("\n| program | indirect sites | open | mean targets | by signature alone | seen in the run | of those, listed "
          "| functions | bounded | with externals assumed |\n|---|" + "--:|" * 9)
    for workload in (workloads.lua(bench.folder), workloads.sqlite(bench.folder)):
        bench.execute(bench.run(workload, "--collect=calls"))
        sites = bench.view("calls")["indirect_sites"]
        seen = [(target["id"] in site["possible_ids"], site["open"]) for site in sites for target in site["observed"]]
        if (False, False) in seen:
            sys.exit(f"{workload.name}: a call reached a target outside its closed set")
        functions = bench.view("stack")["functions"]
        shares = [statistics.mean(function["worst_bytes"] is not None for function in listed)
                  for listed in (functions, bench.view("stack", "--assume-external=4K")["functions"])]
        print(f"| {workload.name} | {len(sites)} | {sum(site['open'] for site in sites)} "
              f"| {statistics.mean(len(site['possible']) for site in sites):.1f} "
              f"| {statistics.mean(site['signature_matches'] for site in sites):.1f} "
              f"| {len(seen)} | {sum(listed for listed, _ in seen)} "
              f"| {len(functions)} | {shares[0]:.0%} | {shares[1]:.0%} |")
