"""Where a job's time went, as a table and as JSON."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from clproc.pipeline.histogram import Histogram


@dataclass
class Track:
    """A queue's transfers, or a pass's time for each frame. The first is kept apart."""

    first: int
    first_bytes: int = 0
    first_wait: int = 0
    firsts: int = 1
    """One for each job that was merged in."""
    later: Histogram = field(default_factory=Histogram)
    later_waits: Histogram = field(default_factory=Histogram)
    later_bytes: int = 0
    bytes: int = 0

    def merge(self, other: "Track") -> None:
        self.firsts += other.firsts
        self.later.merge(other.later)
        self.later_waits.merge(other.later_waits)
        self.later_bytes += other.later_bytes
        self.bytes += other.bytes

    def figures(self, waits: bool = False) -> dict[str, float]:
        """Of the first, where there is no other."""
        if self.later.counts:
            return (self.later_waits if waits else self.later).microseconds()
        only = Histogram()
        only.add(self.first_wait if waits else self.first)
        return only.microseconds()

    def gb_per_s(self) -> float:
        return round(
            (self.later_bytes or self.first_bytes) / (self.later.total or self.first or 1), 2
        )


@dataclass
class Profile:
    mapped: bool = False
    queues: dict[str, Track] = field(default_factory=dict)
    passes: dict[str, Track] = field(default_factory=dict)
    host: Counter[str] = field(default_factory=Counter)
    """Nanoseconds in read, decode, write and encode, divided by the threads that shared them."""
    busy_sum: int = 0
    busy_union: int = 0
    wall: int = 0

    def merge(self, other: "Profile") -> None:
        """Adds another job's figures."""
        self.mapped = other.mapped
        for mine, theirs in ((self.queues, other.queues), (self.passes, other.passes)):
            for name, track in theirs.items():
                blank = Track(track.first, track.first_bytes, track.first_wait, firsts=0)
                mine.setdefault(name, blank).merge(track)
        self.host.update(other.host)
        self.busy_sum += other.busy_sum
        self.busy_union += other.busy_union
        self.wall += other.wall

    @property
    def overlap(self) -> float:
        return round(1 - self.busy_union / self.busy_sum, 3) if self.busy_sum else 0.0

    def _busy(self) -> dict[str, int]:
        """The time of each thing that runs beside the others. The passes run in turn."""
        busy = dict(self.host)
        for name, track in self.queues.items():
            kind = name.partition("-")[0]
            busy[kind] = busy.get(kind, 0) + track.later.total + track.first
        if self.passes:
            longest = max(self.passes, key=lambda name: self.passes[name].later.total)
            busy[longest] = sum(track.later.total + track.first for track in self.passes.values())
        return busy

    @property
    def bottleneck(self) -> str:
        busy = self._busy()
        return max(busy, key=busy.__getitem__, default="read")

    def to_json(self) -> dict[str, Any]:
        queues = [
            {
                "name": name,
                "mode": "map" if self.mapped else "copy",
                "transfers": track.firsts + track.later.counts.total(),
                "bytes": track.bytes,
                "first_us": round(track.first / 1000, 1),
                "gb_per_s": None if self.mapped else track.gb_per_s(),
                "wait_us": track.figures(waits=True),
                "transfer_us": track.figures(),
            }
            for name, track in sorted(self.queues.items(), key=lambda item: _rank(item[0]))
        ]
        passes = [
            {"name": name, "first_us": round(track.first / 1000, 1), "kernel_us": track.figures()}
            for name, track in self.passes.items()
        ]
        return {
            "bottleneck": self.bottleneck,
            "overlap": self.overlap,
            "queues": queues,
            "passes": passes,
            "host_seconds": {name: round(time / 1e9, 4) for name, time in self.host.items()},
        }

    def table(self) -> str:
        data = self.to_json()
        spread = "p50 / p95 / max"
        heads = [
            "queue",
            "transfers",
            "MB",
            "first us",
            f"wait us {spread}",
            f"transfer us {spread}",
        ]
        queues = [[*heads, "GB/s"]] + [
            [
                row["name"],
                str(row["transfers"]),
                f"{row['bytes'] / 1e6:.1f}",
                f"{row['first_us']:.1f}",
                _spread(row["wait_us"]),
                _spread(row["transfer_us"]),
                "mapped" if self.mapped else f"{row['gb_per_s']:.1f}",
            ]
            for row in data["queues"]
        ]
        passes = [["pass", "first us", f"kernel us {spread}"]] + [
            [row["name"], f"{row['first_us']:.1f}", _spread(row["kernel_us"])]
            for row in data["passes"]
        ]
        lines = _aligned(queues)
        if self.mapped:
            lines.append("Planes are mapped, so no bytes move; --slots copy times real copies.")
        lines += ["", *_aligned(passes), "", f"Overlap of the queues: {self.overlap:.0%}."]
        return "\n".join([*lines, self._verdict()])

    def _verdict(self) -> str:
        name = self.bottleneck
        share = f"{min(self._busy().get(name, 0) / (self.wall or 1), 1):.0%} of the run"
        if name in self.passes:
            return f"The bottleneck is the pass {name}: kernels ran for {share}."
        return f"The bottleneck is {name}, which was busy for {share}."


def _rank(queue: str) -> int:
    return "yuvad".index(queue[-1])


def _spread(figures: dict[str, float]) -> str:
    return " / ".join(f"{value:.1f}" for value in figures.values())


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
