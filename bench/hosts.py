"""What the library costs in a host: stack traces, and attaching to a JIT."""

from harness import FLAT, LONG, Bench
from passes import run_stream
from table import Figure

FRAMES = 32
MODULES = 10_000
FEW_LOADED, MANY_LOADED = 200, 10_000
# A large session has colder caches, which is all that may set it apart from a small one.
SAME_COST = 1.5


def capture(bench: Bench) -> None:
    headers = bench.execute(["gcc", "-print-file-name=include"]).stdout.strip()
    # libgcc comes first, or libbacktrace would unwind through libunwind's slower stand-in for it.
    host = bench.host("capture", "-g", "-idirafter", headers, "-Wl,--no-as-needed", "-lgcc_s", "-lbacktrace", "-lunwind")
    for size in bench.sizes:
        (result,) = bench.in_turns([host, str(size * FRAMES)], same_output=False)
        ours, libunwind, ours_named, libbacktrace = (
            Figure([float(value) for value in tool], "ns") for tool in zip(*(run.output.split() for run in result.runs)))
        bench.table.compare("Capture a stack", f"{size * FRAMES} frames", ours, "`unw_backtrace`", libunwind, 1)
        bench.table.compare("Capture and name it", f"{size * FRAMES} frames", ours_named, "libbacktrace", libbacktrace, 0.5)


def attach(bench: Bench) -> None:
    host = bench.host("timed")
    peaks = {}
    for size in bench.sizes:
        count = size * MODULES
        modes = ["attached", "none"] if size == LONG else ["attached", "none", "keeping"]
        ours, plain, *others = run_stream(bench, host, modes, "stream", count, once=size == LONG)
        bench.table.compare("Attach to a JIT", f"{count:,} modules", ours, "not attached", plain, 1.20)
        for keeping in others:
            bench.table.compare("The same, without `forget_removed`", f"{count:,} modules", keeping, "not attached", plain)
        peaks[size] = Figure([ours.peak_bytes / 2**20], "MiB")
    if len(peaks) > 1:
        bench.table.compare("Attach to a JIT, memory", f"{LONG * MODULES:,} modules", peaks[LONG], f"itself at {MODULES:,}",
                            peaks[1], FLAT)


def production(bench: Bench) -> None:
    host = bench.host("serving")
    peaks, questions, removals = {}, {}, {}
    for size in bench.sizes:
        count = size * MODULES
        ours, plain = run_stream(bench, host, ["summing", "none"], "stream", count, once=size == LONG)
        bench.table.compare("Count calls, and sum removed code", f"{count:,} modules", ours, "not attached", plain)
        peaks[size] = Figure([ours.peak_bytes / 2**20], "MiB")
    if len(peaks) > 1:
        bench.table.compare("Count calls and sum, memory", f"{LONG * MODULES:,} modules", peaks[LONG],
                            f"itself at {MODULES:,}", peaks[1], FLAT)
    results = bench.in_turns(*([str(host), "summing", "grow", str(count)] for count in (FEW_LOADED, MANY_LOADED)),
                             same_output=False)
    for count, result in zip((FEW_LOADED, MANY_LOADED), results):
        compiling, questions[count], again, removals[count] = (
            Figure([float(value) for value in step], "µs") for step in zip(*(run.output.split() for run in result.runs)))
        bench.table.compare("Ask for a new function's depth", f"{count:,} loaded", questions[count], "its compile", compiling)
        bench.table.bound("Ask again", f"{count:,} loaded", again, None)
    for what, figures in (("Ask for a new function's depth", questions), ("Remove a module", removals)):
        bench.table.compare(what, f"{MANY_LOADED:,} loaded", figures[MANY_LOADED], f"itself at {FEW_LOADED}",
                            figures[FEW_LOADED], SAME_COST)
