"""What counting and tracing calls cost, as whole commands. Compiling is never counted."""

import contextlib
import pathlib
import re
import shutil
import sqlite3
import sys

import workloads
from harness import Bench, Result
from programs import BLOCKS, CALLS, FOR_UFTRACE, NATIVE, PROFILE_GENERATE, TRACED
from table import Figure
from workloads import Workload

# uftrace cannot run Duktape's exceptions. The rest make too few calls for their cost to show, or have threads.
TRACED_WORKLOADS = ("lua", "sqlite", "json")
TRACED_ROUNDS = 3
UFTRACE_EVENT_BYTES = 16


def code_size(bench: Bench, program: pathlib.Path) -> Figure:
    sections = bench.execute([f"llvm-size-{bench.llvm}", "-A", program]).stdout
    return Figure([sum(map(int, re.findall(r"^\.text\S* +(\d+)", sections, re.M))) / 1024], "KiB")


def calls(bench: Bench) -> None:
    programs, table = bench.programs, bench.table
    programs.build((workloads.ALL[name](bench.folder, 1) for name in bench.names), NATIVE, CALLS)
    # The targets are for runs of five seconds or more, and a run may be faster than its trial.
    long_runs = [bench.lasting(name, 5.5) for name in bench.names]
    times = []
    for workload in long_runs:
        native, ours = bench.in_turns(programs.command(workload, NATIVE), programs.record(workload, CALLS),
                                      same_output=workload.repeatable)
        table.compare("Calls", workload.name, ours.wall, "native", native.wall, 1.08)
        times.append((ours.wall, native.wall))
    table.mean("Calls", "", "native", times, 1.03)
    sizes = []
    for workload in long_runs:
        if not workload.program:
            ours_size, native_size = (code_size(bench, programs.path(workload, variant)) for variant in (CALLS, NATIVE))
            table.compare("Code size with calls", workload.name, ours_size, "native", native_size)
            sizes.append((ours_size, native_size))
    table.mean("Code size with calls", "", "native", sizes, 1.2)


def blocks(bench: Bench) -> None:
    programs, pairs = bench.programs, []
    # With threads, the peer takes up to eight times as long.
    runs = [bench.lasting(name, 1 if name in workloads.THREADED else 2.5) for name in bench.names]
    programs.build(runs, PROFILE_GENERATE, BLOCKS)
    for workload in runs:
        peer, ours = bench.in_turns(programs.command(workload, PROFILE_GENERATE), programs.record(workload, BLOCKS),
                                    same_output=workload.repeatable)
        bench.table.compare("Calls and blocks", workload.name, ours.wall, "`-fprofile-generate`", peer.wall)
        pairs.append((ours.wall, peer.wall))
    bench.table.mean("Calls and blocks", "", "`-fprofile-generate`", pairs, 1)
    for profile in bench.folder.glob("*.profraw"):
        profile.unlink()


def alone(bench: Bench) -> None:
    runs = [bench.lasting(name, 2.5) for name in bench.names]
    bench.programs.build(runs, NATIVE, CALLS)
    turns = [bench.in_turns(*(bench.programs.command(workload, variant) for variant in (CALLS, NATIVE)),
                            same_output=workload.repeatable) for workload in runs]
    bench.table.mean("Built to count calls, run alone", "", "native", [(ours.wall, native.wall) for ours, native in turns])


def cost_of_a_call(traced: Result, native: Result, events: int) -> Figure:
    """Each tool's cost is shared among the calls that it recorded."""
    return traced.figure(lambda run: 2e9 * (run.wall - native.wall.median) / events, "ns a call")


def by_uftrace(bench: Bench, workload: Workload, data: pathlib.Path) -> list[str]:
    # Without -e, uftrace crashes on longjmp and exceptions. Nor is it asked for the kernel's events, as llscope has none.
    uftrace = ["uftrace", "record", "--no-event", "-d", str(data), *(["-e"] if workload.unwinds else [])]
    return [*uftrace, *map(str, bench.programs.command(workload, FOR_UFTRACE))]


def trace(bench: Bench) -> None:
    programs, pairs, event_bytes = bench.programs, [], []
    names = [name for name in bench.names if name in TRACED_WORKLOADS]
    programs.build((workloads.ALL[name](bench.folder, 1) for name in names), NATIVE, FOR_UFTRACE, TRACED)
    data = bench.folder / "uftrace.data"
    for name in names:
        # One round already takes uftrace over a gigabyte.
        short, long = (workloads.ALL[name](bench.folder, rounds) for rounds in (1, TRACED_ROUNDS))
        short_native, peer, native, ours = bench.in_turns(
            programs.command(short, NATIVE), by_uftrace(bench, short, data), programs.command(long, NATIVE),
            programs.record(long, TRACED, "--trace-limit=16G"), same_output=False,
            before_turn=lambda: shutil.rmtree(data, ignore_errors=True))
        peer_events = sum(path.stat().st_size for path in data.glob("[0-9]*.dat")) // UFTRACE_EVENT_BYTES
        shutil.rmtree(data)
        with contextlib.closing(sqlite3.connect(bench.folder / "llscope.db")) as db:
            if db.execute("SELECT value FROM facts WHERE key = 'trace_cut'").fetchone()[0]:
                sys.exit(f"{name}: the trace was cut")
            events, stored = db.execute("SELECT sum(count), sum(length(data)) FROM event_blocks").fetchone()
        pairs.append((cost_of_a_call(ours, native, events), cost_of_a_call(peer, short_native, peer_events)))
        bench.table.compare("Call traces", name, pairs[-1][0], "uftrace", pairs[-1][1])
        event_bytes.append(stored / events)
    bench.table.mean("Call traces", "", "uftrace", pairs, 0.1)
    if pairs:
        bench.table.bound("An event on disk", "the worst", Figure([max(event_bytes)], "B"), 4, "uftrace",
                          Figure([UFTRACE_EVENT_BYTES], "B"))


def start(bench: Bench) -> None:
    idle = workloads.duktape(bench.folder, 0)
    native, ours = bench.in_turns(bench.programs.command(idle, NATIVE), bench.programs.record(idle, CALLS))
    added = ours.figure(lambda run: run.wall - native.wall.median, "s")
    bench.table.bound("Start and finish of `record`", idle.name, added, 0.15)
