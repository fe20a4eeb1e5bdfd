"""overlay and chromakey, and the colours that effects draw."""

import numpy as np
import pytest

from clproc.effects.chain import parse_effect
from clproc.errors import UsageError
from clproc.media.stills import write_png
from tests.harness import (
    SAMPLES,
    assert_same,
    expected,
    process,
    random_frames,
    video_of,
    worst_error,
)
from tests.reference.frames import Frame, encode
from tests.reference.light import HDR10, HLG, drawn_on

LOGO = f'overlay:"{SAMPLES}/logo.png"'
RED, WHITE = (255, 0, 0, 255), (255, 255, 255, 255)


@pytest.fixture
def png(tmp_path):
    def write(pixels):
        write_png(tmp_path / "still.png", np.array(pixels, np.uint8))
        return f'"{tmp_path}/still.png"'

    return write


def flat(video, rgb):
    values = dict(zip("yuv", drawn_on(video, rgb), strict=True))
    planes = {c: np.full(video.channel_size(c)[::-1], value) for c, value in values.items()}
    return encode(Frame(video, planes))


@pytest.mark.parametrize(
    ("pixel", "tags", "codes"),
    [
        (RED, {"matrix": "smpte170m", "primaries": "smpte170m"}, (326, 361, 960)),
        (RED, {"matrix": "bt709"}, (250, 409, 960)),
        (RED, {"matrix": "smpte170m", "range": "pc"}, (306, 339, 1023)),
        (WHITE, HDR10, (573, 512, 512)),
        (WHITE, HDR10 | {"transfer": HLG}, (721, 512, 512)),
        ((255, 255, 255, 51), {}, (239, 512, 512)),
    ],
)
def test_a_still_over_black_has_the_published_codes(png, pixel, tags, codes):
    video = video_of(2, 2, "yuv420p10le", **tags)
    result = process(video, [flat(video, (0, 0, 0))], f"overlay:{png([[pixel] * 2] * 2)}")
    assert tuple(result.frames[0][letter][0, 0] for letter in "yuv") == codes


@pytest.mark.parametrize(
    ("pix_fmt", "tags"),
    [
        ("yuv420p10le", HDR10),
        ("yuv420p10le", HDR10 | {"transfer": HLG}),
        ("yuv420p10le", HDR10 | {"transfer": "bt2020-10"}),
        ("yuv420p", {"field_order": "tff"}),
        ("yuv410p", {}),
        ("rgba", {}),
        ("ya8", {}),
    ],
)
def test_overlay_agrees_with_the_reference_wherever_it_lies(pix_fmt, tags):
    video = video_of(53, 39, pix_fmt, **tags)
    frames = random_frames(video)
    for place in [f"x={n},y={n},width={21 + n}" for n in range(9)] + ["x=-40,y=-30,width=30"]:
        result = process(video, frames, f"{LOGO},{place}")
        assert worst_error(result, expected(video, frames, f"{LOGO},{place}")) <= 0.6, place


def test_overlay_leaves_other_samples_exact(png):
    video = video_of(64, 32)
    frame = random_frames(video)[0]
    result = process(video, [frame], f"overlay:{png([[RED] * 6] * 4)},x=-0,y=25%").frames[0]
    frame["y"][8:12, 58:], frame["u"][4:6, 29:], frame["v"][4:6, 29:] = 81, 90, 240
    assert_same([result], [frame])


def test_the_colour_of_clear_pixels_leaves_no_fringe(png):
    video = video_of(64, 32)
    frames = [flat(video, (1, 1, 1))]
    still = png([[WHITE, (255, 0, 0, 0)] * 4] * 4)
    assert_same(process(video, frames, f"overlay:{still},width=27").frames, frames)


def test_a_resized_still_keeps_its_shape_on_anamorphic_video(png):
    video = video_of(64, 32, sar=2)
    result = process(video, [flat(video, (0, 0, 0))], f"overlay:{png([[WHITE]])},width=8")
    assert np.argwhere(result.frames[0]["y"] == 235).max(axis=0).tolist() == [15, 7]


def test_a_still_outside_the_frame_is_reported():
    video = video_of(64, 32)
    frames = random_frames(video)
    result = process(video, frames, f"{LOGO},x=64")
    assert_same(result.frames, frames)
    assert "outside the 64x32 frame" in result.warnings[0]


@pytest.mark.parametrize("tags", [{}, HDR10])
@pytest.mark.parametrize(
    ("rgb", "alpha"),
    [((0, 1, 0), 0), ((0.1, 0.9, 0.2), 0), ((0.9, 0.7, 0.6), 1023), ((1, 1, 1), 1023)],
)
def test_the_default_key_removes_the_screen_and_keeps_the_rest(tags, rgb, alpha):
    video = video_of(4, 4, "p010le", **tags)
    frame = flat(video, rgb)
    result = process(video, [frame], "chromakey")
    assert result.format.pixel.name == "yuva420p10le"
    assert_same(result.frames, [frame | {"a": np.full((4, 4), alpha)}])


@pytest.mark.parametrize("pix_fmt", ["rgb24", "yuva420p"])
def test_keying_to_alpha_agrees_with_the_reference(pix_fmt):
    video = video_of(21, 9, pix_fmt)
    frames = random_frames(video)
    result = process(video, frames, "chromakey")
    assert worst_error(result, expected(video, frames, "chromakey")) <= 0.6


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("chromakey:white", "no hue"),
        ("chromakey:background=navvy", "did you mean 'navy'"),
        ("chromakey:background=beach.png", "no file 'beach.png'"),
        (f"{LOGO},width=-5", "above 0"),
    ],
)
def test_bad_settings_are_refused(effect, message):
    with pytest.raises(UsageError, match=message):
        process(video_of(2, 2), [], effect)


def test_a_background_may_be_spelled_as_a_hex_colour():
    assert parse_effect("chromakey:background=#ff0000").values["background"] == (1, 0, 0)
