"""The benchmark's table: our figure, the peer's from the same run, and whether the target holds."""

import dataclasses
import statistics
from typing import Optional, Sequence

HEADINGS = ("Measure", "Size", "llscope", "Peer", "Its figure", "Ratio (range)", "Target", "Peak MiB, ours / peer's")


@dataclasses.dataclass(frozen=True)
class Figure:
    """A value for each repeat."""
    values: list[float]
    unit: str
    peak_bytes: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.values)

    def __str__(self) -> str:
        return f"{rounded(self.median)} {self.unit}".strip()


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def ratios(ours: Figure, peer: Figure) -> list[float]:
    """Each repeat is set against the peer's of the same turn, or against its median if it ran less often."""
    theirs = peer.values if len(peer.values) == len(ours.values) else [peer.median] * len(ours.values)
    return [mine / other for mine, other in zip(ours.values, theirs)]


def with_range(values: Sequence[float]) -> str:
    spread = f" ({min(values):.3f}–{max(values):.3f})" if len(values) > 1 else ""
    return f"{statistics.median(values):.3f}{spread}"


def peaks(*figures: Figure) -> str:
    return " / ".join(f"{figure.peak_bytes / 2**20:,.0f}" for figure in figures if figure.peak_bytes)


class Table:
    """Prints each row as it comes."""

    def __init__(self) -> None:
        self.rows = self.held = 0
        self.missed: list[str] = []

    def print_row(self, *cells: str) -> None:
        if not self.rows:
            print(f"| {' | '.join(HEADINGS)} |\n|---|---|--:|---|--:|--:|---|--:|")
        self.rows += 1
        print(f"| {' | '.join(cells)} |", flush=True)

    def judge(self, what: str, size: str, value: float, most: Optional[float], unit: str = "") -> str:
        if most is None:
            return ""
        target = f"≤ {most:.3g} {unit}".strip()
        if value <= most:
            self.held += 1
            return target
        self.missed.append(f"{what} ({size})" if size else what)
        return f"{target}: **missed**"

    def compare(self, what: str, size: str, ours: Figure, name: str, peer: Figure, most: Optional[float] = None) -> None:
        """`most` is the target for the ratio."""
        found = ratios(ours, peer)
        self.print_row(what, size, str(ours), name, str(peer), with_range(found),
                       self.judge(what, size, statistics.median(found), most), peaks(ours, peer))

    def mean(self, what: str, size: str, name: str, pairs: Sequence[tuple[Figure, Figure]],
             most: Optional[float] = None) -> None:
        """The geometric mean of each turn's ratios."""
        if not pairs:
            return
        what = f"{what}, geometric mean"
        # A figure that is a difference of two times can come out at or below zero.
        usable = [turns for pair in pairs if min(turns := ratios(*pair)) > 0]
        if len(usable) < len(pairs):
            what += f", without {len(pairs) - len(usable)} of {len(pairs)} lost in the noise"
        if not usable:
            self.print_row(what, size, "", name, "", "unknown", "", "")
            return
        found = [statistics.geometric_mean(turn) for turn in zip(*usable)]
        self.print_row(what, size, "", name, "", with_range(found), self.judge(what, size, statistics.median(found), most), "")

    def bound(self, what: str, size: str, ours: Figure, most: Optional[float], name: str = "",
              peer: Optional[Figure] = None) -> None:
        """`most` is the target for our own figure."""
        self.print_row(what, size, str(ours), name, str(peer or ""), with_range(ratios(ours, peer)) if peer else "",
                       self.judge(what, size, ours.median, most, ours.unit), peaks(ours, peer) if peer else peaks(ours))

    def finish(self) -> None:
        if self.held or self.missed:
            print(f"\n{self.held} of {self.held + len(self.missed)} targets hold.")
        for row in self.missed:
            print(f"Missed: {row}")
