"""Wraps raw frames for the encoder's stdin.

Matroska is the wrapping because it gives each frame a time and a duration, and the duration may
follow the pixels: so a frame is sent at once, and closed when the next one's time is known.
"""

import struct
from collections.abc import Generator
from fractions import Fraction
from typing import override

from clproc.media.describing import MAX_TERM
from clproc.media.descriptors import Buffers
from clproc.media.ffmpeg.encoder import Feed
from clproc.media.ffmpeg.encoding import stated_sar
from clproc.media.ffmpeg.formats import fourcc
from clproc.media.streams import Planes
from clproc.video.format import VideoFormat

MAX_FRAME_BYTES = (1 << 28) - 4
"""ffmpeg reads no larger block."""

_NANOSECONDS = 10**9
_SEGMENT_OF_UNKNOWN_SIZE = bytes.fromhex("18538067 01ffffffffffffff")
_FIELD_ORDERS = {"tff": 1, "bff": 6}


class RawFrames(Feed):
    def __init__(self, video: VideoFormat, time_base: Fraction) -> None:
        self._header = _header(video)
        self._framing = _Framing(video.frame_bytes, time_base)
        self._last: int | None = None

    @override
    def frame(self, time: int, planes: Planes) -> Generator[Buffers]:
        last, self._last = self._last, time
        before = self._header if last is None else self._framing.closing(last, time)
        yield [before + self._framing.opening(time), *planes]

    @override
    def end(self, time: int) -> Generator[Buffers]:
        assert self._last is not None
        yield [self._framing.closing(self._last, time)]


def _header(video: VideoFormat) -> bytes:
    code = fourcc(video.pixel)
    assert code
    picture = _number(0xB0, video.width) + _number(0xBA, video.height) + _element(0x2EB524, code)
    picture += _number(0x9A, 1 if video.interlaced else 2)
    if video.interlaced:
        picture += _number(0x9D, _FIELD_ORDERS[video.field_order])
    if stated_sar(video) is None:
        picture += _number(0x54B2, 4)  # The display's unit is unknown.
    else:
        aspect = video.sar * video.width / video.height
        aspect = aspect.limit_denominator(MAX_TERM // (int(aspect) + 1) or 1)
        picture += _number(0x54B0, aspect.numerator) + _number(0x54BA, aspect.denominator)
    if light := _hdr_metadata(video):
        picture += _element(0x55B0, light)
    track = _number(0xD7, 1) + _number(0x83, 1) + _element(0x86, b"V_UNCOMPRESSED")
    track += _number(0x23E383, round(_NANOSECONDS / video.rate)) + _element(0x22B59C, b"und")
    return b"".join(
        [
            _element(0x1A45DFA3, _element(0x4282, b"matroska")),
            _SEGMENT_OF_UNKNOWN_SIZE,
            _element(0x1549A966, _number(0x2AD7B1, 1)),
            _element(0x1654AE6B, _element(0xAE, track + _element(0xE0, picture))),
        ]
    )


class _Framing:
    """What goes before and after each frame's pixels: a cluster with one block in it."""

    def __init__(self, frame_bytes: int, time_base: Fraction) -> None:
        self._above = time_base.numerator * _NANOSECONDS
        self._below = time_base.denominator
        block = _start(0xA1, 4 + frame_bytes) + b"\x81\0\0\0"
        group_bytes = len(block) + frame_bytes + len(self.closing(0, 0))
        self._group = _start(0xA0, group_bytes) + block
        cluster_bytes = len(_number(0xE7, 0)) + len(_start(0xA0, 0)) + group_bytes
        self._cluster = _start(0x1F43B675, cluster_bytes)

    def opening(self, time: int) -> bytes:
        return self._cluster + _number(0xE7, self._nanoseconds(time)) + self._group

    def closing(self, time: int, end: int) -> bytes:
        return _number(0x9B, max(self._nanoseconds(end) - self._nanoseconds(time), 0))

    def _nanoseconds(self, time: int) -> int:
        return (time * self._above + self._below // 2) // self._below


def _hdr_metadata(video: VideoFormat) -> bytes:
    data = b""
    if video.light_level:
        data += _number(0x55BC, video.light_level[0]) + _number(0x55BD, video.light_level[1])
    if display := video.mastering:
        values = [value for point in display.chromaticities for value in point]
        values += [display.max_luminance, display.min_luminance]
        numbered = enumerate(values, 0x55D1)
        data += _element(0x55D0, b"".join(_element(n, struct.pack(">d", v)) for n, v in numbered))
    return data


def _start(identity: int, size: int) -> bytes:
    return identity.to_bytes((identity.bit_length() + 7) // 8) + (1 << 56 | size).to_bytes(8)


def _element(identity: int, data: bytes) -> bytes:
    return _start(identity, len(data)) + data


def _number(identity: int, value: int) -> bytes:
    return _element(identity, value.to_bytes(8))
