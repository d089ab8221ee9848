"""How large profiles are, and how long their views and exports take."""

import dataclasses
import pathlib

import shared_targets
import workloads
from harness import FLAT, Bench, Result
from measure import measure
from programs import AS_BY_RUN, CALLS, Variant
from table import Figure
from workloads import Workload

VIEWS = ["stack", "calls", "calls --tree", "calls --contexts", "calls --callers memcpy", "memory", "passes",
         "passes --by function", "passes --by pair", "backtrace"]
# The Chrome export is of a trace, and takes as long as that is.
EXPORTS = ["pprof", "pprof --metric=compile", "callgrind", "folded", "dot", "csv", "csv --table=edges", "csv --table=sites",
           "csv --table=fields", "csv --table=passes"]
LARGEST_FUNCTION = {"sqlite": "sqlite3VdbeExec", "json": "main"}
SCALE = 10
CONTEXTS = Variant("contexts", ("--collect=calls,blocks,contexts",))


def file_size(path: pathlib.Path) -> Figure:
    return Figure([path.stat().st_size / 2**20], "MiB")


def seconds(result: Result) -> Figure:
    """Without its peak of memory, which for so short a command is that of the benchmark itself."""
    return Figure(result.wall.values, "s")


def readers(bench: Bench, name: str, profile: str) -> list[list[str]]:
    most_used = bench.view("memory", "--top=1", profile)["types"][0]["name"]
    views = [*(view.split() for view in VIEWS), ["layout", most_used], ["show", LARGEST_FUNCTION[name]]]
    return [*views, *([*view, "--json"] for view in views), *(f"export --format={export}".split() for export in EXPORTS)]


def views(bench: Bench) -> None:
    """These two programs have the largest profiles. Each has all that `llscope run` would collect."""
    runs = [workloads.ALL[name](bench.folder, 1) for name in LARGEST_FUNCTION if name in bench.names]
    bench.programs.build(runs, AS_BY_RUN)
    for workload in runs:
        name, profile = workload.name, f"{workload.name}-all.db"
        bench.execute(bench.programs.record(workload, AS_BY_RUN, "-o", profile))
        bench.table.bound("Profile", name, file_size(bench.folder / profile), 12 if name == "json" else None)
        slowest = max(readers(bench, name, profile),
                      key=lambda reader: measure([bench.llscope, *reader, profile], bench.folder).wall)
        view, report = bench.in_turns([bench.llscope, *slowest, profile], [bench.llscope, "report", profile], same_output=False)
        bench.table.bound(f"The slowest view or export, `{' '.join(slowest)}`", name, seconds(view), 0.5)
        bench.table.bound("Write the report", name, seconds(report), 1.5)


def generated(bench: Bench, name: str, source: str) -> Workload:
    path = bench.folder / f"{name}.c"
    if not path.exists() or path.read_text() != source:
        path.write_text(source)
    return Workload(name, [str(path)], [])


def chain(depth: int) -> str:
    links = (f"__attribute__((noinline)) int f{i}(void) {{ return f{i - 1}() + step; }}" for i in range(1, depth))
    return "\n".join(["volatile int step;", "int f0(void) { return step; }", *links,
                      f"int main(void) {{ return f{depth - 1}(); }}"])


def compare_sizes(bench: Bench, what: str, small: Figure, large: Figure) -> None:
    tenth = dataclasses.replace(large, values=[value / SCALE for value in large.values])
    bench.table.compare(f"{what}, a tenth of it", f"×{SCALE}", tenth, "itself at ×1", small, FLAT)


def scaling(bench: Bench) -> None:
    def profiles_of(variant: Variant, *pair: Workload) -> list[str]:
        bench.programs.build(pair, variant)
        for workload in pair:
            bench.execute(bench.programs.record(workload, variant, "-o", f"{workload.name}.db"))
        return [f"{workload.name}.db" for workload in pair]

    def run(command: str, profiles: list[str], once: bool = False) -> list[Result]:
        return bench.in_turns(*([str(bench.llscope), *command.split(), profile] for profile in profiles), same_output=False,
                              once=once)

    shared = profiles_of(CALLS, *(generated(bench, f"shared{count}", shared_targets.source(count, count))
                                  for count in (300, 300 * SCALE)))
    compare_sizes(bench, "The profile of sites that share their targets", *(file_size(bench.folder / path) for path in shared))
    for command in ("calls --json", "calls --json --target-lists"):
        compare_sizes(bench, f"Its `{command}`", *(Figure([len(result.runs[0].output) / 2**20], "MiB")
                                                   for result in run(command, shared, once=True)))
    deep = profiles_of(CONTEXTS, *(generated(bench, f"chain{depth}", chain(depth)) for depth in (1000, 1000 * SCALE)))
    compare_sizes(bench, "The pprof export of a deep chain", *map(seconds, run("export --format=pprof", deep)))
