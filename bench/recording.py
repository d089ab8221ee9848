"""What recording calls and memory costs while a program runs. Compiling is never counted."""

import concurrent.futures
import contextlib
import os
import shutil
import sqlite3
import statistics
import sys
from typing import Union

import workloads
from harness import Bench, Table, valgrind

LONG_ROUNDS = 10
FEWEST_CALLS = 100_000  # with fewer, a cost for each call is lost in the noise
SMALLEST_CACHE = 32 << 10


def calls(bench: Bench) -> None:
    table = Table("counting calls", "native, s", "`--collect=calls`, s", "`-fprofile-generate`, s", "ours / native",
                  "peer / native", "ours / peer", "our peak, MiB", "with a tenth of the calls", "peer's peak")
    for long, short in zip(bench.workloads(LONG_ROUNDS), bench.workloads(1)):
        native, ours, peer = bench.compare(bench.native(long), bench.run(long, "--collect=calls"),
                                           bench.native(long, "-fprofile-generate"), same_output=long.repeatable)
        table.add(long.name, native.seconds, ours.seconds, peer.seconds, ours.wall / native.wall, peer.wall / native.wall,
                  ours.wall / peer.wall, ours.peak, bench.once(bench.run(short, "--collect=calls")).peak, peer.peak)
    table.add_means()
    for profile in bench.folder.glob("*.profraw"):
        profile.unlink()


def threads(bench: Bench) -> None:
    table = Table("each thread in one hot function", "one thread, s", "two threads, s", "two / one")
    pair = [workloads.threads(count) for count in (1, 2)]
    results = bench.compare(*(command for workload in pair for command in (
        bench.native(workload), bench.run(workload, "--collect=calls"), bench.native(workload, "-fprofile-generate"))))
    for name, one, two in zip(("native", "`--collect=calls`", "`-fprofile-generate`"), results, results[3:]):
        table.add(name, one.seconds, two.seconds, two.wall / one.wall)


def samples(bench: Bench) -> None:
    """The difference is small, so the two run at once on one processor, and meet the same noise."""
    table = Table("sampling at 1 kHz", "`--collect=none`, CPU s", "`--collect=samples`, CPU s", "ratio",
                  "naming and writing, s", "samples a second")
    pin = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    for workload in bench.workloads(LONG_ROUNDS):
        commands = [[*pin, *bench.run(workload, f"--collect={what}", "-o", f"{what}.db")] for what in ("none", "samples")]
        with concurrent.futures.ThreadPoolExecutor() as pool:
            pairs = [list(pool.map(bench.once, commands)) for _ in range(bench.repeats)]
        stacks = bench.view("backtrace", "samples.db")["samples"]
        runs = [(plain.runs[0], sampled.runs[0]) for plain, sampled in pairs]
        table.add(workload.name, *(f"{statistics.median(pair[i].program_cpu for pair in runs):.2f}" for i in (0, 1)),
                  f"{statistics.median(sampled.program_cpu / plain.program_cpu for plain, sampled in runs):.3f}",
                  f"{statistics.median(sampled.cpu - sampled.program_cpu for _, sampled in runs):.2f}",
                  f"{1e9 * sum(s['count'] for s in stacks) / sum(s['cpu_ns'] for s in stacks):.0f}")


def callgrind(bench: Bench) -> None:
    table = Table("exact call graph", "`--collect=calls`, s", "callgrind, s", "peer / ours")
    for workload in bench.workloads(1):
        ours, peer = bench.compare(bench.run(workload, "--collect=calls"), valgrind("callgrind", bench.native(workload)),
                                   same_output=workload.repeatable)
        table.add(workload.name, ours.seconds, peer.seconds, peer.wall / ours.wall)
    table.add_means()


