"""Checks what is said of an input, by its header or by the user, against the limits."""

from dataclasses import replace
from fractions import Fraction

from clproc.errors import ClprocError, UsageError
from clproc.media.options import InputOptions
from clproc.video.colour_tags import TAG_VALUES, tag_value
from clproc.video.format import MAX_SIDE, VideoFormat
from clproc.video.pixels import PixelFormat, pixel_format

DEFAULT_RATE = Fraction(25)
MAX_RATE = 100_000
MAX_TERM = 2**31 - 1
"""ffmpeg's ratios are pairs of 32-bit integers."""


def check_size(width: int, height: int, owner: str, error: type[ClprocError] = ClprocError) -> None:
    if not (1 <= width <= MAX_SIDE and 1 <= height <= MAX_SIDE):
        raise error(f"{owner}: a frame of {width}x{height} is not 1 to {MAX_SIDE} pixels a side")


def check_rate(rate: Fraction, owner: str, error: type[ClprocError] = ClprocError) -> None:
    if not 0 < rate <= MAX_RATE or max(rate.numerator, rate.denominator) > MAX_TERM:
        raise error(
            f"{owner}: a rate of {rate} frames/s is out of range; "
            f"give a simple ratio above 0 and up to {MAX_RATE}, such as 30000/1001"
        )


def named_pixel(name: str) -> tuple[PixelFormat, bool]:
    """The format, and whether its name says full range, as ffmpeg's yuvj420p does."""
    plain = name.lower().replace("yuvj", "yuv")
    return pixel_format(plain), plain != name.lower()


def check_input_options(options: InputOptions) -> None:
    if options.size:
        check_size(*options.size, "--size", UsageError)
    if options.fps is not None:
        check_rate(options.fps, "--fps", UsageError)
    if options.sar is not None and options.sar <= 0:
        raise UsageError("--sar must be above 0")
    if options.start is not None and options.start_frame is not None:
        raise UsageError("give either --start or --start-frame, not both")
    if options.duration is not None and options.frames is not None:
        raise UsageError("give either --duration or --frames, not both")
    if any(start and start < 0 for start in (options.start, options.start_frame)):
        raise UsageError("--start and --start-frame cannot be negative")
    if any(length is not None and length <= 0 for length in (options.duration, options.frames)):
        raise UsageError("--duration and --frames must be above 0")


def as_described(video: VideoFormat, options: InputOptions, name: str) -> VideoFormat:
    """The input's format, with the user's word taken over the file's."""
    if options.size and options.size != (video.width, video.height):
        raise UsageError(
            f"{name} is {video.width}x{video.height}, and --size only describes raw input; "
            "to resize it, use -e scale"
        )
    if options.pix_fmt:
        pixel, full_range = named_pixel(options.pix_fmt)
        if pixel != video.pixel:
            raise UsageError(
                f"{name} is {video.pixel.name}, and --pix-fmt only describes raw input; "
                "to convert it, use --out-pix-fmt"
            )
        if full_range:
            video = video.tagged(range="pc")
    said = {tag: getattr(options, tag) for tag in TAG_VALUES}
    video = video.tagged(**{tag: tag_value(tag, text) for tag, text in said.items() if text})
    if options.sar:
        video = video.tagged(sar=options.sar)
    return replace(video.guessed_again(), rate=options.fps or video.rate)
