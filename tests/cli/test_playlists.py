"""The files that a playlist names are inputs too."""

from pathlib import Path

import pytest

from clproc.cli.main import invoke
from clproc.media.playlists import files_behind
from tests.media.clips import make, pattern

VIDEO = [pattern(1), "-pix_fmt yuv420p -c:v libx264 -g 10"]
HLS = "-hls_time 0.4 -hls_list_size 0"


def hls():
    make(Path("h.m3u8"), *VIDEO, HLS)
    return "h.m3u8", "h1.ts"


def nested_hls():
    Path("sub").mkdir()
    make(Path("sub/h.m3u8"), *VIDEO, HLS, "-hls_segment_type fmp4")
    Path("all.m3u8").write_bytes(b"#EXTM3U\r\n#EXT-X-STREAM-INF:BANDWIDTH=1\r\nsub/h.m3u8\r\n")
    return "all.m3u8", "sub/init.mp4"


def concat():
    make(Path("a.mp4"), *VIDEO)
    Path("list.txt").write_text("ffconcat version 1.0\n  file 'a'.mp4\n")
    return "list.txt", "a.mp4"


def dash():
    make(Path("d.mpd"), *VIDEO, "-seg_duration 0.4 -media_seg_name part-$Number%03d$.mp4")
    return "d.mpd", "part-002.mp4"


@pytest.mark.parametrize("playlist", [hls, nested_hls, concat, dash])
@pytest.mark.parametrize("flags", ["-o", "--discard --report", "--discard --trace"])
def test_a_member_is_never_replaced(playlist, flags, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name, member = playlist()
    before = Path(member).read_bytes()
    assert invoke(["run", name, "-y", "--frames", "1", *flags.split(), member]) == 2
    assert "input" in capsys.readouterr().err and Path(member).read_bytes() == before


def test_a_batch_does_not_replace_a_member_of_another_inputs_playlist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, member = hls()
    Path("other").mkdir()
    make(Path("other", member), *VIDEO)
    before = Path(member).read_bytes()
    assert invoke(["batch", name, "other", "-o", ".", "--ext", "ts", "-y"]) == 2
    assert Path(member).read_bytes() == before


def test_a_batch_sees_other_footage_behind_the_same_playlist(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name, member = concat()
    command = ["batch", name, "-o", "out", "--ext", "y4m"]
    assert invoke(command) == invoke(command) == 0 and "1 skipped" in capsys.readouterr().err
    first = Path("out/list.y4m").read_bytes()
    make(Path(member), *VIDEO, "-vf negate")
    assert invoke(command) == 0
    assert Path("out/list~1.y4m").read_bytes() == first != Path("out/list.y4m").read_bytes()


def test_playlists_that_name_each_other_end(tmp_path):
    for name, other in ("ab", "ba"):
        (tmp_path / name).write_text(f"#EXTM3U\r./{other}\r")
    assert len(files_behind(str(tmp_path / "a"))) == 2
