"""Decodes packets with FFmpeg's own decoders."""

import heapq
import math
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import NamedTuple

import av
import av.filter
from av.codec.context import Flags

from clproc.errors import ClprocError
from clproc.media.decoding.complaints import listening
from clproc.media.decoding.contents import fraction
from clproc.media.decoding.cuda import Surface
from clproc.media.decoding.demuxer import Faults, Packet, Track, margins, time_of, video_packets
from clproc.media.decoding.watchdog import beat

# Only libvpx reads the alpha that Matroska keeps beside these codecs.
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
NO_PIXELS = {"skip_idct": "all", "skip_loop_filter": "all"}
"""Options for a decode that only what rides with the frames is wanted of."""
_DEEPEST_DELAY = 8
# The size in a sequence header, and the scanning and the chroma in its extension.
_MPEG2_SHAPE = re.compile(rb"\0\0\x01\xb3(...).*?\0\0\x01\xb5.(.)", re.DOTALL)


class Frame(NamedTuple):
    picture: av.VideoFrame | Surface
    time: int
    duration: int
    sar: Fraction | None = None
    damage: str | None = None
    """Evidence of it, in this frame or since the last."""


class _Losses:
    """Finds packets that gave no frame. A decoder need not report them, nor PyAV pass that on."""

    def __init__(self, track: Track) -> None:
        self._track = track
        self._due: list[int] = []
        self._end: int | None = None

    def expect(self, packet: Packet) -> None:
        if self._track.is_timed and packet.pts is not None and not packet.is_discard:
            heapq.heappush(self._due, packet.pts)

    def before(self, time: float, end: int | None) -> str | None:
        """Evidence of one since the last frame. `end` is None where a packet may be a field."""
        slack, is_lost = self._track.period / 4, False
        while self._due and self._due[0] < time - slack:
            due = heapq.heappop(self._due)
            is_lost |= self._end is not None and due > self._end - slack
        self._end = end
        return "a frame is missing" if is_lost else None


def decode(
    track: Track,
    packets: Iterator[Packet],
    faults: Faults,
    threaded: bool = True,
    options: dict[str, str] | None = None,
) -> Generator[Frame]:
    """In display order, at times that rise. Without `threaded`, no frame is decoded in advance."""
    first = next(packets, None)
    if first is None:
        return
    stream = first.stream
    assert isinstance(stream, av.VideoStream)
    context = _open_decoder(track, stream, threaded, options or {})
    sar = fraction(stream.sample_aspect_ratio)
    is_overruled = sar != fraction(stream.cctx.sample_aspect_ratio)
    last, end = None, 0 if track.is_bare else time_of(first) or 0
    losses = _Losses(track)

    def checked(packet: Packet) -> Packet:
        losses.expect(packet)
        # A splice looks like lost data too, so only a decoder that reports little needs this.
        if packet.is_corrupt and track.codec == "hevc":
            faults.damage = faults.damage or "a packet is damaged"
        if track.codec == "mjpeg" and not track.is_timed and _lacks_its_end(packet):
            faults.cut = faults.cut or "a JPEG picture lacks its end"
            faults.cut_stills.add(packet.pts)
        return packet

    sent = map(checked, chain([first], packets))
    if track.is_old_hqx and threaded:
        from clproc.media.decoding.old_hqx import decoded_again

        pictures = decoded_again(track, sent, partial(_decoded, context, faults=faults))
    else:
        pictures = _decoded(context, sent, faults)
    # After a seek, a decoder complains until it has found its footing.
    footing = context.thread_count + _DEEPEST_DELAY if end > track.start + track.ticks(0.5) else 0
    with closing(pictures), listening(context.name) as listener:
        for number, picture in enumerate(pictures):
            stated = picture.best_effort_timestamp
            time = end if stated is None or track.is_bare else stated
            last = time if last is None else max(time, last + 1)
            duration = track.shown_for(picture.duration)
            end = last + duration
            if picture.key_frame and not is_overruled:
                latest = fraction(context.sample_aspect_ratio)
                sar = latest if latest and latest != sar and _has_sar(picture, latest) else sar
            loss = losses.before(time, None if picture.interlaced_frame else end)
            errors = "a frame has errors" if picture.is_corrupt else None
            logged, listener.heard = listener.heard if number >= footing else None, None
            damage, faults.damage = logged or faults.damage or errors or loss, None
            yield Frame(picture, last, duration, sar, damage)
    faults.damage = faults.damage or listener.heard or losses.before(math.inf, None)


