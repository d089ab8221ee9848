"""What counting calls costs threads, and what sampling them costs. Compiling is never counted."""

import workloads
from harness import LONG, Bench, with_long_turns
from table import Figure


def threads(bench: Bench) -> None:
    for rounds in bench.sizes:
        pair = [workloads.threads(count, rounds) for count in (1, 2)]
        results = bench.in_turns(*(command for workload in pair for command in (
            bench.run(workload, "--collect=calls"), bench.native(workload), bench.native(workload, "-fprofile-generate"))))
        ours, native, peer = (Figure([b.wall / a.wall for a, b in zip(one.runs, two.runs)], "×", two.wall.peak_bytes)
                              for one, two in zip(results, results[3:]))
        what = "Two threads in one function, over one"
        bench.table.compare(what, f"×{rounds}", ours, "native", native, 1.10 if rounds == LONG else None)
        bench.table.compare(what, f"×{rounds}", ours, "`-fprofile-generate`", peer)


def samples(bench: Bench) -> None:
    for rounds in bench.sizes:
        pairs = []
        for workload in bench.workloads(rounds):
            # Each turn stops and starts the sampler's timer, which a program with a processor of its own is spared.
            results = bench.together(*(with_long_turns(bench.run(workload, f"--collect={what}", "-o", f"{what}.db"))
                                       for what in ("samples", "none")))
            ours, plain = (result.figure(lambda run: run.program_cpu, "CPU s") for result in results)
            stacks = bench.view("backtrace", "samples.db")["samples"]
            rate = 1e9 * sum(stack["count"] for stack in stacks) / sum(stack["cpu_ns"] for stack in stacks)
            bench.table.compare(f"Sample at {rate:,.0f} Hz, {workload.name}", f"×{rounds}", ours, "`--collect=none`", plain)
            pairs.append((ours, plain))
        bench.table.mean("Sample", f"×{rounds}", "`--collect=none`", pairs, 1.03)
