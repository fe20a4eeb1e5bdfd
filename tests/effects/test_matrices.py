"""YCgCo, and the matrices that are none on R'G'B'."""

import numpy as np
import pytest

from clproc.errors import UsageError
from clproc.media.fitting import with_pixel
from clproc.video.pixels import pixel_format
from tests.harness import SAMPLES, assert_same, prepared, process, video_of

RGB = np.random.default_rng(0).uniform(0.3, 0.7, (3, 4, 32))


def ycgco(video_range):
    """H.273's equations for matrix 8, at 10 bits."""
    r, g, b = 4 * (219 * RGB + 16) if video_range == "tv" else 1023 * RGB
    planes = g / 2 + (r + b) / 4, g / 2 - (r + b) / 4 + 512, (r - b) / 2 + 512
    video = video_of(32, 4, "yuv444p10le", matrix="ycgco", range=video_range)
    return video, [{c: np.rint(p).astype(int) for c, p in zip("yuv", planes, strict=True)}]


def in_rgb(video, frames, *effects):
    output = vars(with_pixel(prepared(video, frames, *effects).plan.output, pixel_format("gbrp16")))
    frame = process(video, frames, *effects, output=output).frames[0]
    return np.stack([frame[c] for c in "rgb"]) / 65535


@pytest.mark.parametrize("video_range", ["tv", "pc"])
def test_ycgco_has_the_range_of_h273(video_range):
    assert np.abs(in_rgb(*ycgco(video_range)) - RGB).max() < 1.5 / 876


def test_hues_turn_in_ycgco_as_they_do_in_bt709():
    turned = in_rgb(*ycgco("tv"), "procamp:hue=40")
    assert np.abs(turned - in_rgb(*ycgco("tv"), "colorspace:bt709", "procamp:hue=40")).max() < 1e-4


@pytest.mark.parametrize("matrix", ["ictcp", "bt2020c"])
@pytest.mark.parametrize(
    "effect",
    [
        "colorspace:bt709",
        "colorspace:primaries=bt709",
        "tonemap",
        "curves:0.5/0.6",
        "levels:0.1",
        "chromakey",
        "stereo3d",
        "fade:color=red",
        "pad:64x64,color=red",
        f"lut3d:{SAMPLES / 'warm.cube'}",
        f"overlay:{SAMPLES / 'logo.png'}",
    ],
)
def test_an_effect_that_needs_rgb_says_that_it_cannot_have_it(matrix, effect):
    video = video_of(32, 32, "yuv420p10le", matrix=matrix, transfer="smpte2084").guessed_again()
    with pytest.raises(UsageError, match=f"^{effect.partition(':')[0]}: .*matrix {matrix}"):
        prepared(video, [], effect)


@pytest.mark.parametrize(("colour", "code"), [("black", 64), ("white", 573)])
def test_greys_are_drawn_on_ictcp_which_is_pq_unless_it_says_otherwise(colour, code):
    video = video_of(1, 1, "yuv444p10le", matrix="ictcp").guessed_again()
    frame = dict.fromkeys("yuv", np.array([[300]]))
    wanted = {"y": [[300, code]], "u": [[300, 512]], "v": [[300, 512]]}
    assert_same(process(video, [frame], f"pad:2x1,x=0,color={colour}").frames, [wanted])
