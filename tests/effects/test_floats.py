"""Linear floats: their way to and from integers, their highlights, and their NaNs."""

from dataclasses import replace

import numpy as np
import pytest

from clproc.effects.catalog import all_effects
from clproc.media.fitting import with_pixel
from clproc.video.light import measured_peak
from clproc.video.pixels import pixel_format
from tests.harness import FORMS, SAMPLES, assert_same, pack, prepared, process, video_of
from tests.reference.frames import rgb_to_yuv
from tests.reference.light import HDR10, HLG, in_primaries, signalled

WEB = "tonemap", "colorspace:bt709,primaries=bt709,transfer=bt709,range=tv"


def floats(values, pix_fmt="gbrpf32le"):
    """A grey picture of these values, with its peak measured as the reader does."""
    plane = np.atleast_2d(np.asarray(values, np.float32))
    video = video_of(*plane.shape[::-1], pix_fmt)
    frame = dict.fromkeys(video.pixel.channels, plane)
    planes = np.split(np.frombuffer(pack(video, frame), np.uint8), len(video.pixel.planes))
    return replace(video, peak=measured_peak(video, planes)), [frame]


def written_as(pix_fmt, video, frames, *effects, **options):
    result = process(video, frames, *effects, **options).format if effects else video
    output = vars(with_pixel(result, pixel_format(pix_fmt)))
    return process(video, frames, *effects, output=output, **options)


def srgb(light):
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize("form", FORMS)
def test_every_code_comes_back_from_floats_even_through_the_dither(form):
    video = video_of(256, 16, "rgb24")
    frames = [dict.fromkeys("rgb", np.tile(np.arange(256), (16, 1)))]
    light = written_as("gbrpf32le", video, frames, form=form)
    assert light.format.transfer == "linear"
    assert light.frames[0]["g"][0, 128] == pytest.approx(0.2159, abs=1e-4)
    back = written_as("rgb24", light.format, light.frames, form=form, dither=True)
    assert back.format.transfer == "iec61966-2-1"
    assert_same(back.frames, frames)


def test_floats_within_white_pass_tonemap_and_get_the_display_curve():
    light = np.array([0, 0.01, 0.18, 0.2159, 1, 1.0005])
    result = written_as("yuv444p", *floats(light), *WEB)
    assert result.frames[0]["y"][0].tolist() == np.rint(16 + 219 * srgb(light)).tolist()
    assert (result.format.transfer, result.warnings) == ("bt709", [])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("brightest", [8, 1e30])
def test_tonemap_keeps_highlights_apart(form, brightest):
    result = process(*floats([0.18, 1, 2, 4, 8, brightest]), "tonemap", form=form)
    codes = result.frames[0]["g"][0, :5]
    assert abs(codes[0] - 118) <= 3 and (np.diff(codes) >= 8).all() and codes[-1] < 252


def test_tonemap_takes_a_peak_for_floats_and_leaves_no_light_black():
    video, frames = floats([-1, np.nan, -np.inf, 0, 1, 4])
    result = process(replace(video, peak=1), frames, "tonemap:peak=812")
    *black, white, peak = result.frames[0]["r"][0]
    assert black == [0] * 4 and 200 < white < 240 and peak == 255


def test_clipped_highlights_are_named():
    (warning,) = process(*floats([0.5, 8]), "colorspace:transfer=bt709").warnings
    assert "8 times white" in warning and "tonemap" in warning


def test_a_linear_transfer_keeps_the_curve_out_of_integers():
    result = written_as("rgb24", *floats([0.18, 1]), "colorspace:transfer=linear")
    assert (result.format.transfer, result.frames[0]["r"].tolist()) == ("linear", [[46, 255]])


@pytest.mark.parametrize("transfer", [HDR10["transfer"], HLG])
def test_hdr_keeps_its_highlights_and_its_gamut_through_floats(transfer):
    video = video_of(3, 1, "yuv444p16le", **HDR10 | {"transfer": transfer})
    nits = np.array([[[203, 203, 203], [900, 900, 900], [10, 500, 10]]], float)
    yuv = rgb_to_yuv(signalled(nits, video), "bt2020nc") * [219, 224, 224] + [16, 128, 128]
    frame = dict(zip("yuv", np.moveaxis(np.rint(256 * yuv).astype(int), -1, 0), strict=True))
    light = written_as("gbrpf32le", video, [frame])
    assert light.format.primaries == "bt709"
    got = np.stack([light.frames[0][c] for c in "rgb"], -1)
    np.testing.assert_allclose(got, in_primaries(nits, "bt2020", "bt709") / 203, rtol=0.002)
    again = f"colorspace:bt2020,primaries=bt2020,transfer={transfer}"
    back = written_as("yuv444p16le", light.format, light.frames, again).frames[0]
    assert max(np.abs(back[c] - frame[c]).max() for c in "yuv") < 32  # half a 10-bit code


