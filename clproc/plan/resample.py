"""Separable resampling: tables of weights, and the two stages that apply them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from clproc.plan.calls import Argument, Call, Const, PerField, Table
from clproc.plan.stages import Across, Plane, Sampled, View, copied

type Floats = NDArray[np.float64]

_TAP_BUCKETS = (1, 2, 4, 6, 8, 9, 10, 12, 16, 20, 24, 32)


class Taps(NamedTuple):
    """Output i is the sum of `weights[i]` times the samples from `first[i]` on.

    `first` never falls, and may lie past the edges, which repeat.
    """

    first: NDArray[np.int64]
    weights: Floats


type Axis = Callable[[int, int], Taps]
"""Gives the taps for `(field, fields)`, in the rows of that field: (0, 1) is a whole frame."""


class Filter(NamedTuple):
    radius: float
    shape: Callable[[Floats], Floats]
    """The weight at each distance from 0 up to `radius`."""
    widens: bool = True


def _catmull_rom(d: Floats) -> Floats:
    return np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2)


def _spline36(d: Floats) -> Floats:
    cubics = np.array([[247, -453, -3, 209], [-114, 270, -156, 0], [19, -45, 26, 0]]) / 209
    piece = np.minimum(d.astype(int), 2)
    a, b, c, e = np.moveaxis(cubics[piece], -1, 0)
    t = d - piece
    weights: Floats = ((a * t + b) * t + c) * t + e
    return weights


FILTERS = {
    "lanczos": Filter(3, lambda d: np.sinc(d) * np.sinc(d / 3)),
    "bicubic": Filter(2, _catmull_rom),
    "bilinear": Filter(1, lambda d: 1 - d),
    "spline36": Filter(3, _spline36),
    "nearest": Filter(0.5, np.ones_like, widens=False),
}


def interpolation(kind: Filter, count: int, start: float, step: float) -> Axis:
    """Output i of `count` is the source at position `start + i * step`."""
    stretch = max(step, 1.0) if kind.widens else 1.0
    reach = kind.radius * stretch

    def taps(field: int, fields: int) -> Taps:
        outputs = np.arange(min(field, count - 1), count, fields)
        centres = (start + outputs * step - field) / fields
        # The nudge sends exact ties of `nearest` the same way despite rounding.
        first = np.floor(centres - reach + 1e-9).astype(np.int64) + 1
        places = first[:, None] + np.arange(int(np.ceil(2 * reach - 1e-9)))
        distance = np.abs(places - centres[:, None]) / stretch
        weights = np.where(distance <= kind.radius + 1e-8, kind.shape(distance), 0.0)
        return Taps(first, weights / weights.sum(axis=1, keepdims=True))

    return taps


def _folded(taps: Taps, size: int, count: int) -> tuple[Table, Table]:
    """`count` taps that all lie in the plane: weight past an edge moves onto the edge."""
    outputs, given = taps.weights.shape
    first = np.clip(taps.first, 0, size - count)
    places = np.clip(taps.first[:, None] + np.arange(given), 0, size - 1) - first[:, None]
    places += np.arange(outputs)[:, None] * count
    return Table(first), Table(np.bincount(places.ravel(), taps.weights.ravel(), outputs * count))


def _tables(taps: Taps, size: int) -> tuple[Table, Table, Argument]:
    needed = taps.weights.shape[1]
    bucket = next((count for count in _TAP_BUCKETS if needed <= count <= size), None)
    count = bucket or min(needed, size)
    return *_folded(taps, size, count), Const(count) if bucket else count


def _across(plane: Plane, axis: Axis) -> Plane:
    taps = axis(0, 1)
    weights, count = taps.weights[0], len(taps.first)
    slides = (np.diff(taps.first) == 1).all() and np.allclose(taps.weights, weights, 0, 1e-9)
    if slides and len(weights) in _TAP_BUCKETS[:4]:
        used = np.flatnonzero(np.abs(weights) > 1e-9)
        first, weights = int(taps.first[0] + used[0]), weights[used[0] : used[-1] + 1]
        call = Call("resample.cl", "slide_across", first, Table(weights), Const(len(weights)))
        return Sampled(call, [plane], (count, plane.size[1])).plane
    return Across(plane, len(taps.first), *_tables(taps, plane.size[0])).plane


def _down(plane: Plane, axis: Axis, height: int) -> Plane:
    width, rows = plane.size
    arguments: tuple[Argument, ...]
    if plane.stage.interlaced:
        top, bottom = (_tables(axis(f, 2), max((rows + 1 - f) // 2, 1)) for f in (0, 1))
        arguments = tuple(PerField(*pair) for pair in zip(top, bottom, strict=True))
    else:
        arguments = _tables(axis(0, 1), rows)
    return Sampled(Call("resample.cl", "resample_down", *arguments), [plane], (width, height)).plane


def resample(plane: Plane, across: Axis | None, down: Axis | None, height: int) -> Plane:
    """`height` is the result's.

    Down goes first, which a CPU fuses with across, unless it makes far more rows for that.
    """
    if (across or down) and isinstance(plane.stage, View) and plane.stage.across[1]:
        plane = copied(plane)  # Or every tap would turn the plane again.
    if down and height <= 3 * plane.size[1]:
        plane, down = _down(plane, down, height), None
    if across:
        plane = _across(plane, across)
    return _down(plane, down, height) if down else plane
