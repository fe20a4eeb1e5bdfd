"""Packets from PyAV's encoders and raw frames for ffmpeg's make files that read alike."""

import os
import re
import shlex
import signal
import threading
import time
from fractions import Fraction

import numpy as np
import pytest

from clproc.errors import ClprocError
from clproc.media.descriptors import Stopped
from clproc.media.ffmpeg import in_process
from clproc.media.opening import plan_output
from clproc.media.options import OutputOptions
from clproc.messages import Messages
from tests.media.clips import (
    checksums,
    copy,
    decoded,
    ffmpeg,
    length,
    listing,
    make,
    opened,
    pattern,
    planes_for,
    sweep,
)

SIZE = "266x122"
"""DNxHR takes it, and no row is aligned."""
TAGGED = (
    "setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=arib-std-b67"
    ":chroma_location=topleft,setsar=4/3"
)
HDR10 = (
    "mastering-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1)"
    ":cll=1000,400"
)


@pytest.fixture
def routes(monkeypatch):
    """Says for each job whether PyAV encoded it."""
    taken, end = [], in_process.Packets.end
    monkeypatch.setattr(
        in_process.Packets, "end", lambda feed, time: taken.append(True) or end(feed, time)
    )
    return taken


def facts(path):
    """All that ffmpeg says of a file, but for its size and who encoded it."""
    text = listing(path).replace(str(path), "")
    text = re.sub(r"0x[0-9a-f]{8,}|\d+ kb/s|(checksum|mean|stdev|User Data|UUID).*", "", text)
    ignored = re.compile("encoder|_umid|uid|User Data", re.IGNORECASE)
    return [line for line in text.splitlines() if not ignored.search(line)]


def packets(path):
    """Each one's dts, pts, duration and key flag."""
    rows = ffmpeg("-copyts -i", path, "-map 0 -c copy -f framecrc -").stdout.decode().splitlines()
    return [(row.split(",")[:4], "F=" in row) for row in rows if not row.startswith("#")]


def assert_alike(source, name, routes, monkeypatch, **options):
    here, there = source.with_name(f"here.{name}"), source.with_name(f"there.{name}")
    counted = copy(source, here, **options)
    assert routes == [True]
    monkeypatch.setattr(in_process, "suits", lambda encoding: False)
    assert copy(source, there, **options).frames == counted.frames
    assert facts(here) == facts(there)
    assert packets(here) == packets(there)
    frames, expected = decoded(here), decoded(there)
    assert len(frames) == counted.frames
    assert [frame[:2] for frame in frames] == [frame[:2] for frame in expected]
    assert psnr(here, source) == pytest.approx(psnr(there, source), abs=0.1)


def psnr(path, source):
    """Of the stored samples, whatever their tags would have a filter make of them."""
    pixel = re.search(r"fmt:(\w+)", listing(source))[1]
    sample, peak = ("u2", 1023) if "10" in pixel else ("u1", 255)
    first = [ffmpeg("-i", file, "-frames:v 1 -f rawvideo -").stdout for file in (path, source)]
    got, wanted = (np.frombuffer(data, sample)[: 64 * 48].astype(float) for data in first)
    return 10 * np.log10(peak**2 / (np.mean((got - wanted) ** 2) + 0.01))


@pytest.mark.parametrize(
    ("name", "codec", "pixel", "filters"),
    [
        ("mp4", "h264", "yuv420p", "null"),
        ("mp4", "h264", "yuv420p10le", TAGGED),
        ("mov", "h264", "gray", "null"),
        ("mkv", "h264", "yuv444p", f"{TAGGED},setrange=full"),
        ("ts", "h264", "yuv420p", TAGGED),
        ("3gp", "h264", "yuv420p", "null"),
        ("mov", "dnxhr", "yuv422p", "null"),
        ("mxf", "dnxhr", "yuv422p", TAGGED),
        ("mkv", "dnxhr", "gbrp10le", "null"),
        ("mov", "prores", "yuva444p10le", TAGGED),
        ("mxf", "prores", "yuv422p10le", "null"),
        ("mkv", "prores", "yuv422p10le", TAGGED),
        ("mp4", "h264", "yuv422p", "setfield=tff"),
        ("mkv", "h264", "yuv422p", "setfield=bff"),
        ("mov", "prores", "yuv422p10le", "setfield=tff"),
        ("mxf", "prores", "yuv422p10le", "setfield=bff"),
        ("mov", "dnxhr", "yuv422p", "setfield=tff"),
    ],
)
def test_both_routes_write_the_same(name, codec, pixel, filters, routes, monkeypatch, tmp_path):
    video = pattern(0.3, "30000/1001", SIZE), sweep(0.4), f"-vf format={pixel},{filters} -c:v ffv1"
    source = make(tmp_path / "in.mkv", *video, "-c:a pcm_s16le")
    assert_alike(source, name, routes, monkeypatch, codec=codec)


@pytest.mark.parametrize(
    ("name", "codec"), [("mp4", "h264"), ("mkv", "h264"), ("mov", "prores"), ("mov", "dnxhr")]
)
def test_late_uneven_video_is_timed_alike(name, codec, routes, monkeypatch, tmp_path):
    uneven = "-vf select=not(between(n\\,3\\,6)),setpts=PTS+0.2/TB -fps_mode passthrough"
    pixel = "yuv422p" if codec == "dnxhr" else "yuv422p10le"
    inputs = pattern(0.6, size=SIZE), sweep(1)
    source = make(tmp_path / "in.mkv", *inputs, uneven, f"-pix_fmt {pixel} -c:v ffv1 -c:a flac")
    assert_alike(source, name, routes, monkeypatch, codec=codec)


