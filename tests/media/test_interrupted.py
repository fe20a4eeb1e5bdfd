"""Inputs that are interrupted, lose a part, are replaced or hang."""

import os

import av
import pytest

from clproc.errors import ClprocError
from clproc.media.decoding import watchdog
from clproc.media.opening import plan_output
from clproc.media.options import OutputOptions
from clproc.messages import Messages
from tests.media.clips import (
    copy,
    ffmpeg,
    make,
    opened,
    pattern,
    planes_for,
    read_all,
    sweep,
)

ZERO_TAILS = {
    "a.mp4": "-movflags +faststart",
    "fragments.mp4": "-movflags +frag_keyframe+empty_moov -g 10",
    "a.mov": "-c:v prores -movflags +faststart",
    "raw.mov": "-c:v v210 -movflags +faststart",
    "a.mkv": "",
    "live.webm": "-live 1 -c:v libvpx -cluster_time_limit 200",
    "a.ts": "-c:v libx264",
    "a.mpg": "-q:v 2",
    "a.avi": "-q:v 2",
    "a.flv": "-q:v 2",
    "a.wmv": "-q:v 2",
    "a.mxf": "-q:v 2",
    "a.nut": "-c:v ffv1",
    "a.ivf": "-c:v libvpx -an",
    "a.264": "-an",
}


@pytest.mark.parametrize("name", ZERO_TAILS)
def test_an_interrupted_copy_is_truncated(name, tmp_path):
    noisy = "-vf noise=alls=30:allf=t"
    source = make(tmp_path / name, pattern(2), sweep(2), noisy, ZERO_TAILS[name])
    size = source.stat().st_size
    os.truncate(source, size * 6 // 10)
    os.truncate(source, size)
    with pytest.raises(ClprocError, match=r"truncated.*--salvage"):
        copy(source, None)
    frames, (warning,) = copy(source, None, salvage=True)
    assert "truncated" in warning and (10 < frames < 50 or name == "raw.mov")


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mov", "-movflags +faststart"), ("a.mkv", "-live 1"), ("a.avi", ""), ("a.mxf", "")],
)
def test_silence_at_the_end_is_no_interrupted_copy(name, options, tmp_path):
    silence = "-f lavfi -i anullsrc=r=48000:d=1.5 -c:a pcm_s16le"
    assert copy(make(tmp_path / name, pattern(1), silence, options), None) == (25, [])


@pytest.mark.parametrize("keep", [0, 200])
@pytest.mark.parametrize("trim", [{"start_frame": 2}, {"start_frame": 2, "frames": 8}])
@pytest.mark.parametrize("kind", ["png", "jpg"])
def test_a_broken_still_fails_a_trim_that_reaches_it(kind, trim, keep, tmp_path):
    ffmpeg(pattern(0.48), sequence := tmp_path / f"f_%04d.{kind}")
    os.truncate(tmp_path / f"f_0008.{kind}", keep and 900 if kind == "jpg" else keep)
    with pytest.raises(ClprocError, match="--salvage"):
        copy(sequence, None, **trim)
    assert copy(sequence, None, start_frame=2, frames=3) == (3, [])


@pytest.mark.parametrize("how", ["renamed", "rewritten"])
def test_an_input_that_is_replaced_meanwhile_is_an_error(how, tmp_path):
    source, other = (make(tmp_path / f"{n}.mkv", pattern(n), sweep(n)) for n in (1, 2))
    with opened(source) as reading:
        frames = read_all(reading)
        output = str(tmp_path / "out.mkv")
        plan = plan_output(output, reading.format, reading, OutputOptions(), False, Messages())
        other.rename(source) if how == "renamed" else source.write_bytes(other.read_bytes())
        sink = plan.open(reading.time_base)
        sink.write(0, frames[0][0], planes_for(reading.format))
        with pytest.raises(ClprocError, match="replaced or changed"):
            sink.finish(reading.end_time())
        sink.abort()
    assert not os.path.exists(output)


def test_an_input_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(watchdog, "STALL_SECONDS", 1)
    make(tmp_path / "a.ts", pattern(2))
    os.mkfifo(tmp_path / "never.ts")
    (source := tmp_path / "in.ffconcat").write_text(
        "ffconcat version 1.0\nfile a.ts\nfile never.ts"
    )
    threads = set(watchdog.threading.enumerate())
    with pytest.raises(ClprocError, match="has given nothing for 1 s"):
        copy(source, None)
    (tmp_path / "never.ts").write_bytes(b"")
    for abandoned in set(watchdog.threading.enumerate()) - threads:
        abandoned.join()


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libvpx"), ("a.avi", "mjpeg")])
def test_frames_that_the_demuxer_loses_are_damage(name, codec, tmp_path):
    source = make(tmp_path / name, pattern(2), f"-c:v {codec}")
    with av.open(source) as container:
        victim = list(container.demux())[20]
    data = bytearray(source.read_bytes())
    start = victim.pos - 4 if name == "a.webm" else victim.pos + 300
    data[start : start + 200] = bytes(200) if name == "a.webm" else b"\xff\0" * 100
    source.write_bytes(data)
    (warning,) = copy(source, None).warnings
    assert "damaged" in warning


def test_a_playlist_that_lacks_a_segment_is_truncated(tmp_path):
    source = make(tmp_path / "a.m3u8", pattern(1.2), "-g 10 -hls_time 0.4 -hls_list_size 0")
    (tmp_path / "a1.ts").unlink()
    with pytest.raises(ClprocError, match=r"a1\.ts is missing"):
        copy(source, None)


def test_a_bad_frame_of_hqx_moves_no_other(tmp_path):
    hqx = "-c:v dnxhd -profile:v dnxhr_hqx -pix_fmt yuv422p10le"
    source = make(tmp_path / "a.mov", pattern(1, size="256x128"), hqx)
    with opened(source) as whole, av.open(source) as container:
        wanted, start = read_all(whole), list(container.demux())[5].pos
    data = source.read_bytes()
    source.write_bytes(data[:start] + bytes(50) + data[start + 50 :])
    with opened(source, messages := Messages()) as damaged:
        assert read_all(damaged) == wanted[:5] + wanted[6:] and "damaged" in messages.warnings[0]
