"""What no effect changes comes back exactly, however the frames move."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from clproc.media.memory import MemorySource
from clproc.pipeline.job import Tuning
from clproc.pipeline.run import execute
from clproc.video.pixels import PIXEL_FORMATS
from tests.harness import (
    FORMS,
    SAMPLES,
    assert_same,
    prepared,
    process,
    random_frames,
    video_of,
)

VIDEO = video_of(67, 45)
NEUTRAL = [
    "procamp",
    "procamp:hue=360",
    "gblur:0",
    "unsharp:0",
    "unsharp:sigma=0",
    f'lut3d:"{SAMPLES}/warm.cube",strength=0',
    f'overlay:"{SAMPLES}/logo.png",opacity=0',
    "scale:67x45",
    "scale:-1x45",
    "crop:67x45",
    "pad:67x45",
    "chromashift:0",
    "colorspace",
    "colorspace:smpte170m,range=tv",
    "tonemap",
    "deinterlace",
    "deinterlace:field,order=tagged",
    "curves",
    "levels",
    "fade:0",
    "grain:0",
    "vignette:0",
]


def assert_comes_back(video, form=None):
    frames = random_frames(video, 2)
    assert_same(process(video, frames, form=form).frames, frames)


@pytest.mark.parametrize("pix_fmt", PIXEL_FORMATS)
def test_every_pixel_format_comes_back(pix_fmt):
    assert_comes_back(video_of(35, 9, pix_fmt))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pix_fmt", ["yuv420p", "p010le"])
def test_every_size_comes_back(pix_fmt, form):
    for size in [(1, 1), (2, 1), (1, 3), (15, 2), (16, 16), (17, 33), (1025, 7), (16384, 3)]:
        assert_comes_back(video_of(*size, pix_fmt), form)


def test_8k_comes_back():
    video = video_of(7680, 4320)
    frame, job = np.random.default_rng(0).bytes(video.frame_bytes), prepared(video, [])
    execute(replace(job, source=MemorySource(video, [frame])))
    is_same = job.destination.data == [frame]  # Apart, or pytest would spell out the difference.
    assert is_same


@pytest.mark.parametrize("effects", [["unsharp"], ["deinterlace:field,order=tff", "tdenoise:50"]])
def test_queues_depth_and_slots_never_change_the_output(effects):
    frames = random_frames(VIDEO, 13)
    wanted = process(VIDEO, frames, *effects)
    for settings in itertools.product((1, 2, 3, 4), (1, 2, 5, 64), ("copy", "map")):
        got = process(VIDEO, frames, *effects, tuning=Tuning(*settings))
        assert (got.data, got.times) == (wanted.data, wanted.times), settings


@pytest.mark.parametrize("effect", NEUTRAL)
def test_neutral_settings_return_the_input_with_its_super_whites(effect):
    for video in (VIDEO, video_of(67, 45, "yuv420p10le")):
        frames = random_frames(video)
        assert_same(process(video, frames, effect).frames, frames)


@pytest.mark.parametrize(
    ("effect", "touched"),
    [
        ("unsharp", "y"),
        ("procamp:contrast=1.3", "y"),
        ("procamp:saturation=1.3", "uv"),
        (f'lut3d:"{SAMPLES}/warm.cube"', "yuv"),
    ],
)
def test_untouched_planes_are_exact(effect, touched):
    video = video_of(67, 45, "yuva420p")
    [before] = frames = random_frames(video)
    [after] = process(video, frames, effect).frames
    assert {letter for letter in before if (before[letter] != after[letter]).any()} == set(touched)
