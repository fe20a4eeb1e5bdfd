"""Percentiles of any number of durations, in fixed memory."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate

_KEPT_BITS = 8


@dataclass
class Histogram:
    """Nanoseconds, rounded down to their leading bits: within 1%. The largest is exact."""

    counts: Counter[int] = field(default_factory=Counter)
    largest: int = 0
    total: int = 0

    def add(self, nanoseconds: int) -> None:
        dropped = nanoseconds.bit_length() - _KEPT_BITS
        self.counts[nanoseconds >> dropped << dropped if dropped > 0 else nanoseconds] += 1
        self.total += nanoseconds
        if nanoseconds > self.largest:
            self.largest = nanoseconds

    def merge(self, other: "Histogram") -> None:
        self.counts.update(other.counts)
        self.largest = max(self.largest, other.largest)
        self.total += other.total

    def percentile(self, share: float) -> int:
        values = sorted(self.counts)
        reached = accumulate(self.counts[value] for value in values)
        wanted = share * self.counts.total()
        return next((v for v, count in zip(values, reached, strict=True) if count >= wanted), 0)

    def microseconds(self) -> dict[str, float]:
        figures = {"p50": self.percentile(0.5), "p95": self.percentile(0.95), "max": self.largest}
        return {name: round(value / 1000, 1) for name, value in figures.items()}
