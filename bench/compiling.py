"""What llscope costs before a program runs."""

import workloads
from harness import LONG, Bench
from measure import Command
from table import Figure

CHAIN = 10_000


def hello(bench: Bench) -> None:
    (bench.folder / "hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); }\n')
    peer, ours = bench.in_turns(["sh", "-c", f"{bench.clang} -O2 hello.c && ./a.out"], [bench.llscope, "run", "hello.c"])
    bench.table.bound("Compile and run hello world", "", ours.wall, 0.5, "clang", peer.wall)


def stack(bench: Bench) -> None:
    for name, source in workloads.single_files(bench.folder, bench.sizes).items():
        compile_only: Command = [bench.clang, "-O2", "-c", source, "-o", "/dev/null"]
        ours, with_lines, plain = bench.together([bench.llscope, "stack", source], [*compile_only, "-gline-tables-only"],
                                                 compile_only)
        bench.table.compare("Stack analysis", name, ours.cpu, "`clang -gline-tables-only`", with_lines.cpu,
                            1.05 if name == "SQLite" else None)
        bench.table.compare("Stack analysis", name, ours.cpu, "clang", plain.cpu)


def chain(bench: Bench) -> None:
    costs = {}
    for size in bench.sizes:
        count = size * CHAIN
        (bench.folder / "chain.ll").write_text("".join(
            f"define void @f{i}() {{\n call void @f{i + 1}()\n ret void\n}}\n" for i in range(count)
        ) + f"define void @f{count}() {{\n ret void\n}}\n")
        ours, peer = bench.together([bench.llscope, "stack", "chain.ll"],
                                    [f"llc-{bench.llvm}", "-filetype=obj", "chain.ll", "-o", "chain.o"])
        bench.table.compare("Stack analysis of a chain", f"{count:,} functions", ours.cpu, "`llc`", peer.cpu)
        costs[size] = Figure([mine.cpu / other.cpu for mine, other in zip(ours.runs, peer.runs)], "× `llc`")
    if len(costs) > 1:
        bench.table.compare("The same, in linear time", f"{LONG * CHAIN:,} functions", costs[LONG], f"itself at {CHAIN:,}",
                            costs[1], 1.10)
