"""Chooses an output's container, its encoder and the format that the encoder is sent."""

from dataclasses import replace

from clproc.errors import UsageError
from clproc.media import fitting
from clproc.media.describing import named_pixel
from clproc.media.destination import Request
from clproc.media.ffmpeg import matroska
from clproc.media.ffmpeg.containers import CONTAINERS, Container
from clproc.media.ffmpeg.encoder_args import Option, parsed
from clproc.media.ffmpeg.encoders import LOSSLESS_STILLS, Encoder, video_encoder
from clproc.media.ffmpeg.formats import fourcc
from clproc.media.names import extension
from clproc.video.format import CHROMA_LOCATIONS, VideoFormat

_MATROSKA_SITINGS = ("left", "center", "topleft", "top")


def with_encoder_args(request: Request) -> tuple[Request, list[Option]]:
    """Takes `-c:v` as --codec and `-pix_fmt` as --out-pix-fmt, since much follows from them.

    The list is of the other options.
    """
    options, others = request.options, []
    for option in parsed(options.encoder_args):
        if option.name == "c" and option.specifier and option.is_for_video:
            options = replace(options, codec=option.value)
        elif option.name == "pix_fmt" and option.is_for_video and _is_on_device(option.value):
            options = replace(options, out_pix_fmt=option.value)
        else:
            others.append(option)
    return replace(request, options=options), others


def _is_on_device(pixel: str) -> bool:
    """Whether the device can make this format, and ffmpeg be sent it as it is."""
    try:
        return fourcc(named_pixel(pixel)[0]) is not None
    except UsageError:
        return False


def container_for(request: Request) -> Container:
    container = CONTAINERS.get(extension(request.path))
    if container is None:
        raise UsageError(
            f"the name {request.path} does not say what kind of file to write; "
            "end it with .mp4, .mkv, .mov, .webm, .y4m, .yuv, .png or the like"
        )
    return container


def encoder_for(request: Request, container: Container) -> Encoder:
    options = request.options
    default = container.encoder
    if fitting.as_requested(request.video, options).pixel.alpha:
        default = container.alpha_encoder or default
    if options.lossless and default not in LOSSLESS_STILLS:
        if "ffv1" not in container.holds:
            raise UsageError(f"--lossless is FFV1, which {request.path} cannot hold; use .mkv")
        default = "ffv1"
    encoder = video_encoder(options.codec or default)
    if options.lossless and (encoder.name != default or options.crf is not None):
        raise UsageError("--lossless chooses the codec and quality; leave out --codec and --crf")
    if container.video and encoder.codec not in container.video:
        raise UsageError(
            f"{request.path} cannot hold {encoder.codec}; "
            f"choose --codec from {', '.join(sorted(container.video))}, or write a .mkv file"
        )
    return encoder


def format_for(
    request: Request, container: Container, encoder: Encoder, profile: str | None
) -> VideoFormat:
    held = encoder.pixels_of(profile)
    is_rgb_picture = encoder.codec in (*LOSSLESS_STILLS, "gif")
    messages, options = request.messages, request.options
    if is_rgb_picture:
        held = [pixel for pixel in held if pixel.family != "yuv"]  # Few programs read YUV TIFF.
    if encoder.codec in ("vp8", "vp9"):
        # Their alpha rides beside the stream in Matroska; beyond 4:2:0 it is experimental.
        with_alpha = "yuva420p" if container.muxer in ("matroska", "webm") else None
        held = [pixel for pixel in held if not pixel.alpha or pixel.name == with_alpha]
    video = fitting.fitted(request, held, f"{encoder.name} {profile}" if profile else encoder.name)
    if video.pixel.family != "yuv":
        return video.tagged(range="pc") if is_rgb_picture else video
    if encoder.codec == "mjpeg":
        return video.tagged(range="pc", matrix="bt470bg", chroma_loc="center")
    if encoder.codec == "webp":
        return video.tagged(range="tv", matrix="bt470bg", chroma_loc="center")
    can_be_full = "range" in container.tags | encoder.tags and not encoder.is_always_limited
    if video.range == "pc" and not can_be_full and not options.lossless:
        messages.note(f"{request.path} cannot be tagged as full range, so it is made limited")
        video = video.tagged(range="tv")
    sitings = _MATROSKA_SITINGS if "chroma_loc" in container.tags else ()
    recorded = tuple(CHROMA_LOCATIONS) if "chroma_loc" in encoder.tags else sitings
    return fitting.sited(video, request.source.format, recorded)


def check_size(request: Request, video: VideoFormat, encoder: Encoder) -> None:
    across, down = encoder.size_grid(video)
    width, height = video.width, video.height
    if sizes := encoder.sizes_if_refused(width, height):
        raise UsageError(
            f"{request.path}: {encoder.name} cannot take {width}x{height}; "
            f"use -e scale or -e pad to make it {sizes}"
        )
    if width % across or height % down:
        smaller = f"{width - width % across}x{height - height % down}"
        larger = f"{width + -width % across}x{height + -height % down}"
        kind = f"{'interlaced ' * video.interlaced}{video.pixel.name}"
        raise UsageError(
            f"{request.path}: {encoder.name} cannot take the odd size {width}x{height} in {kind}; "
            f"add -e crop:{smaller} or -e pad:{larger}, or write .mkv with --lossless"
        )
    if video.frame_bytes > matroska.MAX_FRAME_BYTES:
        raise UsageError(
            f"{request.path}: a {width}x{height} {video.pixel.name} frame is more than the "
            "256 MiB that the encoder can be sent; scale it down, or write .y4m"
        )
