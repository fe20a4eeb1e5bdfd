"""Single pictures and numbered sequences."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image, ImageOps

from clproc.errors import ClprocError, UsageError
from clproc.media.stills import read_still, write_png
from tests.media.clips import checksums, copy, ffmpeg, make, opened, pattern, plan

RANDOM = np.random.default_rng(1).integers(0, 65536, (3, 5, 4), np.uint16)


@pytest.mark.parametrize("kind", ["png", "tif"])
@pytest.mark.parametrize(
    ("pixel", "channels"),
    [
        ("gray", 1),
        ("ya8", 2),
        ("rgb24", 3),
        ("rgba", 4),
        ("gray16le", 1),
        ("ya16le", 2),
        ("rgb48le", 3),
        ("rgba64le", 4),
    ],
)
def test_a_still_is_read_at_its_full_depth(kind, pixel, channels, tmp_path):
    samples = RANDOM[..., :channels].astype("<u2" if pixel.endswith("le") else np.uint8)
    (tmp_path / "raw").write_bytes(samples.tobytes())
    path = make(tmp_path / f"a.{kind}", f"-f rawvideo -s 5x3 -pix_fmt {pixel} -i", tmp_path / "raw")
    values = samples / np.iinfo(samples.dtype).max
    picture = read_still(path.rename(tmp_path / f"50%d:a.{kind}"))
    assert picture.dtype == np.float32 and picture.shape == (3, 5, 4)
    assert np.abs(picture[..., :3] - values[..., : 3 if channels > 2 else 1]).max() < 1e-7
    assert np.abs(picture[..., 3] - (1 if channels % 2 else values[..., -1])).max() < 1e-7


def test_a_palette_keeps_its_transparency(tmp_path):
    image = Image.fromarray(np.array([[0, 1]], np.uint8))
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.save(tmp_path / "a.png", transparency=bytes([255, 51]))
    assert np.allclose(read_still(tmp_path / "a.png"), [[[1, 0, 0, 1], [0, 0, 1, 0.2]]])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photo_is_turned_upright(orientation, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RANDOM[..., :3].astype(np.uint8)).save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    assert np.array_equal(np.rint(read_still(tmp_path / "a.jpg")[..., :3] * 255), expected)


def test_write_png_takes_any_name(tmp_path):
    write_png(tmp_path / "a.zip", picture := RANDOM.astype(np.uint8))
    assert np.array_equal(np.rint(read_still(tmp_path / "a.zip") * 255), picture)


@pytest.mark.parametrize("data", [None, b"", b"text", b"\x89PNG\r\n\x1a\n" + bytes([1]) * 40])
def test_a_bad_still_is_named(data, tmp_path):
    if data is not None:
        (tmp_path / "logo.png").write_bytes(data)
    with pytest.raises(ClprocError, match=r"logo\.png"):
        read_still(tmp_path / "logo.png")


@pytest.fixture
def sequence(tmp_path):
    ffmpeg(pattern(0.2), "-pix_fmt rgb48be -start_number 1001", tmp_path / "f_%04d.png")
    return tmp_path / "f_%04d.png"


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_a_deep_sequence_comes_back_exactly_under_its_numbers(kind, sequence, tmp_path):
    (folder := tmp_path / "100%d").mkdir()
    assert copy(sequence, folder / f"g%05d.{kind}", start_frame=1) == (4, [])
    names = sorted(path.name for path in folder.iterdir())
    assert names == [f"g0{number}.{kind}" for number in range(1002, 1006)]
    copy(folder / f"g%05d.{kind}", tmp_path / "back.mkv", lossless=True, fps=Fraction(24))
    wide = "-pix_fmt rgb48le"
    expected = checksums(sequence, before="-start_number 1002", after=wide)
    assert checksums(tmp_path / "back.mkv", after=wide) == expected


def test_a_sequence_replaces_files_only_when_told_and_never_its_input(sequence, tmp_path):
    copy(sequence, tmp_path / "g%d.png")
    with pytest.raises(ClprocError, match=r"g1001\.png already exists"):
        plan(sequence, tmp_path / "g%d.png")
    assert "3 older files" in copy(sequence, tmp_path / "g%d.png", True, frames=2).warnings[0]
    with pytest.raises(UsageError, match="the input itself"):
        plan(sequence, tmp_path / "f_%d.png", overwrite=True)


@pytest.mark.parametrize("fault", ["missing", "cut"])
def test_a_hole_in_a_sequence_fails_and_leaves_nothing(fault, sequence, tmp_path):
    victim = tmp_path / "f_1003.png"
    victim.unlink() if fault == "missing" else victim.write_bytes(victim.read_bytes()[:200])
    with pytest.raises(ClprocError, match="--salvage"):
        copy(sequence, tmp_path / "g%d.png")
    assert not list(tmp_path.glob("g*"))


def test_one_name_holds_one_picture(sequence, tmp_path):
    with pytest.raises(UsageError, match=r"a_%04d\.png"):
        copy(sequence, tmp_path / "a.png")
    assert not (tmp_path / "a.png").exists()
    assert copy(sequence, tmp_path / "50% a.png", frames=1).frames == 1
    (tmp_path / "50% a.png").rename(tmp_path / "f_%04d.png")
    with opened(tmp_path / "f_%04d.png") as literal:
        assert literal.first_number is None
    assert copy(tmp_path / "f_%04d.png", tmp_path / "b.png").frames == 1
