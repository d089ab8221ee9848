"""Reads what the host `procedures` prints: the walk's own findings, before any cross-check."""

import dataclasses
import re

from support import BUILD

PROCEDURES = BUILD / "tests" / "procedures"
FUNCTION = re.compile(r"(\S+) (\S+) ([0-9a-f]+) (.*) gaps=(\S*)")


@dataclasses.dataclass
class Call:
    address: int
    is_tail: bool
    depth: int
    callee: str  # "?" when it is not known


@dataclasses.dataclass
class Walk:
    member: str
    name: str
    address: int
    figures: dict[str, int]
    gaps: set[str]
    calls: list[Call]


def parse_walks(listing: str) -> list[Walk]:
    walks: list[Walk] = []
    for line in listing.splitlines():
        if line.startswith(" "):
            address, kind, depth, _, *callee = line.split()
            walks[-1].calls.append(Call(int(address, 16), kind == "tail", int(depth.split("=")[1]), "".join(callee)))
        elif found := FUNCTION.fullmatch(line):
            member, name, address, figures, gaps = found.groups()
            walks.append(Walk(member, name, int(address, 16),
                              {key: int(value) for key, value in re.findall(r"(\w+)=(\d+)", figures)},
                              set(re.findall(r"([\w-]+)@", gaps)), []))
    return walks
