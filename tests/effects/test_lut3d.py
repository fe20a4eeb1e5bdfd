"""Colour tables on the device."""

import numpy as np
import pytest

from tests.harness import (
    FORMS,
    assert_same,
    expected,
    process,
    random_frames,
    video_of,
    worst_error,
)
from tests.media.clips import corpus
from tests.reference.frames import decode, pixels_of, yuv_to_rgb


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("points", "depth"), [(2, 8), (33, 8), (17, 10)])
def test_an_identity_table_returns_420_exactly_within_the_gamut(points, depth, form, tmp_path):
    grid = np.indices((points,) * 3).reshape(3, -1).T[:, ::-1] / (points - 1)
    np.savetxt(tmp_path / "same.cube", grid, "%.7f", header=f"LUT_3D_SIZE {points}", comments="")
    video = video_of(67, 45, "yuv420p" if depth == 8 else "yuv420p10le")
    # Noise in a quarter of the range, about its middle: the sharpest chroma that stays in gamut.
    frame = {c: (codes >> 2) + (3 << depth - 3) for c, codes in random_frames(video)[0].items()}
    rgb = yuv_to_rgb(pixels_of(decode(video, frame)), video.matrix)
    assert rgb.min() >= 0 and rgb.max() <= 1
    assert_same(process(video, [frame], f'lut3d:"{tmp_path}/same.cube"', form=form).frames, [frame])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("path", corpus("lut"))
def test_every_public_table_agrees_with_the_reference(path, form):
    video, effect = video_of(67, 45, "yuv420p10le"), f'lut3d:"{path}"'
    frames = random_frames(video)
    result = process(video, frames, effect, form=form)
    assert worst_error(result, expected(video, frames, effect)) <= 0.6
