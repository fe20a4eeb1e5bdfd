"""colorspace and tonemap, against the values that the standards publish."""

import numpy as np
import pytest

from clproc.errors import UsageError
from clproc.video.format import Mastering
from clproc.video.light import between_primaries, luminance_weights
from tests.harness import (
    FORMS,
    assert_same,
    expected,
    process,
    random_frames,
    real_frames,
    video_of,
    worst_error,
)
from tests.reference.light import HDR10, HLG, PQ, pq_inverse

HLG10 = HDR10 | {"transfer": HLG}
DISPLAY = Mastering(((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), (0.3127, 0.329)), 0.005, 4000)
TEN_BITS = {"pixel": video_of(1, 1, "yuv444p10le").pixel}
# 100% bars at 10 bits: white, yellow, cyan, green, magenta, red, blue and black.
BARS = {
    "bt709": [
        (940, 877, 754, 691, 313, 250, 127, 64),
        (512, 64, 615, 167, 857, 409, 960, 512),
        (512, 553, 64, 105, 919, 960, 471, 512),
    ],
    "smpte170m": [
        (940, 840, 678, 578, 426, 326, 164, 64),
        (512, 64, 663, 215, 809, 361, 960, 512),
        (512, 585, 64, 137, 887, 960, 439, 512),
    ],
    "bt2020nc": [
        (940, 888, 710, 658, 346, 294, 116, 64),
        (512, 64, 637, 189, 835, 387, 960, 512),
        (512, 548, 64, 100, 924, 960, 476, 512),
    ],
}


def converted(codes, effect, output=TEN_BITS, **tags):
    """A row of 10-bit Y, Cb and Cr, after an effect."""
    video = video_of(len(codes[0]), 1, "yuv444p10le", **tags)
    frame = {letter: np.array([row]) for letter, row in zip("yuv", codes, strict=True)}
    result = process(video, [frame], effect, output=output).frames[0]
    return np.array([result[letter][0] for letter in "yuv"])


def greys(signals, effect, **tags):
    """Signals from 0 to 1, after an effect. Grey must stay grey."""
    luma = np.round(64 + 876 * np.array(signals)).astype(int)
    y, *chroma = converted([luma, *[[512] * len(luma)] * 2], effect, **tags)
    assert np.all(np.array(chroma) == 512)
    return (y - 64) / 876


@pytest.mark.parametrize("old", BARS)
@pytest.mark.parametrize("new", BARS)
def test_bars_become_the_bars_of_the_other_matrix(old, new):
    assert np.abs(converted(BARS[old], f"colorspace:{new}", matrix=old) - BARS[new]).max() <= 1


def test_limited_range_becomes_full_range():
    y, u, _ = converted(BARS["bt709"], "colorspace:range=full", matrix="bt709")
    assert (y[0], y[-1], u[0], u[-2]) == (1023, 0, 512, 1023)


def test_the_matrices_of_bt2087_bt2407_and_bt2020():
    up = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    down = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
    np.testing.assert_allclose(between_primaries("bt709", "bt2020"), up, atol=5e-5)
    np.testing.assert_allclose(between_primaries("bt2020", "bt709"), down, atol=5e-5)
    np.testing.assert_allclose(luminance_weights("bt2020"), [0.2627, 0.6780, 0.0593], atol=5e-5)


def test_another_white_point_is_adapted():
    np.testing.assert_allclose(between_primaries("smpte431", "bt709").sum(axis=1), 1)


def test_the_worked_example_of_bt2087():
    video = video_of(1, 1, "gbrp10le", range="tv")
    frame = {"r": np.array([[914]]), "g": np.array([[64]]), "b": np.array([[64]])}
    result = process(video, [frame], "colorspace:primaries=bt2020").frames[0]
    assert [result[letter].item() for letter in "rgb"] == [764, 343, 217]


def test_the_reference_levels_of_bt2408():
    """The 18% grey card is at 26 cd/m2, and white at 203."""
    sdr = [0, (26 / 203) ** (1 / 2.4), 1]
    for transfer, levels in ("pq", [0, 0.38, 0.58]), ("hlg", [0, 0.38, 0.75]):
        effect = f"colorspace:bt2020,primaries=bt2020,transfer={transfer}"
        np.testing.assert_allclose(greys(sdr, effect), levels, atol=0.005)
    as_pq = greys([0.38, 0.75, 1], "colorspace:transfer=pq", **HLG10)
    np.testing.assert_allclose(as_pq, [0.38, 0.58, 0.7518], atol=0.002)
    as_hlg = greys([0.5807, 0.7518, 0.9], "colorspace:transfer=hlg", **HDR10)
    np.testing.assert_allclose(as_hlg, [0.75, 1, 1], atol=0.002)


