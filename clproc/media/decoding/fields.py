"""The field order of each frame, and of a stream that turns interlaced later on."""

import re
from contextlib import closing
from fractions import Fraction
from itertools import takewhile

import av
from av.filter import Graph

from clproc.media.decoding.demuxer import Faults, Packet, Track, time_of, video_packets
from clproc.media.decoding.software import NO_PIXELS, decode
from clproc.video.format import FieldOrder

# By FFmpeg's numbers.
_STREAM_ORDERS: dict[int, FieldOrder] = {1: "progressive", 2: "tff", 3: "bff", 4: "tff", 5: "bff"}
_WITHOUT_FIELD_CODING = ("hevc", "vp8", "vp9", "av1")
_SEQUENCE_HEADER_BYTES = 1024


class FieldOrders:
    """Reads a frame's field order, which PyAV shows only to a filter."""

    def __init__(self) -> None:
        self._graph: Graph | None = None

    def of(self, picture: av.VideoFrame) -> FieldOrder:
        if not picture.interlaced_frame:
            return "progressive"
        if self._graph is None:
            self._graph = graph = Graph()
            graph.threads = 1
            source = graph.add_buffer(picture, time_base=Fraction(1))
            top_first = graph.add("select", "eq(interlace_type,TOPFIRST)")
            graph.link_nodes(source, top_first, graph.add("buffersink")).configure()
        self._graph.vpush(picture)
        try:
            self._graph.vpull()
        except BlockingIOError:
            return "bff"
        return "tff"


def stated_order(picture: av.VideoFrame, codec: str, of_stream: int) -> FieldOrder | None:
    """In a codec that has no field coding, all frames decode as progressive."""
    if picture.interlaced_frame:
        return FieldOrders().of(picture)
    order = _STREAM_ORDERS.get(of_stream)
    return order if order == "progressive" or codec in _WITHOUT_FIELD_CODING else None


def codes_fields(codec: str) -> bool:
    """Whether each frame states its own order."""
    return codec in ("h264", "mpeg2video", "mpeg4", "dvvideo", "vc1", "prores", "dnxhd", "ffv1")


def first_field_order(
    track: Track, start: int | None, length: Fraction | None
) -> FieldOrder | None:
    """That of the first interlaced key frame, in the codecs that recordings are spliced in."""
    if track.codec not in ("h264", "mpeg2video"):
        return None
    end = (start or track.start) + track.ticks(length) if length and track.is_timed else None
    headers: set[bytes] = set()

    def may_differ(packet: Packet) -> bool:
        """H.264 needs a new sequence header to turn interlaced, so few frames need decoding."""
        if track.codec != "h264" or not packet.is_keyframe:
            return packet.is_keyframe
        header = _sequence_header(bytes(memoryview(packet)[:_SEQUENCE_HEADER_BYTES]))
        is_new = header not in headers
        headers.add(header)
        return is_new

    with closing(video_packets(track, start, Faults())) as packets:
        within = takewhile(lambda packet: end is None or (time_of(packet) or 0) < end, packets)
        options = NO_PIXELS | {"flags2": "+showall"}
        keys = filter(may_differ, within)
        for frame in decode(track, keys, Faults(), threaded=False, options=options):
            assert isinstance(frame.picture, av.VideoFrame)
            if frame.picture.interlaced_frame:
                return FieldOrders().of(frame.picture)
    return None


def _sequence_header(start: bytes) -> bytes:
    """The first bytes of an SPS, after a start code or a length of under 256."""
    found = re.search(rb"\0\0(?:\x01|\0.)([\x27\x47\x67].{12})", start, re.DOTALL)
    return found[1] if found else b""