def trace(bench: Bench) -> None:
    table = Table("tracing calls", "calls", "native, s", "`--trace=calls`, s", "uftrace, s", "our added ns a call",
                  "uftrace's", "ours / peer", "our bytes an event", "uftrace's", "our peak, MiB", "uftrace's")
    for workload in bench.workloads(1):
        data = bench.folder / "uftrace.data"
        # Without -e, uftrace crashes on longjmp and exceptions.
        uftrace = ["uftrace", "record", "-d", str(data), *(["-e"] if workload.unwinds else [])]
        native, ours, peer = bench.compare(
            bench.native(workload), bench.run(workload, "--collect=calls", "--trace=calls", "--trace-limit=16G"),
            [*uftrace, *bench.native(workload, "-pg")], same_output=workload.repeatable)
        with contextlib.closing(sqlite3.connect(bench.folder / "llscope.db")) as db:
            if db.execute("SELECT value FROM facts WHERE key = 'trace_cut'").fetchone()[0]:
                sys.exit(f"{workload.name}: the trace was cut")
            events, stored = db.execute("SELECT sum(count), sum(length(data)) FROM event_blocks").fetchone()
        # Each tool's cost is shared among the calls that it recorded. uftrace's records have 16 bytes.
        peer_events = sum(path.stat().st_size for path in data.glob("[0-9]*.dat")) // 16
        for folder in bench.folder.glob("uftrace.data*"):
            shutil.rmtree(folder)
        our_ns = 2e9 * (ours.wall - native.wall) / events
        peer_ns = 2e9 * (peer.wall - native.wall) / peer_events
        costs: list[Union[str, float]] = [our_ns, peer_ns, our_ns / peer_ns, stored / events, "16"]
        if events < 2 * FEWEST_CALLS:
            costs = [""] * len(costs)
        table.add(workload.name, f"{events // 2:,}", native.seconds, ours.seconds, peer.seconds, *costs, ours.peak, peer.peak)
    table.add_means()


def miss_ratios(bench: Bench, profile: str) -> dict[int, float]:
    result = bench.view("memory", "--top=1", profile)
    touches = result["cold"] + sum(part["count"] for part in result["reuse"])
    return {point["cache_bytes"]: point["count"] / touches for point in result["misses"]
            if point["cache_bytes"] >= SMALLEST_CACHE}


def memory(bench: Bench) -> None:
    table = Table("reuse distance", "native, s", "exact, s", "cachegrind, s", "exact / peer", "exact, CPU s", "peer, CPU s",
                  "CPU, exact / peer", "one line in 64, s", "sampled / native", "worst miss-ratio error",
                  "exact peak, MiB", "sampled", "peer's")
    for workload in bench.workloads(1):
        native, exact, peer, sampled = bench.compare(
            bench.native(workload), bench.run(workload, "--collect=memory", "-o", "exact.db"),
            valgrind("cachegrind", bench.native(workload), ["--cache-sim=yes"]),
            bench.run(workload, "--collect=memory", "--sample-lines=64", "-o", "sampled.db"), same_output=workload.repeatable)
        truth, estimate = miss_ratios(bench, "exact.db"), miss_ratios(bench, "sampled.db")
        error = max(abs(truth[size] - estimate[size]) for size in truth.keys() & estimate.keys())
        table.add(workload.name, native.seconds, exact.seconds, peer.seconds, exact.wall / peer.wall, f"{exact.cpu:.2f}",
                  f"{peer.cpu:.2f}", exact.cpu / peer.cpu, sampled.seconds, sampled.wall / native.wall, f"{error:.4f}",
                  exact.peak, sampled.peak, peer.peak)
    table.add_means()


def footprint(bench: Bench) -> None:
    table = Table("random access over 1 GiB", "distinct lines", "native, s", "`--collect=memory`, s", "analysis, MiB",
                  "bytes a line")
    for rounds in (1, LONG_ROUNDS):
        workload = workloads.scatter(rounds)
        native, ours = bench.once(bench.native(workload)), bench.once(bench.run(workload, "--collect=memory"))
        result = bench.view("memory", "--top=1")
        growth = ours.runs[0].growth_bytes
        table.add(f"{result['reads'] + result['writes']:,} accesses", f"{result['cold']:,}", f"{native.wall:.2f}",
                  f"{ours.wall:.2f}", f"{growth / 2**20:.0f}", growth / result["cold"])
