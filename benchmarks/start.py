"""What a job costs besides its frames, and how time and memory grow."""

import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from benchmarks.bench import Bench
from benchmarks.case import Case
from benchmarks.clips import HD, SD, Clip, Shape
from benchmarks.effect_rows import GRADE
from benchmarks.preset_rows import PRESETS
from benchmarks.processes import Command, peak_bytes
from benchmarks.report import Figure, Result, Timing
from benchmarks.row import Row

_SHORT_REPEATS = 7  # they are cheap, and tenths of a second are noisy
_GROWTH = 10
_TENTH_OF_THE_FRAMES = {False: 120, True: 1000}


def cases(gpu: bool) -> list[Case]:
    return [
        Case("one-frame", _one_frame),
        *(Case(f"cold/{row.name}", partial(_cold, row)) for row in PRESETS),
        Case("frames", _more_frames),
        Case("memory", _memory),
        Case("pixels", _more_pixels),
        Case("profile", _profile),
    ]


def _one_frame(bench: Bench) -> Iterator[Result]:
    clip = bench.store.clip(Shape(SD), 1)
    script = [sys.executable, "-m", "benchmarks.bare_opencl", bench.commands.machine.device]
    commands = {"clproc": bench.commands.own(GRADE, clip), "bare": Command(shlex.join(script))}
    bench.race(commands, repeats=1)
    timings = own, bare = bench.race(commands, max(_SHORT_REPEATS, bench.options.repeats))
    note = f"grade at {SD} in {own.seconds:.3f} s; a bare PyOpenCL script in {bare.seconds:.3f} s"
    yield Figure("one-frame", own.seconds / bare.seconds, "x the time", note, timings)


def _cold(row: Row, bench: Bench) -> Iterator[Result]:
    row, shape = bench.settle(replace(row, size=row.size or HD))
    own = bench.commands.own(row, bench.store.clip(shape, 1))
    # The drivers keep caches of their own.
    empty = shlex.quote(str(bench.store.scratch))
    caches = " ".join(f"{n}={empty}" for n in ("CLPROC_CACHE", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"))
    [timing] = bench.race({"clproc": Command(f"export {caches}; {own.line}", bench.store.scratch)})
    yield Figure(f"cold/{row.name}", timing.seconds, "s", f"one frame of {shape}", [timing])


def _base(bench: Bench) -> tuple[Row, Shape, int]:
    row, shape = bench.settle(replace(GRADE, size=HD))
    frames = row.frames or _TENTH_OF_THE_FRAMES[bench.gpu]
    return row, shape, max(min(frames, bench.store.most_frames(shape, _GROWTH + 1)), 2)


def _time(bench: Bench, row: Row, shape: Shape, frames: int) -> Timing:
    clip = bench.store.clip(shape, frames)
    return bench.warm_race({"clproc": partial(bench.commands.own, row)}, clip)[0]


def _growth(name: str, start: Timing, small: Timing, large: Timing, note: str) -> Figure:
    ratio = (large.seconds - start.seconds) / (small.seconds - start.seconds)
    times = (
        f"{small.seconds:.2f} s, then {large.seconds:.2f} s, less {start.seconds:.2f} s to start"
    )
    return Figure(f"{_GROWTH}x the {name}", ratio, "x the time", f"{note}: {times}", [small, large])


def _more_frames(bench: Bench) -> Iterator[Result]:
    row, shape, frames = _base(bench)
    start, short, long = (_time(bench, row, shape, n) for n in (1, frames, frames * _GROWTH))
    yield _growth("frames", start, short, long, f"from {frames:,} frames of {shape}")


def _memory(bench: Bench) -> Iterator[Result]:
    row, shape, frames = _base(bench)
    own = partial(bench.commands.own, row)
    bench.warm_up({"clproc": own}, bench.store.clip(shape, 1))
    for count in (frames, frames * _GROWTH):
        peak = peak_bytes(own(bench.store.clip(shape, count)), bench.options.timeout)
        yield Figure(f"peak memory, {count:,} frames", peak / 1e6, "MB", f"grade, {shape}")


def _more_pixels(bench: Bench) -> Iterator[Result]:
    row, shape, frames = _base(bench)
    larger = replace(shape, size=shape.size.times(_GROWTH**0.5))
    start, small = (_time(bench, row, shape, count) for count in (1, frames))
    large = _time(bench, row, larger, frames)
    note = f"{frames:,} frames of {shape.size}, then of {larger.size}"
    yield _growth("pixels", start, small, large, note)


def _profile(bench: Bench) -> Iterator[Result]:
    row, shape, frames = _base(bench)
    own = partial(bench.commands.own, row)

    def profiled(clip: Clip) -> Command:
        return own(clip, "--profile")

    clip = bench.store.clip(shape, frames * _GROWTH // 2)
    timings = plain, watched = bench.warm_race({"clproc": own, "profiled": profiled}, clip)
    note = f"{clip.frames:,} frames of {shape}: {plain.seconds:.2f} s, {watched.seconds:.2f} s with"
    yield Figure("profile", 100 * (watched.seconds / plain.seconds - 1), "% more", note, timings)
