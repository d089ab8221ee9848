"""Addresses of SQLite to frames, beside llvm-symbolizer. Starting the process counts."""

import dataclasses
import hashlib
import pathlib
import random
import re
import statistics
import subprocess
import sys
import time

from harness import Bench, Table
from measure import Command, resident_peak
from workloads import sqlite

ADDRESSES = 100_000
# Each run is short, so there are more of them.
RUNS_PER_REPEAT = 5


@dataclasses.dataclass
class Runs:
    command: Command
    walls: list[float] = dataclasses.field(default_factory=list)

    @property
    def wall(self) -> float:
        return statistics.median(self.walls)

    @property
    def milliseconds(self) -> str:
        return f"{1000 * self.wall:.0f} ({1000 * min(self.walls):.0f}–{1000 * max(self.walls):.0f})"


def build(bench: Bench) -> pathlib.Path:
    program = bench.folder / "sqlite-g"
    if not program.exists():
        bench.execute([bench.clang, "-O2", "-g", *sqlite(bench.folder).build, "-o", program])
    return program


def run(command: Command, requests: pathlib.Path) -> tuple[float, str]:
    """The time, and a digest of the answers."""
    answers = requests.with_suffix(".out")
    with requests.open("rb") as source, answers.open("wb") as sink:
        start = time.monotonic()
        subprocess.run(command, stdin=source, stdout=sink, check=True)
        wall = time.monotonic() - start
    return wall, hashlib.sha256(answers.read_bytes()).hexdigest()


def peak_mebibytes(command: Command, requests: pathlib.Path) -> str:
    """Read while the process waits for more, since the figure at its exit includes this script's own memory."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        with subprocess.Popen(["cat", requests], stdout=server.stdin):
            # An empty line ends each answer.
            for _ in range(requests.read_bytes().count(b"\n")):
                while server.stdout.readline().strip():
                    pass
            return f"{resident_peak(server.pid) / 2**20:.0f}"


def symbolize(bench: Bench) -> None:
    program = build(bench)
    listing = bench.execute([bench.clang.replace("clang", "llvm-objdump"), "-d", "--no-show-raw-insn", "-j", ".text", program])
    addresses = random.Random(1).sample(re.findall(r"^ *([0-9a-f]+):", listing.stdout, re.M), ADDRESSES)
    requests = bench.folder / "addresses.txt"
    table = Table("addresses", "llscope, ms", "llvm-symbolizer, ms", "ratio", "target", "llscope, MiB", "llvm-symbolizer, MiB")
    for count, target in ((ADDRESSES, 0.25), (1, 1.0)):
        requests.write_text("".join(f"0x{address}\n" for address in addresses[:count]))
        ours = Runs([bench.llscope, "symbolize", "-e", program])
        peer = Runs([bench.clang.replace("clang", "llvm-symbolizer"), "--no-debuginfod", "-e", program])
        digests = set()
        for _ in range(RUNS_PER_REPEAT * bench.repeats):
            for runs in (ours, peer):
                wall, digest = run(runs.command, requests)
                runs.walls.append(wall)
                digests.add(digest)
        if len(digests) > 1:
            sys.exit(f"the frames of {requests} differ from llvm-symbolizer's")
        table.add(f"{count:,}", ours.milliseconds, peer.milliseconds, ours.wall / peer.wall, target,
                  peak_mebibytes(ours.command, requests), peak_mebibytes(peer.command, requests))
