"""What the neighbourhood filters promise beyond their references."""

import numpy as np
import pytest

from clproc.errors import UsageError
from tests.harness import assert_same, expected, process, random_frames, video_of, worst_error

VIDEO = video_of(67, 45)


@pytest.mark.parametrize(
    "effect",
    [
        *(f"{name}:0" for name in ("median", "erode", "dilate", "boxblur", "bilateral")),
        *(f"{name}:0" for name in ("nlmeans", "tdenoise", "deband")),
        "nlmeans:search=1",
        "bilateral:range=0",
        "erode:planes=alpha",
        "convolve:0 0 0 0 3 0 0 0 0",
    ],
)
def test_neutral_settings_return_the_input(effect):
    frames = random_frames(VIDEO, 2)
    assert_same(process(VIDEO, frames, effect).frames, frames)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("1 2 3 4", "9, 25 or 49 numbers.*that is 4"),
        ("1 2 3 4 x 6 7 8 9", "9, 25 or 49 numbers"),
        ("1 2 3 4 nan 6 7 8 9", "each must be within"),
        ("1 2 3 4 5 6 7 8 9,divisor=0", "another divisor"),
    ],
)
def test_a_bad_matrix_is_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        process(VIDEO, random_frames(VIDEO), f"convolve:{arguments}")


@pytest.mark.parametrize("form", ["cpu", "gpu"])
def test_running_sums_keep_16_bits_over_many_tiles(form):
    video = video_of(700, 150, "gray16le")
    frames = [{"y": 65535 - frame["y"] // 8} for frame in random_frames(video)]
    chain = "boxblur:4", "boxblur:40"
    result = process(video, frames, *chain, form=form)
    assert worst_error(result, expected(video, frames, *chain)) <= 1


def test_deband_recovers_a_ramp_and_leaves_edges_and_flat_areas():
    video = video_of(256, 256, "gray")
    ramp = np.tile(60 + np.arange(256) / 16, (256, 1))
    banded = np.rint(ramp).astype(int)
    banded[200:] = 16
    result = process(video, [{"y": banded}], "deband").frames[0]["y"]

    def error(codes):
        return np.std((codes - ramp)[:180, 16:-16].mean(axis=0))

    assert error(result) < error(banded) / 3
    assert np.all(result[200:] == 16)
    assert np.abs(result - banded).max() == 1
