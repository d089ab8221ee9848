"""Addresses of SQLite to frames, beside llvm-symbolizer. Starting the process counts."""

import hashlib
import itertools
import pathlib
import random
import re
import subprocess
import sys
import time

from harness import Bench
from measure import Command, resident_peak
from table import Figure
from workloads import sqlite

ADDRESSES = 100_000
# Short runs are repeated more often.
RUNS_PER_REPEAT = 5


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


def peak_bytes(command: Command, requests: pathlib.Path) -> int:
    """Read while the process waits for more, since the figure at its exit includes this script's own memory."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        with subprocess.Popen(["cat", requests], stdout=server.stdin):
            # An empty line ends each answer.
            for _ in range(requests.read_bytes().count(b"\n")):
                while server.stdout.readline().strip():
                    pass
            return resident_peak(server.pid)


def symbolize(bench: Bench) -> None:
    program = build(bench)
    listing = bench.execute([f"llvm-objdump-{bench.llvm}", "-d", "--no-show-raw-insn", "-j", ".text", program])
    addresses = re.findall(r"^ *([0-9a-f]+):", listing.stdout, re.M)
    random.Random(1).shuffle(addresses)
    requests = bench.folder / "addresses.txt"
    commands: list[Command] = [[bench.llscope, "symbolize", "-e", program],
                               [f"llvm-symbolizer-{bench.llvm}", "--no-debuginfod", "-e", program]]
    for count in (1, *(size * ADDRESSES for size in bench.sizes)):
        requests.write_text("".join(f"0x{address}\n" for address in itertools.islice(itertools.cycle(addresses), count)))
        repeats = bench.repeats * (RUNS_PER_REPEAT if count <= ADDRESSES else 1)
        turns = [[run(command, requests) for command in commands] for _ in range(repeats)]
        if len({digest for turn in turns for _, digest in turn}) > 1:
            sys.exit(f"the frames of {requests} differ from llvm-symbolizer's")
        ours, peer = (Figure([1000 * wall for wall, _ in runs], "ms", peak_bytes(command, requests))
                      for command, runs in zip(commands, zip(*turns)))
        bench.table.compare("Symbolize SQLite", f"{count:,} address{'es' * (count > 1)}", ours, "llvm-symbolizer", peer,
                            0.25 if count > 1 else 1)
