"""A user's own matrix, and the matrices that find edges."""

import math
import re

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import chosen_places, planes_parameter
from clproc.effects.parameters import REQUIRED, Choice, Number, Parsed
from clproc.errors import UsageError
from clproc.plan.calls import Call, Const, Table
from clproc.plan.convert import in_yuv
from clproc.plan.picture import CHROMA, Picture, Y
from clproc.plan.stages import Flat, Plane, Window

_LARGEST = 1e6
# The weights of a corner and of a side.
_OPERATORS = {"sobel": (1, 2), "prewitt": (1, 1), "scharr": (3, 10)}


def _matrix(text: str) -> tuple[float, ...]:
    words = re.findall(r"[^\s,;]+", text)
    if len(words) not in (9, 25, 49):
        raise ValueError(f"that is {len(words)}")
    try:
        weights = tuple(float(word) + 0.0 for word in words)
    except ValueError:
        raise ValueError from None
    if not all(abs(weight) <= _LARGEST for weight in weights):
        raise ValueError(f"each must be within {_LARGEST:g} of 0")
    return weights


def _divisor(matrix: tuple[float, ...], divisor: float | None, **_: object) -> float:
    if divisor is None:
        divisor = round(math.fsum(matrix), 9) or 1
    if divisor == 0 or max(map(abs, matrix)) > _LARGEST * abs(divisor):
        raise UsageError(f"the weights cannot be divided by {divisor:g}; give another divisor")
    return divisor


@effect(
    Parsed(
        "matrix",
        REQUIRED,
        _matrix,
        "9, 25 or 49 numbers",
        "The weights row by row, with spaces, commas or semicolons between them.",
    ),
    Number("divisor", None, -_LARGEST, _LARGEST, "By default the weights' sum, or 1 if that is 0."),
    Number("bias", 0, -1, 1, "Added to the result, except in chroma; 0.5 is mid-grey."),
    planes_parameter("colour"),
    example='"-2 -1 0 -1 1 1 0 1 2"',
    check=_divisor,
)
def convolve(
    clip: Clip, matrix: tuple[float, ...], divisor: float | None, bias: float, planes: str
) -> Picture:
    """Filters with a 3x3, 5x5 or 7x7 matrix of your own.

    The matrix lies over each plane's samples as it is written, with its first weight at the top
    left. "0 -1 0 -1 5 -1 0 -1 0" sharpens. Chroma is centred on zero, so weights that sum to
    zero leave flat areas grey.
    """
    picture, weights = clip.picture, np.array(matrix) / _divisor(matrix, divisor)
    radius = math.isqrt(len(matrix)) // 2
    if bias == 0 and weights[len(matrix) // 2] == np.count_nonzero(weights) == 1:
        return picture

    def weighed(plane: Plane, place: int) -> Plane:
        added = 0.0 if place in CHROMA and picture.video.pixel.family != "rgb" else bias
        call = Call("effects/convolve.cl", "convolved", Table(weights), Const(radius), added)
        return Window(call, [plane], (radius, radius)).plane

    return picture.each(chosen_places(picture, planes), weighed)


@effect(
    Number("gain", 2, 0, 100, "At 1, only an edge from black to white comes out white."),
    Choice("operator", "sobel", tuple(_OPERATORS), "Scharr treats all directions most alike."),
    example="4",
)
def edges(clip: Clip, gain: float, operator: str) -> Picture:
    """Shows edges as light lines on black.

    Y' = gain * the length of luma's gradient, by a 3x3 operator that measures a step as its
    height. The result has no colour, and alpha is kept.
    """
    corner, side = _OPERATORS[operator]
    scale = gain / (2 * corner + side)
    call = Call("effects/convolve.cl", "gradient_length", corner * scale, side * scale)

    def outline(picture: Picture) -> Picture:
        lines = Window(call, [picture.planes[Y]], (1, 1)).plane
        grey = {place: Flat(0.0, picture.planes[place].size, lines).plane for place in CHROMA}
        return picture.changed({Y: lines, **grey})

    return in_yuv(clip.picture, outline)
