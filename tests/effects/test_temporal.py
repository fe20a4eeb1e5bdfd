"""Effects that look across frames: which frames they read, and when their results are shown."""

from fractions import Fraction

import numpy as np
import pytest

from clproc.pipeline.job import Tuning
from tests.harness import (
    assert_same,
    expected,
    process,
    random_frames,
    real_frames,
    video_of,
    worst_error,
)

VIDEO = video_of(48, 32, field_order="tff")
# Strong enough that every neighbouring frame counts, so that a wrong one shows.
CHAINS = [
    ("tdenoise:80",),
    ("deinterlace:field", "procamp:0.1", "tdenoise:80", "gblur:0.5", "tdenoise:60,radius=1"),
    ("tdenoise:80,radius=1", "deinterlace:field", "scale:40x28", "deinterlace:field,order=bff"),
    ("flip:v", "tdenoise:80,radius=1", "flip:v", "deinterlace"),
]


@pytest.mark.parametrize("count", [1, 2, 3, 11])
@pytest.mark.parametrize("chain", CHAINS)
def test_clips_of_any_length_at_any_depth(chain, count):
    frames = random_frames(VIDEO, count)
    result = process(VIDEO, frames, *chain)
    assert worst_error(result, expected(VIDEO, frames, *chain)) <= 0.6
    assert result.times == [n / result.format.rate for n in range(len(result.frames))]
    assert result.end == Fraction(count, 25)
    for depth in (1, 2, 7):
        for slots in ("map", "copy"):
            other = process(VIDEO, frames, *chain, tuning=Tuning(depth=depth, slots=slots))
            assert_same(other.frames, result.frames)


def test_planes_that_one_effect_skips_stay_with_their_frame():
    video = video_of(48, 32, "yuva420p", field_order="bff")
    frames, chain = random_frames(video, 9), ("tdenoise:80", "tdenoise:80", "deinterlace")
    result = process(video, frames, *chain, tuning=Tuning(depth=1))
    assert worst_error(result, expected(video, frames, *chain)) <= 0.6


def test_an_effect_that_drops_chroma_between_two_temporal_ones():
    frames, chain = random_frames(VIDEO, 6), ("tdenoise:80", "edges", "deinterlace:field")
    assert worst_error(process(VIDEO, frames, *chain), expected(VIDEO, frames, *chain)) <= 0.6


def test_variable_rates_are_kept_and_halved_between_fields():
    frames, times = random_frames(VIDEO, 4), [3, 4, 9, 11, 14]
    kept = process(VIDEO, frames, *CHAINS[0], times=times)
    assert [time * 25 for time in [*kept.times, kept.end]] == times
    doubled = process(VIDEO, frames, *CHAINS[1], times=times)
    assert [time * 50 for time in [*doubled.times, doubled.end]] == [
        6,
        7,
        8,
        13,
        18,
        20,
        22,
        25,
        28,
    ]


def test_a_cut_leaves_no_ghost():
    """Each side comes out as if the clip ended there, though the shots are only 3 sigma apart."""
    random = np.random.default_rng(0)
    shot = real_frames(VIDEO)[0]

    def noisy(offset):
        sums = {c: p // 2 + 40 + offset + random.normal(0, 4, p.shape) for c, p in shot.items()}
        return {c: np.rint(plane).astype(int) for c, plane in sums.items()}

    shots = [[noisy(offset) for _ in range(4)] for offset in (0, 12)]
    apart = [frame for frames in shots for frame in process(VIDEO, frames, "tdenoise:4").frames]
    joined = process(VIDEO, shots[0] + shots[1], "tdenoise:4").frames
    for frame, alone in zip(joined, apart, strict=True):
        assert abs(np.mean(frame["y"] - alone["y"])) < 0.25


@pytest.mark.parametrize("rate", ["frame", "field"])
def test_a_still_picture_is_woven_exactly_at_the_ends_too(rate):
    frames = random_frames(VIDEO) * 3
    result = process(VIDEO, frames, f"deinterlace:{rate}")
    assert_same(result.frames, frames * (1 + (rate == "field")))
    assert not result.format.interlaced


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("order", ["tff", "bff"])
def test_fields_come_out_in_order_with_no_combing(order, count):
    video, first = VIDEO.tagged(field_order=order), int(order == "bff")
    frames = random_frames(video, count)
    for number, frame in enumerate(frames):
        frame["y"][first::2], frame["y"][1 - first :: 2] = 80 * number, 80 * number + 40
    for number, frame in enumerate(process(video, frames, "deinterlace:field").frames):
        assert np.unique(frame["y"]).tolist() == [40 * number]


def test_progressive_video_passes_with_a_warning():
    video = video_of(48, 32)
    frames = random_frames(video, 2)
    result = process(video, frames, "deinterlace:field")
    assert_same(result.frames, frames)
    assert "--field-order" in result.warnings[0]
