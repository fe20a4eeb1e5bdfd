"""Between straight and premultiplied alpha."""

from dataclasses import replace

from clproc.plan.calls import Call
from clproc.plan.picture import COLOUR, A, Picture


def _by_alpha(picture: Picture, function: str, premultiplied: bool) -> Picture:
    video = replace(picture.video, premultiplied=premultiplied)
    return picture.per_pixel([*COLOUR, A], Call("alpha.cl", function), video=video)


def straightened(picture: Picture) -> Picture:
    return _by_alpha(picture, "divide_by_alpha", False) if picture.video.premultiplied else picture


def premultiplied(picture: Picture) -> Picture:
    return picture if picture.video.premultiplied else _by_alpha(picture, "multiply_by_alpha", True)
