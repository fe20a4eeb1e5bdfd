"""Stereoscopic layouts."""

from dataclasses import replace

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.grid import cropped, grid_of
from clproc.effects.parameters import Choice
from clproc.errors import UsageError
from clproc.plan.calls import Affine, Call
from clproc.plan.picture import COLOUR, Picture, U
from clproc.plan.stages import PerPixel, Plane, Sampled
from clproc.video import colour
from clproc.video.format import VideoFormat

_JOINS = {"sbs": "eyes_side_by_side", "tab": "eyes_top_and_bottom", "rows": "eyes_in_rows"}

# Eric Dubois's least-squares projection for red-cyan glasses.
_LEFT = np.array([[0.456, 0.500, 0.176], [-0.040, -0.038, -0.016], [-0.015, -0.021, -0.005]])
_RIGHT = np.array([[-0.043, -0.088, -0.002], [0.378, 0.734, -0.018], [-0.072, -0.113, 1.226]])


def _check_seam(video: VideoFormat, layout: str) -> None:
    """`video` holds both eyes."""
    axis = int(layout != "sbs")
    length, multiple = (video.width, video.height)[axis], 2 * grid_of(video)[axis]
    if length % multiple:
        raise UsageError(
            f"{layout} needs a {('width', 'height')[axis]} that is a multiple of {multiple}, so "
            f"that both eyes lie on the grid, and it would be {length}; crop or scale first"
        )


def _eyes(picture: Picture, layout: str) -> tuple[Picture, Picture]:
    _check_seam(picture.video, layout)
    width, height = picture.video.width, picture.video.height
    size = (width // 2, height) if layout == "sbs" else (width, height // 2)
    second = width - size[0], height - size[1]
    return cropped(picture, (0, 0), size), cropped(picture, second, size)


def _joined(left: Picture, right: Picture, layout: str) -> Picture:
    eye = left.video
    if layout == "rows" and eye.interlaced:
        raise UsageError("rows would mix the fields of interlaced video; put deinterlace first")
    both = (
        replace(eye, width=2 * eye.width)
        if layout == "sbs"
        else replace(eye, height=2 * eye.height)
    )
    _check_seam(both, layout)

    def join(plane: Plane, place: int) -> Plane:
        size = both.channel_size("yuva"[place])
        call = Call("effects/framing.cl", _JOINS[layout])
        return Sampled(call, [plane, right.planes[place]], size, chooses=True).plane

    return left.each(left.present, join, both.tagged(sar=2 * eye.sar) if layout == "rows" else both)


def _anaglyph(left: Picture, right: Picture) -> Picture:
    video = left.video
    shares = [colour.compose(colour.to_rgb(video), colour.affine(m)) for m in (_LEFT, _RIGHT)]
    call = Call("effects/anaglyph.cl", "anaglyph", *map(Affine, [*shares, colour.from_rgb(video)]))
    inputs = [eye.planes[place] for eye in (left, right) for place in COLOUR]
    mixed = PerPixel(call, inputs, results=3, block=left.subsampling(U))
    return left.changed(dict(zip(COLOUR, mixed.planes, strict=True)))


@effect(
    Choice("out", "anaglyph", ("anaglyph", *_JOINS, "left", "right"), "What to make of the eyes."),
    Choice("in", "sbs", ("sbs", "tab"), "Side by side or top and bottom, with the left eye first."),
)
def stereo3d(clip: Clip, out: str, **layout: str) -> Picture:
    """Composes the two eyes of stereoscopic video.

    The anaglyph is Dubois red-cyan, on R'G'B'. The other layouts move samples exactly; `rows`
    doubles the SAR to keep the picture's shape. For half-width input that does not say so, give
    `--sar 2`.
    """
    left, right = _eyes(clip.picture, layout["in"])
    if out == "anaglyph":
        return _anaglyph(left, right)
    unjoined = {"left": left, "right": right, layout["in"]: clip.picture}
    return unjoined.get(out) or _joined(left, right, out)
