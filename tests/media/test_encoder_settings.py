"""clproc's settings for an encoder, what `--encoder-args` does to them, and the count of frames."""

import re
import shlex
from fractions import Fraction

import pytest
from imageio_ffmpeg import get_ffmpeg_exe

from clproc.errors import ClprocError, UsageError
from clproc.media.ffmpeg import process
from clproc.media.ffmpeg.encoder_args import Option, parsed
from clproc.media.ffmpeg.encoders import video_encoder
from clproc.media.ffmpeg.frame_count import frames_in
from clproc.messages import Messages
from tests.media.clips import (
    checksums,
    copy,
    decoded,
    ffmpeg,
    length,
    listing,
    make,
    pattern,
    plan,
    sweep,
)


@pytest.fixture(scope="module")
def noisy(tmp_path_factory):
    path = tmp_path_factory.mktemp("noisy") / "in.y4m"
    return make(path, pattern(2, size="160x96"), "-vf noise=alls=20:allf=t")


def written(source, path, words, **options):
    return copy(source, path, encoder_args=tuple(shlex.split(words)), **options)


def test_options_are_parsed_into_one_spelling():
    assert parsed(shlex.split("-ac 2 -ab 96k -an -b 1M -metadata:s:a:0 '' -acodec aac")) == [
        Option("ac", "", "2"),
        Option("b", "a", "96k"),
        Option("an", "", ""),
        Option("b", "v", "1M"),
        Option("metadata", "s:a:0", ""),
        Option("c", "a", "aac"),
    ]


@pytest.mark.parametrize(
    ("name", "codec", "words"),
    [
        ("out.mp4", "h264", "-b:v 100k"),
        ("out.mp4", "h264", "-b 100k"),
        ("out.avi", "h264", "-vb 100k"),
        ("out.mp4", "h264", "-x264-params bitrate=100"),
        ("out.mp4", "hevc", "-b:v 100k -preset ultrafast"),
    ],
)
def test_a_bit_rate_is_obeyed(name, codec, words, noisy, tmp_path):
    written(noisy, tmp_path / name, words, codec=codec)
    assert 40_000 < (tmp_path / name).stat().st_size * 8 / 2 < 160_000


@pytest.mark.parametrize(
    ("codec", "words"),
    [
        ("h264", "-qp 40"),
        ("h264", "-crf 40"),
        ("mpeg4", "-q:v 20"),
        ("mpeg2", "-b:v 100k"),
        ("vp9", "-b:v 100k"),
    ],
)
def test_a_lower_quality_is_obeyed(codec, words, noisy, tmp_path):
    written(noisy, tmp_path / "own.mkv", "", codec=codec)
    written(noisy, tmp_path / "given.mkv", words, codec=codec)
    assert (tmp_path / "given.mkv").stat().st_size * 2 < (tmp_path / "own.mkv").stat().st_size


@pytest.mark.parametrize(
    ("codec", "words", "pixel"),
    [
        ("h264", "-pix_fmt yuv420p", "yuv420p"),
        ("h264", "-profile:v high", "yuv420p"),
        ("dnxhr", "-profile:v dnxhr_lb", "yuv422p"),
        ("prores", "-profile:v 4444", "yuv444p10le"),
        (None, "-c:v dnxhd -profile:v dnxhr_sq", "yuv422p"),
    ],
)
def test_the_device_makes_the_format_that_the_options_need(codec, words, pixel, tmp_path):
    source = make(tmp_path / "in.mkv", pattern(0.04, size="256x120"), "-pix_fmt yuv422p10le")
    video, _ = plan(source, tmp_path / "out.mov", codec=codec, encoder_args=tuple(words.split()))
    assert video.pixel.name == pixel


def test_movflags_are_added_to_those_that_are_needed(tmp_path):
    tagged = "-metadata scene=7 -movflags use_metadata_tags"
    source = make(tmp_path / "in.mp4", pattern(0.2), tagged)
    written(source, output := tmp_path / "out.mp4", "-movflags disable_chpl")
    data = output.read_bytes()
    assert re.search(r"scene +: 7", listing(output)) and data.index(b"moov") < data.index(b"mdat")


def test_flags_are_added_to_field_coding(tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.2), "-vf setfield=tff")
    written(source, output := tmp_path / "out.264", "-flags:v +cgop")
    assert " i:T " in listing(output)


def test_b_frames_that_would_mistime_the_video_get_a_warning(noisy, tmp_path):
    assert "-bf may mistime" in written(noisy, tmp_path / "out.avi", "-bf 2").warnings[0]


def test_a_filter_keeps_the_palette_of_a_gif(tmp_path):
    source = make(tmp_path / "in.apng", "-f lavfi -i color=0x123456:s=16x16:d=0.2,format=rgba")
    written(source, plain := tmp_path / "plain.gif", "")
    written(source, flipped := tmp_path / "flipped.gif", "-vf hflip")
    assert checksums(flipped) == checksums(plain)


def test_a_filter_gets_aligned_frames(tmp_path):
    noise = "-vf noise=alls=60 -pix_fmt yuv422p"
    source = make(tmp_path / "in.y4m", pattern(0.12, size="320x180"), noise)
    assert written(source, tmp_path / "out.mov", "-vf null", codec="dnxhr").frames == 3


def test_audio_options_come_after_the_tracks_own(tmp_path):
    source = make(tmp_path / "in.mkv", pattern(0.2), sweep(0.2), "-c:a pcm_s16le")
    written(source, output := tmp_path / "out.mp4", "-ac 2 -ar 32000")
    assert "32000 Hz, stereo" in listing(output)


