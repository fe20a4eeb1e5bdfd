"""EXR and its like, from file to file."""

import json

import numpy as np
import pytest

from clproc.cli.main import invoke
from clproc.media.stills import read_still
from tests.media.clips import ffmpeg, listing, make

AS_RGB = "-sws_flags accurate_rnd+full_chroma_int -sws_dither none -pix_fmt rgb48le"


def run(source, output, *arguments):
    assert invoke(["run", str(source), "-o", str(output), *arguments]) == 0
    return output


def shown(path):
    """The first row's green, in 8-bit steps."""
    data = ffmpeg("-i", path, AS_RGB, "-frames:v 1 -f rawvideo -").stdout
    return np.frombuffer(data, "<u2")[1::3] / 257


def picture(path, values, pix_fmt="gbrpf32le", arguments=""):
    """A row of 16x16 squares."""
    plane = np.tile(np.repeat(np.asarray(values, "<f4"), 16), (16, 1))
    raw = path.with_suffix(".raw")
    raw.write_bytes(plane.tobytes() * (4 if "a" in pix_fmt else 3))
    described = f"-f rawvideo -pix_fmt {pix_fmt} -s {plane.shape[1]}x16 -i"
    return make(path, described, raw, arguments)


@pytest.mark.parametrize(("name", "pix_fmt"), [("grey.png", "rgb24"), ("grey.y4m", "yuv420p")])
def test_grey_comes_back_from_an_exr(name, pix_fmt, tmp_path):
    grey = f"-f lavfi -i color=0x808080:32x16,format=rgb24 -frames:v 1 -pix_fmt {pix_fmt}"
    exr = run(make(tmp_path / name, grey), tmp_path / "grey.exr")
    light = np.frombuffer(ffmpeg("-i", exr, "-f rawvideo -").stdout, "<f4")
    assert light == pytest.approx(0.217, abs=0.002)
    assert shown(run(exr, tmp_path / "web.mp4", "-p", "web")) == pytest.approx(128, abs=0.6)
    assert shown(run(exr, tmp_path / "back.png")) == pytest.approx(128, abs=0.6)


@pytest.mark.parametrize("names", ["a.exr b.png", "a.pfm b.tif", "a.hdr b.y4m"])
def test_mid_grey_gets_the_display_curve(names, tmp_path):
    source, output = (tmp_path / name for name in names.split())
    assert shown(run(picture(source, [0.18]), output)) == pytest.approx(117.6, abs=0.6)
    assert "linear" not in listing(output)


def test_hdr_becomes_an_exr_that_needs_no_tags(tmp_path, capsys):
    source = tmp_path / "a_2x2_444_10bit.yuv"
    np.repeat(np.array([723, 512, 512], "<u2"), 4).tofile(source)  # 1000 cd/m2
    exr = run(source, tmp_path / "b.exr", "--transfer", "pq")
    light = np.frombuffer(ffmpeg("-i", exr, "-f rawvideo -").stdout, "<f4")
    assert light == pytest.approx(1000 / 203, rel=0.01)
    assert "cannot record" not in capsys.readouterr().err


def test_lossless_does_not_round_floats(tmp_path, capsys):
    source = picture(tmp_path / "a.exr", [0.18])
    assert invoke(["run", str(source), "-o", str(tmp_path / "b.mkv"), "--lossless"]) == 2
    assert "write .exr files, or add --out-pix-fmt gbrp16le" in capsys.readouterr().err


def test_exr_to_exr_keeps_every_bit(tmp_path, capsys):
    source = picture(tmp_path / "a.exr", [0.18, 8, -0.5, 1e9, np.inf, np.nan], "gbrapf32le")
    output = run(source, tmp_path / "b.exr", "--lossless")
    before, after = (ffmpeg("-i", path, "-f rawvideo -").stdout for path in (source, output))
    assert before == after and "warning:" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "arguments"), [("a.exr", ""), ("half.exr", "-format half"), ("a.hdr", "")]
)
def test_highlights_reach_tonemap(name, arguments, tmp_path):
    source = picture(tmp_path / name, [0.18, 1, 2, 4, 8], arguments=arguments)
    codes = shown(run(source, tmp_path / "b.png", "-e", "tonemap"))[8:80:16]
    assert (np.diff(codes) >= 8).all() and codes[-1] < 252


def test_preview_shows_floats_through_the_display_curve(tmp_path):
    source, sheet = picture(tmp_path / "a.exr", [0.18]), tmp_path / "sheet.png"
    assert invoke(["preview", str(source), "-o", str(sheet), "-e", "flip"]) == 0
    codes = np.rint(read_still(sheet)[..., 1] * 255)
    assert np.count_nonzero(codes == 118) >= 2 * 16 * 16


def test_compare_scores_floats_from_0_to_1(tmp_path, capsys):
    a, b = picture(tmp_path / "a.exr", [0.5, 2]), picture(tmp_path / "b.exr", [0.6, 4])
    assert invoke(["compare", str(a), str(b), "--json"]) == 0
    said = capsys.readouterr()
    assert json.loads(said.out)["psnr"]["all"] == pytest.approx(23.01, abs=0.01)
    assert "above 1 counts as 1" in said.err


def test_web_shows_premultiplied_colours_over_black(tmp_path):
    source = picture(
        tmp_path / "a.exr", [0.18], "gbrapf32le", "-vf setparams=alpha_mode=premultiplied"
    )
    assert shown(run(source, tmp_path / "b.mp4", "-p", "web")) == pytest.approx(117.6, abs=0.6)
