"""Cutting a picture down, and adding a border to it."""

from dataclasses import replace

from clproc.effects.declare import Clip, effect
from clproc.effects.graphics import colour_in
from clproc.effects.grid import cropped, grid_of, placed
from clproc.effects.parameters import REQUIRED, Colour, Integer, Size
from clproc.errors import UsageError
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane
from clproc.video.format import MAX_SIDE, VideoFormat

type Pair = tuple[int, int]


def _offset(video: VideoFormat, inner: Pair, outer: Pair, x: int | None, y: int | None) -> Pair:
    """Where the smaller rectangle lies in the larger."""
    if inner[0] > outer[0] or inner[1] > outer[1]:
        raise UsageError("{}x{} does not fit in {}x{}".format(*inner, *outer))
    offsets = []
    for name, given, step, small, large in zip(
        "xy", (x, y), grid_of(video), inner, outer, strict=True
    ):
        room = large - small
        offset = room // 2 // step * step if given is None else given
        nearest = min((offset + step // 2) // step, room // step) * step
        if offset > room:
            raise UsageError(
                f"{name}={offset} reaches past the edge; the most that fits is {nearest}"
            )
        if offset % step:
            grid = "field" if name == "y" and video.interlaced else "chroma"
            raise UsageError(
                f"{name}={offset} is off the {grid} grid, which needs a multiple of {step}; "
                f"the nearest that fits is {nearest}"
            )
        offsets.append(offset)
    return offsets[0], offsets[1]


@effect(
    Size("size", REQUIRED, "The size of the part that is kept."),
    Integer("x", None, 0, MAX_SIDE, "Its left edge; centred if not given."),
    Integer("y", None, 0, MAX_SIDE, "Its top edge; centred if not given."),
    example="200x120",
)
def crop(clip: Clip, size: Pair, x: int | None, y: int | None) -> Picture:
    """Keeps a rectangle of the picture, exactly.

    The offsets must lie on the chroma grid, and in interlaced video on the fields' too.
    """
    video = clip.picture.video
    whole = video.width, video.height
    offset = _offset(video, size, whole, x, y)
    return clip.picture if size == whole else cropped(clip.picture, offset, size)


@effect(
    Size("size", REQUIRED, "The size with the border."),
    Integer("x", None, 0, MAX_SIDE, "The picture's left edge; centred if not given."),
    Integer("y", None, 0, MAX_SIDE, "The picture's top edge; centred if not given."),
    Colour("color", "black", "The border's colour."),
    example="320x240,color=navy",
)
def pad(
    clip: Clip, size: Pair, x: int | None, y: int | None, color: tuple[float, float, float]
) -> Picture:
    """Puts the picture, exactly, in an opaque border.

    The offsets must lie on the chroma grid, and in interlaced video on the fields' too.
    """
    picture, video = clip.picture, clip.picture.video
    whole = video.width, video.height
    offset = _offset(video, whole, size, x, y)
    padded = replace(video, width=size[0], height=size[1])
    fill = (*colour_in(video, color), 1.0)

    def bordered(plane: Plane, place: int) -> Plane:
        return placed(picture, place, offset, padded.channel_size("yuva"[place]), fill[place])

    return picture if size == whole else picture.each(picture.present, bordered, padded)
