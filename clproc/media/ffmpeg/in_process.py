"""Encodes with PyAV, so that only packets cross the pipe, where ffmpeg would write the same."""

import errno
import re
from collections import deque
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, override

import av
import av.filter
import numpy as np
from av.codec.context import Flags, ThreadType

from clproc.errors import ClprocError
from clproc.media.descriptors import Buffers, Stopped
from clproc.media.ffmpeg import fragments, process
from clproc.media.ffmpeg.captioning import captioned
from clproc.media.ffmpeg.containers import QUICKTIME
from clproc.media.ffmpeg.encoder import Feed
from clproc.media.ffmpeg.encoder_args import Option
from clproc.media.ffmpeg.encoders import DNXHR_MOST_QMAX
from clproc.media.ffmpeg.encoding import Encoding, coded_mastering, stated_sar
from clproc.media.options import X264_PRESET_PATTERN
from clproc.media.streams import Planes, between
from clproc.video.format import VideoFormat

REFUSALS = (av.FFmpegError, ValueError, OverflowError)

# The encoders, each with the muxers that make the same file of its copied packets.
_MUXERS = {
    "libx264": (*QUICKTIME, "matroska", "mpegts"),
    "dnxhd": ("mov", "mxf", "matroska"),
    "prores_ks": ("mov", "mxf", "matroska"),
}
# Options that the ffmpeg program hands to the encoder and does nothing else with.
_CODEC_OPTIONS = {
    "libx264": (
        "preset tune profile level crf crf_max qp b maxrate minrate bufsize g keyint_min bf refs "
        "sc_threshold b_strategy qmin qmax qcomp coder trellis slices aq-mode aq-strength psy "
        "psy-rd rc-lookahead weightb weightp b-pyramid mbtree deblock aud nal-hrd threads "
        "x264-params x264opts"
    ),
    "dnxhd": "profile threads",
    "prores_ks": "profile q vendor bits_per_mb mbs_per_slice quant_mat alpha_bits threads",
}
# Those that mean the same whether the video is encoded or copied.
_MUXING_OPTIONS = re.compile(
    r"[asd]n|a[cr]|(map_)?metadata|map_chapters|disposition|timecode|movflags|brand|write_tmcd"
)
_OTHER_STREAMS = re.compile(r"[asdt](:.*)?")
# x264 reports a bad preset, tuning or profile straight to stderr, so it is never shown one.
_X264_PRESETS = re.compile(X264_PRESET_PATTERN)
_X264_TUNINGS = re.compile(
    r"(film|animation|grain|stillimage|psnr|ssim|fastdecode|zerolatency)"
    r"([,+](fastdecode|zerolatency))*"
)
_X264_PROFILES = ("baseline", "main", "high")
# Not HQX: PyAV's libavcodec scales it otherwise than ffmpeg 7 to 9, which read it 17 dB worse.
_DNXHR_PROFILES = ("dnxhr_lb", "dnxhr_sq", "dnxhr_hq", "dnxhr_444")
_FINEST_TIMESCALE = 1 << 21
"""In which a frame may still last a quarter of an hour."""
_LAMBDA_A_QUANTISER = 118
_FIELD_ORDERS = {"progressive": "progressive", "tff": "tb", "bff": "bt"}
_FRAME_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")


def suits(encoding: Encoding) -> bool:
    """Whether the video can be encoded here."""
    encoder, video, settings = encoding.encoder, encoding.video, encoding.settings
    if encoding.muxer not in _MUXERS.get(encoder, ()) or settings.filters:
        return False
    options, others = _parted(encoding)
    return (
        encoding.tick.denominator <= _FINEST_TIMESCALE
        and settings.video["pix_fmt"] == video.pixel.name
        and all(_is_for_muxer(option.name, option.specifier) for option in others)
        and (encoder != "dnxhd" or _dnxhr_takes(options))
        and (encoder != "libx264" or _x264_takes(options, video))
        and not process.is_older(fragments.LEAST_LIBAVFORMAT)
    )


def _parted(encoding: Encoding) -> tuple[dict[str, str], list[Option]]:
    """The encoder's options, and those of the user's that are left."""
    settings, names = encoding.settings, _CODEC_OPTIONS[encoding.encoder].split()
    options = {name: value for name, value in settings.video.items() if name != "pix_fmt"}
    others = []
    for option in settings.others:
        if option.is_for_video and option.name in names:
            options[option.name] = option.value
        else:
            others.append(option)
    return options, others


