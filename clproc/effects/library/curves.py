"""Curves and levels."""

from itertools import pairwise

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Number, Parsed
from clproc.errors import UsageError
from clproc.plan.calls import Affine, Argument, Call, Const, Table
from clproc.plan.convert import in_yuv
from clproc.plan.picture import COLOUR, Picture, Y
from clproc.video import colour

_FILE = "effects/curves.cl"
_MOST_POINTS = 64
_LEAST_GAP = 0.001

type Points = tuple[tuple[float, float], ...]


def _parse_points(text: str) -> Points:
    try:
        points = sorted((float(x), float(y)) for x, y in (p.split("/") for p in text.split()))
    except ValueError:
        raise ValueError from None
    if not points or not all(0 <= value <= 1 for point in points for value in point):
        raise ValueError
    if len(points) > _MOST_POINTS:
        raise ValueError(f"a curve has at most {_MOST_POINTS} points")
    points = [(0.0, 0.0)] * (points[0][0] > 0) + points + [(1.0, 1.0)] * (points[-1][0] < 1)
    if any(round(later[0] - point[0], 9) < _LEAST_GAP for point, later in pairwise(points)):
        raise ValueError(f"inputs must be at least {_LEAST_GAP} apart")
    return tuple(points)


def _points(name: str, help: str) -> Parsed[Points]:
    return Parsed(
        name, None, _parse_points, "in/out points from 0 to 1, as in '0.2/0.1 0.8/0.9'", help
    )


def _slopes(widths: colour.Matrix, chords: colour.Matrix) -> list[float]:
    """Those of PCHIP, with which no piece leaves the range of its two points."""
    if len(chords) == 1:
        return [chords[0]] * 2

    def at_end(near: int, far: int) -> float:
        slope = (
            chords[near] + (chords[near] - chords[far]) * widths[near] / widths[[near, far]].sum()
        )
        return float(sorted([0, slope, 3 * chords[near]])[1])

    def between(n: int) -> float:
        if chords[n] * chords[n + 1] <= 0:
            return 0.0
        weights = widths[n : n + 2].sum() + widths[[n + 1, n]]
        return float(weights.sum() / (weights / chords[n : n + 2]).sum())

    return [at_end(0, 1), *map(between, range(len(chords) - 1)), at_end(-1, -2)]


def _bends(points: Points | None) -> bool:
    return any(x != y for x, y in points or ())


def _curve(points: Points | None) -> list[Argument]:
    """What `along_curve` takes."""
    if not points or not _bends(points):
        return [Table(np.zeros(1)), Const(0)]
    xs, ys = np.array(points).T
    widths = np.diff(xs)
    chords = np.diff(ys) / widths
    slopes = np.array(_slopes(widths, chords))
    start, end = slopes[:-1], slopes[1:]
    squares, cubes = (3 * chords - 2 * start - end) / widths, (start + end - 2 * chords) / widths**2
    pieces = np.column_stack([xs[:-1], widths, start, squares, cubes])
    return [Table(np.append(ys[0], pieces)), len(pieces)]


@effect(
    _points("all", "The curve for red, green and blue alike, after their own."),
    _points("red", "The curve for red."),
    _points("green", "The curve for green."),
    _points("blue", "The curve for blue."),
    _points("luma", "A curve for luma, applied last. It leaves chroma alone."),
    example="0.25/0.17 0.75/0.85,blue=0/0.08 1/0.92",
)
def curves(clip: Clip, luma: Points | None, **channels: Points | None) -> Picture:
    """Bends tones along curves through given points.

    A point is `in/out`, both from 0 to 1, and spaces part the points. 0/0 and 1/1 are added
    unless there are points for those inputs, so `curves:0.5/0.6` lifts the mid-tones. The curve is
    a monotone cubic (PCHIP), which never overshoots, on R'G'B' by the stream's matrix and range.
    Input outside 0 to 1 is clamped.
    """
    picture = clip.picture
    if any(map(_bends, channels.values())):
        tables = [a for name in ("red", "green", "blue", "all") for a in _curve(channels[name])]
        there, back = Affine(colour.to_rgb(picture.video)), Affine(colour.from_rgb(picture.video))
        picture = picture.per_pixel(COLOUR, Call(_FILE, "bend_channels", there, *tables, back))
    if _bends(luma):
        call = Call(_FILE, "bend_luma", *_curve(luma))
        picture = in_yuv(picture, lambda yuv: yuv.per_pixel([Y], call))
    return picture


def _check_span(black: float, white: float, **_: object) -> None:
    if white - black < _LEAST_GAP:
        raise UsageError(f"white ({white:g}) must be at least {_LEAST_GAP} above black ({black:g})")


@effect(
    Number("black", 0, -0.5, 1, "The input that becomes black; 16 of 255 is 0.063."),
    Number("white", 1, 0, 1.5, "The input that becomes white; above 1 recovers super-whites."),
    Number("gamma", 1, 0.1, 10, "Above 1 lifts the mid-tones."),
    Number("out_black", 0, 0, 1, "The output for black."),
    Number("out_white", 1, 0, 1, "The output for white; below `out_black` it makes a negative."),
    example="0.1,white=0.8",
    check=_check_span,
)
def levels(
    clip: Clip, black: float, white: float, gamma: float, out_black: float, out_white: float
) -> Picture:
    """Sets the black point, the white point and the mid-tones.

    Each of R'G'B' is stretched so that `black` is 0 and `white` is 1, clipped, raised to
    1 / gamma, and then fitted between `out_black` and `out_white`.
    """
    if (black, white, gamma, out_black, out_white) == (0, 1, 1, 0, 1):
        return clip.picture
    video = clip.picture.video
    stretch = colour.inverse(colour.affine(np.eye(3) * (white - black), black))
    squeeze = colour.affine(np.eye(3) * (out_white - out_black), out_black)
    there = Affine(colour.compose(colour.to_rgb(video), stretch))
    back = Affine(colour.compose(squeeze, colour.from_rgb(video)))
    call = Call(_FILE, "set_levels", there, Const(int(gamma != 1)), 1 / gamma, back)
    return clip.picture.per_pixel(COLOUR, call)
