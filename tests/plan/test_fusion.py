"""How chains are cut into passes, as `--explain` shows it."""

import re

import numpy as np
import pytest

from clproc.cli.main import invoke
from clproc.effects.chain import parse_effect
from clproc.messages import Messages
from clproc.pipeline.compiling import apply_chain, plan_for
from clproc.plan.picture import Picture
from clproc.plan.target import Target
from tests.harness import FORMS, SAMPLES, process, random_frames, real_frames, video_of

WARM = f'lut3d:"{SAMPLES}/warm.cube"'
GRADE = ["procamp:contrast=1.1,saturation=1.2", WARM, "unsharp:0.8"]


@pytest.fixture(params=FORMS)
def explained(request, monkeypatch, capsys):
    """The names of the passes, the number of temp buffers, and the whole text."""

    def explain(*effects):
        chain = [word for effect in effects for word in ("-e", effect)]
        assert invoke(["run", str(SAMPLES / "clip.y4m"), "--explain", *chain]) == 0
        text = capsys.readouterr().out
        return re.findall(r"(?m)^pass \d+ +(\S+):", text), text.count("\ntemp "), text

    monkeypatch.setenv("CLPROC_KERNEL_FORM", request.param)
    return explain


def test_a_grade_is_two_passes_and_one_temp_buffer(explained):
    passes, temps, text = explained(*GRADE)
    assert (passes, temps) == (["procamp+lut3d", "unsharp"], 1)
    assert "unsharp: temp 0 -> output Y\n" in text and f"{320 * 180 * 4:,} bytes" in text
    assert re.findall(r"(?m)^(\w+) +320x180 yuv420p", text) == ["input", "output"]


def test_no_effect_is_a_copy(explained):
    assert explained()[:2] == (["copy"], 0)


def test_per_pixel_effects_are_one_pass(explained):
    passes, temps, _ = explained("procamp:0.1,hue=9", WARM, "vignette", "procamp:gamma=2,hue=9")
    assert (passes, temps) == (["procamp+lut3d+vignette+procamp.2"], 0)


def test_a_long_chain_takes_turns_with_its_temp_buffers(explained):
    assert explained(*["unsharp"] * 8)[1] == 2


def test_a_look_across_frames_is_shown(explained):
    assert "from 2 behind to 2 ahead" in explained("tdenoise")[2]


@pytest.mark.parametrize(
    ("pix_fmt", "chain"),
    [
        ("yuv420p", GRADE),
        ("yuv420p", ["deinterlace:field,order=tff", "tdenoise:50"]),
        ("yuv420p10le", ["nlmeans:10", "scale:45x30", "vignette", "grain"]),
    ],
)
def test_the_two_forms_agree_within_a_code(pix_fmt, chain):
    video = video_of(67, 45, pix_fmt)
    frames = random_frames(video, 2) + real_frames(video, 3)
    cpu, gpu = (process(video, frames, *chain, form=form).frames for form in FORMS)
    for one, other in zip(cpu, gpu, strict=True):
        assert max(np.abs(one[letter] - other[letter]).max() for letter in one) <= 1


@pytest.mark.parametrize("pix_fmt", ["yuv420p", "bgra"])
@pytest.mark.parametrize(
    "effect", ["curves:0.25/0.17 0.75/0.85", f'overlay:"{SAMPLES}/logo.png"', "levels:0.1"]
)
def test_a_long_chain_keeps_within_the_arguments_that_any_device_takes(effect, pix_fmt):
    video = video_of(64, 48, pix_fmt)
    picture = apply_chain(Picture.read(video), [parse_effect(effect)] * 30, None, Messages())
    plan = plan_for(video, picture, video, False, Target(1, (32, 8), 32768, True, False, 1024))
    for launch in plan.segments[0].launches:
        assert sum(len(v) if isinstance(v, bytes) else 8 for v in launch.values) <= 1024
