"""What `llscope record` adds to a JIT host that knows nothing of it, from the start until the profile is written."""

import importlib
import resource
import shutil
import sys
import time
from typing import Any

import workloads
from harness import Bench, Result
from measure import Command, Measurement

MOST = 1.03

TABLE = ("CREATE TABLE sales AS SELECT n AS id, n % 97 AS shop, n % 13 AS kind, (n * 7 % 1000)::float8 AS price,"
         " n % 11 + 1 AS amount FROM generate_series(1, 200000) n")
# Each run of it compiles a module of its own.
QUERY = ("SELECT shop, count(*), sum(price * amount), avg(price - {0}), max(id % 1000 + amount) FROM sales"
         " WHERE kind <> {0} % 13 AND price * amount > {0} GROUP BY shop ORDER BY shop")
# The server inlines and optimises only where it expects that to pay. Either number of queries takes a few seconds.
POSTGRES_JITS = {"unoptimised": (100, ()), "optimised": (30, ("jit_inline_above_cost=0", "jit_optimize_above_cost=0"))}


def report(bench: Bench, what: str, size: str, ours: Result, plain: Result, most: float | None = MOST) -> None:
    bench.table.compare(what, size, ours.wall, "alone", plain.wall, most)
    bench.table.compare("The same, in CPU time", size, ours.cpu, "alone", plain.cpu)


def lli(bench: Bench) -> None:
    """lli compiles all of Lua, which then runs its script."""
    (source,) = workloads.single_files(bench.folder, [1]).values()
    bench.execute([bench.clang, "-O2", "-g", "-DLUA_USE_POSIX", "-c", "-emit-llvm", source, "-o", "lua.bc"])
    for rounds in bench.sizes:
        command = [f"lli-{bench.llvm}", "lua.bc", *workloads.lua(bench.folder, rounds).arguments]
        plain, ours, counting = bench.in_turns(command, [bench.llscope, "record", "-q", "--collect=none", "--", *command],
                                               [bench.llscope, "record", "-q", "--", *command])
        report(bench, "Record lli, `--collect=none`", f"Lua ×{rounds}", ours, plain)
        report(bench, "Record lli, counting calls", f"Lua ×{rounds}", counting, plain, None)


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def serve(cluster: Any, prefix: Command, settings: tuple[str, ...], count: int) -> Measurement:
    """From the server's start to the end of the command that runs it."""
    start, cpu_before = time.monotonic(), children_cpu()
    with cluster.serving(*prefix, settings=settings):
        output = cluster.query(*(QUERY.format(number) for number in range(count)))
    return Measurement(time.monotonic() - start, children_cpu() - cpu_before, 0, 0, output.encode(), 0)


def postgresql(bench: Bench) -> None:
    sys.path.append(str(workloads.HERE.parent / "tests" / "command"))
    with importlib.import_module("postgres").cluster() as cluster:
        with cluster.serving():
            cluster.query(TABLE, "VACUUM ANALYZE sales")
        # The server's user may not be able to read the checkout.
        for part in ("bin", "lib"):
            shutil.copytree(bench.llscope.parents[1] / part, cluster.folder / part, symlinks=True)
        record = [cluster.folder / "bin" / "llscope", "record", "-q", "--collect=none"]
        for name, (count, settings) in POSTGRES_JITS.items():
            plain, ours = Result([]), Result([])
            for _ in range(bench.repeats):
                plain.runs.append(serve(cluster, [], settings, count))
                ours.runs.append(serve(cluster, record, settings, count))
            if len({run.output for run in plain.runs + ours.runs}) > 1:
                sys.exit("PostgreSQL's answers differ under llscope")
            report(bench, "Record PostgreSQL, `--collect=none`", f"{count} queries, {name}", ours, plain)


def jits(bench: Bench) -> None:
    lli(bench)
    postgresql(bench)
