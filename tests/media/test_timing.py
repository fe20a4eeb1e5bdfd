"""Trims, --fps and --out-fps."""

from fractions import Fraction

import numpy as np
import pytest

from clproc.errors import ClprocError, UsageError
from clproc.media.decoding import software
from clproc.media.opening import plan_output
from clproc.media.options import OutputOptions
from clproc.messages import Messages
from tests.media.clips import (
    checksums,
    copy,
    corpus,
    decoded,
    ffmpeg,
    length,
    make,
    opened,
    pattern,
    planes_for,
    read_all,
    sweep,
    times,
)

OPEN_GOP = "-c:v libx264 -x264-params open-gop=1:keyint=40:scenecut=0:b-adapt=0"
SOURCES = {
    "closed.mp4": "-g 40",
    "open.mp4": OPEN_GOP,
    "open.mkv": OPEN_GOP,
    "h264.ts": "-c:v libx264 -g 60",
    "mpeg2.mpg": "-c:v mpeg2video -bf 2",
    "mpeg4.avi": "-c:v mpeg4 -bf 2",
    "prores.mov": "-c:v prores",
    "bare.h264": "-g 40",
    "plain.y4m": "",
}


def samples(path):
    """Placed by their times, with silence before any that start late."""
    placed = "-af aresample=async=1:min_hard_comp=0:first_pts=0"
    return np.frombuffer(ffmpeg("-copyts -i", path, placed, "-f f32le -").stdout, np.float32)


@pytest.mark.parametrize("name", SOURCES)
def test_trims_are_frame_accurate(name, tmp_path):
    source = make(tmp_path / name, pattern(5), SOURCES[name])
    with opened(source) as whole:
        (first, *_), frames = zip(*read_all(whole), strict=True)
    zero = first * whole.time_base  # AVI starts a frame late if it has B-frames.
    assert len(frames) == 125
    assert whole.duration == (None if name == "bare.h264" else 5)
    for options, expected in [
        ({"start": zero + Fraction("3.12"), "duration": Fraction("0.4")}, frames[78:88]),
        ({"start": zero + Fraction("4.01")}, frames[101:]),
        ({"start_frame": 79, "frames": 3}, frames[79:82]),
        ({"start_frame": 120, "frames": 50}, frames[120:]),
        ({"duration": Fraction("0.2")}, frames[:5]),
    ]:
        with opened(source, messages := Messages(), **options) as part:
            got = read_all(part)
            assert messages.warnings == []
            assert [frames.index(data) for _, data in got] == [*map(frames.index, expected)]
            assert got[0][0] == 0
            assert part.end_time() * part.time_base == Fraction(len(expected), 25)
    for options in ({"start": Fraction(6)}, {"start_frame": 125}):
        with pytest.raises(ClprocError, match="ends before"):
            opened(source, **options)


@pytest.mark.parametrize("kind", ["mp4", "mkv", "ts"])
def test_the_duration_is_the_videos_own(kind, tmp_path):
    source = tmp_path / f"a.{kind}"
    make(source, "-itsoffset 0.4", pattern(1.2), sweep(4), "-fps_mode passthrough -c:v libx264")
    with opened(source) as whole, opened(source, start=Fraction(1), frames=99) as part:
        assert abs(whole.duration - Fraction("1.2")) < 1e-4 and whole.frame_count == 30
        assert part.frame_count == len(read_all(part))


def assert_each_frame_can_be_the_first(source):
    with opened(source, frames=5) as whole:
        frames = read_all(whole)
    with opened(source) as untrimmed:
        zero = untrimmed.read(planes_for(untrimmed.format))
    for number, (moment, data) in enumerate(frames):
        for start in ({"start": (zero + moment) * whole.time_base}, {"start_frame": number}):
            with opened(source, frames=1, **start) as part:
                assert read_all(part) == [(0, data)], start


def test_frames_that_are_shown_before_their_decoding_time_are_found(tmp_path):
    """An iPhone writes negative offsets from decoding times, and a box that says how far."""
    frames = "-c:v libx264 -x264-params bframes=3:b-adapt=0 -movflags +negative_cts_offsets"
    source = make(tmp_path / "in.mov", pattern(0.2), frames)
    assert_each_frame_can_be_the_first(source)


@pytest.mark.parametrize(
    "source", [one for one in corpus("video") if "iphone" in (one.id or "iphone")]
)
def test_each_frame_of_an_iphone_clip_can_be_the_first(source):
    assert_each_frame_can_be_the_first(source)


def test_stopping_the_decoder_early_is_no_damage(clip):
    assert copy(clip, None, frames=1) == (1, [])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_trim_decodes_only_from_its_key_frame(name, clip, tmp_path, monkeypatch):
    source, decoded, pictures = make(tmp_path / name, "-i", clip, "-c copy"), [], software._pictures
    monkeypatch.setattr(software, "_pictures", lambda *a: decoded.append(1) or pictures(*a))
    with opened(source, start=Fraction(5)) as part:
        assert len(read_all(part)) in (25, 26)
    assert len(decoded) < 80  # of 150, with a key frame at 120


