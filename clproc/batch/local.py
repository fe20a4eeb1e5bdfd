"""Runs a batch's jobs on this machine: several at once, on every GPU."""

import os
import threading
from collections import deque
from collections.abc import Sequence
from functools import partial
from queue import Empty, SimpleQueue

from clproc.batch.memory import Budget
from clproc.batch.planning import Item, is_uncompressed
from clproc.batch.tally import Tally
from clproc.batch.work import Outcome, Station, Work
from clproc.device.choice import working_devices
from clproc.device.context import Device
from clproc.media.names import extension
from clproc.messages import Messages
from clproc.pipeline.engine import Engine
from clproc.pipeline.pace import SHORT_FILE_BYTES


def open_stations(request: str, memory: int, messages: Messages) -> list[Station]:
    budget = Budget(memory)
    devices = working_devices(request, messages)
    return [Station(Engine(Device(device), messages), budget) for device in devices]


def default_jobs(items: Sequence[Item], stations: Sequence[Station]) -> int:
    """Enough that one file's start and end hide behind the frames of others."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    encodes = any(item.output and not is_uncompressed(extension(item.output)) for item in items)
    if stations[0].engine.device.is_gpu and not encodes:
        # The host is the limit: a file system writes one file on one core, and a short file
        # has a single thread.
        are_short = all(
            item.size <= SHORT_FILE_BYTES and is_uncompressed(extension(item.input))
            for item in items
        )
        most = (
            min(cores - 2, 10 * len(stations)) if are_short else min(cores // 2, 5 * len(stations))
        )
        return max(2 * len(stations), most)
    # A CPU's kernels, and an encoder, each spread over several cores by themselves.
    return max(2 * len(stations), min(cores // 4, 8))


def run_here(
    work: Work, items: Sequence[Item], stations: Sequence[Station], jobs: int, tally: Tally
) -> None:
    waiting = deque(items)
    finished: SimpleQueue[tuple[Item, Outcome]] = SimpleQueue()

    def serve(station: Station) -> None:
        while not work.stopper.stopped:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            finished.put((item, work.do(item, station, partial(tally.advance, item))))

    try:
        for number in range(min(jobs, len(items))):
            station = stations[number % len(stations)]
            threading.Thread(target=serve, args=(station,), daemon=True).start()
        left = len(items)
        while left:
            try:
                # A signal that lands on another thread is handled only when this one wakes.
                tally.add(*finished.get(timeout=0.2))
                left -= 1
            except Empty:
                pass
            tally.show_progress()
    except BaseException:
        work.stopper.stop()
        while not finished.empty():
            item, outcome = finished.get()
            if outcome.report.status != "failed":
                tally.add(item, outcome)
        raise
