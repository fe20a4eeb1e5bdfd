"""Fits the chain's result to what an output can hold, and says what that costs."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from clproc.errors import UsageError
from clproc.media.describing import named_pixel
from clproc.media.destination import Request
from clproc.media.options import OutputOptions
from clproc.messages import Messages
from clproc.video.colour_tags import same_matrix
from clproc.video.format import VideoFormat, guess_matrix, usual_range
from clproc.video.pixels import PIXEL_FORMATS, PixelFormat

_SRGB = "iec61966-2-1"
_MOST_PLAYED = PIXEL_FORMATS["yuv420p"]
_ORDINARY_PRIMARIES = ("bt709", "smpte170m", "bt470bg", "smpte240m")


def with_pixel(video: VideoFormat, pixel: PixelFormat) -> VideoFormat:
    """The same pictures in another pixel format, with the range and curve that are usual for it."""
    was_rgb = video.pixel.family == "rgb"
    result = replace(video, pixel=pixel, premultiplied=pixel.is_float and pixel.alpha)
    if pixel.is_float and video.transfer != "linear":
        # An EXR that states no primaries has BT.709's. Wider colours become negative samples.
        result = replace(result, mastering=None, light_level=None)
        result = result.tagged(transfer="linear", primaries="bt709", matrix="bt709")
    elif video.is_scene_linear and not pixel.is_float:
        transfer = "bt709" if pixel.family == "yuv" else _SRGB
        result = result.tagged(transfer=transfer, primaries=video.primaries)
    if pixel.is_float:
        return result.tagged(range="pc")
    if pixel.family == "rgb" and not was_rgb:
        return result.tagged(range="pc")
    if was_rgb and pixel.family == "yuv":
        is_wide = video.primaries == "bt2020" and "matrix" in video.guessed
        matrix = "bt2020nc" if is_wide else video.matrix
        return result.tagged(range="tv", matrix=matrix, chroma_loc="left")
    return result


def as_requested(video: VideoFormat, options: OutputOptions) -> VideoFormat:
    """Applies --out-pix-fmt."""
    if not options.out_pix_fmt:
        return video
    pixel, full_range = named_pixel(options.out_pix_fmt)
    video = with_pixel(video, pixel)
    return video.tagged(range="pc") if full_range else video


def requested(request: Request) -> VideoFormat:
    """The chain's result in --out-pix-fmt. Its name shows fewer bits, but hardly a lost alpha."""
    video = as_requested(request.video, request.options)
    if request.video.pixel.alpha and not video.pixel.alpha:
        warn_of_dropped(["alpha"], request.name, request.messages)
    warn_of_clipping(request.video, video, request.messages)
    return video


def fitted(request: Request, held: Sequence[PixelFormat], holder: str) -> VideoFormat:
    """The chain's result in the format among `held` that loses least, and then wastes least."""
    video, options = requested(request), request.options
    wanted = video.pixel
    # FFV1 lists floats too, but writes them only in its experimental version.
    held = [pixel for pixel in held if not pixel.is_float] or held
    pixel = wanted if wanted in held else min(held, key=lambda pixel: _cost(wanted, pixel))
    if pixel.planar() == wanted.planar():
        return with_pixel(video, pixel)
    if options.out_pix_fmt and not options.pixel_is_preset:
        raise UsageError(f"{holder} cannot hold {wanted.name}; try --out-pix-fmt {pixel.name}")
    lost = losses(wanted, pixel)
    if options.lossless and (lost or pixel.family != wanted.family):
        remedy = "write a .mkv file"
        if wanted.is_float:
            remedy = f"write .exr files, or add --out-pix-fmt {pixel.name}"
        raise UsageError(f"{holder} cannot hold {wanted.name} losslessly; {remedy}")
    text = f"{holder} cannot hold {wanted.name}, so the output is {pixel.name}"
    if lost:
        text += f", which loses {' and '.join(lost)}"
    if pixel.family == "yuv" and pixel.sub_y == 1 and _MOST_PLAYED in held and not pixel.alpha:
        text += f"; more players take --out-pix-fmt {_MOST_PLAYED.name}"
    request.messages.warn(text)
    result = with_pixel(video, pixel)
    warn_of_clipping(request.video, result, request.messages)
    return result


