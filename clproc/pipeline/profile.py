"""Where a job's time went, as a table and as JSON."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from clproc.pipeline.histogram import Histogram

START, COMPILE = "start", "compile"
_BEFORE_FRAMES = {
    START: "starting, which took {}: Python, the input, and opening or testing the device",
    COMPILE: "compiling, which took {}; the cache keeps the kernels for the next run",
}


@dataclass
class Track:
    """A queue's transfers, or a pass's time for each frame. The first is kept apart."""

    first: int
    first_bytes: int = 0
    first_wait: int = 0
    firsts: int = 1
    """One for each job that was merged in."""
    other_firsts: int = 0
    """The time that those took, beyond `first`."""
    later: Histogram = field(default_factory=Histogram)
    later_waits: Histogram = field(default_factory=Histogram)
    later_bytes: int = 0
    bytes: int = 0

    def merge(self, other: "Track") -> None:
        self.other_firsts += other.other_firsts + (other.first if self.firsts else 0)
        self.firsts += other.firsts
        self.later.merge(other.later)
        self.later_waits.merge(other.later_waits)
        self.later_bytes += other.later_bytes
        self.bytes += other.bytes

    @property
    def total(self) -> int:
        return self.first + self.other_firsts + self.later.total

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
    """Nanoseconds in each thing that the host does, divided by the threads that shared it."""
    decoders: Counter[str] = field(default_factory=Counter)
    """What decoded, and how many inputs."""
    busy_sum: int = 0
    busy_union: int = 0
    wall: int = 0

    def merge(self, other: "Profile") -> None:
        """Adds another job's figures."""
        self.mapped = other.mapped if other.queues else self.mapped
        for mine, theirs in ((self.queues, other.queues), (self.passes, other.passes)):
            for name, track in theirs.items():
                blank = Track(track.first, track.first_bytes, track.first_wait, firsts=0)
                mine.setdefault(name, blank).merge(track)
        self.host.update(other.host)
        self.decoders.update(other.decoders)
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
            busy[kind] = busy.get(kind, 0) + track.total
        if self.passes:
            times = {name: track.total for name, track in self.passes.items()}
            busy[max(times, key=times.__getitem__)] = sum(times.values())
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
            "decoder": self._decoder(),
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
        host = [["host", "seconds", "of the run"]] + [
            [name, f"{time / 1e9:.3f}", self._share(time)] for name, time in self.host.items()
        ]
        lines += ["", *_aligned(passes), "", *_aligned(host), ""]
        if self.decoders:
            lines.append(f"Decoder: {self._decoder()}.")
        lines.append(f"Overlap of the queues: {self.overlap:.0%}.")
        return "\n".join([*lines, self._verdict()])

    def _decoder(self) -> str | None:
        if len(self.decoders) > 1:
            return "; ".join(f"{name} ({n} of them)" for name, n in self.decoders.most_common())
        return next(iter(self.decoders), None)

    def _share(self, time: int) -> str:
        return f"{min(time / (self.wall or 1), 1):.0%}"

    def _verdict(self) -> str:
        busy, name = self._busy(), self.bottleneck
        verdict = f"The bottleneck is {self._in_words(name, busy.get(name, 0))}."
        moving = {other: time for other, time in busy.items() if other not in _BEFORE_FRAMES}
        if name in _BEFORE_FRAMES and moving:
            busiest = max(moving, key=moving.__getitem__)
            verdict += f"\nOnce frames move, it is {self._in_words(busiest, moving[busiest])}."
        return verdict

    def _in_words(self, name: str, time: int) -> str:
        share = f"{self._share(time)} of the run"
        if name in _BEFORE_FRAMES:
            return _BEFORE_FRAMES[name].format(share)
        if name in self.passes:
            return f"the pass {name}: kernels ran for {share}"
        return f"{name}, which was busy for {share}"


def _rank(queue: str) -> int:
    return "yuvad".index(queue[-1])


def _spread(figures: dict[str, float]) -> str:
    return " / ".join(f"{value:.1f}" for value in figures.values())


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]
