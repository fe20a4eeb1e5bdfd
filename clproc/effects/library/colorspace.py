"""Conversions between colour spaces, and from HDR to SDR."""

from dataclasses import replace

from clproc.effects.declare import Clip, effect
from clproc.effects.formats import holding
from clproc.effects.parameters import Choice, Number, Tag
from clproc.effects.tone_curves import tone_curve
from clproc.errors import UsageError
from clproc.plan.calls import Affine, Call
from clproc.plan.picture import CHROMA, COLOUR, Picture, U, Y
from clproc.plan.stages import PerPixel
from clproc.video import colour, light
from clproc.video.colour_tags import same_matrix
from clproc.video.format import VideoFormat

_FILES = ("effects/light.cl", "effects/tonemap.cl")
# The curves that light.cl has functions for. The rest are plain powers.
_CURVES = {light.SRGB: "srgb", light.PQ: "pq", light.HLG: "hlg"} | {
    transfer: "video" for transfer, gamma in light.GAMMAS.items() if gamma == light.VIDEO_GAMMA
}
_MATRICES = (*colour.LUMA_WEIGHTS, "ycgco")
# Metadata below this many cd/m2 is a placeholder.
_LEAST_PEAK = 100


def _transfer(video: VideoFormat, to: str, hlg_peak: float = light.HLG_PEAK) -> list[Call]:
    """The steps to "light" from the video's signal, or to its "signal" from light."""
    direction = 1 if to == "light" else -1
    if video.transfer not in _CURVES:
        if video.transfer not in light.GAMMAS:
            raise light.unconvertible("transfer", video.transfer)
        return [Call(_FILES, "to_power", light.GAMMAS[video.transfer] ** direction)]
    if (_CURVES[video.transfer], to) == ("video", "signal"):
        return [Call(_FILES, "to_video_stops"), Call(_FILES, "to_signal_from_stops")]
    steps = [Call(_FILES, f"to_{_CURVES[video.transfer]}_{to}")]
    if video.transfer == light.HLG:
        exponent = light.hlg_gamma(hlg_peak) ** direction - 1
        shape = (*light.luminance_weights(video.primaries), exponent)
        steps.append(Call(_FILES, "apply_system_gamma", shape))
    return steps[::direction]


def _through(picture: Picture, steps: list[Call], video: VideoFormat) -> Picture:
    """Runs steps on R'G'B' at every pixel.

    They fuse into one kernel. As stages of their own, each is a short loop over a block, whose
    turns a CPU overlaps; one long function would leave it waiting on each result.
    """
    y, u, v = picture.planes[:3]
    block = picture.subsampling(U)
    there = Call(_FILES, "planes_to_rgb", Affine(colour.to_rgb(picture.video)))
    rgb = PerPixel(there, [y, y, y, u, v], results=3, block=block).planes
    for step in steps:
        rgb = PerPixel(step, rgb).planes
    back = Call(_FILES, "rgb_to_planes", Affine(colour.from_rgb(video)))
    planes = PerPixel(back, [rgb[0], u, v, *rgb[1:]], results=3, block=block).planes
    return picture.changed(dict(zip(COLOUR, planes, strict=True)), video)


def _rematrixed(picture: Picture, video: VideoFormat) -> Picture:
    """Grey stays grey, so the new chroma needs no luma, and is worked out at its own size."""
    if video.pixel.family != "yuv" or same_matrix(picture.video.matrix, video.matrix):
        return picture.changed({}, video)
    matrix = colour.compose(colour.to_rgb(picture.video), colour.from_rgb(video))
    call = Call("math.cl", "transform", Affine(matrix))
    luma = PerPixel(call, picture.planes[:3], results=1, block=picture.subsampling(U))
    turn = Call(_FILES, "transform_chroma", tuple(matrix[1:, 1:3].flat))
    return picture.per_pixel(CHROMA, turn).changed({Y: luma.plane}, video)


def _between(
    video: VideoFormat, primaries: str, unit: float, hlg_peak: float = light.HLG_PEAK
) -> Affine:
    """From the video's light to that of other primaries, in which 1 is `unit` cd/m2."""
    gain = _full_signal(video, hlg_peak) / unit
    return Affine(colour.affine(light.between_primaries(video.primaries, primaries) * gain))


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
    Tag("matrix", None, "The new matrix: bt601, bt709, bt2020 and others.", _MATRICES),
    Tag("range", None, "The new range: tv (limited) or pc (full)."),
    Tag("primaries", None, "The new primaries.", light.CHROMATICITIES),
    Tag(
        "transfer",
        None,
        "The new curve: bt709, srgb, linear, pq, hlg and others.",
        _CURVES | light.GAMMAS,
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
    """
    before = clip.picture.video
    video = before.tagged(**{tag: value for tag, value in tags.items() if value})
    if video == before:
        return clip.picture
    if _light_of(video) == _light_of(before):
        return _rematrixed(clip.picture, video)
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
    gamut = Call(
        _FILES, "transform_and_clip", _between(before, video.primaries, _full_signal(video))
    )
    steps = [*_transfer(before, "light"), gamut, *_transfer(video, "signal")]
    return _through(clip.picture, steps, video)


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
    Number("white", light.REFERENCE_WHITE, 100, 1000, "SDR's white in cd/m2; lower is brighter."),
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
    steps = [
        *_transfer(before, "light", peak),
        Call(_FILES, "fit_into_gamut", _between(before, "bt709", white, peak)),
        Call(_FILES, "compress_tones", *tone_curve(curve, peak, white).factors()),
        *_transfer(video, "signal"),
    ]
    return _through(clip.picture, steps, video)