@pytest.mark.parametrize(
    ("codec", "pixel", "words"),
    [
        ("h264", "yuv420p", "-preset veryfast -tune fastdecode -g 4 -bf 0 -metadata title=a"),
        ("h264", "yuv420p", "-profile:v main -b:v 200k -x264-params ref=1"),
        ("prores", "yuv422p10le", "-profile:v proxy -q:v 20"),
    ],
)
def test_encoder_args_mean_the_same(codec, pixel, words, routes, monkeypatch, tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.4), f"-pix_fmt {pixel} -strict -1")
    words = tuple(shlex.split(words))
    assert_alike(source, "mov", routes, monkeypatch, codec=codec, encoder_args=words)


@pytest.mark.parametrize(
    ("name", "codec"), [("mp4", "h264"), ("ts", "h264"), ("mkv", "prores"), ("mov", "dnxhr")]
)
def test_hdr10_metadata_is_written_alike(name, codec, routes, monkeypatch, tmp_path):
    coding = f"-vf format=yuv444p10le,{TAGGED} -c:v libx264 -x264-params {HDR10}"
    source = make(tmp_path / "in.mkv", pattern(0.12, size=SIZE), coding)
    assert_alike(source, name, routes, monkeypatch, codec=codec)
    said = listing(tmp_path / f"here.{name}")
    assert "MaxCLL=1000" in said and "max_luminance=1000" in said


def test_a_picture_that_dnxhr_cannot_code_is_an_error_and_no_crash(tmp_path):
    noise = np.random.default_rng(0).choice([0, 1023], 640 * 368 * 3).astype("<u2")
    (source := tmp_path / "a_640x368_25_yuv444p10le.yuv").write_bytes(noise.tobytes())
    with pytest.raises(ClprocError, match="too noisy"):
        copy(source, tmp_path / "out.mov", codec="dnxhr")


def test_ffmpeg_reads_dnxhr_hqx_well(tmp_path):
    source = make(tmp_path / "in.mkv", pattern(0.04, size=SIZE), "-pix_fmt yuv422p10le -c:v ffv1")
    copy(source, tmp_path / "out.mov", codec="dnxhr")
    assert psnr(tmp_path / "out.mov", source) > 50


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv"])
def test_the_last_frame_keeps_its_own_length(name, routes, tmp_path):
    with opened(make(tmp_path / "in.mkv", pattern(0.2))) as source:
        output, options = str(tmp_path / name), OutputOptions(encoder_args=("-bf", "0"))
        destination = plan_output(output, source.format, source, options, False, Messages())
        sink = destination.open(Fraction(1, 1000))
        for index in range(5):
            sink.write(index, 40 * index, planes_for(source.format))
        assert sink.finish(2000) == 5
    assert routes and length(tmp_path / name) == 2


@pytest.mark.parametrize("is_raw", [False, True])
@pytest.mark.parametrize("matrix", ["ycgco", "ictcp", "bt2020c"])
def test_a_matrix_that_swscale_lacks_is_written(matrix, is_raw, routes, tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.2))
    words = ("-qp", "0", *("-pix_fmt", "nv12") * is_raw)
    copy(source, output := tmp_path / "out.mp4", matrix=matrix, encoder_args=words)
    assert bool(routes) != is_raw
    assert f"{matrix}/" in ffmpeg("-i", output, check=False).stderr.decode()
    assert checksums(output) == checksums(source)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("-preset nope", "preset"),
        ("-tune nope", "tune"),
        ("-profile:v high -qp 0", "profile"),
        ("-g many", "many"),
    ],
)
def test_a_refused_option_is_named_and_nothing_is_printed(words, cause, capfd, tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.2))
    with pytest.raises(ClprocError, match=cause):
        copy(source, tmp_path / "out.mp4", encoder_args=tuple(words.split()))
    assert capfd.readouterr() == ("", "")


def write_noise(sink, video):
    for index in range(10_000):
        sink.write(index, index, [memoryview(os.urandom(size)) for size in video.plane_bytes])


def own(kind):
    """This process's threads or children."""
    if kind == "threads":
        return set(os.listdir("/proc/self/task"))
    with open(f"/proc/self/task/{os.getpid()}/children") as file:
        return set(file.read().split())


@pytest.mark.skipif(not os.path.exists("/proc/thread-self/children"), reason="needs /proc")
@pytest.mark.parametrize("codec", ["h264", "dnxhr"])
def test_abort_ends_a_blocked_write_and_the_encoders_threads(codec, tmp_path):
    path = make(tmp_path / "in.y4m", pattern(0.04, size="640x360"), "-pix_fmt yuv422p")
    with opened(path) as source:
        options = OutputOptions(codec=codec, encoder_args=("-threads", "2"))
        output = str(tmp_path / "out.mov")
        destination = plan_output(output, source.format, source, options, False, Messages())
        threads, children = own("threads"), own("children")
        sink = destination.open(source.time_base)
        for child in own("children") - children:
            os.kill(int(child), signal.SIGSTOP)
        (timer := threading.Timer(0.7, sink.abort)).start()
        with pytest.raises(Stopped) as traceback:
            write_noise(sink, source.format)
        timer.join()
        time.sleep(0.05)  # A thread that has been joined is listed a moment longer.
        assert traceback and own("threads") <= threads and own("children") == children
