"""Fades from and to a colour."""

from fractions import Fraction
from typing import Any

from clproc.effects.declare import Clip, effect
from clproc.effects.graphics import colour_in
from clproc.effects.parameters import Colour, Parsed
from clproc.errors import UsageError
from clproc.plan.calls import Call, Moment, Timed
from clproc.plan.picture import Picture
from clproc.plan.stages import PerPixel, Plane
from clproc.video.spelling import parse_time


def _time(name: str, default: str | None, help: str) -> Parsed[Fraction]:
    return Parsed(name, default, parse_time, "seconds or [HH:]MM:SS.s", help)


def _last_frame(clip: Clip) -> Fraction:
    if clip.duration is None:
        raise UsageError(
            "the input does not say how long it is; "
            "give the time at which the fade out ends, as in fade:out=1,end=1:30"
        )
    return clip.duration - 1 / clip.picture.video.rate


def _rise(given: Fraction | None, out: Fraction | None) -> Fraction | None:
    return Fraction(1) if given is None and out is None else given


def _check_times(
    out: Fraction | None, start: Fraction, end: Fraction | None, **keyword: Any
) -> None:
    if end is not None and not out:
        raise UsageError("`end` needs the length of the fade out, as in fade:out=1,end=1:30")
    if start and not _rise(keyword["in"], out):
        raise UsageError("`start` is for the fade in; to place a fade out, give its `end`")


@effect(
    _time("in", None, "How long the fade in takes. With neither `in` nor `out` it is 1 second."),
    _time("out", None, "How long the fade out takes."),
    Colour("color", "black", "What the picture fades from and to."),
    _time("start", "0", "When the fade in starts. Earlier frames are the colour."),
    _time("end", None, "When the fade out ends, by default at the last frame."),
    example="0.5,out=0.5",
    check=_check_times,
)
def fade(
    clip: Clip,
    out: Fraction | None,
    color: tuple[float, float, float],
    start: Fraction,
    end: Fraction | None,
    **keyword: Any,
) -> Picture:
    """Fades in from a colour, out to it, or both.

    The mix is linear in time and in R'G'B'. Times count from the first frame that is processed.
    A pipe has no known length, so a fade out on one needs `end`. Alpha and sound stay as they are.
    """
    rise = _rise(keyword["in"], out)
    # Each ramp is the time at which nothing shows, and the signed time until all does.
    ramps = [(float(start), float(rise))] if rise else []
    if out:
        ramps.append((float(_last_frame(clip) if end is None else end), -float(out)))
    if not ramps:
        return clip.picture

    def shown(moment: Moment) -> float:
        return max(0.0, min(1.0, *((moment.seconds - zero) / length for zero, length in ramps)))

    def faded(plane: Plane, place: int) -> Plane:
        value = colour_in(clip.picture.video, color)[place]
        rest = Timed(lambda moment: value * (1 - shown(moment)))
        return PerPixel(Call("math.cl", "scale_and_offset", Timed(shown), rest), [plane]).plane

    return clip.picture.each(clip.picture.colour, faded)
