"""Plans raw, Y4M and discarded output."""

import os
from dataclasses import replace
from fractions import Fraction
from typing import override

from clproc.errors import UsageError
from clproc.media import fitting, y4m
from clproc.media.atomic import is_stream, write_error
from clproc.media.destination import STANDARD, Request, TimedDestination
from clproc.media.file_sink import FileSink
from clproc.media.names import RAW_EXTENSIONS, extension, parse_raw_name, renamed_for
from clproc.media.options import OutputOptions
from clproc.media.pipe_sink import DiscardingSink, PipeSink
from clproc.media.raw import DEFAULT_PIXEL
from clproc.media.streams import Sink
from clproc.video.format import VideoFormat
from clproc.video.pixels import PixelFormat

_COLOUR_TAGS = ("matrix", "primaries", "transfer")


class Discarded(TimedDestination):
    def __init__(self, request: Request) -> None:
        super().__init__(request, fitting.as_requested(request.video, request.options), "any")

    @override
    def open_sink(self, time_base: Fraction) -> Sink:
        return DiscardingSink()


class Uncompressed(TimedDestination):
    def __init__(self, request: Request, video: VideoFormat, is_y4m: bool) -> None:
        super().__init__(request, video, "none")
        self._header = y4m.header(self.written) if is_y4m else b""
        self._marker = y4m.FRAME if is_y4m else b""

    @override
    def open_sink(self, time_base: Fraction) -> Sink:
        path = self.request.path
        if path != STANDARD and not is_stream(path):
            with self.request.pending() as output:
                return FileSink(output, self._header, self._marker, self.format.frame_bytes)
        try:
            descriptor = os.dup(1) if path == STANDARD else os.open(path, os.O_WRONLY)
        except OSError as error:
            raise write_error(self.request.name, error) from None
        return PipeSink(self.request.name, descriptor, self._header, self._marker)


def plan_y4m(request: Request) -> TimedDestination:
    refuse_encoder_options(request.options, request.name)
    video = fitting.fitted(request, y4m.PIXELS, "Y4M")
    has_siting = video.pixel == DEFAULT_PIXEL
    video = fitting.sited(video, request.source.format, y4m.SITINGS.values() if has_siting else ())
    is_sited = has_siting and video.chroma_loc in y4m.SITINGS.values()
    _warn_of_losses(request, video, _COLOUR_TAGS if is_sited else (*_COLOUR_TAGS, "chroma_loc"))
    return Uncompressed(request, video, is_y4m=True)


def named_by(path: str, video: VideoFormat, options: OutputOptions) -> OutputOptions:
    """With the pixel format that a raw output's name asks for, unless a flag gives one."""
    if extension(path) not in RAW_EXTENSIONS or (
        options.out_pix_fmt and not options.pixel_is_preset
    ):
        return options
    pixel = parse_raw_name(path).pixel_for(fitting.as_requested(video, options))
    return replace(options, out_pix_fmt=pixel.name) if pixel else options


def _tell_of_named(request: Request, pixel: PixelFormat) -> None:
    """A name that is silent on depth or chroma reads as 8 bits or 4:2:0, which may surprise."""
    before, stated = request.video.pixel, parse_raw_name(request.path)
    unstated = {"bit depth": not stated.depth, "chroma resolution": not stated.chroma}
    lost = [what for what in fitting.losses(before, pixel) if unstated.get(what)]
    text = f"{request.path} is {pixel.name}, from its name"
    if lost and not stated.layout:
        request.messages.warn(f"{text}, which loses {' and '.join(lost)}")
    else:
        request.messages.note(text)


def plan_raw(request: Request) -> TimedDestination:
    refuse_encoder_options(request.options, request.name)
    path = request.path
    options = named_by(path, request.video, request.options)
    video = fitting.requested(replace(request, options=options))
    if options != request.options:
        _tell_of_named(request, video.pixel)
    video = fitting.sited(video, request.source.format, ())
    written = replace(video, rate=request.options.out_fps or video.rate)
    stated = parse_raw_name(path)
    if wrong := stated.contradictions(written):
        remedy = f"name it {renamed_for(path, written)}"
        if (pixel := stated.pixel_for(video)) and pixel != video.pixel:
            remedy += ", or leave out --out-pix-fmt"
        claims = " and ".join(os.path.basename(path)[slice(*stated.spans[what])] for what in wrong)
        raise UsageError(
            f"the name {path} says {claims}, but it would hold {video.width}x{video.height} "
            f"{video.pixel.name} at {written.rate} frames/s; {remedy}"
        )
    if not stated.size or (stated.pixel() or DEFAULT_PIXEL) != video.pixel:
        request.messages.note(
            f"read {path} with --size {video.width}x{video.height} "
            f"--pix-fmt {video.pixel.name} --fps {written.rate}"
        )
    tags = {*_COLOUR_TAGS, "range", "chroma_loc", "sar", "field_order"} - stated.spans.keys()
    _warn_of_losses(request, video, tuple(tags))
    return Uncompressed(request, video, is_y4m=False)


def refuse_encoder_options(options: OutputOptions, name: str) -> None:
    if options.encoder_is_preset:
        return
    if options.codec not in (None, "rawvideo") or options.crf is not None or options.encoder_args:
        raise UsageError(
            f"{name} is uncompressed, so --codec, --crf and --encoder-args do not apply; "
            "leave them out, or write a .mp4 or .mkv file"
        )


def _warn_of_losses(request: Request, video: VideoFormat, unwritten: tuple[str, ...]) -> None:
    fitting.warn_of_unrecorded(video, unwritten, request.name, request.messages)
    dropped = request.source.extras(audio=request.options.audio != "none")
    fitting.warn_of_dropped(dropped + fitting.hdr_metadata(video), request.name, request.messages)
