import os
import threading
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import imageio.v3 as imageio
import numpy as np
import pytest

from clproc.cli.main import invoke
from clproc.effects.chain import parse_effect
from clproc.media.decoding.source import DecodedSource
from clproc.media.file_source import UncompressedFile
from clproc.media.memory import MemoryDestination
from clproc.media.opening import open_source
from clproc.media.options import InputOptions
from clproc.messages import Messages
from clproc.pipeline.engine import Engine
from clproc.pipeline.job import Job
from clproc.pipeline.preview import frames_at
from clproc.pipeline.run import execute, prepare
from tests.harness import device, ffmpeg, pack, video_of
from tests.reference.frames import Frame, encode, rgb_to_yuv

TIMED = ("tdenoise:20", "grain", "fade:in=3,out=3", "tdenoise:20,radius=1")
COLOUR = np.array([200, 120, 40])


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Four seconds of noise over a moving picture; the MKV file's frames come unevenly."""
    folder = tmp_path_factory.mktemp("clips")
    noisy = "testsrc2=s=64x48:r=10:d=4,noise=alls=12:allf=t"
    ffmpeg("-f", "lavfi", "-i", noisy, "-pix_fmt", "yuv420p", folder / "a.y4m")
    uneven = ["-vf", r"select=mod(n\,7)-2", "-fps_mode", "passthrough"]
    for name, options in (("a.mkv", uneven), ("a.ts", [])):
        ffmpeg("-i", folder / "a.y4m", *options, "-c:v", "libx264", "-g", 8, folder / name)
    return folder


