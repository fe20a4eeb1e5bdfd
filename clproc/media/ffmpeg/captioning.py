"""Writes closed captions: as a file that ffmpeg makes subtitles of, or into H.264's packets."""

import re
import struct
from bisect import bisect_left
from collections.abc import Sequence
from itertools import batched

from clproc.media.decoding.captions import Caption
from clproc.media.decoding.survey import MARGIN_SECONDS

_RCWT_HEADER = bytes.fromhex("cccced cc 0050 0001 000000")
# From ATSC A/72: the registered user data that holds captions.
_A53_HEADER = b"\xb5\x00\x31GA94\x03"
_PADDING = b"\xfc\x80\x80"
_MOST_IN_A_MESSAGE = 31
_ROUNDING_SECONDS = 0.002
_SLICE = re.compile(rb"\0\0\x01[\x01\x21\x41\x61\x25\x45\x65]")


def as_rcwt(captions: Sequence[Caption]) -> bytes | None:
    """CEA-608, `MARGIN_SECONDS` late; None if that has no text."""
    old = [caption for caption in captions if not caption.is_708]
    if not any(caption.data[1] & 0x60 for caption in old):
        return None
    times = (max(round((caption.seconds + MARGIN_SECONDS) * 1000), 0) for caption in old)
    clusters = (struct.pack("<qH", t, 1) + one.data for t, one in zip(times, old, strict=True))
    return _RCWT_HEADER + b"".join(clusters)


def captioned(packet: bytes, captions: Sequence[Caption], start: float, end: float) -> bytes:
    """An H.264 picture with start codes, with the captions for the seconds that it is shown."""
    first, last = (
        bisect_left(captions, time - _ROUNDING_SECONDS, key=lambda caption: caption.seconds)
        for time in (start, end)
    )
    sei, due = b"", [caption.data for caption in captions[first:last]]
    for group in batched(due or [_PADDING], _MOST_IN_A_MESSAGE):
        body = _A53_HEADER + bytes([0x40 | len(group), 0xFF]) + b"".join(group) + b"\xff"
        # Each three bytes begin with ones, so none can be taken for a start code.
        sei += b"\0\0\1\x06\x04" + bytes([len(body)]) + body + b"\x80"
    found = _SLICE.search(packet)
    at = found.start() if found else 0
    return packet[:at] + sei + packet[at:]
