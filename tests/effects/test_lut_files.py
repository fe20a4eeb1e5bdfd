import os
from pathlib import Path

import numpy as np
import pytest

from clproc.effects import lut_files
from clproc.effects.lut_files import load_lut, write_cube
from clproc.errors import UsageError
from tests.harness import opencolorio
from tests.mutations import mutations
from tests.reference.lut import apply_lut

pytestmark = pytest.mark.filterwarnings("error")

CORNERS = "0 0 0\n1 0 0\n0 1 0\n1 1 0\n0 0 1\n1 0 1\n0 1 1\n1 1 1\n"
IDENTITY = 'TITLE "Identity"\nLUT_3D_SIZE 2\n' + CORNERS
COLOURS = np.random.default_rng(0).uniform(-1.5, 3.5, (4000, 3)).astype(np.float32)
COLOURS[:3000] = (COLOURS[:3000] + 1.5) / 5


def rows(count, white=None):
    values = np.random.default_rng(count).uniform(-0.2, 1.2, (count, 3))
    values = values.round(6) if white is None else (values.clip(0, 1) * white).astype(int)
    return "".join(f"{red} {green} {blue}\n" for red, green, blue in values)


KINDS = {
    "plain.cube": "LUT_3D_SIZE 5\n" + rows(125),
    "domain.cube": "LUT_3D_SIZE 3\nDOMAIN_MIN -1 0 .5\nDOMAIN_MAX 1 2 3\n" + rows(27),
    "curves.cube": "LUT_1D_SIZE 7\nDOMAIN_MIN -1 0 .5\nDOMAIN_MAX 1 2 3\n" + rows(7),
    "range_1d.cube": "LUT_1D_SIZE 7\nLUT_1D_INPUT_RANGE -1 2\n" + rows(7),
    "range_3d.cube": "LUT_3D_SIZE 3\nLUT_3D_INPUT_RANGE -1 2\n" + rows(27),
    "shaper.cube": "LUT_1D_SIZE 4\nLUT_1D_INPUT_RANGE -1 3\n"
    "LUT_3D_SIZE 3\nLUT_3D_INPUT_RANGE 0.1 0.9\n" + rows(31),
    "nuke.3dl": "0 256 512 768 1023\n" + rows(125, 4095),
    "no_mesh.3dl": rows(64, 1023),
    "uneven.3dl": "0 100 300 700 1023\n" + rows(125, 65535),
    "lustre.3dl": "3DMESH\nMesh 2 12\n0 256 512 768 1023\n" + rows(125, 4095) + "LUT8\ngamma 1.0\n",
}


