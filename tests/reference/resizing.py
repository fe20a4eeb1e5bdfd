"""scale, and the resampling that format conversion shares with it."""

from dataclasses import replace

import numpy as np

from tests.reference.catalog import reference
from tests.reference.frames import by_field

SITES = {
    "left": (0, 0.5),
    "center": (0.5, 0.5),
    "topleft": (0, 0),
    "top": (0.5, 0),
    "bottomleft": (0, 1),
    "bottom": (0.5, 1),
}


def _spline36(d):
    a, b, c = d, d - 1, d - 2
    pieces = [
        ((13 / 11 * a - 453 / 209) * a - 3 / 209) * a + 1,
        ((-6 / 11 * b + 270 / 209) * b - 156 / 209) * b,
        ((1 / 11 * c - 45 / 209) * c + 26 / 209) * c,
    ]
    return np.select([d < 1, d < 2, d < 3], pieces)


SHAPES = {
    "lanczos": lambda d: np.sinc(d) * np.sinc(d / 3) * (d < 3),
    "bicubic": lambda d: np.select(
        [d < 1, d < 2], [1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2]
    ),
    "bilinear": lambda d: np.maximum(1 - d, 0),
    "spline36": _spline36,
}


def interpolated(rows, positions, filter, step=1.0):
    """The rows at fractional positions, `step` apart."""
    if filter == "nearest":
        return rows[np.clip(np.floor(positions + 0.5 + 1e-9).astype(int), 0, len(rows) - 1)]
    width = max(step, 1)
    places = np.arange(int(positions.min() - 4 * width), int(positions.max() + 4 * width) + 1)
    weights = SHAPES[filter](np.abs(places - positions[:, None]) / width)
    return weights / weights.sum(1, keepdims=True) @ rows[np.clip(places, 0, len(rows) - 1)]


def resampled(frame, video, filter):
    """Samples are placed by their share of the way across the picture, edge to edge."""

    def positions(letter, axis):
        def first_and_step(video):
            apart = video.pixel.subsampling(letter)[axis]
            whole = (video.width, video.height)[axis]
            return (0.5 + SITES[video.chroma_loc][axis] * (apart - 1)) / whole, apart / whole

        (old_first, old_step), (first, step) = first_and_step(frame.video), first_and_step(video)
        count = video.channel_size(letter)[axis]
        return (first + step * np.arange(count) - old_first) / old_step, step / old_step

    def resample(plane, letter):
        (xs, step_x), (ys, step_y) = positions(letter, 0), positions(letter, 1)

        def down(rows, field):
            wanted = ys if field is None else (ys[field::2] - field) / 2
            return interpolated(rows, wanted, filter, step_y) if len(wanted) else rows[:0]

        return by_field(video, interpolated(plane.T, xs, filter, step_x).T, down)

    return frame.each(resample, video=video)


@reference(
    "45x30",
    "150x71,filter=bicubic",
    "9x5,filter=spline36",
    "100x20,filter=bilinear",
    "51x67,filter=nearest",
)
def scale(frame, size, fit, filter):
    width, height = size
    sar = frame.video.sar * frame.video.width * height / (frame.video.height * width)
    return resampled(frame, replace(frame.video, width=width, height=height, sar=sar), filter)
