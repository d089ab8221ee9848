"""Measures llscope beside its peers, in the same run. Usage: bench.py BUILD-FOLDER [PART...]"""

import json
import os
import pathlib
import re
import statistics
import subprocess
import sys
import time
from typing import Any, Callable, Sequence, Union

import workloads

Command = Sequence[Union[str, pathlib.Path]]
REPEATS = 3
STARTED = workloads.HERE / "workloads" / "started.c"


class Bench:
    def __init__(self, build: pathlib.Path) -> None:
        self.folder = build / "bench"
        self.folder.mkdir(exist_ok=True)
        self.llscope = build / "bin" / "llscope"
        major = re.findall(r"LLVM (\d+)", self.execute([self.llscope, "--version"]).stdout)[0]
        self.clang = f"clang-{major}"

    def execute(self, command: Command) -> "subprocess.CompletedProcess[str]":
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode:
            sys.exit(f"{command[0]} failed with status {result.returncode}:\n{result.stderr[-2000:]}")
        return result

    def view(self, *arguments: str) -> Any:
        return json.loads(self.execute([self.llscope, *arguments, "--json"]).stdout)

    def timed(self, command: Command) -> tuple[float, str]:
        """Wall seconds until the command ends, from the program's start where it reports one."""
        start = time.monotonic()
        result = self.execute(command)
        end = time.monotonic()
        reported = re.search(r"^started at ([\d.]+)$", result.stderr, re.M)
        return end - (float(reported[1]) if reported else start), result.stdout

    def compare(self, title: str, commands: dict[str, Command], same_output: bool = False) -> None:
        """The commands take turns, so that a slow spell of the machine hits them all."""
        times: dict[str, list[float]] = {name: [] for name in commands}
        outputs = set()
        for _ in range(REPEATS):
            for name, command in commands.items():
                seconds, output = self.timed(command)
                times[name].append(seconds)
                outputs.add(output)
        if same_output and len(outputs) > 1:
            sys.exit(f"{title}: the outputs differ")
        base = statistics.median(next(iter(times.values())))
        print(f"\n| {title} | seconds | range | ratio |\n|---|--:|--:|--:|")
        for name, seconds_taken in times.items():
            middle = statistics.median(seconds_taken)
            print(f"| {name} | {middle:.2f} | {min(seconds_taken):.2f}–{max(seconds_taken):.2f} | {middle / base:.2f} |")

    def build_natively(self, workload: workloads.Workload) -> Command:
        libraries = ["-lstdc++", "-lm"] if workload.build[0].endswith(".cpp") else []
        self.execute([self.clang, "-O2", "-gdwarf-4", *workload.build, STARTED, *libraries, "-o", workload.name])
        return [self.folder / workload.name, *workload.arguments]

    def run(self, workload: workloads.Workload, collect: str) -> Command:
        return [self.llscope, "run", "-q", f"--collect={collect}", *workload.build, STARTED, "--", *workload.arguments]

    def recording(self) -> None:
        for workload in (workloads.lua(self.folder), workloads.json(self.folder)):
            native = self.build_natively(workload)
            self.compare(workload.name, {
                "native": native,
                "`--collect=calls`": self.run(workload, "calls"),
                "callgrind": ["valgrind", "--tool=callgrind", "--callgrind-out-file=peer.out", *native],
                "`--collect=memory`": self.run(workload, "memory"),
                "cachegrind": ["valgrind", "--tool=cachegrind", "--cache-sim=yes", "--cachegrind-out-file=peer.out",
                               *native],
            }, same_output=True)

    def hello(self) -> None:
        (self.folder / "hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
        self.compare("hello world", {"clang, then run": ["sh", "-c", f"{self.clang} -O2 hello.c && ./a.out"],
                                     "`llscope run`": [self.llscope, "run", "hello.c"]}, same_output=True)

    def share_one_processor(self, title: str, commands: dict[str, Command]) -> None:
        """CPU seconds of commands that run at once on one processor, and so meet the same noise."""
        processor = str(min(os.sched_getaffinity(0)))
        processes = {name: subprocess.Popen(["taskset", "-c", processor, *command], cwd=self.folder, stdout=subprocess.DEVNULL)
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

    def stack(self) -> None:
        source = workloads.sqlite_amalgamation(self.folder)
        compile_only: Command = [self.clang, "-O2", "-c", source, "-o", "/dev/null"]
        self.share_one_processor("SQLite's frames", {
            "`clang -c -gline-tables-only`": [*compile_only, "-gline-tables-only"],
            "`clang -c`": compile_only,
            "`llscope stack`": [self.llscope, "stack", source],
            "`llscope stack --json`": [self.llscope, "stack", "--json", source],
        })

    def chain(self) -> None:
        for count in (10_000, 100_000):
            (self.folder / "chain.ll").write_text("".join(
                f"define void @f{i}() {{\n call void @f{i + 1}()\n ret void\n}}\n" for i in range(count)
            ) + f"define void @f{count}() {{\n ret void\n}}\n")
            self.share_one_processor(f"a chain of {count:,} functions", {
                "`llc`": [self.clang.replace("clang", "llc"), "-filetype=obj", "chain.ll", "-o", "chain.o"],
                "`llscope stack`": [self.llscope, "stack", "chain.ll"],
            })

    def targets(self) -> None:
        print("\n| program | indirect sites | open | mean targets | by signature alone | seen in the run | of those, listed "
              "| functions | bounded | with externals assumed |\n|---|" + "--:|" * 9)
        for workload in (workloads.lua(self.folder), workloads.sqlite(self.folder)):
            self.execute(self.run(workload, "calls"))
            sites = self.view("calls")["indirect_sites"]
            seen = [(target["id"] in site["possible_ids"], site["open"]) for site in sites for target in site["observed"]]
            if (False, False) in seen:
                sys.exit(f"{workload.name}: a call reached a target outside its closed set")
            functions = self.view("stack")["functions"]
            shares = [statistics.mean(function["worst_bytes"] is not None for function in listed)
                      for listed in (functions, self.view("stack", "--assume-external=4K")["functions"])]
            print(f"| {workload.name} | {len(sites)} | {sum(site['open'] for site in sites)} "
                  f"| {statistics.mean(len(site['possible']) for site in sites):.1f} "
                  f"| {statistics.mean(site['signature_matches'] for site in sites):.1f} "
                  f"| {len(seen)} | {sum(listed for listed, _ in seen)} "
                  f"| {len(functions)} | {shares[0]:.0%} | {shares[1]:.0%} |")


def main() -> None:
    bench = Bench(pathlib.Path(sys.argv[1]).resolve())
    parts: list[Callable[[], None]] = [bench.hello, bench.recording, bench.stack, bench.chain, bench.targets]
    names = [part.__name__ for part in parts]
    if not set(sys.argv[2:]) <= set(names):
        sys.exit(f"the parts are {', '.join(names)}")
    for part in parts:
        if part.__name__ in (sys.argv[2:] or names):
            part()
            sys.stdout.flush()


if __name__ == "__main__":
    main()