def _is_for_muxer(name: str, specifier: str) -> bool:
    return bool(_MUXING_OPTIONS.fullmatch(name) or _OTHER_STREAMS.fullmatch(specifier))


def _dnxhr_takes(options: Mapping[str, str]) -> bool:
    cannot_abort = options["qmax"].isdecimal() and int(options["qmax"]) <= DNXHR_MOST_QMAX
    return cannot_abort and options["profile"] in _DNXHR_PROFILES


def _x264_takes(options: Mapping[str, str], video: VideoFormat) -> bool:
    if "profile" in options:
        is_lossy = re.fullmatch(r"[1-9][\d.]*", options.get("qp", options.get("crf", "1")))
        is_plain = is_lossy and video.pixel.name == "yuv420p" and not video.interlaced
        if not is_plain or "x264opts" in options or options["profile"] not in _X264_PROFILES:
            return False
    return bool(
        _X264_PRESETS.fullmatch(options.get("preset", "medium"))
        and _X264_TUNINGS.fullmatch(options.get("tune", "film"))
    )


@dataclass
class _Copy:
    """A frame in aligned memory, which is used again and again: fresh pages are slow."""

    frame: av.VideoFrame
    planes: Planes
    busy_until: int = 0
    """The encoder may read it until it has given this many packets."""


class Packets(Feed):
    """Raises one of `REFUSALS` as it is made, if the encoder does not take its options."""

    def __init__(self, encoding: Encoding) -> None:
        video, tick = encoding.video, encoding.tick
        self._name, self._video, self._tick = encoding.name, video, tick
        self.options, self.others = _parted(encoding)
        self.is_intra = encoding.encoder != "libx264"
        context = _opened(encoding, self.options | encoding.tags)
        self._context: av.VideoCodecContext | None = context
        self._tags = {tag: getattr(context, tag) for tag in _FRAME_TAGS}
        self.field_order = _FIELD_ORDERS[video.field_order]
        self._marker = _field_marker(video, tick) if video.interlaced else None
        code = context.codec_tag if self.is_intra else "avc1"
        self._header = fragments.header(video, code, context.extradata or b"", tick.denominator)
        self._captions = encoding.captions
        self._copies: list[_Copy] = []
        self._sent = self._received = 0
        self._last: int | None = None
        self._durations: dict[int, int] = {}
        self._waiting: deque[av.Packet[Any]] = deque()

    @override
    def keep(self, planes: Planes) -> Planes:
        return self._copy(planes).planes

    @override
    def frame(self, time: int, planes: Planes) -> Generator[Buffers]:
        if self._last is None:
            yield [self._header]
        else:
            time = max(time, self._last + 1)  # A packet is matched with its frame by its time.
        self._close_last(time)
        copy = next((copy for copy in self._copies if copy.planes is planes), None)
        # The intra codecs read a frame later, on their own threads. x264 copies it at once.
        if copy is None and (self.is_intra or planes[0].readonly):
            copy = self._copy(planes)
        frame = copy.frame if copy else self._wrapped(planes)
        frame.pts = time
        if self._marker:
            self._marker.vpush(frame)
            frame = self._marker.vpull()
        self._sent += 1
        if copy and self.is_intra:
            copy.busy_until = self._sent
        yield from self._encoded(frame)

    @override
    def end(self, time: int) -> Generator[Buffers]:
        self._close_last(time)
        yield from self._encoded(None)

    @override
    def close(self) -> None:
        """The encoder's threads end with the last reference to it, so no local name holds one."""
        self._context = None
        self._copies = []

    def _close_last(self, time: int) -> None:
        if self._last is not None:
            self._durations[self._last] = max(time - self._last, 0)
        self._last = time

    def _encoded(self, frame: av.VideoFrame | None) -> Generator[Buffers]:
        """A packet waits until its duration is known, which the next frame's time tells."""
        yield from self._ready()
        try:
            for packet in self._encoder().encode_lazy(frame):
                self._received += 1
                self._waiting.append(packet)
                yield from self._ready()
        except av.FFmpegError as error:
            raise ClprocError(
                f"cannot write {self._name}: the encoder failed: {self._cause(error)}"
            ) from None

    def _cause(self, error: av.FFmpegError) -> str:
        """PyAV gives only a number, and DNxHR has one use for this one."""
        if self._encoder().name == "dnxhd" and error.errno == errno.EINVAL:
            return "a picture is too noisy for the bit rate of DNxHR; use --codec prores"
        return str(error.strerror)

    def _encoder(self) -> av.VideoCodecContext:
        if (context := self._context) is None:
            raise Stopped
        return context

    def _ready(self) -> Generator[Buffers]:
        while self._waiting and self._waiting[0].pts in self._durations:
            packet = self._waiting.popleft()
            assert packet.pts is not None and packet.dts is not None
            times = packet.pts, packet.dts, self._durations.pop(packet.pts)
            pts, dts, duration = (time * self._tick.numerator for time in times)
            if max(duration, pts - dts) > fragments.MAX_TICKS:
                raise ClprocError(
                    f"cannot write {self._name}: a frame lasts too long; --out-fps repeats it"
                )
            data: bytes | memoryview = memoryview(packet)
            if self._captions:
                shown = (time / self._tick.denominator for time in (pts, pts + duration))
                data = captioned(bytes(data), self._captions, *shown)
            yield [fragments.opening(len(data), pts, dts, duration, packet.is_keyframe), data]

    def _wrapped(self, planes: Planes) -> av.VideoFrame:
        return self._tagged(av.VideoFrame.from_dlpack(self._rows(planes), self._video.pixel.name))

    def _copy(self, planes: Planes) -> _Copy:
        copy = next((copy for copy in self._copies if copy.busy_until <= self._received), None)
        if copy is None:
            video = self._video
            frame = self._tagged(av.VideoFrame(video.width, video.height, video.pixel.name))
            copy = _Copy(frame, [memoryview(plane) for plane in frame.planes])
            self._copies.append(copy)
        for rows, plane in zip(self._rows(planes), copy.frame.planes, strict=True):
            strides = plane.line_size, rows.itemsize
            np.copyto(np.ndarray(rows.shape, rows.dtype, plane, strides=strides), rows)
        return copy

    def _rows(self, planes: Planes) -> list[np.ndarray[Any, Any]]:
        video, start, arrays = self._video, 0, []
        for channel, size in zip(video.pixel.planes, video.plane_bytes, strict=True):
            (plane,) = between(planes, start, start := start + size)
            samples = np.frombuffer(plane, f"u{video.pixel.sample_bytes}")
            arrays.append(samples.reshape(video.channel_size(channel)[::-1]))
        return arrays

    def _tagged(self, frame: av.VideoFrame) -> av.VideoFrame:
        for tag, value in self._tags.items():
            setattr(frame, tag, value)
        return frame