def test_frames_of_uneven_video_are_counted_and_not_reckoned(tmp_path):
    source = make(tmp_path / "in.mkv", pattern(1), "-vf setpts=N*N/4+N -fps_mode passthrough -g 5")
    copy(source, tmp_path / "out.mkv", start_frame=17, frames=4, lossless=True)
    expected = decoded(source)[17:22]
    got = decoded(tmp_path / "out.mkv")
    assert [frame.checksum for frame in got] == [frame.checksum for frame in expected[:4]]
    assert got[-1].time + got[-1].duration == expected[4].time - expected[0].time


@pytest.mark.parametrize(
    ("kind", "codec", "out", "slack"),
    [
        ("mp4", "aac", "mp4", 0),
        ("mov", "pcm_s16le", "mkv", 0),
        ("mov", "pcm_s16le", "mp4", 0),
        ("ts", "aac", "mp4", 0),
        # Copied packets are whole, and Matroska counts milliseconds.
        ("mp4", "aac", "mkv", 1024),
    ],
)
@pytest.mark.parametrize("trim", [{"start": Fraction("2.2"), "frames": 25}, {"start_frame": 55}])
def test_the_audio_is_cut_to_match(kind, codec, out, slack, trim, tmp_path):
    source = make(tmp_path / f"in.{kind}", pattern(3.2), sweep(3.2), f"-c:v libx264 -c:a {codec}")
    copy(source, output := tmp_path / f"out.{out}", **trim)
    with opened(source, **trim) as part:
        origin = part.window.origin
    assert abs(origin - Fraction("2.2")) < Fraction(1, 25)
    whole = np.frombuffer(ffmpeg("-i", source, "-f f32le -").stdout, np.float32)
    first_frame = round((times(source)[55] - times(source, stream="a")[0]) * 48000)
    got = samples(output)
    errors = {
        shift: np.abs(got[4800:9600] - whole[first_frame + shift :][4800:9600]).mean()
        for shift in range(-60, 61)
    }
    assert abs(min(errors, key=errors.get)) <= (48 if slack else 1) and min(errors.values()) < 0.02
    assert times(output)[0] == 0 and len(times(output)) == 25
    assert 0 <= len(got) - 48000 + slack <= 1024 + slack


@pytest.mark.parametrize("kind", ["mp4", "y4m"])
@pytest.mark.parametrize(
    ("rate", "picked"),
    [(25, [0, 2, 4, 6, 8]), (100, sorted([*range(10)] * 2)), (50, [*range(10)]), (1, [9])],
)
def test_out_fps_drops_and_repeats(kind, rate, picked, tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.2, 50))
    output = tmp_path / f"out.{kind}"
    exact = {"crf": 0} if kind == "mp4" else {}
    assert copy(source, output, out_fps=Fraction(rate), **exact).frames == len(picked)
    assert checksums(output) == [checksums(source)[n] for n in picked]
    assert times(output) == [Fraction(n, rate) for n in range(len(picked))]
    assert copy(source, None, out_fps=Fraction(rate)).frames == len(picked)


def test_halving_a_rate_that_matroska_rounded_takes_every_other_frame(tmp_path):
    source = make(tmp_path / "in.mkv", pattern(1, "60000/1001"))
    copy(source, tmp_path / "out.y4m", out_fps=Fraction(30000, 1001))
    assert checksums(tmp_path / "out.y4m") == checksums(source)[::2]


def test_fps_changes_the_speed_of_the_audio_too(clip, tmp_path):
    (warning,) = copy(clip, output := tmp_path / "out.mp4", fps=Fraction(50)).warnings
    assert "changes the speed" in warning
    assert times(output) == [Fraction(n, 50) for n in range(150)]
    assert abs(len(samples(output)) / 48000 - 3) < 0.05


def test_a_chain_that_doubles_the_rate_stays_in_step(clip, tmp_path):
    with opened(clip, frames=25) as source:
        video = source.format.tagged(rate=Fraction(50))
        output = str(tmp_path / "out.mp4")
        destination = plan_output(output, video, source, OutputOptions(), False, Messages())
        sink = destination.open(source.time_base / 2)
        period = int(1 / (25 * source.time_base))
        for index, (time, data) in enumerate(read_all(source)):
            for field in (0, 1):
                sink.write(2 * index + field, 2 * time + field * period, [memoryview(data)])
        sink.finish(2 * source.end_time())
    assert times(tmp_path / "out.mp4") == [Fraction(n, 50) for n in range(50)]
    assert length(tmp_path / "out.mp4") == 1


@pytest.mark.parametrize(
    "options",
    [
        {"start": Fraction(1), "start_frame": 1},
        {"duration": Fraction(1), "frames": 1},
        {"frames": 0},
        {"start": Fraction(-1)},
        {"fps": Fraction(0)},
        {"size": (16385, 2)},
        {"size": (32, 32)},
        {"pix_fmt": "gray"},
        {"matrix": "bt907"},
    ],
)
def test_contradictory_input_options_are_refused(options, clip):
    with pytest.raises(UsageError):
        opened(clip, **options)
