"""Closed captions, which ride inside the video."""

import re
from fractions import Fraction

import pytest

from tests.media.clips import (
    copy,
    ffmpeg,
    make,
    pattern,
)


def with_captions(path):
    """A pop-on caption from 0.8 s to 1.6 s, in MPEG-2's user data."""
    codes = [b"\x14\x20", b"\x14\x70", b"HE", b"LL", b"O!"]
    pairs = dict(enumerate(codes, 5)) | {20: b"\x14\x2f", 40: b"\x14\x2c"}
    stream = make(path.with_suffix(".m2v"), pattern(2), "-bf 0").read_bytes()
    head, *frames = re.split(b"(?=\0\0\1\1)", stream)
    for number, frame in enumerate(frames):
        pair = bytes(b | 0x80 * (b.bit_count() % 2 == 0) for b in pairs.get(number, b"\0\0"))
        head += b"\0\0\1\xb2GA94\3\x41\xff\xfc" + pair + b"\xff" + frame
    path.with_suffix(".m2v").write_bytes(head)
    return make(path, "-fflags +genpts -i", path.with_suffix(".m2v"), "-c copy")


@pytest.mark.parametrize("out", ["mp4", "mkv", "webm"])
@pytest.mark.parametrize(
    ("options", "cue"),
    [({}, (0.8, 1.6)), ({"start": Fraction(1)}, (0, 0.6)), ({"fps": Fraction(50)}, (0.4, 0.8))],
)
def test_closed_captions_become_subtitles(options, cue, out, tmp_path):
    warnings = copy(with_captions(tmp_path / "in.ts"), tmp_path / f"a.{out}", **options).warnings
    text = ffmpeg("-copyts -i", tmp_path / f"a.{out}", "-map 0:s -f srt -").stdout.decode()
    (shown,) = re.findall(r"00:00:0(\d),(\d+) --> 00:00:0(\d),(\d+)\s.*HELLO!", text)
    assert (float(".".join(shown[:2])), float(".".join(shown[2:]))) == cue
    assert not any("closed captions" in warning for warning in warnings)


def test_closed_captions_stay_inside_a_transport_streams_video(tmp_path):
    source = with_captions(tmp_path / "in.ts")
    output = tmp_path / "out.ts"
    assert copy(source, output).warnings == []
    reading = "-f lavfi -i movie={}[out+subcc] -map 0:s -f srt -"
    before, after = (ffmpeg(reading.format(path)).stdout for path in (source, output))
    assert b"HELLO!" in before and after == before
    (warning,) = copy(source, tmp_path / "other.ts", codec="mpeg2").warnings
    assert "closed captions" in warning
