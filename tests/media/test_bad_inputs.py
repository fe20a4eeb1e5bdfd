"""Inputs that are cut, damaged or not video."""

import random
import socket

import pytest

from clproc.errors import ClprocError, UsageError
from tests.media.clips import checksums, copy, make, opened, pattern, read_all, sweep, times

NOISY = "-vf noise=alls=30:allf=t"
KINDS = {
    "a.mp4": "-movflags +faststart",
    "fragments.mp4": "-movflags +frag_keyframe+empty_moov -g 10",
    "a.mkv": "",
    "live.webm": "-live 1 -c:v libvpx",
    "a.ts": "-c:v libx264",
    "a.m2ts": "-c:v libx264",
    "a.mpg": "-q:v 2",
    "a.avi": "",
    "a.flv": "",
    "a.wmv": "",
    "a.ogv": "-c:v libtheora",
    "a.mxf": "",
    "a.nut": "-c:v ffv1",
    "a.ivf": "-c:v libvpx -an",
    "a.dv": "-target pal-dv",
    "a.gif": "-an",
}


@pytest.mark.parametrize("name", KINDS)
def test_a_cut_file_is_refused_or_salvaged(name, tmp_path):
    source = make(tmp_path / name, pattern(1.2), sweep(1.2), NOISY, KINDS[name])
    assert copy(source, None) == (30, [])
    data = source.read_bytes()
    source.write_bytes(data[: len(data) * 7 // 10 | 1])
    with pytest.raises(ClprocError, match=rf"{name} is truncated.*--salvage"):
        copy(source, None)
    frames, (warning,) = copy(source, None, salvage=True)
    assert 0 < frames < 30 and "truncated" in warning


def test_a_transport_stream_cut_between_packets_is_refused(tmp_path):
    source = make(tmp_path / "a.ts", pattern(1), NOISY, "-c:v libx264 -crf 5")
    source.write_bytes(source.read_bytes()[: 188 * 200])
    with pytest.raises(ClprocError, match="truncated"):
        copy(source, None)


def test_salvage_keeps_the_audio_and_a_trim_before_the_cut_needs_none(clip, tmp_path):
    (source := tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    assert copy(source, tmp_path / "a.mkv", frames=5) == (5, [])
    copy(source, output := tmp_path / "b.mkv", salvage=True, lossless=True)
    assert checksums(output)[:50] == checksums(clip)[:50]
    assert abs(times(output)[-1] - times(output, stream="a")[-1]) < 0.3


def test_a_cut_that_takes_the_index_is_named(tmp_path):
    source = make(tmp_path / "a.mp4", pattern())
    source.write_bytes(source.read_bytes()[:2000])
    with pytest.raises(ClprocError, match=r"truncated.*none of it decodes"):
        opened(source, salvage=True)


def test_bytes_after_the_end_are_no_cut(clip, tmp_path):
    (source := tmp_path / "a.mp4").write_bytes(clip.read_bytes() + b"\x7fSamsung's trailer")
    assert copy(source, None) == (150, [])


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_concealed_damage_is_a_warning(name, tmp_path):
    source = make(tmp_path / name, pattern(), NOISY, "-c:v libx264 -crf 5")
    data = bytearray(source.read_bytes())
    start = len(data) // 376 * 188 + 30
    data[start : start + 100] = random.Random(1).randbytes(100)
    source.write_bytes(data)
    (warning,) = copy(source, None).warnings
    assert "damaged" in warning


def test_a_size_change_is_a_warning(tmp_path):
    parts = [make(tmp_path / f"{size}.ts", pattern(0.4, size=size)) for size in ("64x48", "32x32")]
    (source := tmp_path / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames, warnings = copy(source, tmp_path / "out.y4m")
    assert frames >= 19 and any("changes to 32x32" in warning for warning in warnings)


def test_inputs_with_no_video(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not video\n" * 50)
    make(tmp_path / "song.m4a", sweep(0.1), pattern(0.04), "-c:v png -disposition:v attached_pic")
    for name, words in [
        ("empty.mp4", "is empty"),
        ("text.mp4", "not a readable video"),
        ("song.m4a", "has no video"),
        ("missing.mp4", "No such file"),
        ("missing_%d.png", "no file has"),
        ("", "Is a directory"),
    ]:
        with pytest.raises(ClprocError, match=words):
            opened(tmp_path / name)


def test_a_size_beyond_the_limit_is_refused(tmp_path):
    source = make(tmp_path / "a.mkv", pattern(0.04, size="16400x2"), "-c:v ffv1")
    with pytest.raises(ClprocError, match="16384"):
        opened(source)


def test_an_endless_device_is_not_spooled():
    with pytest.raises(UsageError, match="--size"):
        opened("/dev/zero")
    with opened("/dev/zero", size=(2, 2), frames=2) as source:
        assert read_all(source) == [(0, bytes(6)), (1, bytes(6))]


@pytest.mark.parametrize("kind", ["name", "m3u8", "ffconcat"])
def test_neither_a_name_nor_a_playlist_opens_the_network(kind, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = tmp_path / f"a.{kind}"
        playlist.write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
            if kind == "m3u8"
            else f"ffconcat version 1.0\nfile '{address}'\n"
        )
        with pytest.raises(ClprocError):
            opened(address if kind == "name" else playlist)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_playlist_of_local_files_is_read(tmp_path):
    source = make(tmp_path / "a.m3u8", pattern(), sweep(), "-g 10 -hls_time 0.4 -hls_list_size 0")
    assert copy(source, tmp_path / "out.mp4").frames == 25
