"""The grade chain at length, and on a GPU what limits it."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.bench import GPU_FRAMES, Bench
from benchmarks.case import Case, cases_of
from benchmarks.effect_rows import GRADE
from benchmarks.report import Figure, Result, Timing
from benchmarks.row import Row
from benchmarks.storage import write_rates

_ON_CPU = replace(GRADE, frames=600)
_ON_GPU = replace(
    GRADE,
    peers=tuple(peer for peer in GRADE.peers if peer.on_gpu),
    frames=GPU_FRAMES,
    note="the peer does no sharpening",
)
_LONG = replace(_ON_GPU, name="grade/long", frames=3000)
_TO_FILE = replace(_ON_GPU, name="grade/file", to_file=True)
_STORAGE_PROBE_BYTES = 4 << 30


def grade_row(gpu: bool) -> Row:
    return _ON_GPU if gpu else _ON_CPU


def cases(gpu: bool) -> list[Case]:
    if not gpu:
        return cases_of([_ON_CPU])
    more = {"grade/file": _to_file, "grade/queues": _queues, "grade/long": _long}
    return cases_of([_ON_GPU]) + [Case(*entry) for entry in more.items()]


def _once_started(bench: Bench, row: Row, frames: int, whole: Timing) -> Figure:
    """From the slope between two lengths, which leaves the start out."""
    row, shape = bench.settle(row)
    part = bench.clip(row, shape, max(frames // 5, 1))
    [short] = bench.race({"clproc": bench.commands.own(row, part)})
    rate = (frames - part.frames) / (whole.seconds - short.seconds)
    note = f"{part.frames:,} frames in {short.seconds:.2f} s, {frames:,} in {whole.seconds:.2f} s"
    return Figure(f"{row.name}, once started", rate, "frames/s", note, [short])


def _long(bench: Bench) -> Iterator[Result]:
    yield (compared := bench.compare(_LONG))
    yield _once_started(bench, _LONG, compared.frames, compared.own)


def _to_file(bench: Bench) -> Iterator[Result]:
    yield (compared := bench.compare(_TO_FILE))
    yield (started := _once_started(bench, _TO_FILE, compared.frames, compared.own))
    frame_bytes = bench.settle(_TO_FILE)[1].frame_bytes
    length = min(compared.frames * frame_bytes, _STORAGE_PROBE_BYTES)
    rates = write_rates(bench.store.folder, length)
    written = started.value * frame_bytes
    ways = ", ".join(f"{rate / 1e9:.1f} on {threads}" for threads, rate in rates.items())
    note = f"GB/s: clproc {written / 1e9:.1f}; plain writes, by threads: {ways}"
    yield Figure(
        "grade/file, of the storage's rate", 100 * written / max(rates.values()), "%", note
    )


def _queues(bench: Bench) -> Iterator[Result]:
    row, shape = bench.settle(_ON_GPU)
    clip = bench.clip(row, shape, row.frames or GPU_FRAMES)
    serial = ("--queues", "1", "--depth", "1")
    timings = default, single = bench.warm_race(
        {
            "clproc": lambda clip: bench.commands.own(row, clip),
            "clproc, one queue": lambda clip: bench.commands.own(row, clip, *serial),
        },
        clip,
    )
    note = f"{default.seconds:.2f} s against {single.seconds:.2f} s with {' '.join(serial)}"
    yield Figure("grade/queues", single.seconds / default.seconds, "x", note, timings)
