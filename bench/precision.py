"""How close the static answers come to what programs do."""

import statistics
import sys

import workloads
from harness import Bench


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
