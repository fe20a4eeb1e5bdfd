"""A still over the video."""

import math
from pathlib import Path

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Distance, File, Length, Number
from clproc.effects.stills import Patch, on_plane, placed
from clproc.errors import UsageError
from clproc.media.stills import read_still
from clproc.plan.calls import Call, Sheet
from clproc.plan.picture import COLOUR, A, Picture
from clproc.plan.stages import PerPixel, Plane


def _rounded(length: float) -> int:
    return math.floor(length + 0.5)


def _offset(distance: Distance, whole: int, length: int) -> int:
    gap = _rounded(abs(distance.pixels(whole)))
    return whole - length - gap if distance.negative else gap


def _painting(function: str, patch: Patch) -> Call:
    sheets = [Sheet(np.pad(channel, 1)) for channel in np.moveaxis(patch.values, -1, 0)]
    return Call("effects/overlay.cl", function, *sheets, patch.left - 1, patch.top - 1)


def _check_width(width: Distance | None, **_: object) -> None:
    if width and width.pixels(1) <= 0:
        raise UsageError("width must be above 0")


@effect(
    File("file", "A still, such as a PNG with alpha."),
    Length("x", "0", "From the left edge; if negative, from the right edge, and -0 is flush."),
    Length("y", "0", "From the top edge; if negative, from the bottom edge."),
    Length("width", None, "Resizes the still, keeping its shape on screen."),
    Number("opacity", 1, 0, 1, "Multiplies the still's alpha."),
    example="samples/logo.png,width=20%,x=-3%,y=-5%",
    check=_check_width,
    read_file=read_still,
)
def overlay(
    clip: Clip, file: Path, x: Distance, y: Distance, width: Distance | None, opacity: float
) -> Picture:
    """Draws a still, such as a logo, over the video.

    Percentages are of the frame's width, or for `y` its height. The still may reach past the
    frame. Its colours are taken as BT.709 and converted to the video's; on PQ and HLG its white is
    reference white, 203 cd/m2. It is resized with premultiplied alpha, so edges get no fringe.
    Samples that it does not cover stay exactly as they are.
    """
    picture, video, still = clip.picture, clip.picture.video, read_still(file)
    size = still.shape[1], still.shape[0]
    if width:
        across = max(_rounded(width.pixels(video.width)), 1)
        size = across, max(_rounded(across * float(video.sar) * size[1] / size[0]), 1)
    if opacity == 0:
        return picture
    corner = _offset(x, video.width, size[0]), _offset(y, video.height, size[1])
    shown = placed(still, video, size, corner)
    if shown is None:
        clip.messages.warn(
            f"overlay: {file.name} lies outside the {video.width}x{video.height} frame; "
            "check x and y"
        )
        return picture
    patch = shown._replace(values=shown.values * np.float32(opacity))
    if video.pixel.alpha and not video.premultiplied:
        call = _painting("paint_over_alpha", patch)
        return picture.per_pixel([*COLOUR, A], call, positional=True)

    def painted(plane: Plane, place: int) -> Plane:
        call = _painting("paint_over", on_plane(patch, video, place))
        return PerPixel(call, [plane], positional=True).plane

    return picture.each(picture.present, painted)
