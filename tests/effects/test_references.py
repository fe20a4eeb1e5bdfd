"""Every effect against its reference, in both forms of the kernels."""

import random

import pytest

from clproc.effects.catalog import all_effects
from clproc.video.format import VideoFormat
from tests.harness import (
    expected,
    process,
    random_frames,
    real_frames,
    video_of,
    worst_error,
)
from tests.reference.catalog import references

NAMES = sorted(references())
# Between them: both depths, both forms, odd sizes, fields, every family, alpha and packing.
KINDS = [
    ("cpu", 67, 45, "yuv420p", {}),
    ("gpu", 67, 45, "yuv420p10le", {}),
    ("cpu", 70, 46, "yuva422p10le", {"range": "pc"}),
    ("gpu", 70, 48, "nv12", {"field_order": "tff"}),
    ("cpu", 53, 41, "rgb24", {}),
]


def check(name, video: VideoFormat, effect, form, real=True):
    count = 5 if references()[name].whole_clip else 1
    for frames in [random_frames(video, count)] + ([real_frames(video, count)] if real else []):
        result, wanted = process(video, frames, effect, form=form), expected(video, frames, effect)
        assert worst_error(result, wanted) <= references()[name].tolerance
        assert result.format.describe() == wanted[0].video.describe()


def test_every_effect_has_a_reference():
    assert sorted(all_effects()) == NAMES


@pytest.mark.parametrize(("form", "width", "height", "pix_fmt", "tags"), KINDS)
@pytest.mark.parametrize("name", NAMES)
def test_on_each_kind_of_format(name, form, width, height, pix_fmt, tags):
    known = references()[name]
    check(
        name,
        video_of(*known.fitting(width, height), pix_fmt, **tags | known.tags),
        known.effect(),
        form,
    )


@pytest.mark.parametrize(
    ("name", "case"), [(name, n) for name in NAMES for n in range(1, len(references()[name].cases))]
)
def test_other_settings(name, case):
    known = references()[name]
    video = video_of(68, 44, "yuv420p10le", **known.tags)
    check(name, video, known.effect(case), None)


# At 518 columns the last tile is narrower than a vector.
@pytest.mark.parametrize("size", [(1, 1), (2, 3), (17, 2), (518, 20), (1100, 150)])
@pytest.mark.parametrize("name", [name for name in NAMES if references()[name].chains])
def test_from_one_pixel_to_many_tiles(name, size):
    known = references()[name]
    check(name, video_of(*size, **known.tags), known.effect(), None, real=False)


@pytest.mark.parametrize("seed", range(16))
def test_random_chains_agree_with_the_references_composed(seed):
    choose = random.Random(seed)
    suitable = [known for known in references().values() if known.chains and not known.tags]
    chain = [known.effect() for known in choose.choices(suitable, k=choose.randint(2, 5))]
    pix_fmt = choose.choice(["yuv420p", "yuv422p10le", "yuv411p", "gray", "yuyv422", "bgra"])
    order = choose.choice(["progressive", "progressive", "bff"])
    video = video_of(choose.randint(30, 90), 4 * choose.randint(8, 14), pix_fmt, field_order=order)
    frames = real_frames(video, 4)
    result = process(video, frames, *chain, form=["cpu", "gpu"][seed % 2])
    assert worst_error(result, expected(video, frames, *chain)) <= 1, chain
