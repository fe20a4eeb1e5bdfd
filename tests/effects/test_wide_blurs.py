"""Above sigma 4 a blur takes a short cut, which must stay within a code of the true Gaussian."""

import numpy as np
import pytest

from tests.harness import expected, process, random_frames, real_frames, video_of
from tests.reference.frames import encode


def edges(video):
    """From the lowest code to the highest: a corner, and lines on the frame's borders."""
    frame = {}
    for letter in video.pixel.channels:
        width, height = video.channel_size(letter)
        y, x = np.indices((height, width))
        lit = ((x > width * 0.43) & (y > height * 0.37)) | (x == 0) | (y == 0)
        frame[letter] = lit * (2**video.pixel.depth - 1)
    return frame


@pytest.mark.parametrize("sigma", [4.5, 8, 30, 100])
@pytest.mark.parametrize("order", ["progressive", "tff"])
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize("name", ["gblur", "unsharp"])
def test_within_a_code_of_the_true_gaussian(name, pix_fmt, order, sigma):
    check(video_of(241, 135, pix_fmt, field_order=order), f"{name}:sigma={sigma}")


@pytest.mark.parametrize("sigma", [6, 30])
@pytest.mark.parametrize("pix_fmt", ["gray12le", "gray16le"])
def test_deep_video_too(pix_fmt, sigma):
    check(video_of(241, 135, pix_fmt), f"gblur:{sigma}")


def check(video, effect):
    frames = [edges(video), *random_frames(video), *real_frames(video)]
    results = process(video, frames, effect).frames
    for got, wanted in zip(results, map(encode, expected(video, frames, effect)), strict=True):
        assert max(np.abs(got[letter] - wanted[letter]).max() for letter in got) <= 1
