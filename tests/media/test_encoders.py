"""What particular encoders need, and what animations keep."""

import pytest

from clproc.cli.main import invoke
from clproc.errors import UsageError
from tests.harness import SAMPLES
from tests.media.clips import checksums, copy, make, pattern, plan

GIF_LOOP = b"NETSCAPE2.0\3\1"


def test_dnxhr_takes_a_detailed_picture(tmp_path):
    """Its rate control then reads the frame with aligned loads."""
    noisy = "-vf noise=alls=60 -pix_fmt yuv422p"
    source = make(tmp_path / "in.y4m", pattern(0.12, size="320x180"), noisy)
    copy(source, tmp_path / "out.mov", codec="dnxhr")
    assert len(checksums(tmp_path / "out.mov")) == 3


@pytest.mark.parametrize(("codec", "remedy"), [("dnxhr", "at least 256x120"), ("dv", "720x576")])
def test_a_size_that_the_codec_lacks_is_refused_before_any_work(codec, remedy, clip, tmp_path):
    with pytest.raises(UsageError, match=f"cannot take 64x48.*{remedy}"):
        plan(clip, tmp_path / "out.mov", codec=codec)


@pytest.mark.parametrize("size", ["2x1080", "4000x3"])
def test_lossless_takes_long_thin_frames(size, tmp_path):
    source = make(tmp_path / "in.y4m", pattern(0.08), f"-s {size}")
    copy(source, tmp_path / "out.mkv", lossless=True)
    assert checksums(tmp_path / "out.mkv") == checksums(source)


def plays(path):
    data = path.read_bytes()
    if path.suffix == ".apng":
        return int.from_bytes(data.partition(b"acTL")[2][4:8])
    if GIF_LOOP not in data:
        return 1
    repeats = int.from_bytes(data.partition(GIF_LOOP)[2][:2], "little")
    return repeats and repeats + 1


@pytest.fixture(scope="module", autouse=True)
def _driver_is_open():
    """A GPU's keeps descriptors from its first job on, which are no test's leak."""
    assert invoke(["run", str(SAMPLES / "clip.y4m"), "--discard", "-q"]) == 0


@pytest.mark.parametrize("output", ["out.gif", "out.apng"])
@pytest.mark.parametrize(
    ("name", "option", "count"),
    [
        ("in.gif", "-loop -1", 1),
        ("in.gif", "-loop 0", 0),
        ("in.gif", "-loop 3", 4),
        ("in.apng", "-plays 0", 0),
        ("in.apng", "-plays 2", 2),
    ],
)
def test_an_animation_plays_as_often(name, option, count, output, tmp_path):
    source = make(tmp_path / name, pattern(0.2), option)
    assert invoke(["run", "-q", str(source), "-o", str(tmp_path / output)]) == 0
    assert plays(tmp_path / output) == count
    assert len(checksums(tmp_path / output)) == 5


def test_dnxhr_says_that_it_loses_the_field_order(tmp_path):
    source = make(
        tmp_path / "in.y4m", pattern(0.08, size="256x120"), "-vf setfield=tff,format=yuv422p"
    )
    copied = copy(source, tmp_path / "out.mov", codec="dnxhr")
    assert copied.frames == 2 and "--field-order tff" in copied.warnings[0]