@pytest.mark.parametrize("name", ["out.mp4", "out.webm", "out_%d.png"])
@pytest.mark.parametrize("words", ["-t 0.2", "-frames:v 5", "-v error -ss 0.2"])
def test_an_output_that_lacks_frames_is_an_error(words, name, tmp_path):
    pixel = "rgb24 -c:v png" if "png" in name else "yuv420p"
    source = make(tmp_path / "in.mkv", pattern(0.4, size="16x16"), f"-pix_fmt {pixel}")
    with pytest.raises(ClprocError, match="before the last frame"):
        written(source, tmp_path / name, words)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(("words", "count"), [("-vf fps=5", 10), ("-vf fps=50", 100)])
def test_the_frames_that_a_filter_leaves_are_counted(words, count, noisy, tmp_path):
    output = tmp_path / "out.mkv"
    assert written(noisy, output, words).frames == count == len(checksums(output))


def test_repeats_of_a_late_first_frame_are_counted(tmp_path):
    late = "-vf setpts=PTS+0.2/TB -fps_mode passthrough -c:a flac"
    source = make(tmp_path / "in.mkv", pattern(0.2), sweep(0.4), late)
    assert copy(source, output := tmp_path / "out.avi").frames == 10 == len(checksums(output))


@pytest.mark.parametrize("seconds", [0.2, 0.4])
def test_frames_that_a_muxer_left_out_are_not_counted(seconds, tmp_path):
    path = make(tmp_path / "a.mxf", pattern(0.4), sweep(seconds))
    assert frames_in(path, "mxf", 10, Fraction(25)) == len(checksums(path)) == seconds * 25


@pytest.mark.parametrize("kind", ["y4m", "mkv"])
@pytest.mark.parametrize("rate", [30, 50, 60, 120])
def test_a_gif_lasts_as_long_at_any_rate(rate, kind, tmp_path):
    coding = "-pix_fmt gray" + " -c:v ffv1" * (kind == "mkv")
    source = make(tmp_path / f"in.{kind}", pattern(1, rate, "16x16"), coding)
    copied = copy(source, output := tmp_path / "out.gif")
    frames = decoded(output)
    assert length(output) == pytest.approx(1, abs=0.011)
    assert min(frame.duration for frame in frames) >= Fraction(1, 50)
    assert copied.frames == len(frames) and (copied.frames == rate) == (rate <= 50)
    assert any("leaves frames out" in warning for warning in copied.warnings) == (rate > 50)


def psnr(path, source):
    graph = "-lavfi [0]setpts=N/TB[a];[1]setpts=N/TB[b];[a][b]psnr -f null -"
    return float(re.search(rb"average:(\S+)", ffmpeg("-i", path, "-i", source, graph).stderr)[1])


@pytest.mark.parametrize("codec", ["librav1e", "libkvazaar", "libopenh264"])
def test_other_encoders_lose_no_more_than_x264(codec, noisy, tmp_path):
    if codec.encode() not in ffmpeg("-encoders").stdout:
        pytest.skip(f"this ffmpeg has no {codec}")
    source = make(tmp_path / "in.y4m", "-i", noisy, "-frames:v 4")
    copy(source, tmp_path / "x264.mkv")
    copy(source, tmp_path / "other.mkv", codec=codec)
    assert psnr(tmp_path / "other.mkv", source) > psnr(tmp_path / "x264.mkv", source) - 1


@pytest.mark.parametrize(("codec", "is_noted"), [("cinepak", True), ("prores", False)])
def test_an_encoders_own_default_quality_gets_a_note(codec, is_noted):
    said = []
    video_encoder(codec).rate_control(None, {}, Messages(lambda _, text: said.append(text)))
    assert any("own default quality" in text for text in said) == is_noted


@pytest.fixture
def _has_hardware_encoders():
    if not all(name in ffmpeg("-encoders").stdout for name in (b"av1_nvenc", b"h264_vaapi")):
        pytest.skip("this ffmpeg has no hardware encoders")


@pytest.mark.usefixtures("_has_hardware_encoders")
def test_hardware_encoders_are_planned_for(tmp_path):
    source, output = make(tmp_path / "in.png", pattern(0.04)), tmp_path / "out.mp4"
    video, _ = plan(source, output, codec="av1_nvenc", crf=63)
    assert (video.pixel.family, video.range) == ("yuv", "tv")
    with pytest.raises(UsageError, match="from 1 to 51"):
        plan(source, output, codec="h264_nvenc", crf=63)
    with pytest.raises(UsageError, match="in vaapi memory"):
        plan(source, output, codec="h264_vaapi")


@pytest.mark.parametrize(
    ("release", "library", "is_old"),
    [
        ("5.1.6-0+deb12u1", "59. 27.100", True),
        ("7.0.2", "61.  1.100", True),
        ("N-111111-gabcdef", "60. 10.100", True),
        ("7.1", "61.  7.100", False),
        ("N-121111-gabcdef", "62.  3.100", False),
    ],
)
def test_an_old_ffmpeg_is_refused(release, library, is_old, tmp_path, monkeypatch):
    said = f"ffmpeg version {release} Copyright\nlibavformat    {library} / {library}"
    (program := tmp_path / "ffmpeg").write_text(f"#!/bin/sh\necho '{said}'\n")
    program.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(program))
    if is_old:
        with pytest.raises(ClprocError, match=f"is ffmpeg {re.escape(release)}, .* 7.1 or later"):
            process.executable()
    else:
        assert process.executable() == str(program)


def test_imageio_ffmpegs_own_program_is_the_default(monkeypatch):
    monkeypatch.delenv("IMAGEIO_FFMPEG_EXE", raising=False)
    assert process.executable() == get_ffmpeg_exe()
