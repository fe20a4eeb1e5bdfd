"""Conversions between colour spaces, and from HDR to SDR."""

import math
from dataclasses import replace

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.formats import holding
from clproc.effects.parameters import Choice, Number, Tag
from clproc.errors import UsageError
from clproc.plan.calls import Affine, Argument, Call, Const
from clproc.plan.convert import converted
from clproc.plan.picture import COLOUR, Picture
from clproc.video import colour, light
from clproc.video.format import VideoFormat

_LIGHT = "effects/light.cl"
# As light.cl numbers them. A plain power is 0.
_CURVES = {light.SRGB: 1, light.PQ: 2, light.HLG: 3}
# Metadata below this many cd/m2 is a placeholder.
_LEAST_PEAK = 100

Factors = tuple[float, ...]


def _curve(video: VideoFormat, direction: int, hlg_peak: float = light.HLG_PEAK) -> list[Argument]:
    """A curve and its shape, towards light if `direction` is 1 and away from it if -1."""
    if video.transfer == light.HLG:
        exponent = light.hlg_gamma(hlg_peak) ** direction - 1
        return [Const(_CURVES[light.HLG]), (*light.luminance_weights(video.primaries), exponent)]
    if video.transfer not in light.GAMMAS | _CURVES:
        raise light.unconvertible("transfer", video.transfer)
    exponent = light.GAMMAS.get(video.transfer, 1) ** direction
    return [Const(_CURVES.get(video.transfer, 0)), (0, 0, 0, exponent)]


def _to_light(
    video: VideoFormat, primaries: str, unit: float, hlg_peak: float = light.HLG_PEAK
) -> list[Argument]:
    """What `planes_to_light` takes, for light in which 1 is `unit` cd/m2."""
    gain = _full_signal(video, hlg_peak) / unit
    onward = colour.affine(light.between_primaries(video.primaries, primaries) * gain)
    return [Affine(colour.to_rgb(video)), *_curve(video, 1, hlg_peak), Affine(onward)]


def _full_signal(video: VideoFormat, hlg_peak: float = light.HLG_PEAK) -> float:
    """The cd/m2 of a signal of 1."""
    return {light.PQ: light.PQ_PEAK, light.HLG: hlg_peak}.get(video.transfer, light.REFERENCE_WHITE)


def _stated_peak(video: VideoFormat) -> float:
    brightest = video.light_level[0] if video.light_level else 0
    mastered = video.mastering.max_luminance if video.mastering else 0
    stated = next((peak for peak in (brightest, mastered) if peak >= _LEAST_PEAK), light.HLG_PEAK)
    return min(stated, light.PQ_PEAK) if video.transfer == light.PQ else light.HLG_PEAK


def _light_of(video: VideoFormat) -> tuple[object, object]:
    """Equal for tags that differ in name alone."""
    return (
        light.CHROMATICITIES.get(video.primaries, video.primaries),
        light.GAMMAS.get(video.transfer, video.transfer),
    )


@effect(
    Tag("matrix", None, "The new matrix: bt601, bt709, bt2020 and others."),
    Tag("range", None, "The new range: tv (limited) or pc (full)."),
    Tag("primaries", None, "The new primaries."),
    Tag("transfer", None, "The new curve: bt709, srgb, linear, pq, hlg and others."),
    example="bt2020,primaries=bt2020",
)
def colorspace(clip: Clip, **tags: str | None) -> Picture:
    """Converts to another matrix, range, set of primaries or transfer curve, and tags the result.

    What is not given stays as it is. To correct a wrong tag without converting, use --matrix,
    --range, --primaries or --transfer.

    Primaries and curves are converted in display light, with BT.1886's gamma of 2.4 for BT.709,
    BT.601 and BT.2020. Colours that the new space cannot show are clipped. SDR goes into PQ or
    HLG with its white at 203 cd/m2, as in BT.2408, and has 10 bits unless --out-pix-fmt says
    otherwise. PQ and HLG meet on a display of 1000 cd/m2. From HDR to SDR, use `tonemap`.
    """
    before = clip.picture.video
    video = before.tagged(**{tag: value for tag, value in tags.items() if value})
    if video == before:
        return clip.picture
    if _light_of(video) == _light_of(before):
        return converted(clip.picture, video)
    if before.hdr and not video.hdr:
        raise UsageError("the input is HDR, and its highlights would clip; put -e tonemap first")
    if video.transfer != before.transfer:
        video = replace(video, mastering=None, light_level=None)
    if video.hdr and not before.hdr:
        video = replace(video, pixel=holding(video.pixel, depth=max(video.pixel.depth, 10)))
    if video.transfer == light.HLG and _stated_peak(before) > light.HLG_PEAK:
        clip.messages.warn(
            f"colorspace: the input reaches {_stated_peak(before):g} cd/m2, "
            f"and HLG clips what is above {light.HLG_PEAK:g}"
        )
    inward = _to_light(before, video.primaries, _full_signal(video))
    outward = *_curve(video, -1), Affine(colour.from_rgb(video))
    call = Call(_LIGHT, "convert_light", *inward, *outward)
    return clip.picture.per_pixel(COLOUR, call, video=video)


