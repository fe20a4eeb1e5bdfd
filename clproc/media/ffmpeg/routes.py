"""The two ways from frames to the ffmpeg that writes the output: as packets, or raw."""

import shlex
from dataclasses import dataclass
from fractions import Fraction

from clproc.media import fitting
from clproc.media.decoding.facts import CAPTIONS
from clproc.media.ffmpeg.encoder import Feed
from clproc.media.ffmpeg.encoder_args import Option
from clproc.media.ffmpeg.encoders import IN_PYAV
from clproc.media.ffmpeg.encoding import Encoding
from clproc.media.ffmpeg.matroska import RawFrames
from clproc.media.ffmpeg.settings import as_words
from clproc.messages import Messages

# It will not even repack or scale a frame of another matrix, which is tagged after the filters.
_SWSCALE_MATRICES = ("rgb", "bt709", "bt470bg", "smpte170m", "smpte240m", "fcc", "bt2020nc")


@dataclass(frozen=True)
class Route:
    feed: Feed
    input: list[str]
    """The arguments for ffmpeg's stdin."""
    output: list[str]
    """Those for the video in the output."""
    given: list[Option]
    """What is left for ffmpeg of the user's options."""


def open_route(encoding: Encoding, messages: Messages) -> Route:
    if route := _as_packets(encoding, messages):
        return route
    fitting.warn_of_dropped([CAPTIONS] * bool(encoding.captions), encoding.name, messages)
    return _raw(encoding)


def _as_packets(encoding: Encoding, messages: Messages) -> Route | None:
    if encoding.encoder not in IN_PYAV:
        return None
    from clproc.media.ffmpeg import in_process

    if not in_process.suits(encoding):
        return None
    try:
        feed = in_process.Packets(encoding)
    except in_process.REFUSALS:
        return None  # PyAV gives only an error number, and ffmpeg will say what is wrong.
    messages.detail(f"PyAV encodes with {encoding.encoder} {shlex.join(as_words(feed.options))}")
    # Muxers ask an intra codec's profile and depth, which ffmpeg learns by decoding a frame.
    probing = ["-probesize", "32"] if feed.is_intra else ["-nofind_stream_info"]
    timing = {"r": str(encoding.video.rate), "time_base": _ratio(encoding.tick)}
    options = {"c": "copy", "field_order": feed.field_order} | encoding.tags | timing
    reading = ["-f", "mov", "-fflags", "+noparse+nofillin", *probing]
    return Route(feed, reading, as_words(options, "0"), feed.others)


def _raw(encoding: Encoding) -> Route:
    rate, tags, settings = encoding.video.rate, encoding.tags, encoding.settings
    # Where input and output are tagged alike, ffmpeg finds nothing to convert.
    read_as, last = dict(tags), ""
    if tags.get("colorspace", "bt709") not in _SWSCALE_MATRICES:
        matrix = read_as.pop("colorspace")
        last = f"format={settings.video['pix_fmt']},setparams=colorspace={matrix}"
    reading = ["-f", "matroska", "-nofind_stream_info", *as_words(read_as, "0")]
    if encoding.is_counted:
        reading += ["-r", str(rate)]
    if encoding.times == "constant":
        timing = {"fps_mode": "cfr", "r": str(rate)}
    else:
        tick = 1 / rate if encoding.times == "none" else encoding.tick
        timing = {"fps_mode": "passthrough", "enc_time_base": _ratio(tick)}
    graph = settings.graph(paletted=encoding.encoder == "gif", last=last)
    options = {"c": encoding.encoder, "filter": graph} | settings.video | tags | timing
    feed = RawFrames(encoding.video, encoding.tick)
    return Route(feed, reading, as_words(options, "0"), settings.others)


def _ratio(value: Fraction) -> str:
    return f"{value.numerator}/{value.denominator}"