@pytest.mark.parametrize("effects", [(), ("colorspace:transfer=srgb",)])
def test_floats_have_premultiplied_alpha_and_integers_straight(effects):
    video = video_of(3, 1, "rgba")
    frames = [dict.fromkeys("rgb", np.full((1, 3), 128)) | {"a": np.array([[255, 51, 1]])}]
    light = written_as("gbrapf32le", video, frames)
    assert light.frames[0]["r"] == pytest.approx(0.21586 * frames[0]["a"] / 255, rel=1e-4)
    assert_same(written_as("rgba", light.format, light.frames, *effects).frames, frames)


def test_what_is_keyed_out_of_floats_leaves_no_light():
    frame = {"r": [[0, 0.5]], "g": [[0.5, 0]], "b": [[0, 0]], "a": [[0.5, 0.5]]}
    frames = [{letter: np.array(plane) for letter, plane in frame.items()}]
    keyed = process(video_of(2, 1, "gbrapf32le"), frames, "chromakey:#00bc00").frames[0]
    got = np.stack([keyed[c][0] for c in "rgba"], -1)
    np.testing.assert_allclose(got, [[0, 0, 0, 0], [0.5, 0, 0, 0.5]], atol=1e-6)


def test_the_peak_leaves_out_alpha_and_what_is_not_finite():
    video = video_of(2, 1, "rgbaf32le")
    assert measured_peak(video, [np.array([3, np.inf, np.nan, 9, 0, 0, 0, 9], "<f4")]) == 3


def test_a_colour_drawn_on_floats_shows_as_itself():
    result = written_as("rgb24", *floats([0.5]), "pad:2x1,x=0,color=#804020")
    assert [result.frames[0][c][0, 1] for c in "rgb"] == [128, 64, 32]


def test_a_highlight_leaves_no_streak_in_a_box_blur():
    light = np.full((20, 70), 0.001)
    light[10, 8] = 60000
    blurred = process(*floats(light, "grayf32le"), "boxblur:5").frames[0]["y"]
    wanted = np.full_like(light, 0.001)
    wanted[5:16, 3:14] += 60000 / 121
    np.testing.assert_allclose(blurred, wanted, rtol=1e-4)


def test_scale_leaves_no_black_ring_round_a_highlight():
    light = np.full((8, 60), 0.4)
    light[:, 20:40] = 40
    row = process(*floats(light, "grayf32le"), "scale:46x8").frames[0]["y"][0]
    assert row.min() > 0.2 and row[[0, 23]] == pytest.approx([0.4, 40], rel=1e-5)


# One for each way in which a kernel reads its input.
@pytest.mark.parametrize(
    ("effect", "form"),
    [
        ("scale:20x18,filter=bilinear", "gpu"),
        ("scale:20x18,filter=bilinear", "cpu"),
        ("scale:40x9,filter=bilinear", "cpu"),
        ("gblur", "gpu"),
        ("vignette", "cpu"),
    ],
)
def test_nan_is_read_as_black_and_infinity_as_the_peak(effect, form):
    clean = np.random.default_rng(0).uniform(0, 4, (18, 40))
    clean[0, 0], clean[3, 5], clean[9, 20], clean[17, 39] = 4, 0, 4, 0
    dirty = clean.copy()
    dirty[3, 5], dirty[9, 20], dirty[17, 39] = np.nan, np.inf, -np.inf
    one, other = (process(*floats(v, "grayf32le"), effect, form=form) for v in (clean, dirty))
    assert np.isfinite(other.frames[0]["y"]).all()
    assert_same(one.frames, other.frames)


@pytest.mark.parametrize("name", all_effects())
@pytest.mark.parametrize("pix_fmt", ["gbrapf32le", "grayf32le"])
def test_every_effect_plans_on_floats(name, pix_fmt, monkeypatch):
    monkeypatch.chdir(SAMPLES.parent)
    example = all_effects()[name].example
    video = replace(video_of(320, 180, pix_fmt), peak=4)
    job = prepared(video, [], f"{name}:{example}" if example else name)
    assert job.plan.output.pixel.is_float == (name != "tonemap")
