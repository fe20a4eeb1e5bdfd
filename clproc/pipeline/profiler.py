"""Folds a job's timings into its profile and its trace as they come, and keeps none."""

import threading
from collections import deque
from time import perf_counter_ns

from clproc.device.timings import Command, Timing, timing
from clproc.pipeline.profile import COMPILE, Profile, Track
from clproc.pipeline.trace import HostSpan, Trace

_SPANS_KEPT = 512


class Profiler:
    def __init__(
        self,
        mapped: bool,
        activities: dict[str, str],
        trace: Trace | None,
        started: int | None = None,
    ) -> None:
        """`activities` says what "read" and "write" are called here: decode and encode, say."""
        self._profile = Profile(mapped)
        self._activities, self._trace = activities, trace
        self._started = started or perf_counter_ns()
        self._host: deque[tuple[HostSpan, int]] = deque()
        self._spans: list[tuple[int, int]] = []
        self._queue_ends: dict[str, int] = {}

    def first_upload(self) -> None:
        if self._trace:
            self._trace.first_upload()

    def host(self, activity: str, started: int, frame: int | None = None, threads: int = 1) -> None:
        """Something that so many threads share has just ended. Any of them may call this."""
        name = self._activities.get(activity, activity)
        span = HostSpan(name, threading.get_ident(), started, perf_counter_ns(), frame)
        self._host.append((span, threads))

    def first_launch(self, started: int, kernels: list[Command]) -> None:
        """All the time since then that these kernels did not run for went on compiling them."""
        running = sum(one.end - one.start for one in map(timing, kernels))
        ended = max(perf_counter_ns() - running, started)
        self._host.append((HostSpan(COMPILE, threading.get_ident(), started, ended, None), 1))

    def device(self, commands: list[Command]) -> None:
        """Takes the finished commands that led to one output frame."""
        timings = [timing(command) for command in commands]
        kernels: dict[str, int] = {}
        for one in timings:
            self._spans.append((one.start, one.end))
            self._queue_ends[one.track if one.size else "compute"] = one.end
            if one.size:
                self._transfer(one)
            else:
                kernels[one.track] = kernels.get(one.track, 0) + one.end - one.start
        for name, time in kernels.items():
            if track := self._profile.passes.get(name):
                track.later.add(time)
            else:
                self._profile.passes[name] = Track(time)
        if self._trace:
            self._trace.device(timings)
        self._fold_host()
        if len(self._spans) > _SPANS_KEPT:
            # Queues are in order, so nothing to come starts before the earliest of their ends.
            self._fold_spans(min(self._queue_ends.values()))

    def finish(self, decoder: str | None = None) -> Profile:
        self._profile.decoders.update(filter(None, [decoder]))
        self._fold_host()
        self._fold_spans(max(self._queue_ends.values(), default=0))
        self._profile.wall = perf_counter_ns() - self._started
        return self._profile

    def _transfer(self, one: Timing) -> None:
        wait, time = max(one.start - one.ready, 0), one.end - one.start
        if track := self._profile.queues.get(one.track):
            track.later.add(time)
            track.later_waits.add(wait)
            track.later_bytes += one.size
            track.bytes += one.size
        else:
            self._profile.queues[one.track] = Track(time, one.size, wait, bytes=one.size)

    def _fold_host(self) -> None:
        while self._host:
            span, threads = self._host.popleft()
            self._profile.host[span.activity] += (span.end - span.start) // threads
            if self._trace:
                self._trace.host(span)

    def _fold_spans(self, horizon: int) -> None:
        """Counts the busy time before `horizon`."""
        later, covered = [], 0
        for start, end in sorted(self._spans):
            if end > horizon:
                later.append((max(start, horizon), end))
            if start < (stop := min(end, horizon)):
                self._profile.busy_sum += stop - start
                self._profile.busy_union += max(stop - max(start, covered), 0)
                covered = max(covered, stop)
        self._spans = later
