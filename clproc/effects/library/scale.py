"""Resizing."""

from dataclasses import replace
from fractions import Fraction

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Choice, Size
from clproc.errors import UsageError
from clproc.plan.calls import Call
from clproc.plan.convert import resized
from clproc.plan.picture import Picture
from clproc.plan.resample import FILTERS
from clproc.video.format import MAX_SIDE, VideoFormat


def _nearest(length: Fraction, multiple: int) -> int:
    return max(int(length / multiple + Fraction(1, 2)), 1) * multiple


def _following(size: tuple[int, int], aspect: Fraction) -> tuple[int, int]:
    width, height = size
    if width < 0:
        return _nearest(height * aspect, -width), height
    return width, _nearest(width / aspect, -height)


def _fitted(box: tuple[int, int], video: VideoFormat, aspect: Fraction) -> tuple[int, int]:
    """Square pixels come from stretching one side, so that the other keeps all its samples."""
    if aspect < 1 and box[0] > box[1]:
        box = box[1], box[0]
    most = (
        box[0] if video.sar > 1 else min(box[0], video.width),
        box[1] if video.sar < 1 else min(box[1], video.height),
    )
    width = min(Fraction(most[0]), most[1] * aspect)
    # Encoders of 4:2:0 need each field's height to be even.
    sides = zip((width, width / aspect), most, (2, 4 if video.interlaced else 2), strict=True)
    across, down = (min(_nearest(side, n), max(limit // n, 1) * n) for side, limit, n in sides)
    return across, down


def _on_colours(picture: Picture, function: str) -> Picture:
    for place in picture.colour:
        picture = picture.per_pixel([place], Call("effects/scale.cl", function))
    return picture


def _check_one_size(size: object, fit: object, **_: object) -> None:
    if size and fit:
        raise UsageError("size and fit are both set; give only one, or change the one that is set")
    if not size and not fit:
        raise UsageError(
            "give either a size, as in scale:1280x720, or a box, as in scale:fit=1280x720"
        )


@effect(
    Size("size", None, "The new size. -1 follows the display aspect; -2 also keeps it even.", True),
    Size("fit", None, "A box to shrink into, which turns for portrait video."),
    Choice("filter", "lanczos", tuple(FILTERS), "Lanczos has 3 lobes; bicubic is Catmull-Rom."),
    example="160x90",
    check=_check_one_size,
)
def scale(
    clip: Clip, size: tuple[int, int] | None, fit: tuple[int, int] | None, filter: str
) -> Picture:
    """Resizes the picture.

    The filter widens when shrinking, and chroma keeps its siting. A full WxH keeps the display
    aspect through the SAR; the other forms give square pixels. `fit` stretches anamorphic video
    to its shape as far as the box allows, and otherwise only shrinks. It gives even sizes, in
    interlaced video for each field.

    Linear floats with highlights above 1 are resized by their logarithm, since a sharp filter
    would ring a highlight with black. `bilinear` and `nearest` work on the light itself.
    """
    video = clip.picture.video
    aspect = video.width * video.sar / video.height
    sar = Fraction(1)
    if size is None:
        assert fit is not None
        width, height = _fitted(fit, video, aspect)
    elif min(size) < 0:
        width, height = _following(size, aspect)
    else:
        width, height = size
        sar = aspect * height / width
    if max(width, height) > MAX_SIDE:
        raise UsageError(f"{width}x{height} is past the limit of {MAX_SIDE} pixels a side")
    scaled = replace(video, width=width, height=height)
    scaled = scaled if sar == video.sar else scaled.tagged(sar=sar)
    kind = FILTERS[filter]
    rings = kind.radius > 1 and (width, height) != (video.width, video.height)
    if not (rings and video.exceeds_white):
        return resized(clip.picture, scaled, kind)
    compressed = _on_colours(clip.picture, "compress_highlights")
    return _on_colours(resized(compressed, scaled, kind), "expand_highlights")