def _opened(encoding: Encoding, options: dict[str, str]) -> av.VideoCodecContext:
    video = encoding.video
    context = av.CodecContext.create(encoding.encoder, "w")
    assert isinstance(context, av.VideoCodecContext)
    context.width, context.height, context.pix_fmt = video.width, video.height, video.pixel.name
    context.time_base, context.framerate = encoding.tick, video.rate
    context.sample_aspect_ratio = stated_sar(video) or 0
    # As in the ffmpeg program. PyAV's own choice is slices, which cost speed and quality.
    context.thread_type, context.thread_count = ThreadType.AUTO, 0
    if encoding.muxer != "mpegts":  # It repeats the parameter sets in the stream.
        context.flags |= Flags.global_header
    if quantiser := options.pop("q", None):  # The ffmpeg program's own option.
        context.qscale = True
        options["global_quality"] = str(int(float(quantiser) * _LAMBDA_A_QUANTISER))
    if encoding.encoder == "libx264" and (light := _x264_hdr_metadata(video)):
        options["x264-params"] = ":".join(filter(None, (light, options.get("x264-params"))))
    context.options = dict(options)
    context.open()
    return context


def _x264_hdr_metadata(video: VideoFormat) -> str:
    """ffmpeg would take it from a frame's side data, which PyAV cannot set."""
    parameters = []
    if video.mastering:
        display = "mastering-display=G({},{})B({},{})R({},{})WP({},{})L({},{})"
        parameters.append(display.format(*coded_mastering(video.mastering)))
    if video.light_level:
        parameters.append("cll={},{}".format(*video.light_level))
    return ":".join(parameters)


def _field_marker(video: VideoFormat, tick: Fraction) -> av.filter.Graph:
    """Encoders take the field order from each frame, where only a filter can set it."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=video.width, height=video.height, format=video.pixel.name, time_base=tick
    )
    graph.link_nodes(source, graph.add("setfield", video.field_order), graph.add("buffersink"))
    graph.configure()
    return graph
