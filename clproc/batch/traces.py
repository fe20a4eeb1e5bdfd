"""Joins the jobs' timelines into one, in which each file is a process."""

import json
import time

from clproc.pipeline.trace import Trace


class BatchTrace:
    def __init__(self, trace: Trace) -> None:
        self._trace, self._origin, self._count = trace, time.time(), 0

    def add(self, name: str, timeline: str, started: float) -> None:
        self._count += 1
        self._trace.add(pid=self._count, ph="M", name="process_name", args={"name": name})
        for event in json.loads(timeline)["traceEvents"]:
            if "ts" in event:
                event["ts"] += (started - self._origin) * 1e6
            self._trace.add(**event | {"pid": self._count})
