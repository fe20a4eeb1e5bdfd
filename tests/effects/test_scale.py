"""The sizes that scale chooses, and its maths at the extremes."""

from fractions import Fraction

import pytest

from clproc.effects.chain import parse_effect
from clproc.errors import UsageError
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain
from clproc.plan.picture import Picture
from tests.harness import FORMS, expected, process, random_frames, video_of, worst_error


def scaled(width, height, sar, arguments, **tags):
    picture = Picture.read(video_of(width, height, sar=Fraction(sar), **tags))
    video = apply_chain(picture, [parse_effect(f"scale:{arguments}")], None, Messages()).video
    return video.width, video.height, str(video.sar)


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ((1920, 1080, "1"), "1280x720", (1280, 720, "1")),
        ((1920, 1080, "1"), "1440x1080", (1440, 1080, "4/3")),
        ((720, 576, "64/45"), "1024x576", (1024, 576, "1")),
        ((720, 576, "64/45"), "360x288", (360, 288, "64/45")),
        ((1920, 1080, "1"), "-1x480", (853, 480, "1")),
        ((1920, 1080, "1"), "-2x480", (854, 480, "1")),
        ((1920, 1080, "1"), "1000x-1", (1000, 563, "1")),
        ((1920, 1080, "1"), "1000x-2", (1000, 562, "1")),
        ((720, 576, "64/45"), "-2x576", (1024, 576, "1")),
        ((4000, 2, "1"), "100x-1", (100, 1, "1")),
        ((4000, 2, "1"), "100x-2", (100, 2, "1")),
        ((3840, 2160, "1"), "fit=1280x720", (1280, 720, "1")),
        ((2160, 3840, "1"), "fit=1280x720", (720, 1280, "1")),
        ((1440, 1080, "1"), "fit=1280x720", (960, 720, "1")),
        ((4096, 1716, "1"), "fit=1920x1080", (1920, 804, "1")),
        ((640, 360, "1"), "fit=1280x720", (640, 360, "1")),
        ((161, 121, "1"), "fit=1280x720", (160, 120, "1")),
        ((1920, 1080, "1"), "fit=853x481", (852, 480, "1")),
        ((720, 480, "32/27"), "fit=1920x1080", (854, 480, "1")),
        ((720, 480, "32/27"), "fit=853x481", (852, 480, "1")),
        ((720, 480, "8/9"), "fit=1920x1080", (720, 540, "1")),
        ((720, 480, "8/9"), "fit=854x480", (640, 480, "1")),
        ((720, 576, "64/45"), "fit=1920x1080", (1024, 576, "1")),
        ((720, 576, "64/45"), "fit=960x540", (960, 540, "1")),
        ((720, 576, "16/15"), "fit=1920x1080", (768, 576, "1")),
        ((720, 576, "16/15"), "fit=960x540", (720, 540, "1")),
        ((1440, 1080, "4/3"), "fit=1920x1080", (1920, 1080, "1")),
        ((1920, 1080, "2"), "fit=1920x1080", (1920, 540, "1")),
        ((1080, 1440, "3/4"), "fit=1920x1080", (1080, 1920, "1")),
        ((480, 720, "27/32"), "fit=1920x1080", (480, 854, "1")),
    ],
)
def test_the_size_and_the_sar(before, arguments, after):
    assert scaled(*before, arguments) == after


def test_fit_gives_fields_of_even_height_as_encoders_need():
    assert scaled(720, 576, "64/45", "fit=720x540", field_order="bff") == (720, 404, "1")
    assert scaled(720, 486, "40/33", "fit=960x540", field_order="bff") == (872, 484, "1")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("filter=bicubic", "either a size"),
        ("64x36,fit=64x36", "both set"),
        ("-1x-1", "size must be"),
        ("0x36", "size must be"),
        ("-1x16000", "past the limit"),
    ],
)
def test_what_is_refused(arguments, words):
    with pytest.raises(UsageError, match=words):
        scaled(1920, 1080, 1, arguments)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((1, 1), "67x45"),
        ((67, 45), "1x1"),
        ((16384, 2), "1x2"),
        ((2, 16384), "2x1"),
        ((3, 2), "16384x2"),
    ],
)
def test_extreme_ratios(before, after, form):
    video, effect = video_of(*before, "yuv420p10le"), f"scale:{after}"
    frames = random_frames(video)
    result = process(video, frames, effect, form=form)
    assert worst_error(result, expected(video, frames, effect)) <= 0.6
