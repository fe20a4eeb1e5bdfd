"""Gathers what became of each file, and tells the user as it comes in."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from clproc.batch.planning import Item
from clproc.batch.protocol import Outcome
from clproc.messages import Messages, frames_text, printable
from clproc.pipeline.profile import START, Profile
from clproc.pipeline.report import SCHEMA, Report

if TYPE_CHECKING:
    from clproc.batch.traces import BatchTrace
    from clproc.pipeline.flow import Progress

_MOST_KINDS = 6


class Tally:
    """One thread uses it, though any may call `advance`."""

    def __init__(
        self,
        items: Sequence[Item],
        left_out: Counter[str],
        messages: Messages,
        error: Callable[[str], None],
        keep: bool,
    ) -> None:
        """`keep` says that a report is wanted. Without it, a finished file takes no memory."""
        self._items, self._messages, self._error, self._keep = items, messages, error, keep
        self._left_out = left_out
        self._reports: dict[int, dict[str, Any]] = {}
        self._started = time.monotonic()
        self._progress: Progress | None = None
        self._trace: BatchTrace | None = None
        self._partly_read: dict[int, int] = {}
        self._read = self._to_read = self._frames = 0
        is_small = sum(item.size for item in items) < 10**8
        self.progress_unit, self._unit_bytes = ("kB", 10**3) if is_small else ("MB", 10**6)
        self.counts: Counter[str] = Counter()
        self.profile: Profile | None = None

    def begin(self, due: Sequence[Item], progress: "Progress", trace: "BatchTrace | None") -> None:
        """Progress counts input bytes: they are known beforehand, and files differ in length."""
        self._progress, self._trace = progress, trace
        self._read, self._to_read = 0, sum(item.size for item in due)

    def add_start(self, since: int, profiled: bool) -> None:
        """The time up to the first job, which is in no job's own profile."""
        now = time.perf_counter_ns()
        if profiled:
            self.profile = Profile(host=Counter({START: now - since}), wall=now - since)
        if self._trace:
            self._trace.add_start(since, now)

    def advance(self, item: Item, frames: int, total: int | None) -> None:
        self._partly_read[id(item)] = item.size * min(frames, total) // total if total else 0

    def show_progress(self) -> None:
        if self._progress:
            read = self._read + sum(self._partly_read.copy().values())
            self._progress(read // self._unit_bytes, self._to_read // self._unit_bytes)

    def add(self, item: Item, outcome: Outcome) -> None:
        report = outcome.report
        if self._keep:
            self._reports[id(item)] = report.to_json()
        self.counts[report.status] += 1
        self._partly_read.pop(id(item), None)
        self._read += item.size
        self._frames += report.frames
        if report.profile:
            self.profile = self.profile or Profile()
            self.profile.merge(report.profile)
        if self._trace and outcome.trace:
            self._trace.add(item.input, outcome.trace, outcome.started)
        self._announce(item, outcome)

    def _announce(self, item: Item, outcome: Outcome) -> None:
        def named(text: str) -> str:
            name = printable(item.input)
            return text if name in text else f"{name}: {text}"

        report = outcome.report
        for level, text in outcome.said:
            self._messages.relay(level, named(text))
        head = f"[{self.counts.total()}/{len(self._items)}] {item.output or item.input}"
        if report.status == "failed":
            self._error(named(report.error or ""))
        elif report.status == "skipped":
            self._messages.detail(f"{head}: current")
        else:
            self._messages.note(f"{head}: {frames_text(report.frames)} in {report.seconds:.2f} s")

    def summary(self) -> str:
        counts, seconds = self.counts, time.monotonic() - self._started
        text = f"{counts['ok']} done, {counts['skipped']} skipped, {counts['failed']} failed"
        if left := len(self._items) - counts.total():
            text += f", {left} unfinished"
        if self._left_out:
            kinds = [kind for kind, _ in self._left_out.most_common()]
            named = ", ".join(kinds[:_MOST_KINDS] + ["others"] * (len(kinds) > _MOST_KINDS))
            text += f", {self._left_out.total()} left out ({named})"
        if self._frames:
            speed = f"{self._frames / seconds:.1f} frames/s"
            text += f"; {frames_text(self._frames)} in {seconds:.2f} s, {speed}"
        return text

    def to_json(self, early_end: str | None) -> dict[str, Any]:
        """`early_end` is the error of the files that were not finished."""
        jobs = [
            self._reports.get(id(item))
            or Report("failed", item.input, item.output, error=early_end).to_json()
            for item in self._items
        ]
        seconds = round(time.monotonic() - self._started, 4)
        profile = {"profile": self.profile.to_json()} if self.profile else {}
        return {"schema": SCHEMA, "seconds": seconds, "jobs": jobs, **profile}