@pytest.fixture
def save(tmp_path):
    def save(text, name="look.cube"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save


def assert_agrees_with_opencolorio(path, their_copy=None):
    ocio = opencolorio()
    transform = ocio.FileTransform(str(their_copy or path), interpolation=ocio.INTERP_BEST)
    processor = ocio.Config.CreateRaw().getProcessor(transform)
    expected = COLOURS.copy()
    processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_NONE).applyRGB(expected)
    np.testing.assert_allclose(apply_lut(load_lut(path), COLOURS), expected, rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_agrees_with_opencolorio(save, name):
    assert_agrees_with_opencolorio(save(KINDS[name], name))


@pytest.mark.skipif("CLPROC_CORPUS" not in os.environ, reason="CLPROC_CORPUS is not set")
def test_corpus_agrees_with_opencolorio(save):
    files = Path(os.environ["CLPROC_CORPUS"]).rglob("*")
    luts = [path for path in files if path.suffix in (".cube", ".3dl")]
    assert luts
    for path in luts:
        # OpenColorIO refuses a title in Resolve's dialect.
        untitled = save(path.read_bytes().replace(b"TITLE", b"#"), path.name)
        assert_agrees_with_opencolorio(path, untitled)


def test_red_runs_fastest_in_a_cube_and_blue_in_a_3dl(save):
    assert apply_lut(load_lut(save(IDENTITY)), [0.2, 0.5, 0.9]) == pytest.approx([0.2, 0.5, 0.9])
    swapped = load_lut(save("0 1023\n" + CORNERS.replace("1", "1023"), "look.3dl"))
    assert apply_lut(swapped, [0.2, 0.5, 0.9]) == pytest.approx([0.9, 0.5, 0.2])


def test_mesh_line_gives_the_depth_of_a_dark_3dl(save):
    lut = load_lut(save("Mesh 1 12\n0 512 1023\n" + "819 819 819\n" * 27, "dark.3DL"))
    assert lut.shaper is None
    assert lut.cube.values == pytest.approx(np.full((3, 3, 3, 3), 0.2))


def test_video_range_flags_put_black_and_white_at_64_and_940(save):
    into = load_lut(save("LUT_IN_VIDEO_RANGE\n" + IDENTITY, "in.cube"))
    out = load_lut(save("LUT_OUT_VIDEO_RANGE\n" + IDENTITY, "out.cube"))
    codes = np.array([64, 502, 940]) / 1023
    assert apply_lut(into, [0, 0.5, 1]) == pytest.approx(codes)
    assert apply_lut(out, codes) == pytest.approx([0, 0.5, 1], abs=1e-6)


@pytest.mark.parametrize("name", ["shaper.cube", "lustre.3dl"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b" ", b"\t "),
        lambda data: data.replace(b"\n", b" # caf\xe9\n\n  # more\n \n"),
        lambda data: data.lower().rstrip(),
    ],
)
def test_how_a_file_is_saved_changes_nothing(save, name, resave):
    clean = load_lut(save(KINDS[name], name))
    other = load_lut(save(resave(KINDS[name].encode()), "other-" + name))
    assert np.array_equal(apply_lut(other, COLOURS), apply_lut(clean, COLOURS))


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("cube", IDENTITY.replace("1 1 0", "1 1"), "line 6: expected 3 numbers, found '1 1'"),
        ("cube", IDENTITY.replace("1 1 0", "1 nan 0"), "line 6: expected 3 numbers"),
        ("cube", "\ufeff" + IDENTITY.replace("1 1 0", "0,5 1 0"), "line 6: expected 3 numbers"),
        ("cube", IDENTITY.removesuffix("1 1 1\n"), "line 9: the file is cut short"),
        ("cube", IDENTITY + "\n" + CORNERS, "line 12: too many rows"),
        ("cube", "LUT_3D_SIZE 257\n" + CORNERS, "line 1: LUT_3D_SIZE must be from 2 to 256"),
        ("cube", "LUT_3D_SIZ 2\n" + CORNERS, "line 1: unknown keyword"),
        ("cube", "LUT_3D_SIZE 3\n" + IDENTITY, "line 3: LUT_3D_SIZE contradicts line 1"),
        ("cube", "DOMAIN_MAX 1 0 1\n" + IDENTITY, "line 1: the input's minimum"),
        ("cube", "DOMAIN_MAX 1 1 1\nLUT_3D_INPUT_RANGE 0 2\n" + IDENTITY, "line 1: DOMAIN_MAX con"),
        ("cube", CORNERS, "line 1: LUT_3D_SIZE or LUT_1D_SIZE must come before"),
        ("cube", "", "holds no table"),
        ("cube", IDENTITY.encode("utf-16"), "save the LUT as UTF-8"),
        ("3dl", "0 512 768 1023\n" + rows(63, 1023), "line 64: 63 rows make no cube"),
        ("3dl", rows(7, 1023) + "0.5 1 1\n", "line 8: a .3dl holds whole numbers"),
        ("3dl", CORNERS, "line 1: the values reach only 1"),
        ("png", IDENTITY, "must end in .cube or .3dl"),
    ],
)
def test_a_bad_file_is_named_with_its_line(save, suffix, text, message):
    with pytest.raises(UsageError, match=rf"bad\.{suffix}.*{message}"):
        load_lut(save(text, f"bad.{suffix}"))


def test_a_file_is_parsed_again_only_when_it_changes(save):
    path = save(IDENTITY)
    first = load_lut(path)
    assert load_lut(path) is first
    assert not first.cube.values.flags.writeable
    save(IDENTITY.replace("1 1 1", "1 1 0"))
    os.utime(path, (1, 1))
    assert load_lut(path).cube.values[1, 1, 1].tolist() == [1, 1, 0]