def warn_of_clipping(before: VideoFormat, after: VideoFormat, messages: Messages) -> None:
    if before.exceeds_white and not (after.is_scene_linear or after.hdr):
        messages.warn(
            f"the input's highlights reach {before.peak:.3g} times white, and are clipped; "
            "-e tonemap keeps them"
        )


def sited(video: VideoFormat, source: VideoFormat, recorded: Collection[str]) -> VideoFormat:
    """Chroma that the chain moved to a siting that cannot be recorded is resampled to one that can.

    The source's own siting stays, so that untouched pixels come back exactly.
    """
    if video.chroma_loc in recorded or video.chroma_loc == source.chroma_loc:
        return video
    return video.tagged(chroma_loc="left")


def misguessed(video: VideoFormat, tags: Collection[str]) -> list[str]:
    """Those of these tags that a reader would guess wrongly, were they not written."""
    is_yuv = video.pixel.family == "yuv"
    # Readers differ in how far one tag of HDR or BT.2020 makes them assume the others.
    is_wide = video.is_bt2020_or_hdr
    by_size = guess_matrix(video.width, video.height)
    wrong = {
        "matrix": is_yuv and (is_wide or not same_matrix(video.matrix, by_size)),
        "range": video.range != usual_range(video.pixel),
        "primaries": is_wide or video.primaries not in _ORDINARY_PRIMARIES,
        "transfer": video.hdr or (video.transfer == "linear") != video.pixel.is_float,
        "chroma_loc": is_yuv and video.siting("u") != replace(video, chroma_loc="left").siting("u"),
        "sar": video.sar != 1,
        "field_order": video.interlaced,
    }
    return [tag for tag, is_wrong in wrong.items() if is_wrong and tag in tags]


def warn_of_unrecorded(
    video: VideoFormat, tags: Collection[str], name: str, messages: Messages
) -> None:
    flags = [f"--{tag.replace('_', '-')} {getattr(video, tag)}" for tag in misguessed(video, tags)]
    if flags:
        messages.warn(
            f"{name} cannot record all of the video's tags, and a reader would guess them "
            f"wrongly; read it with {' '.join(flags)}"
        )


def hdr_metadata(video: VideoFormat) -> list[str]:
    """Its name, for a list of what an output cannot hold."""
    return ["HDR10 mastering metadata"] if video.mastering or video.light_level else []


def warn_of_dropped(dropped: Sequence[str], name: str, messages: Messages) -> None:
    if dropped:
        messages.warn(f"{name} does not keep the input's {', '.join(dropped)}")


def losses(wanted: PixelFormat, pixel: PixelFormat) -> list[str]:
    return [what for what, amount in _amounts_lost(wanted, pixel).items() if amount]


def _amounts_lost(wanted: PixelFormat, pixel: PixelFormat) -> dict[str, int]:
    """Worst first."""
    has_colour = wanted.family != "gray"
    coarser = max(pixel.sub_x // wanted.sub_x, 1) * max(pixel.sub_y // wanted.sub_y, 1) - 1
    return {
        "colour": has_colour and pixel.family == "gray",
        "alpha": wanted.alpha and not pixel.alpha,
        "chroma resolution": has_colour * coarser,
        "bit depth": max(wanted.depth - pixel.depth, 0),
    }


def _cost(wanted: PixelFormat, pixel: PixelFormat) -> tuple[int, ...]:
    return (
        *_amounts_lost(wanted, pixel).values(),
        pixel.family != wanted.family,
        pixel.alpha,
        sum(pixel.plane_bytes(4, 4)),
        pixel.depth,
        pixel != wanted,
        pixel != pixel.planar(),
    )
