"""Reads what callgrind and heaptrack found, in the same terms as llscope's answers. The tests use this too."""

import collections
import contextlib
import json
import os
import pathlib
import re
import sqlite3
import subprocess
from typing import Any, Mapping, TypeVar, Union

from measure import Command

# heaptrack cannot see a frame that a tail call has left, or the lines of calls that were merged. Without a PIE, the
# symbols have the addresses of the run.
COMPILE_OPTIONS = ["-gdwarf-4", "-fno-optimize-sibling-calls", "-mllvm", "-enable-tail-merge=false", "-no-pie"]
CALLGRIND_OPTIONS = ["--compress-strings=no", "--demangle=no"]

Key = TypeVar("Key")
Edges = collections.Counter[tuple[str, str]]
Path = tuple[tuple[str, int], ...]  # files and lines, from the innermost frame outwards
Allocations = dict[Path, tuple[int, int]]  # how many, and their bytes


def differences(ours: Mapping[Key, object], theirs: Mapping[Key, object]) -> dict[Key, tuple[object, object]]:
    return {key: (ours.get(key), theirs.get(key)) for key in {*ours, *theirs} if ours.get(key) != theirs.get(key)}


def read_callgrind(text: str) -> Edges:
    """Counts by caller and callee. Deeper calls of a recursive function have a suffix."""
    counts: Edges = collections.Counter()
    names: dict[str, str] = {}
    for key, value in re.findall(r"^(fn|cfn|calls)=(.*)$", text, re.M):
        if key == "calls":
            counts[names["fn"], names["cfn"]] += int(value.split()[0])
        else:
            names[key] = value.split("'")[0]
    return counts


def edges_of_both(profile: pathlib.Path, callgrind_output: pathlib.Path) -> tuple[Edges, Edges]:
    """The calls between recorded functions: by the profile's tree of contexts, and by callgrind."""
    with contextlib.closing(sqlite3.connect(profile)) as db:
        recorded = {symbol for symbol, in db.execute("SELECT symbol FROM functions WHERE recorded")}
        ours = {(caller, callee): count for caller, callee, count in db.execute("""
            SELECT f.symbol, g.symbol, sum(e.calls)
            FROM (SELECT parent AS caller, id AS callee, calls FROM contexts
                  UNION ALL SELECT parent, target, -t.calls FROM context_turns t JOIN contexts c ON c.id = target
                  UNION ALL SELECT context, target, calls FROM context_turns) e
            JOIN contexts a ON a.id = caller JOIN functions f ON f.id = a.function
            JOIN contexts b ON b.id = callee JOIN functions g ON g.id = b.function GROUP BY 1, 2""")}
    first, second = (collections.Counter({pair: count for pair, count in counts.items() if count and set(pair) <= recorded})
                     for counts in (ours, read_callgrind(callgrind_output.read_text())))
    return first, second


def add(allocations: Allocations, places: list[tuple[str, int]], count: int, size: int) -> None:
    path = tuple((os.path.basename(file), line) for file, line in places if line)
    before = allocations.get(path, (0, 0))
    if path:
        allocations[path] = (before[0] + count, before[1] + size)


def allocations_by_path(memory: Any) -> Allocations:
    """From `memory --json`."""
    allocations: Allocations = {}
    for row in memory["allocation_paths"]:
        if row["kind"] == "heap":
            add(allocations, [(place["file"], place["line"]) for place in row["places"]], row["allocations"], row["bytes"])
    return allocations


def read_heaptrack(text: str, frames_at: Mapping[int, list[Any]]) -> Allocations:
    """Its lines define strings, addresses, stacks and kinds of allocation, numbered in order, in hexadecimal.

    `frames_at` has llvm-symbolizer's frames for each address in the program. As in llscope, recursion is folded, and
    frames in libraries and the buffers of the C library's streams are left out.
    """
    strings, addresses, makes_buffer = [""], [0], [False]
    stacks: list[list[int]] = [[]]
    kinds: list[list[int]] = []
    counts: collections.Counter[int] = collections.Counter()
    for line in text.splitlines():
        numbers = [int(word, 16) for word in line.split()[1:]] if line.startswith(("i ", "t ", "a ", "+ ")) else []
        if line.startswith("s "):
            strings.append(line.split(" ", 2)[2])
        elif line.startswith("i "):
            addresses.append(numbers[0])
            makes_buffer.append(any("_IO_file_doallocate" in strings[name] for name in numbers[2::3]))
        elif line.startswith("t "):
            address, stack = addresses[numbers[0]], [] if makes_buffer[numbers[0]] else stacks[numbers[1]]
            if address in frames_at:
                functions = [frames_at[other][-1]["FunctionName"] for other in (*stack, address)]
                stack = [*stack[:functions.index(functions[-1])], address]
            stacks.append(stack)
        elif line.startswith("a "):
            kinds.append(numbers)
        elif line.startswith("+ "):
            counts[numbers[0]] += 1
    allocations: Allocations = {}
    for kind, count in counts.items():
        size, innermost = kinds[kind]
        add(allocations, [(frame["FileName"], frame["Line"]) for address in reversed(stacks[innermost])
                          for frame in frames_at[address]], count, count * size)
    return allocations


def run_heaptrack(command: Command, folder: pathlib.Path, symbolizer: Union[str, pathlib.Path]) -> Allocations:
    """heaptrack's own names lack some inlined frames, so only its addresses are used."""
    def output_of(*words: Union[str, pathlib.Path]) -> str:
        return subprocess.run(words, cwd=folder, check=True, capture_output=True, text=True).stdout

    output_of("heaptrack", "-o", "peer", *command)
    text = output_of("zstd", "-dc", "peer.zst")
    # The program is the first module.
    addresses = [f"0x{address}" for address in re.findall(r"^i (\w+) 1\b", text, re.M)]
    found = json.loads(output_of(symbolizer, "--output-style=JSON", "--no-demangle", "-e", command[0], *addresses))
    return read_heaptrack(text, {int(row["Address"], 16): row["Symbol"] for row in found})
