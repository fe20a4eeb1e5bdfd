"""Video whose shape, colour, cadence or clock changes on the way."""

import re
from fractions import Fraction

import numpy as np
import pytest

from clproc.errors import ClprocError
from clproc.media.decoding import probe
from clproc.messages import Messages
from tests.media.clips import (
    checksums,
    copy,
    joined,
    make,
    opened,
    pattern,
    read_all,
    times,
)

FILM = Fraction(24000, 1001)


def test_a_playlists_files_may_count_time_differently_but_not_change_codec(tmp_path):
    for name, options in [("a", ""), ("b", "-video_track_timescale 600"), ("c", "-c:v mpeg4")]:
        make(tmp_path / f"{name}.mp4", pattern(0.4), options)
    (source := tmp_path / "in.ffconcat").write_text("ffconcat version 1.0\nfile a.mp4\nfile b.mp4")
    assert copy(source, tmp_path / "out.mp4") == (20, [])
    assert times(tmp_path / "out.mp4") == [Fraction(n, 25) for n in range(20)]
    source.write_text("ffconcat version 1.0\nfile a.mp4\nfile c.mp4")
    with pytest.raises(ClprocError, match=r"c\.mp4 has mpeg4 where"):
        copy(source, None)


@pytest.fixture
def narrow_then_wide(tmp_path):
    white = "-f lavfi -i color=white:s=96x64:d=1 -c:v mpeg2video -q 2"
    parts = [make(tmp_path / f"{n}.ts", white, f"-aspect {n}") for n in ("1.3333", "1.7778")]
    return joined(tmp_path / "in.ts", *parts)


def test_a_trim_has_the_shape_of_its_own_frames(narrow_then_wide):
    with opened(narrow_then_wide, messages := Messages(), start=Fraction("1.2")) as source:
        assert source.format.sar * 96 / 64 == Fraction(16, 9)
        assert len(read_all(source)) == 20 and messages.warnings == []


def test_a_change_of_shape_gets_bars(narrow_then_wide, tmp_path):
    sizes = ("48x64", "96x64")
    flat = "-f lavfi -i color=white:s={}:d=1 -c:v libx264"
    parts = [make(tmp_path / f"{size}.ts", flat.format(size)) for size in sizes]
    turning = joined(tmp_path / "turning.ts", *parts)
    for path, width, rows in [(narrow_then_wide, 96, 48), (turning, 48, 32)]:
        with opened(path, messages := Messages()) as source:
            frames = [np.frombuffer(data, np.uint8)[: width * 64] for _, data in read_all(source)]
        lit = [(frame.reshape(64, width) > 200).all(axis=1).sum() for frame in frames]
        assert lit == [64] * 25 + [rows] * 25 and frames[-1][0] == 16
        assert len(messages.warnings) == 1 and "bars" in messages.warnings[0]


def test_a_change_of_matrix_and_range_is_converted(tmp_path):
    tags = ["-colorspace bt709 -color_range tv", "-colorspace smpte170m -color_range pc"]
    orange = "-f lavfi -i color=0xE08020:s=64x48:d=0.4,format=rgb24 -pix_fmt yuv420p -c:v libx264"
    parts = [make(tmp_path / f"{n}.ts", orange, each) for n, each in enumerate(tags)]
    with opened(joined(tmp_path / "in.ts", *parts)) as source:
        first, *_, last = (np.frombuffer(data, np.uint8) for _, data in read_all(source))
    assert np.abs(first.astype(int) - last).max() <= 1


@pytest.mark.parametrize("kind", ["vob", "mkv", "m2v"])
def test_soft_telecine_is_film(kind, tmp_path):
    stream = bytearray(make(tmp_path / "film.m2v", pattern(2.002, FILM), "-bf 0").read_bytes())
    pictures = 0
    for header in re.finditer(b"\0\0\1[\xb3\xb5]", bytes(stream)):
        at = header.end()
        if stream[at - 1] == 0xB3:
            stream[at + 3] = stream[at + 3] & 0xF0 | 4  # 30000/1001
        elif stream[at] >> 4 == 1:
            stream[at + 1] &= ~8  # not a progressive sequence
        elif stream[at] >> 4 == 8:
            stream[at + 3] = stream[at + 3] & ~0x82 | (0x82, 0, 2, 0x80)[pictures % 4]
            pictures += 1
    (source := tmp_path / "dvd.m2v").write_bytes(stream)
    if kind != "m2v":
        source = make(tmp_path / f"dvd.{kind}", "-fflags +genpts -i", source, "-c copy")
    for name in ("out.avi", "out.mp4", "out.y4m"):
        assert copy(source, tmp_path / name) == (48, [])
        assert times(tmp_path / name) == [n / FILM for n in range(48)]


@pytest.mark.parametrize("is_spliced", [False, True])
def test_a_large_recording_is_sought_only_if_its_clock_is_steady(is_spliced, tmp_path, monkeypatch):
    part = make(tmp_path / "part.ts", pattern(4 if is_spliced else 8), "-c:v libx264 -g 20")
    source = joined(tmp_path / "in.ts", *[part] * (1 + is_spliced))
    monkeypatch.setattr(probe, "_QUICKLY_READ_BYTES", 0)
    with opened(source) as whole, opened(source, start=Fraction(6), frames=3) as trimmed:
        assert whole.probe.track.can_seek != is_spliced and whole.duration == 8
        assert [d for _, d in read_all(trimmed)] == [d for _, d in read_all(whole)[150:153]]


def test_a_turn_that_the_video_states_once_holds(tmp_path):
    turn = "-bsf:v h264_metadata=display_orientation=insert:rotate=90"
    plain = make(tmp_path / "plain.mp4", pattern(0.4))
    source = make(tmp_path / "in.mp4", "-i", plain, "-c copy", turn)
    assert copy(source, tmp_path / "out.y4m").warnings == []
    assert checksums(tmp_path / "out.y4m") == checksums(plain, after="-vf transpose=cclock")
