import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from clproc.cli.main import invoke
from clproc.effects.lut_files import load_lut
from clproc.plan.dependence import dependence
from clproc.plan.picture import Picture, Y
from clproc.plan.stages import View
from tests.harness import SAMPLES, expected, opencolorio, process, real_frames, video_of
from tests.reference.frames import rgb_to_yuv, yuv_to_rgb
from tests.reference.lut import apply_lut

# No clamp falls between the grid's points, where no table could follow it.
GRADE = [f"lut3d:{SAMPLES}/warm.cube", "procamp:contrast=1.3,saturation=1.2", "kernel:squared.cl"]


@pytest.fixture
def bake(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("squared.cl").write_text("void pixel(float *g) { *g = 0.5 * (*g + *g * *g); }")

    def run(*effects, options="-o look.cube"):
        chain = [word for effect in effects for word in ("-e", effect)]
        return invoke(["bake", "-q", *chain, *options.split()]), capsys.readouterr().err

    return run


def worst_difference(video, frames, chain):
    one, other = (process(video, frames, *e).frames[0] for e in (chain, ["lut3d:look.cube"]))
    return max(np.abs(one[letter] - other[letter]).max() for letter in one)


def test_the_table_holds_the_chain_unclipped_in_the_matrix_given(bake):
    options = "-o look.cube --points 5 --matrix 601"
    assert bake("procamp:contrast=1.5,saturation=2", options=options) == (0, "")
    grid = np.moveaxis(np.indices((5, 5, 5))[::-1], 0, -1) / 4
    wanted = yuv_to_rgb(rgb_to_yuv(grid, "smpte170m") * [1.5, 2, 2] - [0.25, 0, 0], "smpte170m")
    assert wanted.min() < -0.5 and wanted.max() > 1.5
    np.testing.assert_allclose(load_lut(Path("look.cube")).cube.values, wanted, rtol=0, atol=3e-6)


def test_the_table_does_to_video_what_the_chain_does(bake):
    assert bake(*GRADE, options="-o look.cube --points 65") == (0, "")
    video = video_of(160, 90, "gbrp", matrix="bt709")
    assert worst_difference(video, real_frames(video), GRADE) <= 1


def test_opencolorio_reads_the_table_as_clproc_does(bake):
    ocio = opencolorio()
    assert bake(*GRADE) == (0, "")
    table = ocio.FileTransform(os.path.abspath("look.cube"), interpolation=ocio.INTERP_TETRAHEDRAL)
    colours = np.random.default_rng(0).random((1000, 3), np.float32)
    wanted = apply_lut(load_lut(Path("look.cube")), colours)
    ocio.Config.CreateRaw().getProcessor(table).getDefaultCPUProcessor().applyRGB(colours)
    np.testing.assert_allclose(colours, wanted, rtol=0, atol=1e-5)


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_tonemap_is_baked_for_the_transfer_given(bake, transfer):
    assert bake("tonemap", options=f"-o look.cube --points 9 --transfer {transfer}") == (0, "")
    video = video_of(81, 9, "gbrp16le", transfer=transfer, primaries="bt2020", matrix="bt2020nc")
    grid = np.indices((9, 9, 9))[::-1].reshape(3, 9, 81) / 8 * 65535
    planes = expected(video, [dict(zip("rgb", grid, strict=True))], "tonemap")[0].planes
    wanted = np.stack([planes[letter] for letter in "rgb"], -1).reshape(9, 9, 9, 3)
    np.testing.assert_allclose(load_lut(Path("look.cube")).cube.values, wanted, atol=0.5 / 255)


def test_a_baked_tonemap_tags_its_result_as_tonemap_does(bake):
    assert bake("tonemap", options="-o look.cube --points 65 --transfer hlg") == (0, "")
    tags = {"transfer": "arib-std-b67", "primaries": "bt2020", "matrix": "bt2020nc"}
    video = video_of(160, 90, "yuv444p", light_level=(1000, 400), **tags)
    frames = [{c: np.full((90, 160), code) for c, code in zip("yuv", (120, 110, 140), strict=True)}]
    direct, by_table = (process(video, frames, one) for one in ("tonemap", "lut3d:look.cube"))
    assert by_table.format == replace(direct.format, guessed=by_table.format.guessed)
    assert worst_difference(video, frames, ["tonemap"]) <= 1


def test_a_table_that_changes_nothing_gets_a_warning(bake):
    status, err = bake("tonemap", options="-o look.cube --points 2")
    assert status == 0 and "changes no colour" in err and "--transfer" in err


@pytest.mark.parametrize(
    ("effect", "reason"),
    [
        ("unsharp", "other pixels"),
        ("scale:fit=1920x1080", "other pixels"),
        ("vignette", "position"),
        ("fade:1", "time"),
        ("tdenoise", "time"),
        ("deinterlace", "time"),
        ("kernel:placed.cl", "position"),
        ("kernel:timed.cl", "time"),
        (f"kernel:{SAMPLES}/emboss.cl", "other pixels"),
        ("flip", "position"),
    ],
)
def test_what_a_table_cannot_hold_is_refused_by_name(bake, effect, reason):
    Path("placed.cl").write_text("void pixel(float *y, int row) { *y = row; }")
    Path("timed.cl").write_text("void pixel(float *y, float time) { *y = time; }")
    status, err = bake("procamp:0.1", effect, "procamp:0.2")
    assert status == 2 and f"{effect.split(':')[0]} depends on {reason}" in err
    assert "procamp" not in err and not Path("look.cube").exists()


def test_a_plane_that_is_only_moved_depends_on_position():
    picture = Picture.read(video_of(8, 8))
    mirrored = View(picture.planes[Y], (8, 8), origin=(7, 0), across=(-1, 0))
    assert dependence(picture) is None
    assert dependence(picture.changed({Y: mirrored.plane})) == "position"


def test_only_y_replaces_a_file_and_nothing_replaces_a_table_being_read(bake):
    Path("look.cube").write_text("mine")
    assert bake("procamp:0.1")[0] == 1 and Path("look.cube").read_text() == "mine"
    assert bake("procamp:0.1", options="-o look.cube -y --points 2")[0] == 0
    status, err = bake("lut3d:look.cube", options="-o look.cube -y")
    assert status == 2 and "is the input itself" in err
    assert bake("procamp:0.1", options="-o look.3dl")[0] == bake()[0] == 2
    assert sorted(os.listdir()) == ["look.cube", "squared.cl"]
