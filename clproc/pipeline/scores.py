"""PSNR and SSIM, from the totals that the device gives for each frame and plane."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple, override

import numpy as np

from clproc.media.streams import Destination, Planes, Sink
from clproc.plan.comparing import RECORD, Measured
from clproc.video.format import VideoFormat

ALL = "all"
"""The planes together, each weighted by its samples."""


class Score(NamedTuple):
    psnr: float
    """Infinite where the samples are equal."""
    ssim: float
    """NaN where the plane is too small for one window."""


class Scores(Destination, Sink):
    """Takes the output of a comparison's plan."""

    def __init__(self, records: VideoFormat, measured: Sequence[Measured], depth: int) -> None:
        self.format = records
        self.planes = [*(channel.letter for channel in measured), ALL]
        self.tested = "y" if "y" in self.planes else ALL
        """What the thresholds and the worst frame go by."""
        self._starts = [channel.first_record for channel in measured]
        self._windows = np.array([channel.windows or math.nan for channel in measured])
        self._samples = [channel.samples for channel in measured]
        self._peak = 2**depth - 1
        self._errors: list[list[int]] = []
        self._ssims: list[list[float]] = []

    @override
    def open(self, time_base: Fraction) -> Sink:
        return self

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        records = np.frombuffer(planes[0], RECORD)
        errors = np.add.reduceat(records["error"], self._starts).tolist()
        unlike = np.add.reduceat(records["dissimilarity"], self._starts, dtype=float)
        self._errors.append([*errors, sum(errors)])
        unlike /= self._windows
        together = np.average(unlike, weights=self._samples)
        self._ssims.append((1 - np.append(unlike, together)).tolist())

    @override
    def finish(self, end_time: int) -> int:
        return self.frames

    @override
    def abort(self) -> None:
        self._errors.clear()

    @property
    def frames(self) -> int:
        return len(self._errors)

    def _psnr(self, error: int, index: int, frames: int = 1) -> float:
        samples = [*self._samples, sum(self._samples)][index] * frames
        return 10 * math.log10(self._peak**2 * samples / error) if error else math.inf

    def each(self, plane: str) -> list[Score]:
        index = self.planes.index(plane)
        frames = zip(self._errors, self._ssims, strict=True)
        return [Score(self._psnr(e[index], index), float(s[index])) for e, s in frames]

    def mean(self, plane: str) -> Score:
        psnrs, ssims = zip(*self.each(plane), strict=True)
        return Score(math.fsum(psnrs) / self.frames, math.fsum(ssims) / self.frames)

    def pooled(self, plane: str) -> Score:
        """The PSNR of the whole clip's error; every frame has as many windows for its SSIM."""
        index = self.planes.index(plane)
        error = sum(errors[index] for errors in self._errors)
        return Score(self._psnr(error, index, self.frames), self.mean(plane).ssim)

    def worst(self, metric: str) -> tuple[int, float]:
        """The first frame with the lowest value, and that value."""
        values = [getattr(score, metric) for score in self.each(self.tested)]
        return min(enumerate(values), key=lambda pair: pair[1])

    def to_json(self) -> dict[str, Any]:
        def table(scores: Sequence[Score]) -> dict[str, dict[str, float | None]]:
            columns = zip(Score._fields, zip(*scores, strict=True), strict=True)
            return {m: dict(zip(self.planes, map(_finite, v), strict=True)) for m, v in columns}

        worst = {metric: self.worst(metric) for metric in Score._fields}
        frames = zip(*map(self.each, self.planes), strict=True)
        return {
            "frames": self.frames,
            "ssim_variant": "x264",
            **table([self.pooled(plane) for plane in self.planes]),
            "mean_psnr": table([self.mean(plane) for plane in self.planes])["psnr"],
            "worst": {m: {"frame": n, "value": _finite(value)} for m, (n, value) in worst.items()},
            "per_frame": [{"frame": n, **table(scores)} for n, scores in enumerate(frames)],
        }


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
