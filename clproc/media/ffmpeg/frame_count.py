"""Counts the frames that a finished output holds."""

import os
from fractions import Fraction
from pathlib import Path

# These take every packet, and then leave out the video that outlasts the audio.
_DROPPING_MUXERS = ("mxf", "dv")


def frames_in(path: Path, muxer: str, muxed: int, rate: Fraction) -> int:
    """`path` is a file, or the folder of a sequence. `muxed` is what the muxer was given."""
    if path.is_dir():
        return len(os.listdir(path))
    if muxer not in _DROPPING_MUXERS:
        return muxed
    import av

    try:
        with av.open(f"file:{path}", format=muxer) as file:
            stream = file.streams.video[0]
            tick = Fraction(stream.time_base.num, stream.time_base.den)
            return round((stream.duration or 0) * tick * rate)
    except (av.FFmpegError, IndexError):
        return 0
