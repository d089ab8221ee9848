"""What the library costs in a host: stack traces, and attaching to a JIT."""

import concurrent.futures
import statistics

from harness import Bench, Table
from passes import MODULES, Seconds, run_together

MANY_MODULES = 100_000


def capture(bench: Bench) -> None:
    headers = bench.execute(["gcc", "-print-file-name=include"]).stdout.strip()
    # libgcc comes first, or libbacktrace would unwind through libunwind's slower stand-in for it.
    host = bench.host("capture", "-g", "-idirafter", headers, "-Wl,--no-as-needed", "-lgcc_s", "-lbacktrace", "-lunwind")
    ours, libunwind, ours_named, libbacktrace = map(float, bench.execute([host]).stdout.split())
    table = Table("32 frames", "llscope, ns", "peer", "ns", "ratio")
    table.add("capture", f"{ours:.0f}", "`unw_backtrace`", f"{libunwind:.0f}", ours / libunwind)
    table.add("capture and name", f"{ours_named:.0f}", "`backtrace_full`", f"{libbacktrace:.0f}", ours_named / libbacktrace)


def attach(bench: Bench) -> None:
    host = bench.host("timed")
    modes = {"none": "not attached", "attached": "`forget_removed`", "keeping": "keeping results"}
    seconds: Seconds = {}
    for _ in range(bench.repeats):
        run_together(host, list(modes), ["stream", str(MODULES)], seconds)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        resident = dict(zip(modes,
                            pool.map(lambda mode: bench.execute([host, mode, "resident", str(MANY_MODULES)]).stdout, modes)))
    table = Table("frames, pass times and backtraces", "µs a module", "ratio", f"MiB after {MANY_MODULES // 10:,}",
                  f"after {MANY_MODULES:,}")
    for mode, name in modes.items():
        table.add(name, f"{statistics.median(seconds[mode]) * 1e6 / MODULES:.0f}",
                  statistics.median(ours / plain for ours, plain in zip(seconds[mode], seconds["none"])),
                  *(f"{float(size):.1f}" for size in resident[mode].split()))
