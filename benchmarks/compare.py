"""`clproc compare` beside ffmpeg's psnr and ssim filters in one graph."""

import shlex
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.bench import GPU_FRAMES, Bench
from benchmarks.case import Case
from benchmarks.clips import Clip
from benchmarks.commands import described, ffmpeg_line, raw_input
from benchmarks.machine import CLPROC
from benchmarks.processes import Command
from benchmarks.report import Result
from benchmarks.row import Row


def cases(gpu: bool) -> list[Case]:
    return [Case("compare", _compare)]


def _compare(bench: Bench) -> Iterator[Result]:
    row, shape = bench.settle(Row("compare", "", ()))
    frames = min(row.frames or GPU_FRAMES, bench.store.most_frames(shape, 2))
    first = bench.store.clip(shape, frames, spare_bytes=frames * shape.frame_bytes)
    second = bench.store.clip(replace(shape, noise_seed=2), frames)

    def own(clip: Clip) -> Command:
        words = [clip.path, second.path, "--frames", clip.frames, *described(shape)]
        return Command(shlex.join([*CLPROC, "compare", "-q", *map(str, words)]))

    def theirs(clip: Clip) -> Command:
        inputs = [*raw_input(clip), *raw_input(second._replace(frames=clip.frames))]
        return Command(
            ffmpeg_line(*inputs, "-lavfi", "[0][1]psnr[a];[a][1]ssim", "-f", "null", "-")
        )

    yield bench.contest(row.name, str(shape), own, {"ffmpeg psnr+ssim": theirs}, first)
