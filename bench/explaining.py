"""What remarks and the front end's times cost, and what feedback gains."""

import re

import workloads
from building import cpu_of_builds
from harness import Bench
from measure import Command
from programs import BLOCKS, NATIVE, PROFILE_GENERATE, Variant
from table import Figure
from workloads import HERE, Workload

TRAINING_SECONDS = 0.5
TIMED_SECONDS = 2
# The gains are a few percent, so they need more turns than the other parts.
TURNS = 3


def remarks(bench: Bench) -> None:
    for name in ("lua", "json"):
        if name not in bench.names:
            continue
        workload = workloads.ALL[name](bench.folder, 1)
        for collect in ("none", "blocks"):
            plain: Command = [bench.llscope, "cc", f"--collect={collect}"]
            options = ["--remarks", *(["--frontend"] if collect == "none" else [])]
            without, *others = cpu_of_builds(bench, [plain, *([*plain, option] for option in options)], workload)
            for option, cost in zip(options, others):
                bench.table.compare(f"Build with `--collect={collect} {option}`", name, cost, "without it", without,
                                    1.15 if option == "--remarks" else None)
    walk_through(bench)


def walk_through(bench: Bench) -> None:
    """The manual's, without llscope."""
    example = Workload("brighten", [str(HERE.parent / "examples" / "brighten.c")], ["5000"])
    before, after = bench.in_turns(bench.native(example), bench.native(example, "-DMENDED"))
    bench.table.compare("The walk-through's program, mended", "", after.cpu, "as it was", before.cpu, 1)


def trained(bench: Bench, training: Workload) -> list[Variant]:
    """The builds with llscope's profile and with clang's own, of the same run."""
    bench.programs.build([training], BLOCKS, PROFILE_GENERATE)
    ours, raw, theirs = (bench.folder / f"{training.name}.{ending}" for ending in ("prof", "profraw", "profdata"))
    bench.execute(bench.programs.record(training, BLOCKS))
    bench.execute([bench.llscope, "export", "--format=sample-profile", "-o", ours])
    bench.execute(["env", f"LLVM_PROFILE_FILE={raw}", *bench.programs.command(training, PROFILE_GENERATE)])
    bench.execute([f"llvm-profdata-{bench.llvm}", "merge", raw, "-o", theirs])
    variants = [Variant("sample-use", (f"-fprofile-sample-use={ours}", "-fdebug-info-for-profiling"), by_llscope=False),
                Variant("profile-use", (f"-fprofile-use={theirs}",), by_llscope=False)]
    for variant in variants:
        bench.programs.path(training, variant).unlink(missing_ok=True)
    bench.programs.build([training], *variants)
    return variants


def rebuilt(bench: Bench, name: str) -> None:
    variants = trained(bench, bench.lasting(name, TRAINING_SECONDS))
    workload = bench.lasting(name, TIMED_SECONDS)
    commands = [bench.programs.command(workload, variant) for variant in (NATIVE, *variants)]
    turns = [bench.in_turns(*commands, same_output=workload.repeatable) for _ in range(TURNS)]
    plain, ours, theirs = (Figure([value for result in results for value in result.cpu.values], "CPU s")
                           for results in zip(*turns))
    bench.table.compare("Rebuilt with `-fprofile-use`", name, theirs, "plain `-O2`", plain)
    # Half of that gain.
    bench.table.compare("Rebuilt with llscope's sample profile", name, ours, "plain `-O2`", plain,
                        (1 + theirs.median / plain.median) / 2)


def feedback(bench: Bench) -> None:
    for name in ("lua", "sqlite"):
        if name in bench.names:
            rebuilt(bench, name)
    (result,) = bench.in_turns([bench.host("tiers", folder=HERE.parent / "examples" / "hosts"), "1000000000"], same_output=False)
    times = (re.findall(rb"in ([\d.]+) s", run.output) for run in result.runs)
    first, without, with_counts = (Figure([float(time) for time in tier], "CPU s") for tier in zip(*times))
    bench.table.compare("A JIT's second compile, with counts", "", with_counts, "its first", first, 1)
    bench.table.compare("The same", "", with_counts, "a second without counts", without, 1)
