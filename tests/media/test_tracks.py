"""Audio, subtitles, fonts, chapters, timecode and tags."""

import re
from fractions import Fraction

import numpy as np
import pytest

from clproc.video.timecode import moved
from tests.media.clips import checksums, copy, ffmpeg, listing, make, opened, pattern, sweep

NTSC = Fraction(30000, 1001)
CUES = "1\n00:00:00,200 --> 00:00:01,500\nfirst\n\n2\n00:00:02,000 --> 00:00:02,900\nsecond\n"
CHAPTERS = ";FFMETADATA1\ntitle=Film\nlocation=+51.5-0.1/\ncamera=Bolex\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={start + 1500}\ntitle=Part {start}\n"
    for start in (0, 1500)
)


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("film")
    (folder / "a.srt").write_text(CUES)
    (folder / "a.txt").write_text(CHAPTERS)
    (folder / "a.ttf").write_bytes(b"the font's bytes")
    return make(
        folder / "film.mkv",
        *(pattern(3), sweep(3), "-i", folder / "a.srt", "-i", folder / "a.txt"),
        "-map 0 -map 1 -map 1 -map 2 -map_metadata 3 -c:a:0 aac -c:a:1 pcm_s16le -c:s ass",
        "-metadata:s:v title=Picture -metadata:s:v language=deu -metadata:s:s language=spa",
        "-metadata:s:a:0 language=fra -metadata:s:a:1 language=jpn -metadata:s:a:1 title=Notes",
        "-disposition:a:0 0 -disposition:a:1 default -disposition:s forced",
        *("-attach", folder / "a.ttf", "-metadata:s:t mimetype=font/ttf"),
        "-metadata:s:t filename=a.ttf",
    )


def streams(path):
    return re.findall(r"Stream #0:\d+(?:\[\w+\])?(?:\((\w+)\))?: \w+: (\w+)", listing(path))


def cues(path):
    text = ffmpeg("-copyts -i", path, "-map 0:s -f srt -").stdout.decode()
    return re.findall(r"00:00:0(\S+) --> 00:00:0(\S+)", text)


def test_matroska_keeps_everything(film, tmp_path):
    output = tmp_path / "out.mkv"
    assert copy(film, output, metadata="keep").warnings == []
    assert streams(output) == streams(film) and len(streams(film)) == 5
    text = listing(output)
    assert all(word in text for word in ("Film", "Bolex", "+51.5", "Picture", "Notes", "Part 1500"))
    assert re.search(r"pcm_s16le.*\(default\)", text) and "(forced)" in text
    assert b"the font's bytes" in output.read_bytes() and "a.ttf" in text
    for track in ("a:0", "a:1"):
        assert checksums(output, stream=track) == checksums(film, stream=track)
    assert cues(output) == cues(film)


def test_mp4_converts_what_it_can_and_names_the_rest(film, tmp_path):
    output = tmp_path / "out.mp4"
    location, dropped = copy(film, output).warnings
    kept = [("deu", "h264"), ("fra", "aac"), ("jpn", "aac"), ("spa", "mov_text")]
    assert streams(output)[:4] == kept
    assert "location" in location and "attachment a.ttf" in dropped
    assert all(word in listing(output) for word in ("Film", "Bolex", "Part 1500"))
    data = output.read_bytes()
    assert b"+51.5" not in data and data.index(b"moov") < data.index(b"mdat")
    assert cues(output) == cues(film)


def test_a_sink_without_tracks_names_them(film, tmp_path):
    (warning,) = copy(film, tmp_path / "out.y4m").warnings
    assert all(word in warning for word in ("audio track 2", "subtitle", "a.ttf", "chapters"))
    assert "audio" not in copy(film, tmp_path / "b.y4m", audio="none").warnings[0].split("b.y4m")[1]


def test_metadata_none_keeps_only_what_plays(film, tmp_path):
    copy(film, output := tmp_path / "out.mkv", metadata="none")
    assert not any(word in listing(output) for word in ("Film", "Bolex", "+51.5", "Notes"))
    assert streams(output) == streams(film)


@pytest.mark.parametrize(
    ("choice", "codecs"), [("none", []), ("copy", ["aac", "pcm_s16le"]), ("opus", ["opus"] * 2)]
)
def test_the_audio_option(choice, codecs, film, tmp_path):
    copy(film, tmp_path / "out.mkv", audio=choice)
    assert [codec for _, codec in streams(tmp_path / "out.mkv")[1:-2]] == codecs


def test_surround_sound_goes_into_webm(tmp_path):
    source = make(tmp_path / "in.mkv", pattern(0.2), sweep(0.2), "-ac 6 -c:a ac3")
    copy(source, tmp_path / "out.webm")
    assert "opus, 48000 Hz, 5.1" in listing(tmp_path / "out.webm")


def test_lossless_converts_audio_without_loss(tmp_path):
    source = make(tmp_path / "in.m2ts", pattern(0.2), sweep(0.2), "-ac 2 -c:a pcm_bluray")
    copy(source, output := tmp_path / "out.mkv", lossless=True)
    before, after = (ffmpeg("-i", path, "-f s32le -").stdout for path in (source, output))
    assert before == after and streams(output)[1][1] == "flac"


@pytest.mark.parametrize("kind", ["mkv", "mp4"])
def test_a_trim_moves_subtitles_and_chapters(kind, film, tmp_path):
    copy(film, output := tmp_path / f"out.{kind}", start=Fraction(1), duration=Fraction(7, 5))
    assert cues(output) == [("0,000", "0,500"), ("1,000", "1,400")]
    with opened(output) as result:
        chapters = [(each["start"], each["end"]) for each in result.describe()["chapters"]]
    assert chapters == [(0, 0.5), (0.5, 1.4)]


