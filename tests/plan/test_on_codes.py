"""Chains that only move and choose samples give the same on codes as on floats."""

from dataclasses import replace

import pytest

from clproc.effects.chain import parse_effect
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain, plan_for
from clproc.plan import planner
from clproc.plan.picture import Picture
from clproc.plan.target import Target
from tests.harness import assert_same, device, prepared, process, random_frames, video_of

CPU = Target(16, (1, 1), 32768, False, True)
CHAINS = [
    "rotate:90",
    "rotate:270 flip:v",
    "rotate:180 median:2",
    "median erode:2,planes=all dilate:5",
    "pad:2400x300,x=70,y=4,color=blue stereo3d:tab",
    "stereo3d:sbs,in=tab chromashift:x=-6,y=4 crop:6x2",
]


def target_for(video, *effects, **output):
    picture = apply_chain(Picture.read(video), list(map(parse_effect, effects)), None, Messages())
    return plan_for(video, picture, replace(picture.video, **output), False, CPU).target


@pytest.mark.parametrize(("pix_fmt", "lanes"), [("yuv420p", 64), ("gbrap12le", 32)])
def test_a_vector_holds_64_bytes(pix_fmt, lanes):
    assert target_for(video_of(64, 48, pix_fmt), "median", "pad:80x60", "flip:v").lanes == lanes


def test_whatever_changes_a_code_needs_floats():
    video, deep = video_of(64, 48), video_of(64, 48, "yuv420p10le")
    assert target_for(video, "median", "procamp:0.1") == CPU
    assert target_for(video, "flip:h") == CPU  # left-sited chroma is resampled
    assert target_for(video, "median", range="pc") == CPU
    assert target_for(video, "median", pixel=deep.pixel) == CPU
    assert target_for(video_of(64, 48, "p010le"), "median") == CPU


# Narrower than a vector; whole vectors; a last vector that steps back; a last tile too narrow to.
@pytest.mark.parametrize(
    ("width", "height", "pix_fmt", "tags"),
    [
        (10, 8, "yuv420p", {}),
        (256, 128, "yuv420p", {"range": "pc"}),
        (203, 136, "yuva444p10le", {}),
        (2102, 144, "yuv420p", {}),
        (330, 72, "gray16le", {"field_order": "tff"}),
    ],
)
@pytest.mark.parametrize("chain", CHAINS)
def test_the_result_is_the_same(chain, width, height, pix_fmt, tags, monkeypatch):
    if not device("cpu").target.native_clang:
        pytest.skip("needs PoCL")
    if "field_order" in tags:
        chain = chain.replace("rotate:90", "flip:h").replace("rotate:270", "rotate:180")
    video = video_of(width, height, pix_fmt, chroma_loc="center", **tags)
    job = video, random_frames(video, 2), *chain.split()
    assert prepared(*job, form="cpu").plan.target.on_codes
    on_codes = process(*job, form="cpu")
    monkeypatch.setattr(planner, "narrowed", lambda target, outputs: target)
    assert_same(on_codes.frames, process(*job, form="cpu").frames)
