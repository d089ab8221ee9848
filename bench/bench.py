"""Measures llscope beside its peers, in the same run. Usage: bench.py BUILD-FOLDER [PART...]

The environment's WORKLOADS picks among the five programs, SIZES among 1 and 10, and REPEATS says how
often each command runs.
"""

import pathlib
import sys

import building
import compiling
import contexts
import counting
import hosts
import images
import locality
import passes
import precision
import recording_jits
import reporting
import symbolizing
from harness import Bench

SPEED_PARTS = [compiling.hello, compiling.stack, compiling.chain, images.image, counting.calls, counting.threads,
               counting.trace, contexts.contexts, locality.memory, locality.layouts, locality.footprint,
               hosts.capture, symbolizing.symbolize, counting.samples, passes.passes, hosts.attach, hosts.production,
               recording_jits.jits, building.build, building.built, reporting.report]
PRECISION_PARTS = [precision.targets, precision.paths, precision.fields]


def main() -> None:
    names = [part.__name__ for part in (*SPEED_PARTS, *PRECISION_PARTS)]
    chosen = sys.argv[2:] or names
    if len(sys.argv) < 2 or not set(chosen) <= set(names):
        sys.exit(f"{__doc__}\nThe parts are {', '.join(names)}.")
    bench = Bench(pathlib.Path(sys.argv[1]).resolve())
    for part in SPEED_PARTS:
        if part.__name__ in chosen:
            part(bench)
    bench.table.finish()
    for part in PRECISION_PARTS:
        if part.__name__ in chosen:
            part(bench)


if __name__ == "__main__":
    main()
