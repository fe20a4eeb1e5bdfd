"""The shipped presets do their jobs, from file to file."""

import re
from fractions import Fraction

import numpy as np
import pytest

from clproc.cli.main import invoke
from clproc.effects.presets import shipped_presets
from clproc.effects.recipe import read_recipe
from clproc.media.options import InputOptions
from clproc.messages import Messages
from clproc.pipeline.engine import Engine
from clproc.pipeline.job import Job
from clproc.pipeline.run import run_job
from tests.harness import SAMPLES, device
from tests.media.clips import corpus, ffmpeg, listing, make, opened, pattern, times

HDR10 = (
    "-pix_fmt yuv420p10le -vf setparams=colorspace=bt2020nc:color_primaries=bt2020"
    ":color_trc=smpte2084 -c:v libx265 -x265-params log-level=none:max-cll=900,300"
    ":master-display=G(8500,39850)B(6550,2300)R(35400,14600)WP(15635,16450)L(10000000,50)"
)
FULL_601 = "-vf scale=out_range=pc:out_color_matrix=bt601,setparams=range=pc:colorspace=smpte170m"
INTERLACED = "-vf setfield=tff -pix_fmt yuv420p -flags +ildct+ilme -c:v libx264"
# The input's size, how it is made, and the output's size.
KINDS = {
    "wide.mkv": ("2560x1080", "-c:v ffv1", (1920, 810)),
    "portrait.mkv": ("1440x2560", "-c:v ffv1", (1080, 1920)),
    "hdr10.mp4": ("64x48", HDR10, (64, 48)),
    "full_601.mkv": ("64x48", f"{FULL_601} -c:v ffv1", (64, 48)),
    "444.mkv": ("64x48", "-pix_fmt yuv444p -c:v ffv1", (64, 48)),
    "odd.mkv": ("64x48", "-s 65x49 -c:v ffv1", (64, 48)),
    "rgb.mov": ("64x48", "-pix_fmt rgb24 -c:v png", (64, 48)),
    "alpha.mkv": ("64x48", "-pix_fmt yuva420p -c:v ffv1", (64, 48)),
    "grey.mkv": ("64x48", "-pix_fmt gray -c:v ffv1", (64, 48)),
    "interlaced.mp4": ("64x48", INTERLACED, (64, 48)),
    "anamorphic.mkv": ("64x48", "-vf setsar=4/3 -c:v ffv1", (86, 48)),
}


def run(preset, source, output):
    """Returns the warnings."""
    recipe, messages = read_recipe([("preset", preset)]), Messages()
    job = Job(str(source), str(output), recipe.steps(), InputOptions(frames=3), recipe.writing({}))
    return run_job(job, Engine(device(), messages), messages).warnings


def format_of(path):
    with opened(path) as source:
        return source.format


def assert_plays_everywhere(path):
    said = listing(path)
    assert re.search(r"Video: h264 .* yuv420p\(tv, bt709, progressive\)", said)
    assert not re.search("mastering|light level|DOVI|Dolby|ambient|matrix", said, re.IGNORECASE)
    video = format_of(path)
    assert max(video.width, video.height) <= 1920 and min(video.width, video.height) <= 1080
    assert video.sar == 1


@pytest.mark.parametrize("name", KINDS)
def test_web_takes_every_kind_of_clip(name, tmp_path):
    size, arguments, wanted = KINDS[name]
    source = make(tmp_path / name, pattern(0.12, size=size), arguments)
    output = tmp_path / "web.mp4"
    losses = [f"{output} does not keep the input's alpha"] if name == "alpha.mkv" else []
    assert run("web", source, output) == losses
    assert_plays_everywhere(output)
    assert (format_of(output).width, format_of(output).height) == wanted
    assert times(output) == times(source)


@pytest.mark.parametrize("source", corpus("video"))
def test_web_takes_every_public_clip(source, tmp_path):
    warnings = run("web", source, output := tmp_path / "web.mp4")
    losses = "GPS|data track|Dolby Vision" + "|alpha" * format_of(source).pixel.alpha
    assert [text for text in warnings if not re.search(losses, text)] == []
    assert_plays_everywhere(output)
    before, after = format_of(source), format_of(output)
    assert after.width <= before.width or before.sar > 1
    assert after.height <= before.height or before.sar < 1
    shape = before.width * before.sar / before.height
    assert Fraction(after.width, after.height) == pytest.approx(shape, rel=0.01)


@pytest.mark.parametrize("name", ["full_601.mkv", "rgb.mov", "444.mkv"])
def test_web_keeps_the_colours(name, tmp_path):
    def shown(path):
        as_rgb = "-sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo -"
        return np.frombuffer(ffmpeg("-i", path, as_rgb).stdout, np.uint8).astype(int)

    source = make(tmp_path / name, "-f lavfi -i color=0x28c850:64x48:d=0.12", KINDS[name][1])
    run("web", source, output := tmp_path / "web.mp4")
    assert np.abs(shown(output) - shown(source)).max() <= 3


def test_restore_makes_a_frame_of_each_field(tmp_path):
    source = make(tmp_path / "tape.mp4", pattern(0.12), INTERLACED)
    output = tmp_path / "restored.mp4"
    assert run("restore", source, output) == []
    assert times(output) == [Fraction(number, 50) for number in range(6)]
    assert (format_of(output).rate, format_of(output).interlaced) == (50, False)


@pytest.mark.parametrize("preset", sorted(set(shipped_presets()) - {"web", "restore"}))
def test_the_others_run_without_a_warning(preset, tmp_path):
    output = tmp_path / "out.mov"
    assert run(preset, SAMPLES / "clip.mp4", output) == []
    assert len(times(output)) == 3


def test_y4m_ignores_a_presets_encoder_and_refuses_a_flag_for_one(tmp_path, capsys):
    output = tmp_path / "out.y4m"
    command = ["run", str(SAMPLES / "clip.y4m"), "-o", str(output), "-p", "proxy"]
    assert invoke([*command, "--crf", "20"]) == 2 and not output.exists()
    assert "is uncompressed" in capsys.readouterr().err
    assert invoke(command) == 0 and output.read_bytes().startswith(b"YUV4MPEG2")
