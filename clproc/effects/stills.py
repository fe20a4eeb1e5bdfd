"""Lays a still out on the planes of a video. That happens once, so the host does it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clproc.effects.graphics import colours_in
from clproc.plan.resample import FILTERS, interpolation
from clproc.video.format import VideoFormat

type Samples = NDArray[np.float32]


class Patch(NamedTuple):
    """Part of a frame or of a plane, as [row, column, channel]. All around it is clear."""

    values: Samples
    left: int
    top: int


def _resized_rows(rows: Samples, length: int, start: int, stop: int) -> Samples:
    """Rows `start` to `stop` of what would be `length` in all."""
    step = len(rows) / length
    if step == 1:
        return rows[start:stop]
    axis = interpolation(FILTERS["bicubic"], stop - start, (start + 0.5) * step - 0.5, step)
    first, weights = axis(0, 1)
    total = np.zeros((stop - start, *rows.shape[1:]), np.float32)
    for tap, weight in enumerate(weights.T.astype(np.float32)):
        total += rows[np.clip(first + tap, 0, len(rows) - 1)] * weight[:, None, None]
    return total


def placed(
    still: Samples, video: VideoFormat, size: tuple[int, int], corner: tuple[int, int]
) -> Patch | None:
    """What shows of a still at this size and place: the video's planes times alpha, then alpha."""
    values = np.dstack([still[..., :3] * still[..., 3:], still[..., 3]])
    for axis, whole in ((1, video.height), (0, video.width)):
        start, stop = max(-corner[axis], 0), min(size[axis], whole - corner[axis])
        if stop <= start:
            return None
        values = _resized_rows(values, size[axis], start, stop).swapaxes(0, 1).copy()
    alpha = np.clip(values[..., 3:], 0, 1)
    rgb = np.clip(values[..., :3] / np.maximum(values[..., 3:], 1e-9), 0, 1)
    planes = np.dstack([colours_in(video, rgb) * alpha, alpha]).astype(np.float32)
    return Patch(planes, max(corner[0], 0), max(corner[1], 0))


def _subsampled_rows(
    rows: Samples, first: int, whole: int, step: int, fields: int
) -> tuple[Samples, int]:
    """Each new row is the mean of `step` rows of its own field. Gives the first's number too."""
    if step == 1:
        return rows, first
    numbers = np.arange(-(-whole // step))[:, None]
    field = numbers % fields
    last = np.maximum(whole - 1 - (whole - 1 - field) % fields, 0)
    covered = np.minimum((numbers // fields * step + np.arange(step)) * fields + field, last)
    near = slice(first // (step * fields) * fields, (first + len(rows)) // step + fields)
    bordered = np.pad(rows, ((1, 1), (0, 0), (0, 0)))
    taken = bordered[np.clip(covered[near] - first + 1, 0, len(rows) + 1)]
    return taken.mean(axis=1), near.start


def on_plane(patch: Patch, video: VideoFormat, place: int) -> Patch:
    """One plane's values and alpha, on that plane's own grid."""
    across, down = video.pixel.subsampling("yuva"[place])
    values, fields = patch.values[..., [place, 3]], 2 if video.interlaced else 1
    values, top = _subsampled_rows(values, patch.top, video.height, down, fields)
    values, left = _subsampled_rows(values.swapaxes(0, 1), patch.left, video.width, across, 1)
    return Patch(values.swapaxes(0, 1), left, top)
