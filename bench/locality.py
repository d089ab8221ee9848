"""What reuse distances cost while a program runs. Compiling is never counted."""

import workloads
from harness import FLAT, LONG, Bench, valgrind
from programs import MEMORY, NATIVE, UNTYPED
from table import Figure

SMALLEST_CACHE = 32 << 10
TWO_LEVELS = "32K:8,1M:16"
# As near to 1 as two runs of one command come.
NOTHING_MORE = 1.02


def miss_ratios(bench: Bench, profile: str) -> dict[int, float]:
    result = bench.view("memory", "--top=1", profile)
    touches = result["cold"] + sum(part["count"] for part in result["reuse"])
    return {point["cache_bytes"]: point["count"] / touches for point in result["misses"]
            if point["cache_bytes"] >= SMALLEST_CACHE}


def memory(bench: Bench) -> None:
    programs, table = bench.programs, bench.table
    runs = [workloads.ALL[name](bench.folder, 1) for name in bench.names]
    programs.build(runs, NATIVE, MEMORY)
    results = {workload.name: bench.in_turns(
        programs.record(workload, MEMORY, "-o", f"{workload.name}-memory.db"),
        valgrind("cachegrind", programs.command(workload, NATIVE), ["--cache-sim=yes"]), same_output=workload.repeatable)
        for workload in runs}
    for name, (ours, peer) in results.items():
        table.compare("Exact memory", name, ours.wall, "cachegrind", peer.wall, 0.35)
    table.mean("Exact memory", "", "cachegrind", [(ours.wall, peer.wall) for ours, peer in results.values()], 0.25)
    for name, (ours, peer) in results.items():
        table.compare("Exact memory, CPU time", name, ours.cpu, "cachegrind", peer.cpu, 0.55)


def sampling(bench: Bench) -> None:
    programs, table = bench.programs, bench.table
    for rounds in bench.sizes:
        size, pairs, errors = f"×{rounds}", [], []
        programs.build(bench.workloads(rounds), NATIVE, MEMORY)
        for workload in bench.workloads(rounds):
            native, sampled = bench.in_turns(
                programs.command(workload, NATIVE), programs.record(workload, MEMORY, "--sample-lines=64", "-o", "sampled.db"),
                same_output=workload.repeatable, once=rounds == LONG)
            bench.execute(programs.record(workload, MEMORY, "-o", "exact.db"))
            truth, estimate = miss_ratios(bench, "exact.db"), miss_ratios(bench, "sampled.db")
            errors.append(max(abs(truth[cache] - estimate[cache]) for cache in truth.keys() & estimate.keys()))
            table.compare(f"One line in 64, {workload.name}", size, sampled.wall, "native", native.wall)
            pairs.append((sampled.wall, native.wall))
        table.mean("One line in 64", size, "native", pairs, 5)
        table.bound("One line in 64, worst error of a miss ratio", size, Figure([max(errors)], ""), 0.02)


def layouts(bench: Bench) -> None:
    programs, table = bench.programs, bench.table
    for rounds in bench.sizes:
        size, with_types, with_caches = f"×{rounds}", [], []
        programs.build(bench.workloads(rounds), UNTYPED, MEMORY)
        for workload in bench.workloads(rounds):
            untyped, typed, simulated = bench.in_turns(
                programs.record(workload, UNTYPED), programs.record(workload, MEMORY),
                programs.record(workload, MEMORY, f"--simulate={TWO_LEVELS}"), same_output=workload.repeatable,
                once=rounds == LONG)
            table.compare(f"Types, {workload.name}", size, typed.wall, "without", untyped.wall)
            table.compare(f"Two simulated levels, {workload.name}", size, simulated.wall, "without", typed.wall)
            with_types.append((typed.wall, untyped.wall))
            with_caches.append((simulated.wall, typed.wall))
        table.mean("Types", size, "without", with_types, NOTHING_MORE)
        table.mean("Two simulated levels", size, "without", with_caches, 1.3)
    before, after = bench.in_turns(bench.native(workloads.orders()), bench.native(workloads.orders(), "-DREARRANGED"))
    table.compare("The manual's orders, rearranged, natively", "×1", after.wall, "as they were", before.wall)


def footprint(bench: Bench) -> None:
    figures = {}
    for rounds in bench.sizes:
        workload = workloads.scatter(rounds)
        native, ours = bench.in_turns(bench.native(workload), bench.run(workload, "--collect=memory"), once=rounds == LONG)
        lines = bench.view("memory", "--top=1")["cold"]
        figures[rounds] = Figure([run.growth_bytes / lines for run in ours.runs], "B a line")
        bench.table.compare("Random access over 1 GiB", f"×{rounds}", ours.wall, "native", native.wall)
        bench.table.bound("Its analysis memory", f"×{rounds}", figures[rounds], 32)
    if len(figures) > 1:
        bench.table.compare("Its analysis memory", f"×{LONG}", figures[LONG], "itself at ×1", figures[1], FLAT)
