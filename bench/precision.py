"""How close the answers come to what programs do."""

import contextlib
import re
import sqlite3
import statistics
import sys

import peers
import workloads
from harness import Bench, valgrind
from programs import MEMORY

# Without these, a program does not do the same in every run.
REPEATABLE = ["-Dluai_makeseed(L)=1", "-Dl_randomizePivot()=1", "-DSQLITE_OMIT_RANDOMNESS"]


def targets(bench: Bench) -> None:
    print("\n| program | indirect sites | open | mean targets | by signature alone | seen in the run | of those, listed "
          "| functions | bounded | with externals assumed |\n|---|" + "--:|" * 9)
    for workload in (workloads.lua(bench.folder), workloads.sqlite(bench.folder)):
        bench.execute(bench.run(workload, "--collect=calls"))
        sites = bench.view("calls")["indirect_sites"]
        seen = [target["id"] in site["possible_ids"] for site in sites for target in site["observed"]]
        if any(site["contradicted"] for site in sites):
            sys.exit(f"{workload.name}: a call reached a target outside its closed set")
        functions = bench.view("stack")["functions"]
        shares = [statistics.mean(function["worst_bytes"] is not None for function in listed)
                  for listed in (functions, bench.view("stack", "--assume-external=4K")["functions"])]
        print(f"| {workload.name} | {len(sites)} | {sum(site['open'] for site in sites)} "
              f"| {statistics.mean(len(site['possible']) for site in sites):.1f} "
              f"| {statistics.mean(site['signature_matches'] for site in sites):.1f} "
              f"| {len(seen)} | {sum(seen)} "
              f"| {len(functions)} | {shares[0]:.0%} | {shares[1]:.0%} |")


def paths(bench: Bench) -> None:
    print("\n| program | contexts | edges | calls | edges that differ from callgrind's "
          "| allocation paths | allocations | paths that differ from heaptrack's |\n|---|" + "--:|" * 7)
    for workload in bench.workloads(1):
        build = ["-O2", *peers.COMPILE_OPTIONS, *REPEATABLE, *workload.build]
        bench.execute([bench.clang, *["--driver-mode=g++"] * workload.is_cxx, *build, "-o", "plain"])
        bench.execute([bench.llscope, "c++" if workload.is_cxx else "cc", "--collect=contexts,memory", *build, "-o", "built"])
        bench.execute([bench.llscope, "record", "-q", "./built", *workload.arguments])
        bench.execute(valgrind("callgrind", ["./plain", *workload.arguments], peers.CALLGRIND_OPTIONS))
        tree = bench.view("calls", "--contexts")
        edges, by_callgrind = peers.edges_of_both(bench.folder / "llscope.db", bench.folder / "peer.out")
        allocated = peers.allocations_by_path(bench.view("memory"))
        by_heaptrack = peers.run_heaptrack(["./plain", *workload.arguments], bench.folder, f"llvm-symbolizer-{bench.llvm}")
        differing = peers.differences(edges, by_callgrind), peers.differences(allocated, by_heaptrack)
        for key, (ours, theirs) in (*differing[0].items(), *differing[1].items()):
            print(f"{workload.name}: {key}: {ours} against the peer's {theirs}", file=sys.stderr)
        print(f"| {workload.name} | {len(tree['contexts']):,} | {len(edges):,} | {edges.total():,} | {len(differing[0])} "
              f"| {len(allocated):,} | {sum(count for count, _ in allocated.values()):,} | {len(differing[1])} |", flush=True)


def fields(bench: Bench) -> None:
    print("\n| program | heap accesses | with a type and field | misses of 32 KiB, 8-way | cachegrind's | ratio |"
          "\n|---|" + "--:|" * 5)
    for workload in bench.workloads(1):
        bench.execute(bench.programs.record(workload, MEMORY, "--simulate=32K:8"))
        with contextlib.closing(sqlite3.connect(bench.folder / "llscope.db")) as db:
            accesses, typed = db.execute("SELECT sum(count), sum(count * (a.site IN (SELECT site FROM charges))) FROM accesses a"
                                         " JOIN objects o ON o.id = object WHERE o.kind = 'heap'").fetchone()
            (ours,) = db.execute("SELECT sum(misses) FROM simulated_misses").fetchone()
        peer = bench.execute(valgrind("cachegrind", bench.native(workload), ["--cache-sim=yes", "--D1=32768,8,64"])).stderr
        theirs = int(re.findall(r"D1  misses: +([\d,]+)", peer)[0].replace(",", ""))
        print(f"| {workload.name} | {accesses:,} | {typed / accesses:.1%} | {ours:,} | {theirs:,} | {ours / theirs:.3f} |",
              flush=True)
