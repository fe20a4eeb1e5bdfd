import os
import random
from fractions import Fraction

import pytest

from clproc.errors import ClprocError
from clproc.media.names import parse_raw_name, renamed_for
from clproc.media.options import InputOptions
from clproc.media.raw import raw_format
from clproc.messages import Messages
from clproc.video.format import MAX_SIDE, untagged
from clproc.video.pixels import PIXEL_FORMATS
from tests.mutations import mutations

HD, UHD, NTSC = (1920, 1080), (3840, 2160), Fraction(30000, 1001)
NAMES = {
    "park_1920x1080_50.yuv": (HD, 50, None),
    "a_3840x2160_60fps_10bit_420.yuv": (UHD, 60, "yuv420p10le"),
    "a_3840x2160_60_10_709_420.yuv": (UHD, 60, "yuv420p10le"),
    "Bosphorus_1920x1080_120fps_420_8bit_YUV.yuv": (HD, 120, "yuv420p"),
    "Kimono1_1920x1080_24_10bit_444.yuv": (HD, 24, "yuv444p10le"),
    "a_1920x1080p_29.97_10b_P422.yuv": (HD, NTSC, "yuv422p10le"),
    "a_qcif.yuv": ((176, 144), None, None),
    "city_4cif_30.YUV": ((704, 576), 30, None),
    "ducks_take_off_444_720p50.yuv": ((1280, 720), 50, "yuv444p"),
    "a_1920x1080_30000_1001.yuv": (HD, NTSC, None),
    "a_1920x1080_30000-1001fps_10bit.yuv": (HD, NTSC, "yuv420p10le"),
    "a_1080p2997.yuv": (HD, NTSC, None),
    "a_1920x1080_420.yuv": (HD, None, "yuv420p"),
    "a_1920x1080_10bit.yuv": (HD, None, "yuv420p10le"),
    "a_1920x1080_yuv420p_10bit.yuv": (HD, None, "yuv420p10le"),
    "a_1920x1080_25_422p10.yuv": (HD, 25, "yuv422p10le"),
    "a_1920x1080_0001.yuv": (HD, None, None),
    "a-1920x1080@25-yuv422p10le.yuv": (HD, 25, "yuv422p10le"),
    "a_1920x1080_p010.yuv": (HD, None, "p010le"),
    "a_1920x1080_8bit_400.yuv": (HD, None, "gray"),
    "gray_wolf_1920x1080.yuv": (HD, None, None),
    "a_1920x1080.nv12": (HD, None, "nv12"),
    "a_1920x1080.rgb": (HD, None, "rgb24"),
    "a_1920x1080_rgb48le.rgb": (HD, None, "rgb48le"),
    "pacific_x264.yuv": (None, None, None),
    "IMG_420.yuv": (None, None, None),
    "take_444.yuv": (None, None, None),
    "64x48_30/a.yuv": (None, None, None),
}


@pytest.mark.parametrize("name", NAMES)
def test_what_a_name_says(name):
    stated = parse_raw_name(name)
    assert (stated.size, stated.rate, stated.pixel() and stated.pixel().name) == NAMES[name]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("d/a_3840x2160_60fps_10bit_420.yuv", "d/a_1280x720_29.97fps_8bit_422.yuv"),
        ("a_qcif.yuv", "a_1280x720_yuv422p.yuv"),
        ("a_1080p50_444.yuv", "a_1280x720p29.97_422.yuv"),
        ("a_1280x720.nv12", "a_1280x720_yuv422p.yuv"),
        ("a_720p_30_422.yuv", "a_720p_30_422.yuv"),
        ("clip.yuv", "clip.yuv"),
    ],
)
def test_renaming(name, expected):
    assert renamed_for(name, untagged(1280, 720, PIXEL_FORMATS["yuv422p"], NTSC)) == expected


def test_a_renamed_file_reads_back_as_what_it_holds():
    rng = random.Random(1)
    for _ in range(3000):
        name = rng.choice([name for name in NAMES if NAMES[name][0]])
        rate = rng.choice([NTSC, Fraction(25), Fraction(25, 2), Fraction(420), Fraction(1, 2)])
        pixel = rng.choice(list(PIXEL_FORMATS.values()))
        video = untagged(rng.randint(1, 999), rng.randint(1, 999), pixel, rate)
        renamed = renamed_for(name, video)
        assert parse_raw_name(renamed).contradictions(video) == [], (name, renamed)
        read = raw_format(renamed, None, InputOptions(), Messages())
        assert (read.width, read.height, read.pixel) == (video.width, video.height, pixel), renamed


def test_any_name_gives_a_format_or_a_clear_error():
    outcomes = set()
    for data in mutations([name.encode() for name in NAMES], 3000, seed=2):
        try:
            video = raw_format(os.fsdecode(data), 3110400, InputOptions(), Messages())
        except ClprocError:
            outcomes.add("error")
        else:
            outcomes.add("format")
            assert 0 < video.width <= MAX_SIDE and 0 < video.height <= MAX_SIDE and video.rate > 0
    assert outcomes == {"error", "format"}
