"""What the references cannot show of curves, levels, fade, vignette and grain."""

import numpy as np
import pytest

from clproc.effects.chain import parse_effect
from clproc.errors import UsageError
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain
from clproc.plan.picture import Picture
from tests.harness import assert_same, process, random_frames, video_of


def built(picture, effect, duration=None):
    return apply_chain(picture, [parse_effect(effect)], duration, Messages())


@pytest.mark.parametrize(
    "effect", ["curves", "curves:0.3/0.3", "levels", "fade:0", "vignette:0", "grain:0"]
)
def test_neutral_settings_do_nothing(effect):
    picture = Picture.read(video_of(8, 8, "rgb24"))
    assert built(picture, effect) is picture


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ("curves:0.5", "in/out points"),
        ("curves:128/140", "from 0 to 1"),
        ("curves:nan/0", "from 0 to 1"),
        ("curves:0.5/0.2 0.5/0.7", "apart"),
        ("levels:0.6,white=0.5", "above black"),
        ("vignette:inner=1,outer=1", "above inner"),
        ("fade:out=1", "how long it is.*end="),
        ("fade:1,end=5", "length of the fade out"),
        ("fade:out=1,start=5", "give its `end`"),
    ],
)
def test_bad_settings_are_refused(effect, message):
    with pytest.raises(UsageError, match=message):
        built(Picture.read(video_of(8, 8)), effect)


def test_a_curve_passes_through_its_points_and_never_turns_back():
    video = video_of(256, 1, "gray", range="pc")
    ramp = [{"y": np.arange(256)[None]}]
    bent = process(video, ramp, "curves:0.2/0.2 0.4/0.8 0.6/0.8").frames[0]["y"][0]
    assert bent[[0, 51, 102, 153, 255]].tolist() == [0, 51, 204, 204, 255]
    assert np.diff(bent).min() == 0


def test_a_fade_follows_the_frames_times_and_leaves_the_middle_exact():
    video = video_of(20, 6)
    frames = random_frames(video, 6)
    frames[1]["y"][:] = 216
    result = process(video, frames, "fade:0.4,out=0.4", times=[7, 9, 17, 30, 50, 56, 57]).frames
    for end in result[0], result[-1]:
        assert [np.unique(end[letter]).tolist() for letter in "yuv"] == [[16], [128], [128]]
    assert np.all(result[1]["y"] == 56)
    assert_same(result[2:4], frames[2:4])


def test_grain_is_white_noise_of_the_stated_strength():
    video = video_of(256, 256)
    grey = {"y": np.full((256, 256), 128), "u": np.full((128, 128), 9), "v": np.full((128, 128), 9)}
    first, second = process(video, [grey] * 2, "grain:10").frames
    noise = first["y"] - 128
    assert abs(noise.mean()) < 0.15 and abs(noise.std() - 10) < 0.15
    reseeded = process(video, [grey], "grain:10,seed=1").frames[0]["y"]
    for other in np.roll(noise, 1, 0), np.roll(noise, 1, 1), second["y"], reseeded:
        assert abs(np.corrcoef(noise.flat, other.flat)[0, 1]) < 0.02
    assert np.all(first["u"] == 9)
