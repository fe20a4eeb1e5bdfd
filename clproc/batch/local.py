"""How many jobs and processes a batch has on this machine, and its jobs as threads of this one.

The command reads `worker_count` before its heavy imports, so this module has none.
"""

import threading
from collections import deque
from collections.abc import Sequence
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from clproc.batch.inputs import is_uncompressed
from clproc.cores import usable_cores
from clproc.media.names import extension

if TYPE_CHECKING:
    from clproc.batch.planning import Item
    from clproc.batch.protocol import Outcome
    from clproc.batch.tally import Tally
    from clproc.batch.work import Station, Work

_SHORT_CLIP_BYTES = 100 << 20


def worker_count(jobs: int | None, megabytes: int | None) -> int:
    """From `--jobs` and `--memory`. Each worker has an interpreter's lock, and contexts, to itself.

    A job that is larger than a worker's share of the memory runs beside other workers' jobs, so a
    small budget is not divided.
    """
    most = min(usable_cores() // 4, 4)
    return max(1, min(most, jobs or most, megabytes // 8000 if megabytes else most))


def needs_worker(*suffixes: str) -> bool:
    """Whether a job on files with these extensions runs a codec, which may crash."""
    return not all(map(is_uncompressed, suffixes))


def default_jobs(items: Sequence["Item"], devices: int, on_gpus: bool) -> int:
    """Enough that one file's start and end hide behind the frames of others."""
    cores = usable_cores()
    encodes = any(item.output and not is_uncompressed(extension(item.output)) for item in items)
    if on_gpus and encodes and all(item.size <= _SHORT_CLIP_BYTES for item in items):
        return max(2 * devices, cores)  # An encoder's threads never all start in a short clip.
    if on_gpus and not encodes:
        # The host is the limit: a file system writes one file on one core, and a short file
        # has a single thread.
        most = min(cores // 2, 5 * devices)
        if all(is_uncompressed(extension(item.input)) for item in items):
            from clproc.pipeline.pace import SHORT_FILE_BYTES

            if all(item.size <= SHORT_FILE_BYTES for item in items):
                most = min(cores - 2, 10 * devices)
        return max(2 * devices, most)
    # A CPU's kernels, and an encoder, each spread over several cores by themselves.
    return max(2 * devices, min(cores // 4, 8))


def run_here(
    work: "Work", items: Sequence["Item"], stations: Sequence["Station"], jobs: int, tally: "Tally"
) -> None:
    waiting = deque(items)
    finished: SimpleQueue[tuple[Item, Outcome]] = SimpleQueue()

    def serve(station: "Station") -> None:
        while not work.stopper.stopped:
            try:
                item = waiting.popleft()
            except IndexError:
                return
            finished.put((item, work.do(item, station, partial(tally.advance, item))))

    try:
        for number in range(jobs):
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