@pytest.mark.parametrize("kind", ["mov", "mp4", "mkv"])
def test_timecode_is_kept_and_follows_a_trim(kind, tmp_path):
    source = make(tmp_path / "in.mov", pattern(0.5, NTSC), "-timecode 01:00:59;25")
    assert copy(source, tmp_path / f"a.{kind}").warnings == []
    assert "01:00:59;25" in listing(tmp_path / f"a.{kind}")
    copy(source, tmp_path / f"b.{kind}", start_frame=5)
    assert "01:01:00;02" in listing(tmp_path / f"b.{kind}")
    assert "01:00:59;25" not in listing(tmp_path / f"b.{kind}")


@pytest.mark.parametrize(
    ("label", "rate", "frames", "new_rate", "expected"),
    [
        ("00:09:59;29", NTSC, 1, NTSC, "00:10:00;00"),
        ("00:10:00;00", NTSC, 1800, NTSC, "00:11:00;02"),
        ("00:01:00;02", NTSC, 0, 2 * NTSC, "00:01:00;04"),
        ("00:00:59:29", NTSC, 1, NTSC, "00:01:00:00"),
        ("23:59:59:24", 25, 2, 50, "00:00:00:02"),
        ("soon", 25, 0, 25, None),
    ],
)
def test_timecode_arithmetic(label, rate, frames, new_rate, expected):
    assert moved(label, Fraction(rate), Fraction(frames) / rate, Fraction(new_rate)) == expected


def test_a_cover_picture_is_not_the_video_and_is_kept(clip, tmp_path):
    cover = make(tmp_path / "cover.png", pattern(0.04, size="16x16"))
    source = tmp_path / "in.mp4"
    make(source, "-i", cover, "-i", clip, "-map 0 -map 1 -c copy -disposition:0 attached_pic")
    assert copy(source, tmp_path / "out.mp4") == (150, [])
    assert re.search(r"png.* 16x16.*\(attached pic\)", listing(tmp_path / "out.mp4"))


@pytest.mark.parametrize("kind", ["mov", "mp4", "mkv"])
def test_a_phones_tags_are_kept_and_its_position_only_on_request(kind, tmp_path):
    apple = "-metadata com.apple.quicktime"
    tags = f"{apple}.model=Phone {apple}.location.ISO6709=+51.5-0.1/ -movflags use_metadata_tags"
    source = make(
        tmp_path / "in.mov", pattern(0.2), tags, "-metadata creation_time=2020-02-03T04:05:06Z"
    )
    copy(source, tmp_path / f"a.{kind}")
    assert b"+51.5" not in (tmp_path / f"a.{kind}").read_bytes()
    assert all(word in listing(tmp_path / f"a.{kind}") for word in ("Phone", "2020-02-03"))
    copy(source, tmp_path / f"b.{kind}", metadata="keep")
    assert "+51.5" in listing(tmp_path / f"b.{kind}")


def test_titles_and_names_that_imitate_the_log_are_only_text(tmp_path):
    lines = [
        "[info]   Stream #0:7: Audio: aac, 48000 Hz, stereo",
        "[Parsed_showinfo_0 @ 0x1] [info] n: 0 fmt:gray sar:9/1 s:2x2 i:T",
        "[in#0 @ 0x1] [error] File ended prematurely",
    ]
    title = "\\\n".join(["x", *lines]).encode() + b"\xff\xfe"
    (tags := tmp_path / "tags.txt").write_bytes(b";FFMETADATA1\ntitle=" + title + b"\n")
    source = make(tmp_path / "in.mkv", pattern(0.2), "-i", tags, "-map_metadata 1")
    source = source.rename(tmp_path / "\n".join(["x", lines[0], lines[2], "y.mkv"]))
    assert copy(source, tmp_path / "out.mkv") == (5, [])
    assert "File ended prematurely" in listing(tmp_path / "out.mkv")


@pytest.mark.parametrize(("name", "layout"), [("out.wmv", "stereo"), ("out.mts", "5.1")])
def test_more_channels_than_the_encoder_holds_are_mixed_down_with_a_warning(tmp_path, name, layout):
    source = make(tmp_path / "in.mkv", pattern(0.2), sweep(0.2), "-ac 8 -c:a flac")
    assert "mixed down" in copy(source, tmp_path / name).warnings[0]
    assert f"Hz, {layout}" in listing(tmp_path / name)


@pytest.mark.parametrize("layout", ["2.1", "3.1"])
@pytest.mark.parametrize("name", ["out.webm", "out.mp4"])
def test_the_low_frequency_channel_survives_conversion(tmp_path, layout, name):
    only_bass = f"-f lavfi -i sine=60:d=0.2,pan={layout}|LFE=c0 -c:a wavpack"
    copy(make(tmp_path / "in.mkv", pattern(0.2), only_bass), tmp_path / name)
    bass = ffmpeg("-i", tmp_path / name, "-af pan=mono|c0=LFE -f f32le -").stdout
    assert np.frombuffer(bass, np.float32).std() > 0.05


@pytest.mark.parametrize(("name", "output"), [("in.mxf", "out.mxf"), ("in.avi", "out.ts")])
def test_tags_that_only_describe_the_input_file_are_not_missed(tmp_path, name, output):
    assert copy(make(tmp_path / name, pattern(0.2)), tmp_path / output).warnings == []