def _bt2390(peak: float, white: float) -> tuple[Factors, Factors]:
    """The report's spline in PQ, fitted by a polynomial in stops: see `rolled_off`."""
    if peak <= white:
        return (0, 0, 0, 0), (0, 0, 0, 0)
    top = light.pq_signal(peak)
    limit = light.pq_signal(white) / top
    start = 1.5 * limit - 0.5
    knee = float(light.pq_luminance(start * top))
    shares = (1 - np.cos(np.linspace(0, np.pi, 32))) / 2
    t = (light.pq_signal(knee * (peak / knee) ** shares) / top - start) / (1 - start)
    # With that start, the Hermite spline is this one cube.
    results = light.pq_luminance((limit - (limit - start) * (1 - t) ** 3) * top)
    rise = np.linalg.lstsq(shares[:, None] ** np.arange(1, 7), np.log2(results / knee))[0]
    return (math.log2(knee / white), 1 / math.log2(peak / knee), *rise[4:]), tuple(rise[:4])


def _rational(curve: str, peak: float) -> tuple[Factors, Factors]:
    """The factors of `compressed`, scaled so that the peak becomes 1."""
    if curve == "reinhard":
        above, below = (1 / peak**2, 1.0), (0.0, 1.0, 1.0)
    else:
        # Hable's curve with its offset multiplied out, and his exposure bias of 2.
        above, below = (0.14 * 4, 2 / 60), (0.15 * 4, 0.5 * 2, 0.06)
    at_peak = float(peak * np.polyval(above, peak) / np.polyval(below, peak))
    return (above[0] / at_peak, above[1] / at_peak, peak, 0), (*below, 0)


@effect(
    Choice(
        "curve",
        "bt2390",
        ("bt2390", "hable", "reinhard"),
        "bt2390 changes only the highlights; the others are darker, and keep more of them.",
    ),
    Number(
        "peak",
        None,
        _LEAST_PEAK,
        light.PQ_PEAK,
        "The cd/m2 that become white. For PQ the default is MaxCLL, else the mastering "
        "display's peak, else 1000. For HLG it is the display's peak, 1000 by default.",
    ),
    Number("white", light.REFERENCE_WHITE, 80, 1000, "SDR's white in cd/m2; lower is brighter."),
)
def tonemap(clip: Clip, curve: str, peak: float | None, white: float) -> Picture:
    """Converts PQ or HLG video to BT.709 SDR.

    Colours outside BT.709 lose saturation at constant luminance until they fit. The curve then
    acts on the largest of red, green and blue, and the others follow in proportion, which keeps
    the hue. The result is tagged BT.709, has no HDR metadata, and has 8 bits unless --out-pix-fmt
    says otherwise. SDR input passes unchanged.
    """
    before = clip.picture.video
    if not before.hdr:
        return clip.picture
    pixel = holding(before.pixel, depth=8)
    video = replace(before, pixel=pixel, mastering=None, light_level=None).tagged(
        matrix="bt709",
        primaries="bt709",
        transfer="bt709",
        range="tv" if pixel.family == "yuv" else before.range,
    )
    peak = peak or _stated_peak(before)
    has_knee = curve == "bt2390"
    factors = _bt2390(peak, white) if has_knee else _rational(curve, max(peak / white, 1))
    arguments = *_to_light(before, "bt709", white, peak), Const(has_knee * 1), *factors
    call = Call(
        (_LIGHT, "effects/tonemap.cl"), "map_tones", *arguments, Affine(colour.from_rgb(video))
    )
    return clip.picture.per_pixel(COLOUR, call, video=video)
