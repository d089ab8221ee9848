"""What counting, tracing and sampling calls cost while a program runs. Compiling is never counted."""

import contextlib
import shutil
import sqlite3
import sys

import workloads
from harness import FLAT, LONG, Bench, Result, valgrind, with_long_turns
from table import Figure
from workloads import Workload

FEWEST_CALLS = 100_000  # with fewer, a cost for each call is lost in the noise
UFTRACE_EVENT_BYTES = 16


def calls(bench: Bench) -> None:
    table, added = bench.table, {}
    for rounds in bench.sizes:
        size, natively, by_peer, by_callgrind = f"×{rounds}", [], [], []
        for workload in bench.workloads(rounds):
            native, ours, peer = bench.in_turns(bench.native(workload), bench.run(workload, "--collect=calls"),
                                                bench.native(workload, "-fprofile-generate"), same_output=workload.repeatable)
            table.compare(f"Count calls, {workload.name}", size, ours.wall, "native", native.wall)
            natively.append((ours.wall, native.wall))
            by_peer.append((ours.wall, peer.wall))
            added[workload.name, rounds] = Figure([run.peak_bytes - native.wall.peak_bytes for run in ours.runs], "B")
            if rounds == 1:
                (callgrind,) = bench.in_turns(valgrind("callgrind", bench.native(workload)), once=True)
                by_callgrind.append((ours.wall, callgrind.wall))
        table.mean("Count calls", size, "native", natively, 1.10 if rounds == LONG else None)
        table.mean("Count calls", size, "`-fprofile-generate`", by_peer, 1 if rounds == LONG else None)
        table.mean("Count calls", size, "callgrind", by_callgrind)
    if len(bench.sizes) > 1:
        table.mean("Count calls, added memory", f"×{LONG}", "itself at ×1",
                   [(added[name, LONG], added[name, 1]) for name in bench.names], FLAT)
    for profile in bench.folder.glob("*.profraw"):
        profile.unlink()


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


def cost_of_a_call(traced: Result, native: Result, events: int) -> Figure:
    """Each tool's cost is shared among the calls that it recorded."""
    return traced.figure(lambda run: 2e9 * (run.wall - native.wall.median) / events, "ns a call")


def trace_by_uftrace(bench: Bench, workload: Workload) -> Figure:
    data = bench.folder / "uftrace.data"
    # Without -e, uftrace crashes on longjmp and exceptions.
    uftrace = ["uftrace", "record", "-d", str(data), *(["-e"] if workload.unwinds else [])]
    native, peer = bench.in_turns(bench.native(workload), [*uftrace, *bench.native(workload, "-pg")],
                                  same_output=workload.repeatable)
    events = sum(path.stat().st_size for path in data.glob("[0-9]*.dat")) // UFTRACE_EVENT_BYTES
    for folder in bench.folder.glob("uftrace.data*"):
        shutil.rmtree(folder)
    return cost_of_a_call(peer, native, events)


def trace(bench: Bench) -> None:
    # Its trace of the long runs would take tens of gigabytes.
    uftrace = {workload.name: trace_by_uftrace(bench, workload) for workload in bench.workloads(1)}
    for rounds in bench.sizes:
        pairs, event_bytes = [], []
        for workload in bench.workloads(rounds):
            native, ours = bench.in_turns(
                bench.native(workload), bench.run(workload, "--collect=calls", "--trace=calls", "--trace-limit=16G"),
                same_output=workload.repeatable)
            with contextlib.closing(sqlite3.connect(bench.folder / "llscope.db")) as db:
                if db.execute("SELECT value FROM facts WHERE key = 'trace_cut'").fetchone()[0]:
                    sys.exit(f"{workload.name}: the trace was cut")
                events, stored = db.execute("SELECT sum(count), sum(length(data)) FROM event_blocks").fetchone()
            if events < 2 * FEWEST_CALLS:
                continue
            cost, peer = cost_of_a_call(ours, native, events), uftrace[workload.name]
            bench.table.compare(f"Trace calls, {workload.name}", f"×{rounds}", cost, "uftrace at ×1", peer)
            pairs.append((cost, peer))
            event_bytes.append(stored / events)
        bench.table.mean("Trace calls", f"×{rounds}", "uftrace at ×1", pairs, 1 / 8 if rounds == LONG else None)
        if pairs:
            bench.table.bound("An event on disk, the worst program", f"×{rounds}", Figure([max(event_bytes)], "B"), 4,
                              "uftrace", Figure([UFTRACE_EVENT_BYTES], "B"))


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
