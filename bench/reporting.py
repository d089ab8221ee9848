"""Making the HTML report, and using it in headless Chromium."""

import json
import statistics

from harness import Bench, Table
from workloads import HERE

ROOT = HERE.parent


def report(bench: Bench) -> None:
    bench.execute([ROOT / "scripts" / "node_modules.sh", "all"])
    table = Table("report", "writing, s", "MiB", "opening, s", "slowest view, s", "largest function, s", "a scrolled frame, s")
    page = bench.folder / "llscope.html"
    for workload in bench.workloads(1):
        bench.once(bench.run(workload))
        (written,) = bench.compare([bench.llscope, "report"])
        runs = [json.loads(bench.execute(["node", ROOT / "web" / "test" / "measure.mjs", page]).stdout)
                for _ in range(bench.repeats)]
        table.add(workload.name, written.seconds, f"{page.stat().st_size / 2**20:.1f}",
                  *(f"{statistics.median(run[key] for run in runs):.3f}" for key in ("open", "view", "function", "scroll")))
