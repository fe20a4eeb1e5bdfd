"""Works out what a headerless file holds, from the flags and its name."""

import os
from array import array
from dataclasses import replace

from clproc.errors import ClprocError, UsageError
from clproc.media.describing import DEFAULT_RATE, check_rate, check_size, named_pixel
from clproc.media.names import parse_raw_name
from clproc.media.options import InputOptions
from clproc.messages import Messages
from clproc.video.format import VideoFormat, untagged
from clproc.video.pixels import PIXEL_FORMATS, PixelFormat

DEFAULT_PIXEL = PIXEL_FORMATS["yuv420p"]

_USUAL_SIZES = (
    *((7680, 4320), (4096, 2160), (3840, 2160), (2560, 1600), (2560, 1440), (2048, 1080)),
    *((1920, 1088), (1920, 1080), (1440, 1080), (1280, 720), (1024, 768), (960, 540)),
    *((854, 480), (832, 480), (720, 576), (720, 486), (720, 480), (704, 576), (640, 480)),
    *((640, 360), (416, 240), (352, 288), (352, 240), (320, 240), (320, 180), (176, 144)),
)
_USUAL_PIXELS = ("yuv420p", "yuv420p10le", "yuv422p", "yuv422p10le", "yuv444p", "gray")
_MOST_SUGGESTIONS = 5


def raw_format(
    name: str, length: int | None, options: InputOptions, messages: Messages
) -> VideoFormat:
    """Flags beat the name. `length` is the file's, where it has one."""
    stated = parse_raw_name(name)
    if options.pix_fmt:
        pixel = named_pixel(options.pix_fmt)[0]
    elif stated.names_pixel and stated.pixel() is None:
        raise UsageError(f"{name} names an unknown pixel format; give --pix-fmt")
    else:
        pixel = stated.pixel() or DEFAULT_PIXEL
    size = options.size or stated.size
    if size is None:
        fitting = _fitting(length, pixel, None) if length else ""
        raise UsageError(f"{name} is raw video of unknown size; give --size WxH{fitting}")
    rate = options.fps or stated.rate or DEFAULT_RATE
    check_size(*size, name)
    check_rate(rate, name)
    from_name = {
        f"{size[0]}x{size[1]}": not options.size,
        f"{rate} frames/s": stated.rate and not options.fps,
        pixel.name: stated.names_pixel and not options.pix_fmt,
        f"matrix {stated.matrix}": stated.matrix and not options.matrix,
    }
    if taken := [text for text, is_taken in from_name.items() if is_taken]:
        messages.note(f"{name}: {', '.join(taken)}, from its name")
    video = untagged(*size, pixel, rate)
    return video.tagged(matrix=stated.matrix) if stated.matrix else video


def uneven_length_error(name: str, length: int, video: VideoFormat) -> ClprocError:
    size = (video.width, video.height)
    return ClprocError(
        f"{name} is not a whole number of {size[0]}x{size[1]} {video.pixel.name} frames "
        f"({length // video.frame_bytes} and {length % video.frame_bytes} bytes over); check "
        f"--size and --pix-fmt{_fitting(length, video.pixel, size)}, "
        "or add --salvage if it is truncated"
    )


def looks_deeper(descriptor: int, video: VideoFormat) -> bool:
    """Whether the first luma samples overflow their depth, as P010 does if read as yuv420p10le."""
    pixel = video.pixel
    if pixel.depth in (8, 16):
        return False
    length = min(video.plane_bytes[0], 8192)
    samples = array("H", os.pread(descriptor, length, 0).ljust(length, b"\0"))
    unused = 0xFFFF ^ (((1 << pixel.depth) - 1) << pixel.shift)
    if pixel.shift:
        # Some hardware leaves noise in the low bits; a picture wholly below black is no noise.
        return max(samples) < 1 << pixel.depth and any(sample & unused for sample in samples)
    return any(sample & unused for sample in samples)


def _fitting(length: int, pixel: PixelFormat, size: tuple[int, int] | None) -> str:
    """Names the usual sizes and formats of which `length` is a whole number of frames."""

    def fits(video: VideoFormat) -> bool:
        return length % video.frame_bytes == 0

    videos = [untagged(width, height, pixel, DEFAULT_RATE) for width, height in _USUAL_SIZES]
    found = [f"{video.width}x{video.height}" for video in videos if fits(video)]
    del found[_MOST_SUGGESTIONS:]
    if size:
        given = untagged(*size, pixel, DEFAULT_RATE)
        found += [name for name in _USUAL_PIXELS if fits(replace(given, pixel=PIXEL_FORMATS[name]))]
    return f" (these fit: {', '.join(found)})" if found else ""
