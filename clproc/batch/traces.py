"""Joins the jobs' timelines into one, in which each file is a process."""

import json
import time

from clproc.pipeline.profile import START
from clproc.pipeline.trace import HostSpan, Trace


class BatchTrace:
    def __init__(self, trace: Trace, since: int) -> None:
        """The batch itself is the first process. Jobs give their starts by the wall clock."""
        self._trace, self._count = trace, 1
        self._origin = time.time() - (time.perf_counter_ns() - since) / 1e9

    def add_start(self, since: int, until: int) -> None:
        self._trace.add(pid=1, ph="M", name="process_name", args={"name": "batch"})
        self._trace.host(HostSpan(START, 0, since, until, None))

    def add(self, name: str, timeline: str, started: float) -> None:
        self._count += 1
        self._trace.add(pid=self._count, ph="M", name="process_name", args={"name": name})
        for event in json.loads(timeline)["traceEvents"]:
            if "ts" in event:
                event["ts"] += (started - self._origin) * 1e6
            self._trace.add(**event | {"pid": self._count})
