"""Conversions between colour spaces, and from HDR to SDR."""

from dataclasses import replace

from clproc.effects.declare import Clip, effect
from clproc.effects.formats import holding
from clproc.effects.parameters import Choice, Number, Tag
from clproc.effects.tone_curves import tone_curve
from clproc.errors import UsageError
from clproc.media.fitting import warn_of_clipping
from clproc.plan.alpha import straightened
from clproc.plan.calls import Call
from clproc.plan.picture import Picture
from clproc.plan.recolour import CURVES, between, in_light, relit, rematrixed
from clproc.video import colour, light
from clproc.video.format import VideoFormat

_FILE = "effects/tonemap.cl"
_MATRICES = (*colour.LUMA_WEIGHTS, "ycgco")
# Metadata below this many cd/m2 is a placeholder.
_LEAST_PEAK = 100


def _stated_peak(video: VideoFormat) -> float:
    if video.is_scene_linear:
        return video.peak * light.REFERENCE_WHITE
    brightest = video.light_level[0] if video.light_level else 0
    mastered = video.mastering.max_luminance if video.mastering else 0
    stated = next((peak for peak in (brightest, mastered) if peak >= _LEAST_PEAK), light.HLG_PEAK)
    return min(stated, light.PQ_PEAK) if video.transfer == light.PQ else light.HLG_PEAK


def _default_peak(video: VideoFormat) -> float:
    """Floats state none. Twice the first frame's stops above white leave room for later frames,
    and keep its own highlights off the curve's flat end."""
    if video.is_scene_linear:
        return min(_stated_peak(video) * video.peak, light.PQ_PEAK)
    return _stated_peak(video)


def _light_of(video: VideoFormat) -> tuple[object, object]:
    """Equal for tags that differ in name alone."""
    return (
        light.CHROMATICITIES.get(video.primaries, video.primaries),
        light.GAMMAS.get(video.transfer, video.transfer),
    )


@effect(
    Tag("matrix", None, "The new matrix: bt601, bt709, bt2020 and others.", _MATRICES),
    Tag("range", None, "The new range: tv (limited) or pc (full)."),
    Tag("primaries", None, "The new primaries.", light.CHROMATICITIES),
    Tag(
        "transfer",
        None,
        "The new curve: bt709, srgb, linear, pq, hlg and others.",
        CURVES | light.GAMMAS,
    ),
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

    Linear floats, as from an EXR, meet SDR through sRGB's curve. Giving them any `transfer` makes
    them 16-bit integers, so `transfer=linear` keeps the display curve out of a PNG or TIFF.
    """
    before = clip.picture.video
    video = before.tagged(**{tag: value for tag, value in tags.items() if value})
    if not (before.pixel.is_float and tags["transfer"]):
        return _recoloured(clip, video)
    warn_of_clipping(before, video, clip.messages)
    clip = replace(clip, picture=straightened(clip.picture))
    picture = _recoloured(clip, replace(video, premultiplied=False))
    pixel = holding(before.pixel, depth=before.pixel.whole_depth)
    return picture.changed({}, replace(picture.video, pixel=pixel))


def _recoloured(clip: Clip, video: VideoFormat) -> Picture:
    before = clip.picture.video
    if video == before:
        return clip.picture
    if _light_of(video) == _light_of(before):
        return rematrixed(clip.picture, video)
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
    return relit(clip.picture, video)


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
        "display's peak, else 1000. For HLG it is the display's peak, 1000 by default. For floats, "
        "where 1 is 203, it is twice as many stops above that as the first frame reaches.",
    ),
    Number("white", light.REFERENCE_WHITE, 100, 1000, "SDR's white in cd/m2; lower is brighter."),
)
def tonemap(clip: Clip, curve: str, peak: float | None, white: float) -> Picture:
    """Converts PQ, HLG or linear floats to BT.709 SDR.

    Colours outside BT.709 lose saturation at constant luminance until they fit. The curve then
    acts on the largest of red, green and blue, and the others follow in proportion, which keeps
    the hue. The result is tagged BT.709, has no HDR metadata, and has 8 bits unless --out-pix-fmt
    says otherwise. SDR input passes unchanged. So do floats whose first frame stays within 0 to 1,
    unless `peak` is given.
    """
    before = clip.picture.video
    if not (before.hdr or before.exceeds_white or (before.is_scene_linear and peak)):
        return clip.picture
    pixel = holding(before.pixel, depth=8)
    video = replace(before, pixel=pixel, mastering=None, light_level=None, premultiplied=False)
    video = video.tagged(
        matrix="bt709",
        primaries="bt709",
        transfer="bt709",
        range="tv" if pixel.family == "yuv" else before.range,
    )
    peak = peak or _default_peak(before)
    steps = [
        Call(_FILE, "fit_into_gamut", between(before, "bt709", white, peak)),
        Call(_FILE, "compress_tones", *tone_curve(curve, peak, white).factors()),
    ]
    if before.is_scene_linear:
        steps.insert(
            0, Call(_FILE, "make_visible", (*light.luminance_weights(before.primaries), 0))
        )
    return in_light(straightened(clip.picture), steps, video, peak)
