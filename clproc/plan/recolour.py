"""Changes of matrix, primaries and transfer curve."""

from clproc.plan.calls import Affine, Call
from clproc.plan.picture import CHROMA, COLOUR, Picture, U, Y
from clproc.plan.stages import PerPixel
from clproc.video import colour, light
from clproc.video.colour_tags import same_matrix
from clproc.video.format import VideoFormat

_FILE = "light.cl"
# The curves that light.cl has functions for. The rest are plain powers.
CURVES = {light.SRGB: "srgb", light.PQ: "pq", light.HLG: "hlg"} | {
    transfer: "video" for transfer, gamma in light.GAMMAS.items() if gamma == light.VIDEO_GAMMA
}


def _is_shown_as_srgb(video: VideoFormat, other: VideoFormat) -> bool:
    """Viewers show linear floats through sRGB's curve. Using it for all SDR, both ways, brings
    stills and video alike back from an EXR as they went in."""
    return other.is_scene_linear and CURVES.get(video.transfer) in ("video", "srgb")


def _curve(video: VideoFormat, to: str, hlg_peak: float) -> list[Call]:
    """The steps to "light" from the video's signal, or to its "signal" from light."""
    direction = 1 if to == "light" else -1
    if video.is_scene_linear:
        return []
    if video.transfer not in CURVES:
        if video.transfer not in light.GAMMAS:
            raise light.unconvertible("transfer", video.transfer)
        return [Call(_FILE, "to_power", light.GAMMAS[video.transfer] ** direction)]
    if (CURVES[video.transfer], to) == ("video", "signal"):
        return [Call(_FILE, "to_video_stops"), Call(_FILE, "to_signal_from_stops")]
    steps = [Call(_FILE, f"to_{CURVES[video.transfer]}_{to}")]
    if video.transfer == light.HLG:
        exponent = light.hlg_gamma(hlg_peak) ** direction - 1
        shape = (*light.luminance_weights(video.primaries), exponent)
        steps.append(Call(_FILE, "apply_system_gamma", shape))
    return steps[::direction]


def in_light(
    picture: Picture, work: list[Call], video: VideoFormat, hlg_peak: float = light.HLG_PEAK
) -> Picture:
    """Runs steps on the light of every pixel. `hlg_peak` is that of the input's display.

    They fuse into one kernel. As stages of their own, each is a short loop over a block, whose
    turns a CPU overlaps; one long function would leave it waiting on each result.
    """
    before = picture.video
    decode, encode = _curve(before, "light", hlg_peak), _curve(video, "signal", light.HLG_PEAK)
    if _is_shown_as_srgb(before, video):
        decode = [Call(_FILE, "to_srgb_light")]
    if _is_shown_as_srgb(video, before):
        encode = [Call(_FILE, "to_exact_srgb_signal")]
    y, u, v = picture.planes[:3]
    block = picture.subsampling(U)
    entry = "planes_to_unclipped_rgb" if before.is_scene_linear else "planes_to_rgb"
    there = Call(_FILE, entry, Affine(colour.to_rgb(before)))
    rgb = PerPixel(there, [y, y, y, u, v], results=3, block=block).planes
    for step in (*decode, *work, *encode):
        rgb = PerPixel(step, rgb).planes
    back = Call(_FILE, "rgb_to_planes", Affine(colour.from_rgb(video)))
    planes = PerPixel(back, [rgb[0], u, v, *rgb[1:]], results=3, block=block).planes
    return picture.changed(dict(zip(COLOUR, planes, strict=True)), video)


def between(
    video: VideoFormat, primaries: str, unit: float, hlg_peak: float = light.HLG_PEAK
) -> Affine:
    """From the video's light to that of other primaries, in which 1 is `unit` cd/m2."""
    gain = _full_signal(video, hlg_peak) / unit
    return Affine(colour.affine(light.between_primaries(video.primaries, primaries) * gain))


def _full_signal(video: VideoFormat, hlg_peak: float = light.HLG_PEAK) -> float:
    """The cd/m2 of a signal of 1."""
    return {light.PQ: light.PQ_PEAK, light.HLG: hlg_peak}.get(video.transfer, light.REFERENCE_WHITE)


def relit(picture: Picture, video: VideoFormat) -> Picture:
    """The same light in another curve and primaries. Only floats keep what lies outside them."""
    function = "transform" if video.is_scene_linear else "transform_and_clip"
    gamut = Call(_FILE, function, between(picture.video, video.primaries, _full_signal(video)))
    return in_light(picture, [gamut], video)


def rematrixed(picture: Picture, video: VideoFormat) -> Picture:
    """Grey stays grey, so the new chroma needs no luma, and is worked out at its own size."""
    if video.pixel.family != "yuv" or same_matrix(picture.video.matrix, video.matrix):
        return picture.changed({}, video)
    matrix = colour.compose(colour.to_rgb(picture.video), colour.from_rgb(video))
    call = Call("math.cl", "transform", Affine(matrix))
    luma = PerPixel(call, picture.planes[:3], results=1, block=picture.subsampling(U))
    turn = Call(_FILE, "transform_chroma", tuple(matrix[1:, 1:3].flat))
    return picture.per_pixel(CHROMA, turn).changed({Y: luma.plane}, video)
