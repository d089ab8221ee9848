"""Measures llscope beside its peers, in the same run. Usage: bench.py BUILD-FOLDER [PART...]

The environment's WORKLOADS picks among the five programs, and REPEATS says how often each command runs.
Times are the median, with the range in brackets.
"""

import pathlib
import sys

import building
import compiling
import hosts
import passes
import recording
import reporting
import symbolizing
from harness import Bench

PARTS = [compiling.hello, recording.calls, recording.threads, recording.callgrind, recording.trace, recording.memory,
         recording.footprint, compiling.stack, compiling.chain, compiling.targets, hosts.capture, recording.samples,
         symbolizing.symbolize, passes.passes, hosts.attach, building.build, building.built, reporting.report]


def main() -> None:
    names = [part.__name__ for part in PARTS]
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(names):
        sys.exit(f"{__doc__}\nThe parts are {', '.join(names)}.")
    bench = Bench(pathlib.Path(sys.argv[1]).resolve())
    for part in PARTS:
        if part.__name__ in (sys.argv[2:] or names):
            part(bench)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
