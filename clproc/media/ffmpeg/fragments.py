"""Wraps encoded packets for the stdin of the ffmpeg that copies them into the output.

A QuickTime movie with a fragment for each packet is the wrapping, because it states a packet's
decoding time and its duration. NUT leaves both to be guessed, and Matroska the first.
"""

import struct

from clproc.media.ffmpeg.encoding import coded_mastering, stated_sar
from clproc.video.format import VideoFormat

LEAST_LIBAVFORMAT = 62, 3
"""That of ffmpeg 8.0. Before it, a packet that has a delay loses its duration."""
MAX_TICKS = (1 << 31) - 1
"""The longest duration, and the longest wait from decoding to display."""

_TRACK = 1
_ENABLED = 3
_UNDETERMINED_LANGUAGE = 0x55C4
_IDENTITY = struct.pack(">9i", 1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)
_OFFSETS_FROM_FRAGMENT = 0x020000
_HAS_OFFSET_DURATION_SIZE_FLAGS_AND_DELAY = 0xF01
_KEY_FRAME, _OTHER_FRAME = 0x02000000, 0x01010000


def header(video: VideoFormat, code: str, extradata: bytes, timescale: int) -> bytes:
    """`code` is the codec's four characters. Times are counted in 1/`timescale` seconds."""
    size = video.width, video.height
    entry = struct.pack(">6xH16xHH14x32xHh", 1, *size, 24, -1)
    if extradata:
        entry += _box("glbl", extradata)
    if sar := stated_sar(video):
        entry += _box("pasp", struct.pack(">II", sar.numerator, sar.denominator))
    if video.mastering:
        entry += _box("mdcv", struct.pack(">8H2I", *coded_mastering(video.mastering)))
    if video.light_level:
        entry += _box("clli", struct.pack(">HH", *video.light_level))
    samples = _box("stsd", struct.pack(">4xI", 1), _box(code, entry))
    media = _box(
        "mdia",
        _box("mdhd", struct.pack(">12xI4xH2x", timescale, _UNDETERMINED_LANGUAGE)),
        _box("hdlr", struct.pack(">8x4s12x", b"vide")),
        _box("minf", _box("stbl", samples)),
    )
    track = struct.pack(">I8xI24x36sII", _ENABLED, _TRACK, _IDENTITY, *(n << 16 for n in size))
    return _box(
        "moov",
        _box("mvhd", struct.pack(">12xI20x36s28x", timescale, _IDENTITY)),
        _box("trak", _box("tkhd", track), media),
        _box("mvex", _box("trex", struct.pack(">4xII12x", _TRACK, 1))),
    )


def opening(size: int, pts: int, dts: int, duration: int, is_key: bool) -> bytes:
    """What goes before a packet's bytes."""

    def fragment(offset: int) -> bytes:
        sample = duration, size, _KEY_FRAME if is_key else _OTHER_FRAME, pts - dts
        run = struct.pack(">7I", _HAS_OFFSET_DURATION_SIZE_FLAGS_AND_DELAY, 1, offset, *sample)
        track = _box(
            "traf",
            _box("tfhd", struct.pack(">II", _OFFSETS_FROM_FRAGMENT, _TRACK)),
            _box("tfdt", struct.pack(">B3xq", 1, dts)),
            _box("trun", run),
        )
        return _box("moof", track) + _start("mdat", size)

    return fragment(len(fragment(0)))


def _start(kind: str, size: int) -> bytes:
    return (8 + size).to_bytes(4) + kind.encode()


def _box(kind: str, *parts: bytes) -> bytes:
    data = b"".join(parts)
    return _start(kind, len(data)) + data
