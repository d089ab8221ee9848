"""Making the HTML report, and using it in headless Chromium."""

import json

from harness import Bench
from table import Figure
from workloads import HERE

ROOT = HERE.parent
STEPS = {"open": "Open the report", "view": "Its slowest view", "function": "Its largest function", "scroll": "A scrolled frame"}


def report(bench: Bench) -> None:
    bench.execute([ROOT / "scripts" / "node_modules.sh", "all"])
    page = bench.folder / "llscope.html"
    for workload in bench.workloads(1):
        if workload.name not in ("lua", "sqlite"):
            continue
        bench.execute(bench.run(workload))
        bench.execute([bench.llscope, "report"])
        bench.table.bound("The report", workload.name, Figure([page.stat().st_size / 2**20], "MiB"), None)
        runs = [json.loads(bench.execute(["node", ROOT / "web" / "test" / "measure.mjs", page]).stdout)
                for _ in range(bench.repeats)]
        for step, what in STEPS.items():
            bench.table.bound(what, workload.name, Figure([run[step] for run in runs], "s"), 2 if step == "open" else None)
