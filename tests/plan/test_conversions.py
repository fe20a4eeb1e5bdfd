"""Conversions to the output's format."""

import numpy as np
import pytest

from clproc.cli.main import invoke
from clproc.video.pixels import pixel_format
from tests.harness import assert_same, process, random_frames, real_frames, video_of, worst_error
from tests.reference.converting import converted
from tests.reference.frames import decode

# The input's format and tags, the output's format and the tags that change, and the form.
CONVERSIONS = [
    ("yuv420p", {}, "yuv444p", {}, "cpu"),
    ("yuv444p10le", {}, "yuv420p10le", {}, "gpu"),
    ("yuv422p10le", {}, "yuv420p", {}, "cpu"),
    ("yuv411p", {}, "nv12", {}, "gpu"),
    ("yuv420p", {"chroma_loc": "center"}, "yuv420p", {"chroma_loc": "left"}, "cpu"),
    ("yuv420p", {}, "yuv420p", {"chroma_loc": "topleft"}, "gpu"),
    ("yuv420p", {"matrix": "bt709"}, "rgb24", {"range": "pc"}, "cpu"),
    ("yuva420p", {"range": "pc"}, "bgra", {}, "gpu"),
    ("rgb24", {}, "yuv420p", {"range": "tv", "matrix": "bt709"}, "cpu"),
    ("rgba64le", {}, "yuva444p10le", {"range": "tv", "matrix": "bt2020nc"}, "gpu"),
    ("rgb24", {}, "gray", {}, "cpu"),
    ("gray", {}, "yuva420p", {}, "cpu"),
    ("gray", {}, "gbrp", {"range": "pc"}, "gpu"),
    ("yuv420p", {}, "yuv420p", {"range": "pc"}, "cpu"),
    ("yuv420p", {"range": "pc"}, "yuv420p", {"range": "tv"}, "cpu"),
    ("yuv420p", {}, "yuv420p", {"matrix": "bt709"}, "cpu"),
    ("yuv420p", {}, "p010le", {}, "cpu"),
    ("yuv420p", {"range": "pc"}, "yuv420p10le", {}, "gpu"),
    ("yuv420p", {"field_order": "tff"}, "uyvy422", {}, "cpu"),
    ("yuyv422", {"field_order": "bff"}, "yuv420p", {}, "gpu"),
]
# Each 10-bit code of the nominal range fills a square as large as the dither's pattern.
RAMP = np.tile(np.arange(64, 941).repeat(16), (16, 1))


@pytest.mark.parametrize(("before", "tags", "after", "changes", "form"), CONVERSIONS)
def test_against_the_reference(before, tags, after, changes, form):
    video = video_of(67, 45, before, **tags)
    frames = random_frames(video) + real_frames(video)
    result = process(video, frames, form=form, output={"pixel": pixel_format(after), **changes})
    wanted = [converted(decode(video, frame), result.format) for frame in frames]
    assert worst_error(result, wanted) <= 0.51


def test_more_bits_and_back_is_exact_even_with_dither():
    shallow, deep = video_of(67, 45), video_of(67, 45, "yuv420p10le")
    frames = random_frames(shallow)
    there = process(shallow, frames, output={"pixel": deep.pixel}).frames
    assert_same(process(deep, there, output={"pixel": shallow.pixel}, dither=True).frames, frames)


@pytest.fixture
def ramp_as(tmp_path):
    def run(pix_fmt, *options):
        source, output = tmp_path / "ramp.yuv", tmp_path / "out.yuv"
        RAMP.astype("<u2").tofile(source)
        described = ["--size", f"{RAMP.shape[1]}x16", "--pix-fmt", "gray10le", "--range", "tv"]
        written = ["-o", str(output), "--out-pix-fmt", pix_fmt]
        assert invoke(["run", str(source), *described, *written, *options]) == 0
        return np.fromfile(output, "u1" if pix_fmt == "gray" else "<u2").reshape(RAMP.shape)

    return run


def test_dither_keeps_the_mean_of_each_step_of_a_ramp(ramp_as):
    codes = ramp_as("gray")
    assert np.abs(codes - RAMP / 4).max() < 1
    np.testing.assert_array_equal(codes.reshape(16, -1, 16).mean((0, 2)), RAMP[0, ::16] / 4)


def test_dither_none_only_rounds(ramp_as):
    codes = ramp_as("gray", "--dither", "none")
    assert np.abs(codes - RAMP / 4).max() <= 0.5
    assert (codes == codes[:1, ::16].repeat(16, axis=1)).all()


def test_equal_depths_have_no_dither(ramp_as):
    two_fifths_of_a_code = 0.4 / 876
    codes = ramp_as("gray10le", "-e", f"procamp:{two_fifths_of_a_code:.6f}")
    np.testing.assert_array_equal(codes, RAMP)
