"""What counting by context costs while a program runs. Compiling is never counted."""

from harness import FLAT, LONG, Bench, valgrind
from table import Figure


def contexts(bench: Bench) -> None:
    table, added = bench.table, {}
    for rounds in bench.sizes:
        size, by_callgrind, with_memory = f"×{rounds}", [], []
        for workload in bench.workloads(rounds):
            native, ours = bench.in_turns(bench.native(workload), bench.run(workload, "--collect=contexts,blocks"),
                                          same_output=workload.repeatable)
            (peer,) = bench.in_turns(valgrind("callgrind", bench.native(workload)), once=True)
            table.compare(f"Contexts with instructions, {workload.name}", size, ours.wall, "callgrind", peer.wall)
            by_callgrind.append((ours.wall, peer.wall))
            added[workload.name, rounds] = Figure([run.peak_bytes - native.wall.peak_bytes for run in ours.runs], "B")
            if rounds == 1:
                both, plain = bench.in_turns(bench.run(workload, "--collect=memory,contexts"),
                                             bench.run(workload, "--collect=memory"), same_output=workload.repeatable)
                table.compare(f"Contexts with memory, {workload.name}", size, both.wall, "memory alone", plain.wall)
                with_memory.append((both.wall, plain.wall))
        table.mean("Contexts with instructions", size, "callgrind", by_callgrind, 1 / 15)
        table.mean("Contexts with memory", size, "memory alone", with_memory, 1.3)
    if len(bench.sizes) > 1:
        table.mean("Contexts, added memory", f"×{LONG}", "itself at ×1",
                   [(added[name, LONG], added[name, 1]) for name, rounds in added if rounds == 1], FLAT)
