"""Decodes an audio track of a recording, in which even the codec may change."""

import re
from typing import NamedTuple

import av

from clproc.media.decoding.demuxer import Packet

# What a broadcast may change between, each by how its frames start, and the decoder for it.
_SYNC_WORDS = {
    "eac3": re.compile(rb"\x0b\x77"),
    "aac": re.compile(rb"\xff[\xf0\xf1\xf8\xf9]"),
    "mp3": re.compile(rb"\xff[\xf2-\xf7\xfa-\xff]"),
}
_FAMILIES = {"ac3": "eac3", "eac3": "eac3", "aac": "aac", "mp2": "mp3", "mp3": "mp3"}


class Sound(NamedTuple):
    channels: int
    rate: int
    layout: str
    family: str
    """Of its codec."""


class SoundDecoder:
    def __init__(self, container: str) -> None:
        self._may_switch = container in ("mpegts", "hls")
        self._context: av.AudioCodecContext | None = None
        self._family = ""

    def decode(self, packet: Packet) -> list[tuple[av.AudioFrame, Sound]]:
        """A damaged packet gives nothing."""
        if self._context is None:
            assert isinstance(packet.stream, av.AudioStream)
            self._context = packet.stream.cctx
            self._family = _FAMILIES.get(self._context.codec.canonical_name, "")
        if self._may_switch and self._family:
            start = bytes(memoryview(packet)[:2])
            family = next((name for name, word in _SYNC_WORDS.items() if word.match(start)), None)
            if family and family != self._family:
                context = av.CodecContext.create(family, "r")
                assert isinstance(context, av.AudioCodecContext)
                self._context, self._family = context, family
        try:
            frames = self._context.decode(packet)
        except av.FFmpegError:
            return []
        return [
            (f, Sound(f.layout.nb_channels, f.rate, f.layout.name, self._family)) for f in frames
        ]
