"""Audio that starts late, ends early, changes on the way, or cannot be decoded."""

import re
from fractions import Fraction

import numpy as np
import pytest

from clproc.errors import UsageError
from tests.media.clips import (
    checksums,
    copy,
    joined,
    listing,
    make,
    pattern,
    sound,
    sweep,
    times,
)


@pytest.mark.parametrize("name", ["a.mxf", "a.dv"])
def test_video_outlasts_its_audio(name, tmp_path):
    source = make(tmp_path / "in.mp4", pattern(1, size="720x576"), sweep(0.3), "-preset ultrafast")
    assert copy(source, tmp_path / name).frames == len(times(tmp_path / name)) == 25
    assert len(sound(tmp_path / name)) >= 48000 and not sound(tmp_path / name)[20000:].any()


@pytest.mark.parametrize("out", ["mp4", "mkv"])
@pytest.mark.parametrize("kind", ["ts", "m3u8", "ffconcat", "mp4.ffconcat", "mkv.ffconcat"])
@pytest.mark.parametrize("later", ["-ac 6", "-ac 2 -ar 44100"])
def test_audio_that_changes_is_converted_whole(later, kind, out, tmp_path):
    ext = kind[:3] if "." in kind else "ts"
    parts = [
        make(tmp_path / f"{n}.{ext}", pattern(1), sweep(1), "-c:v libx264 -c:a aac", options)
        for n, options in enumerate(["-ac 2", later])
    ]
    source = joined(tmp_path / f"in.{kind}", *parts)
    if kind == "m3u8":
        clips = "#EXTINF:1,\n0.ts\n#EXT-X-DISCONTINUITY\n#EXTINF:1,\n1.ts\n"
        source.write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{clips}#EXT-X-ENDLIST\n")
    elif kind != "ts":
        source.write_text(f"ffconcat version 1.0\nfile 0.{ext}\nfile 1.{ext}\n")
    output = tmp_path / f"out.{out}"
    assert copy(source, output) == (50, [])
    samples = sound(output)
    assert abs(len(samples) / 48000 - 2.04) < 0.05 and samples[60000:90000].std() > 0.1
    assert ("5.1" if "6" in later else "stereo") in listing(output)
    with pytest.raises(UsageError, match="cannot be copied"):
        copy(source, tmp_path / "copied.mp4", audio="copy")


def test_a_spliced_broadcast_keeps_its_audio_as_it_is_where_it_can(tmp_path):
    part = make(tmp_path / "part.ts", pattern(1), sweep(1), "-c:a ac3")
    copy(joined(tmp_path / "in.ts", part, part), output := tmp_path / "out.mkv")
    assert "Audio: ac3" in listing(output) and 1.9 < times(output, stream="a")[-1] < 2.05


def test_a_track_with_no_decoder_is_named_and_the_others_are_kept(tmp_path):
    both = "-map 0 -map 1 -map 1 -c:a:0 aac -c:a:1 alac"
    source = make(tmp_path / "in.mov", pattern(0.4), sweep(0.4), both)
    source.write_bytes(source.read_bytes().replace(b"alac", b"apac"))
    (warning,) = copy(source, output := tmp_path / "out.mp4").warnings
    assert "audio track 2" in warning
    assert checksums(output, stream="a")[:15] == checksums(source, stream="a:0")[:15]


@pytest.mark.parametrize("name", ["out.mp4", "out.webm", "out.mts"])
def test_tracks_that_are_named_after_their_speakers(name, tmp_path):
    split = "-filter_complex [1]pan=5.1|FL=c0|FR=0.5*c0|LFE=0.25*c0,channelsplit=5.1:FL+FR+LFE"
    source = make(tmp_path / "in.mov", pattern(0.4), sweep(0.4), split, "-map 0 -c:a pcm_s16le")
    copy(source, tmp_path / name)
    assert listing(tmp_path / name).count("mono") == 3
    levels = [sound(tmp_path / name, track).std() for track in range(3)]
    assert np.allclose(levels, [0.35, 0.175, 0.088], rtol=0.1)


@pytest.mark.parametrize("kind", ["ts", "vob", "flv"])
@pytest.mark.parametrize("late", ["video", "audio"])
def test_a_stream_that_begins_late_is_found(late, kind, tmp_path):
    video = f"-itsoffset 8 {pattern(2)}" if late == "video" else pattern(10)
    audio = f"-itsoffset 8 {sweep(2)}" if late == "audio" else sweep(10)
    coding = "-fps_mode passthrough" + " -c:v libx264" * (kind != "vob")
    source = make(tmp_path / f"in.{kind}", video, audio, coding, "-ar 44100")
    assert copy(source, output := tmp_path / "out.mkv") == (50 if late == "video" else 250, [])
    assert abs(times(output)[-1] - times(output, stream="a")[-1]) < 0.1


def test_audio_that_begins_beyond_the_search_is_kept(tmp_path):
    source = make(tmp_path / "in.ts", pattern(72, 2), "-itsoffset 70", sweep(2), "-c:v libx264")
    assert copy(source, output := tmp_path / "out.mkv").warnings == []
    assert abs(times(output, stream="a")[-1] - 72) < 0.1 and sound(output)[-48000:].std() > 0.1


@pytest.mark.parametrize("codec", ["pcm_s24le", "pcm_f32le", "alac"])
def test_lossless_audio_keeps_every_bit_where_its_gaps_would_be_filled(codec, tmp_path):
    source = make(tmp_path / "in.mkv", pattern(1), sweep(1), f"-c:a {codec}")
    copy(source, tmp_path / "out.mov")
    assert np.array_equal(sound(tmp_path / "out.mov"), sound(source))


def test_options_for_audio_are_obeyed(tmp_path):
    source = make(tmp_path / "in.mp4", pattern(2), sweep(2), "-ac 6 -b:a 400k")
    given = ("-ac", "2", "-b:a", "48k", "-af", "volume=0.1")
    copy(source, output := tmp_path / "out.mp4", encoder_args=given, start=Fraction(1))
    rate = re.search(r"aac.*stereo, fltp, (\d+) kb/s", listing(output))
    assert 35 < int(rate[1]) < 60 and len(sound(output)) < 50000
    assert 0 < sound(output).std() < 0.2 * sound(source).std()


@pytest.mark.parametrize("first", ["-an", "-c:a ac3", "-c:a mp2"])
def test_aac_that_follows_silence_or_another_codec(first, tmp_path):
    parts = [
        make(tmp_path / f"{n}.ts", pattern(2), sweep(2), "-c:v libx264", audio)
        for n, audio in enumerate([first, "-c:a aac"])
    ]
    copy(joined(tmp_path / "in.ts", *parts), output := tmp_path / "out.mp4")
    heard, wanted = sound(output)[-48000:], sound(parts[1])[-48000:]
    spectra = (np.abs(np.fft.rfft(samples)) for samples in (heard, wanted))
    assert abs(len(sound(output)) / 48000 - 4) < 0.1 and np.corrcoef(*spectra)[0, 1] > 0.9


def test_a_spliced_blu_ray_stream_keeps_its_pcm(tmp_path):
    part = make(tmp_path / "a.m2ts", pattern(1), sweep(1), "-c:v libx264 -ac 2 -c:a pcm_bluray")
    copy(joined(tmp_path / "in.m2ts", part, part), output := tmp_path / "out.m2ts")
    assert "pcm_bluray" in listing(output) and abs(len(sound(output)) - 96000) < 500
