"""Moves chroma against luma."""

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Number
from clproc.plan.calls import Call
from clproc.plan.convert import Grid, in_yuv, regridded
from clproc.plan.picture import CHROMA, Picture, U
from clproc.plan.stages import Sampled


@effect(
    Number("x", 0, -256, 256, "To the right, in luma pixels."),
    Number("y", 0, -256, 256, "Down, in luma pixels."),
    example="6,y=2",
)
def chromashift(clip: Clip, x: float, y: float) -> Picture:
    """Moves the chroma, to undo the colour bleed of tape or a wrong siting.

    Fractions of a sample are interpolated with Catmull-Rom, and whole samples move exactly.
    """

    def shift(picture: Picture) -> Picture:
        first, spacing = Grid.of(picture.video, U)
        steps = x / spacing[0], y / spacing[1] / (2 if picture.video.interlaced else 1)
        if all(step.is_integer() for step in steps):
            call = Call("effects/framing.cl", "slid", *map(int, steps))
            return picture.each(CHROMA, lambda p, _: Sampled(call, [p], p.size, chooses=True).plane)
        moved = Grid((first[0] + x, first[1] + y), spacing)
        return picture.each(CHROMA, lambda plane, n: regridded(plane, moved, picture.video, n))

    return in_yuv(clip.picture, shift) if x or y else clip.picture
