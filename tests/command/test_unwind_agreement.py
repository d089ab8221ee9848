"""The walk of every function of real libraries, against binutils' reading of their unwind tables and LLVM's listing.

Three things are compared: the deepest stack pointer, the depth at each call, and whether each call was found at all.
LLSCOPE_COUNTS=1 prints the counts.
"""

import bisect
import collections
import dataclasses
import os
import pathlib
import re

from needs import needs, require_library
from support import LLVM_BIN, CommandTest, long
from walks import PROCEDURES, parse_walks

NEWLIB = pathlib.Path("/usr/lib/arm-none-eabi/newlib")
PICOLIBC = pathlib.Path("/usr/lib/picolibc/arm-none-eabi/lib")
ARM_VARIANTS = ("thumb/v6-m/nofp", "thumb/v7-m/nofp", "thumb/v7e-m+fp/hard", "thumb/v8-m.base/nofp",
                "thumb/v8.1-m.main+mve/hard", "thumb/v7-a+simd/hard", ".")

# Functions that are written by hand, and whose tables do not describe all that they do.
INCOMPLETE_TABLES = re.compile(r"strcmp|strcpy|getcontext|__mpn_(add|sub)mul_1|_dl_runtime_resolve")
# Those that change stacks, return somewhere else, or break the calling convention.
WITH_GAPS = re.compile(r"_*(longjmp|longjmp_cancel|longjmp_chk|setcontext|swapcontext|start_context|clone3?|rawmemchr"
                       r"|restore_core_regs)|_dl_runtime_.*|__gnu_thumb1_case_.*|_arm_return.*|_interwork_.*"
                       r"|__(sse|avx)_resms64f?x_.*|__morestack.*|__push___start_context")
# In a stripped library, such functions cannot be told by name.
MOST_NAMELESS = 12

ROW = re.compile(r"([0-9a-f]{8,16}) (\S+)")
FOLLOWS_POINTER = re.compile(r"(?:rsp|esp|sp|r13)\+(\d+)")
CALL = re.compile(r"^ *([0-9a-f]+):\s+(?:callq?|blx?|blr|jalr?)\s+(?:0x([0-9a-f]+))?", re.MULTILINE)


@dataclasses.dataclass
class Table:
    start: int
    end: int
    rows: list  # of an address and a depth, which is None where the rule is not the stack pointer's

    def depth_at(self, address):
        return self.rows[bisect.bisect_right(self.rows, address, key=lambda row: row[0]) - 1][1]


def parse_tables(listing):
    """By the member of an archive, or else by "", and then by the start."""
    tables = collections.defaultdict(lambda: collections.defaultdict(list))
    member, common, rows = "", {}, []
    for line in listing.splitlines():
        if line.startswith("File: "):
            member = line[line.rindex("(") + 1:-1]
        elif " CIE " in line:
            rows = common[line.split()[0]] = []
        elif found := re.search(r" FDE cie=(\w+) pc=(\w+)\.\.(\w+)", line):
            start, end = int(found[2], 16), int(found[3], 16)
            rows = [(start, depth) for _, depth in common[found[1]][-1:]] or [(start, 0)]
            tables[member][start].append(Table(start, end, rows))
        elif (found := ROW.match(line)) and "ZERO" not in line:
            rule = FOLLOWS_POINTER.fullmatch(found[2])
            rows.append((int(found[1], 16), int(rule[1]) if rule else None))
    return tables


def judge_frame(walk, table):
    """A reason in capitals is no explanation."""
    depths = [depth for _, depth in table.rows]
    deepest, own = max((depth for depth in depths if depth is not None), default=0), walk.figures["pointer"]
    if own == deepest:
        return "agrees"
    if own < deepest:
        return "has code that cannot run" if walk.figures["pruned"] else "BELOW THE TABLE"
    if None in depths:
        return "the table leaves the stack pointer"
    if walk.figures["strays"]:
        return "runs code that other entries cover"
    if walk.figures["grows"]:
        return "seems to grow after a call that never returns"
    if walk.name == "-":
        return "nameless"
    return "its table is incomplete" if INCOMPLETE_TABLES.fullmatch(walk.name) else "ABOVE THE TABLE"


def judge_gaps(walk):
    if WITH_GAPS.fullmatch(walk.name):
        return "has a real gap"
    if walk.figures["strays"] and walk.gaps == {"branch"} and "riscv" in walk.member and ".so" in walk.member:
        return "jumps to labels in code that no symbol or table covers"
    return "nameless" if walk.name == "-" else "GAP"