def frames_from(
    track: Track,
    start: int | None,
    faults: Faults,
    options: dict[str, str] | None = None,
) -> Generator[Frame]:
    """Those at or after `start`, as a decode from the beginning gives them."""
    for margin in margins(track):
        earlier = None if start is None or start - margin <= track.start else start - margin
        with (
            closing(video_packets(track, earlier, faults)) as packets,
            closing(decode(track, packets, faults, options=options)) as frames,
        ):
            first = next(frames, None)
            # A key frame may only begin a gradual refresh, of which nothing is shown for a while.
            if start is None or earlier is None or (first and first.time <= start):
                if first and start is not None:
                    first = first._replace(damage=None)  # A decoder complains as it lands.
                for frame in chain([first] if first else [], frames):
                    first = None
                    if start is None or frame.time >= start:
                        yield frame
                return


def is_damaged_from(track: Track, time: int) -> bool:
    """On one thread, since several may give a stream's last frames before their errors."""
    faults, start = Faults(), time - track.ticks(0.5)
    with closing(video_packets(track, start, faults)) as packets:
        frames = decode(track, packets, faults, threaded=False)
        last = (frame for frame in frames if frame.time >= start)
        return any(frame.damage or _is_zeros(frame) for frame in last) or bool(faults.damage)


def _is_zeros(frame: Frame) -> bool:
    """Uncompressed video decodes from anything, but as YUV, zeros are a green that nobody films."""
    picture = frame.picture
    assert isinstance(picture, av.VideoFrame)
    if picture.format.is_rgb or len(picture.format.components) < 3:
        return False
    rows = (bytes(plane)[-abs(plane.line_size) :][: plane.width] for plane in picture.planes)
    return not any(map(any, rows))


def _open_decoder(
    track: Track, stream: av.VideoStream, threaded: bool, options: dict[str, str]
) -> av.VideoCodecContext:
    context = stream.cctx
    if track.has_alpha_layer:
        other = av.CodecContext.create(ALPHA_DECODERS[track.codec], "r")
        assert isinstance(other, av.VideoCodecContext)
        for name in ("colorspace", "color_range", "color_primaries", "color_trc", "field_order"):
            setattr(other, name, getattr(context, name))
        context = other
    # APNG's frame threads wait for ever on a frame that fails to decode.
    context.thread_type = "AUTO" if threaded and track.codec != "apng" else "SLICE"
    context.thread_count = 0
    context.flags |= Flags.unaligned  # Otherwise a crop from the left is rounded.
    context.options = dict(options)
    try:
        context.open()
    except av.FFmpegError as error:
        raise ClprocError(f"cannot decode {track.input.name}: {error.strerror}") from None
    return context


def _decoded(
    context: av.VideoCodecContext, packets: Iterator[Packet], faults: Faults
) -> Generator[av.VideoFrame]:
    shape = None
    for packet in chain(packets, [None]):
        if packet is not None and packet.is_keyframe and context.name == "mpeg2video":
            # At a change of these, this decoder would forget the frame that it holds back.
            stated = _MPEG2_SHAPE.search(bytes(memoryview(packet)[:512]))
            if stated and shape and stated.groups() != shape:
                yield from _pictures(context, None, faults)
                context.flush_buffers()
            shape = stated.groups() if stated else shape
        yield from _pictures(context, packet, faults)


def _has_sar(picture: av.VideoFrame, sar: Fraction) -> bool:
    """The decoder's SAR runs ahead of its frames', and PyAV shows theirs only to a filter."""
    graph = av.filter.Graph()
    source = graph.add_buffer(picture, time_base=Fraction(1))
    width = f"2+2*lt(abs(sar-{sar}),1e-6)"
    scaler = graph.add("scale", w=width, h="2", eval="frame", flags="neighbor")
    try:
        graph.link_nodes(source, scaler, graph.add("buffersink")).configure()
        graph.vpush(picture)
        return graph.vpull().width == 4
    except av.FFmpegError:
        return True


def _pictures(
    context: av.VideoCodecContext, packet: Packet | None, faults: Faults
) -> Iterator[av.VideoFrame]:
    """None drains the decoder."""
    # While it drains, each of its threads may still have an error to give before its frames.
    for _ in range(1 if packet is not None else context.thread_count + 1):
        beat()
        try:
            yield from context.decode(packet)
        except av.EOFError:
            return
        except av.FFmpegError as error:
            if isinstance(error, MemoryError):
                raise
            faults.damage = faults.damage or f"a frame does not decode: {error.strerror}"


def _lacks_its_end(jpeg: Packet) -> bool:
    """The header is passed over, since a thumbnail in it has an end of its own."""
    data, at = bytes(jpeg), 2
    while data[at : at + 1] == b"\xff" and data[at + 1 : at + 2] != b"\xda":
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return data.find(b"\xff\xd9", at) < 0
