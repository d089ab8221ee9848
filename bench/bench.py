"""Measures llscope beside its peers, in the same run. Usage: bench.py BUILD-FOLDER [PART...]

Without a part it gives the headline table, and `all` adds the long parts. The environment's WORKLOADS picks
among the programs, SIZES among 1 and 10 for the long parts, and REPEATS says how often each command runs.
"""

import pathlib
import sys

import building
import calls
import compiling
import contexts
import counting
import explaining
import hosts
import images
import locality
import passes
import precision
import profiles
import recording_jits
import reporting
import symbolizing
from harness import Bench

# A short command's peak of memory is at least the benchmark's own, which the last two parts raise.
HEADLINE_PARTS = [calls.calls, calls.blocks, locality.memory, calls.trace, calls.start, building.build, explaining.remarks,
                  explaining.feedback, profiles.views, profiles.scaling]
SPEED_PARTS = [*HEADLINE_PARTS, compiling.hello, compiling.stack, compiling.chain, images.image, calls.alone, counting.threads,
               contexts.contexts, locality.sampling, locality.layouts, locality.footprint, hosts.capture, symbolizing.symbolize,
               counting.samples, passes.passes, hosts.attach, hosts.production, recording_jits.jits, reporting.report]
PRECISION_PARTS = [precision.targets, precision.paths, precision.fields]


def main() -> None:
    names = [part.__name__ for part in (*SPEED_PARTS, *PRECISION_PARTS)]
    chosen = names if sys.argv[2:] == ["all"] else sys.argv[2:] or [part.__name__ for part in HEADLINE_PARTS]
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