def judge_calls(walk, table, listed):
    found = {call.address for call in walk.calls}
    for call in walk.calls:
        depth = table.depth_at(call.address) if table.start <= call.address < table.end and not call.is_tail else None
        if depth is not None and depth != call.depth and not walk.figures["grows"]:
            yield f"DEPTH {call.depth} FOR {depth} AT {call.address:x}"
    for address, target in listed[bisect.bisect_left(listed, (table.start,)):bisect.bisect_left(listed, (table.end,))]:
        # A function that is not there is at 0, and Thumb's longest jumps are calls.
        if address not in found and not walk.figures["pruned"] and target and not table.start < target < table.end:
            yield f"NO CALL AT {address:x}"


class Agreement(CommandTest):
    def listed_calls(self, path):
        listing = self.execute(LLVM_BIN / "llvm-objdump", "-d", "--no-show-raw-insn", path).stdout
        return sorted((int(address, 16), int(target or "-1", 16)) for address, target in CALL.findall(listing))

    def compare(self, path, least, lists_calls=True):
        walks = parse_walks(self.execute(PROCEDURES, "-v", path).stdout)
        tables = parse_tables(self.execute("readelf", "--debug-dump=frames-interp,no-follow-links", path).stdout)
        is_archive, is_arm = path.suffix == ".a", "arm" in str(path)
        listed = self.listed_calls(path) if lists_calls and not is_archive else []
        counts, faults = collections.Counter(), []
        for walk in walks:
            start = walk.address & ~1 if is_arm else walk.address
            # In an object, the functions of different sections start at the same address.
            matches = [table for table in tables[walk.member if is_archive else ""][start]
                       if not is_archive or table.end - table.start == walk.figures["size"]]
            counts["functions"] += 1
            counts.update(f"gap {cause}" for cause in walk.gaps)
            if walk.gaps:
                verdict = judge_gaps(walk)
            else:
                verdicts = [judge_frame(walk, table) for table in matches] or ["has no table"]
                verdict = "agrees" if "agrees" in verdicts else verdicts[0]
            counts[verdict] += 1
            found = [verdict] if verdict.isupper() else []
            if verdict in ("agrees", "the table leaves the stack pointer") and not is_archive:
                counts["calls"] += len(walk.calls)
                found += judge_calls(walk, matches[0], listed)
            faults += [f"{walk.name} at {walk.address:x}: {fault}" for fault in found[:1]]
        if os.environ.get("LLSCOPE_COUNTS"):
            print(path, dict(counts), *faults, sep="\n  ")
        with self.subTest(path=path):
            self.assertEqual(faults, [])
            self.assertLessEqual(counts["nameless"], MOST_NAMELESS)
            self.assertGreaterEqual(counts["agrees"], least)

    def compare_archives(self, name, archives, needed, least):
        """As they are, and then linked whole."""
        for archive in archives:
            self.compare(archive, 100)
        self.execute("arm-none-eabi-ld", "-z", "muldefs", "--unresolved-symbols=ignore-all", "--whole-archive", *archives,
                     "-e0", "--no-whole-archive", *needed, "-o", name)
        self.compare(self.folder / name, least)

    def libgcc(self, compiler, *options):
        return pathlib.Path(self.execute(compiler, *options, "-print-libgcc-file-name").stdout.strip())

    def test_glibc(self):
        self.compare(require_library("libc.so.6"), 3000, lists_calls=False)

    @long
    def test_hosted_libraries(self):
        for name in "libc.so.6", "libm.so.6", "libstdc++.so.6", "libsqlite3.so.0", "libc.a":
            self.compare(require_library(name), 500)
        self.compare(self.libgcc("gcc"), 100)

    @long
    @needs("aarch64-linux-gnu-gcc", "riscv64-linux-gnu-gcc")
    def test_other_processors(self):
        for triple in "aarch64-linux-gnu", "riscv64-linux-gnu":
            for name in "libc.so.6", "libm.so.6", "libc.a":
                self.compare(pathlib.Path("/usr", triple, "lib", name), 0)

    @long
    @needs("arm-none-eabi-gcc", NEWLIB, PICOLIBC)
    def test_embedded_libraries(self):
        for variant in ARM_VARIANTS:
            libgcc = self.libgcc("arm-none-eabi-gcc").parent / variant / "libgcc.a"
            self.compare_archives("arm-newlib", [NEWLIB / variant / "libc.a", NEWLIB / variant / "libm.a", libgcc], [], 2000)
            self.compare_archives("arm-picolibc", [PICOLIBC / variant / "libc.a"], [libgcc], 900)