def test_bt2390_keeps_the_light_below_its_knee_and_ends_at_white():
    """For 1000 cd/m2 onto 203, KS is 0.6586, or 88 cd/m2; midway, 305 becomes 183."""
    nits = np.array([0, 1, 26, 80, 305, 1000, 4000])
    wanted = np.array([0, 1, 26, 80, 183, 203, 203]) / 203
    got = greys(pq_inverse(nits), "tonemap", **HDR10)
    np.testing.assert_allclose(got, wanted ** (1 / 2.4), atol=0.002)


def test_pq_and_hlg_of_the_same_light_give_the_same_sdr():
    from_pq = greys([0.38, 0.58, 0.7518], "tonemap", **HDR10)
    np.testing.assert_allclose(greys([0.38, 0.75, 1], "tonemap", **HLG10), from_pq, atol=0.003)


@pytest.mark.parametrize(
    ("metadata", "peak"),
    [
        ({"mastering": DISPLAY, "light_level": (600, 200)}, 600),
        ({"mastering": DISPLAY, "light_level": (0, 0)}, 4000),
        ({"light_level": (65535, 200)}, 10000),
        ({}, 1000),
    ],
)
def test_the_peak_comes_from_the_metadata(metadata, peak):
    ramp = np.linspace(0.5, 1, 40)
    stated = greys(ramp, f"tonemap:peak={peak}", **HDR10)
    np.testing.assert_array_equal(greys(ramp, "tonemap", **HDR10, **metadata), stated)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("effect", "tags"),
    [
        ("tonemap", HDR10),
        ("tonemap:peak=10000,white=100", HDR10),
        ("tonemap:hable", HDR10),
        ("tonemap", HLG10),
        ("tonemap:reinhard,peak=400", HLG10),
        ("colorspace:transfer=pq", HLG10),
        ("colorspace:transfer=hlg", HDR10),
        ("colorspace:bt709,primaries=bt709", HDR10 | {"transfer": "bt2020-10"}),
    ],
)
def test_within_one_code_at_ten_bits(effect, tags, form):
    video = video_of(256, 128, "yuv420p10le", **tags)
    frames = random_frames(video) + real_frames(video)
    result = process(video, frames, effect, form=form, output={"pixel": video.pixel})
    assert worst_error(result, expected(video, frames, effect)) <= 1


def output_of(effect, pix_fmt="p010le", **tags):
    video = video_of(4, 4, pix_fmt, **tags)
    return process(video, random_frames(video), effect)


def test_tonemap_gives_plain_sdr():
    video = output_of("tonemap", **HDR10, range="pc", mastering=DISPLAY, light_level=(9, 9)).format
    assert video.describe() == "4x4 nv12, 25 frames/s, tv, bt709/bt709/bt709"
    assert video.mastering is None and video.light_level is None


def test_hdr_metadata_stays_with_pq_alone():
    assert output_of("colorspace:range=pc", **HDR10, mastering=DISPLAY).format.mastering == DISPLAY
    result = output_of("colorspace:transfer=hlg", **HDR10, mastering=DISPLAY)
    assert result.format.mastering is None
    assert "4000 cd/m2" in result.warnings[0]


def test_sdr_gains_bits_on_its_way_into_hdr():
    video = output_of("colorspace:transfer=pq", "yuv420p").format
    assert (video.pixel.name, video.transfer) == ("yuv420p10le", PQ)


@pytest.mark.parametrize(
    "effect", ["tonemap", "colorspace", "colorspace:bt470bg,transfer=smpte170m"]
)
def test_the_same_space_is_exact(effect):
    video = video_of(9, 5)
    frames = random_frames(video)
    assert_same(process(video, frames, effect).frames, frames)


@pytest.mark.parametrize(
    ("effect", "tags", "remedy"),
    [
        ("colorspace:transfer=bt709", HDR10, "-e tonemap"),
        ("colorspace:primaries=bt2020", {"transfer": "vlog"}, "--transfer"),
        ("tonemap", HDR10 | {"primaries": "vgamut"}, "--primaries"),
        ("tonemap", HDR10 | {"matrix": "ictcp"}, "--matrix"),
    ],
)
def test_what_cannot_be_converted_is_refused(effect, tags, remedy):
    with pytest.raises(UsageError, match=remedy):
        output_of(effect, **tags)
