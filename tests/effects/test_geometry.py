"""What crop, pad, flip, rotate and stereo3d keep exact, tag and refuse."""

from fractions import Fraction

import numpy as np
import pytest

from clproc.errors import UsageError
from tests.harness import assert_same, prepared, process, random_frames, video_of


@pytest.mark.parametrize(
    ("siting", "chain"),
    [
        ("left", ["flip:v", "flip:v"]),
        ("left", ["rotate:90", "rotate:270"]),
        ("center", ["flip:h", "flip:v", "rotate:180"]),
        ("left", ["pad:80x60,x=6,y=10", "crop:52x36,x=6,y=10"]),
        ("left", ["stereo3d:tab", "stereo3d:sbs,in=tab"]),
    ],
)
def test_there_and_back_is_exact(siting, chain):
    video = video_of(52, 36, "yuv420p10le", chroma_loc=siting)
    frames = random_frames(video)
    result = process(video, frames, *chain)
    assert_same(result.frames, frames)
    assert result.format.chroma_loc == siting


@pytest.mark.parametrize(("degrees", "siting"), [(90, "top"), (180, "left"), (270, "bottom")])
def test_sar_and_siting_follow_a_turn(degrees, siting):
    video = video_of(52, 36, sar=Fraction(4, 3))
    turned = prepared(video, random_frames(video), f"rotate:{degrees}").plan.output
    assert turned.chroma_loc == siting
    assert turned.sar == (Fraction(4, 3) if degrees == 180 else Fraction(3, 4))


@pytest.mark.parametrize("height", [36, 37, 38, 39])
def test_flipped_fields_keep_their_own_chroma_and_their_order(height):
    video = video_of(40, height, field_order="tff")
    rows = {c: np.arange(video.channel_size(c)[1])[:, None] for c in "yuv"}
    frame = {c: np.where(rows[c] % 2, 200, 50).repeat(video.channel_size(c)[0], 1) for c in "yuv"}
    result = process(video, [frame], "flip:v")
    first = int(result.format.field_order == "bff")
    for plane in result.frames[0].values():
        assert (plane[first::2] == 50).all() and (plane[1 - first :: 2] == 200).all()


@pytest.mark.parametrize(
    ("order", "effect", "message"),
    [
        ("progressive", "crop:20x20,x=3", "off the chroma grid.*nearest that fits is 4"),
        ("tff", "crop:20x20,y=6", "off the field grid.*nearest that fits is 8"),
        ("progressive", "pad:53x40,x=3", "nearest that fits is 2"),
        ("progressive", "crop:20x20,x=40", "past the edge; the most that fits is 30"),
        ("progressive", "crop:60x20", "60x20 does not fit in 50x36"),
        ("progressive", "pad:40x40", "50x36 does not fit in 40x40"),
        ("tff", "rotate:90", "deinterlace first"),
        ("progressive", "stereo3d", "multiple of 4"),
    ],
)
def test_refusals_give_the_remedy(order, effect, message):
    video = video_of(50, 36, field_order=order)
    with pytest.raises(UsageError, match=message):
        prepared(video, random_frames(video), effect)