@pytest.fixture
def preview(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return lambda line: (invoke(["preview", "-q", *line.split()]), capsys.readouterr().err)


def job_of(path, effects, **reading):
    return Job(str(path), None, tuple(map(parse_effect, effects)), InputOptions(**reading))


def whole_run(job):
    with prepare(job, Engine(device(), Messages()), Messages()) as prepared:
        result = MemoryDestination(prepared.plan.output)
        execute(replace(prepared, destination=result))
    return result


def previewed(job, at):
    with closing(open_source(job.input, job.reading, Messages())) as source:
        engine = Engine(device(), Messages())
        return [data for _, data in frames_at(source, job, [job.chain], at, engine, Messages())]


@pytest.mark.parametrize(
    ("name", "effects", "reading"),
    [
        ("a.y4m", TIMED, {}),
        ("a.y4m", TIMED, {"start_frame": 3, "frames": 30}),
        ("a.y4m", ("deinterlace:field", "grain"), {"field_order": "tff"}),
        ("a.mkv", TIMED, {}),
        ("a.mkv", TIMED, {"start": Fraction(1), "duration": Fraction(2)}),
        ("a.mkv", ("procamp:0.1",), {"start_frame": 5}),
        ("a.ts", TIMED, {"frames": 30}),
    ],
)
def test_the_picture_is_the_one_that_run_makes(clips, name, effects, reading):
    job = job_of(clips / name, effects, **reading)
    before, after = whole_run(replace(job, chain=())), whole_run(job)
    count = len(before.data)
    for number in (0, 1, count // 2, count - 1):
        # A time between two frames means the later one.
        at = before.times[number] - Fraction(number % 2, 50)
        wanted = [before.data[number], after.data[number * len(after.data) // count]]
        assert previewed(job, at) == wanted, number


def test_a_pipe_is_read_up_to_the_frame(clips, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.y4m")
    data = (clips / "a.y4m").read_bytes()
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    chain = ("tdenoise:20", "grain")
    wanted = whole_run(job_of(clips / "a.y4m", chain)).data[38]
    assert previewed(job_of(pipe, chain), Fraction(38, 10))[1] == wanted


@pytest.mark.parametrize(("name", "kind"), [("a.y4m", UncompressedFile), ("a.mkv", DecodedSource)])
def test_only_the_frames_around_the_time_are_read(clips, name, kind, monkeypatch):
    reads, read = [], kind.read
    monkeypatch.setattr(kind, "read", lambda *given: reads.append(1) or read(*given))
    previewed(job_of(clips / name, ["tdenoise:20", "grain"]), Fraction(3))
    assert 5 <= len(reads) <= 6


@pytest.mark.parametrize("name", ["a.y4m", "a.mkv"])
@pytest.mark.parametrize(
    "options",
    ["--at 9", "--at 3.95", "--at 3.95 -e grain", "--at 1 --frames 5", "--at 0.95 --duration 1"],
)
def test_a_time_past_the_end_is_an_error(clips, preview, name, options):
    status, err = preview(f"{clips / name} -o out.png -e unsharp {options}")
    assert status == 1 and "past the last frame" in err and name in err and not os.listdir()


def save_flat(video):
    planes = zip("yuv", rgb_to_yuv(COLOUR / 255, video.matrix), strict=True)
    frame = Frame(video, {c: np.full(video.channel_size(c)[::-1], value) for c, value in planes})
    Path("flat.yuv").write_bytes(pack(video, encode(frame)))
    return f"flat.yuv -o out.png --size {video.width}x{video.height} --pix-fmt {video.pixel.name}"


def area_of(colour):
    """The pixels of the sheet that have this colour: how many, and the first one's place."""
    found = np.argwhere((np.abs(imageio.imread("out.png") - colour) <= 1).all(-1))
    return len(found), tuple(found[0]) if len(found) else None


@pytest.mark.parametrize(("matrix", "range"), [("bt709", "tv"), ("smpte170m", "pc")])
def test_colours_follow_the_tags_and_pixels_are_square(preview, matrix, range):
    start = save_flat(video_of(64, 48, matrix=matrix, range=range))
    line = f"{start} --matrix {matrix} --range {range} --sar 3:2 -e procamp:0.2"
    assert preview(line) == (0, "")
    (before, left), (after, right) = area_of(COLOUR), area_of(COLOUR + 51)
    assert before == after == 96 * 48 and left[0] == right[0] and left[1] < right[1]
    labels = imageio.imread("out.png")[: left[0]]
    assert labels[:, : right[1]].max() > 200 and labels[:, right[1] :].max() > 200


def test_hdr_is_shown_through_tonemap(preview):
    start = save_flat(video_of(64, 48, "yuv420p10le", matrix="bt2020nc"))
    tags = "--matrix bt2020nc --primaries bt2020 --transfer hlg"
    assert preview(f"{start} {tags} -e procamp:0.2") == (0, "")
    run = f"run {start} {tags} -q -e tonemap --dither none --out-pix-fmt rgb24"
    assert invoke(run.replace("out.png", "mapped.yuv").split()) == 0
    mapped = np.fromfile("mapped.yuv", np.uint8)[:3].astype(int)
    assert area_of(mapped)[0] == 64 * 48 and area_of(COLOUR)[0] == 0


def test_a_sweep_shows_every_combination_in_order(preview):
    start = save_flat(video_of(64, 48, "yuv444p10le"))
    sweeps = "--sweep procamp.brightness=0,0.04 --sweep procamp.2.brightness=0.08,0.16"
    assert preview(f"{start} -e procamp -e procamp {sweeps} --fit 32x32") == (0, "")
    areas = [area_of(COLOUR + 255 * added) for added in (0, 0.08, 0.16, 0.12, 0.2)]
    assert [count for count, _ in areas] == [32 * 24] * 5 and areas == sorted(areas)


def test_a_sweep_adds_its_effect_and_checks_every_value_first(preview):
    start = save_flat(video_of(64, 48, "yuv444p10le"))
    status, err = preview(f"{start} --sweep procamp.brightness=0.1,7")
    assert status == 2 and "brightness must be" in err
    assert preview(f"{start} --sweep procamp")[0] == preview(start)[0] == 2
    assert os.listdir() == ["flat.yuv"]
    assert preview(f"{start} --sweep procamp.brightness=0.2") == (0, "")
    assert area_of(COLOUR + 51)[0] == 64 * 48


def test_only_y_replaces_a_file_and_nothing_replaces_the_input(preview):
    start = save_flat(video_of(64, 48)) + " -e procamp:0.2"
    Path("out.png").write_text("mine")
    assert preview(start)[0] == 1 and Path("out.png").read_text() == "mine"
    assert preview(f"{start} -y") == (0, "")
    status, err = preview("out.png -o out.png -y -e procamp:0.2")
    assert status == 2 and "is the input itself" in err