def test_rows_with_comments_between_are_parsed_in_bulk(save, monkeypatch):
    parsed = []
    numbers = lut_files._numbers
    monkeypatch.setattr(lut_files, "_numbers", lambda *line: parsed.append(line) or numbers(*line))
    load_lut(save(KINDS["plain.cube"].replace("\n", "\r\n# note\r\n")))
    assert parsed == [(1, ["5"], 1)]


def test_a_written_cube_reads_back(tmp_path):
    values = np.random.default_rng(1).uniform(-0.5, 1.5, (4, 4, 4, 3))
    path = tmp_path / "baked.cube"
    write_cube(path, values, 'a "warm"\nlook')
    np.testing.assert_allclose(load_lut(path).cube.values, values, rtol=0, atol=2e-7)
    assert_agrees_with_opencolorio(path)


@pytest.mark.parametrize("suffix", ["cube", "3dl"])
def test_any_bytes_give_a_table_or_a_clear_error(save, suffix):
    small = {
        "cube": [IDENTITY, KINDS["curves.cube"], KINDS["shaper.cube"]],
        "3dl": ["3DMESH\nMesh 0 10\n0 1023\n" + rows(8, 1023), "0 9 70 255\n" + rows(8, 255)],
    }
    errors = []
    for index, data in enumerate(mutations([text.encode() for text in small[suffix]], 1000, 1)):
        path = save(data, f"{index}.{suffix}")
        try:
            assert np.isfinite(apply_lut(load_lut(path), COLOURS[:4])).all()
        except UsageError as error:
            errors.append(str(error).replace(str(path), "FILE"))
    assert 0 < len(errors) < 1000
    assert all(text.startswith("FILE") and len(text) < 400 and "\n" not in text for text in errors)


def table(curve, points, header=""):
    grid = np.moveaxis(np.indices((points,) * 3)[::-1], 0, -1).reshape(-1, 3) / (points - 1)
    return f"LUT_3D_SIZE {points}\n{header}" + "".join(f"{r} {g} {b}\n" for r, g, b in curve(grid))


@pytest.mark.parametrize("points", [2, 17])
@pytest.mark.parametrize("white", [255, 1023, 4095, 65535])
@pytest.mark.parametrize("header", ["", "DOMAIN_MAX 1023 1023 1023\n"])
def test_a_cube_of_codes_is_scaled(save, points, white, header):
    clean = load_lut(save(table(np.square, points), "clean.cube"))
    coded = load_lut(save(table(lambda grid: grid**2 * white, points, header)))
    np.testing.assert_allclose(apply_lut(coded, COLOURS), apply_lut(clean, COLOURS), atol=1e-6)


@pytest.mark.parametrize("largest", [100, 940, 3000.5])
def test_a_cube_of_codes_with_no_clear_white_is_refused(save, largest):
    with pytest.raises(UsageError, match=f"reach {largest:g} and look like codes"):
        load_lut(save(table(lambda grid: grid * largest, 9)))


@pytest.mark.parametrize(
    ("curve", "header", "largest"),
    [
        (lambda grid: 2 ** (grid * 17.52 - 9.72), "", 222.86),  # ACEScct's, to scene light
        (lambda grid: grid * 100, "LUT_3D_INPUT_RANGE 0 100\n", 100),
    ],
)
def test_a_cube_of_scene_light_stays_as_it_is(save, curve, header, largest):
    values = load_lut(save(table(curve, 17, header))).cube.values
    assert values.max() == pytest.approx(largest, abs=0.01)


@pytest.mark.parametrize("largest", [400, 1900, 5000, 16383])
def test_a_3dl_whose_depth_is_in_doubt_asks_for_it(save, largest):
    text = CORNERS.replace("1", str(largest))
    with pytest.raises(UsageError, match=r"does not show their depth.*Mesh"):
        load_lut(save(text, "dark.3dl"))
    stated = load_lut(save("Mesh 0 14\n" + text, "stated.3dl"))
    assert stated.cube.values.max() == pytest.approx(largest / 16383)
