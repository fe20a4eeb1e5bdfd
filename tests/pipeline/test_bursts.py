"""Small frames of a file share slots."""

import hashlib
import threading

import pytest

from clproc.effects.chain import parse_effect
from clproc.messages import Messages
from clproc.pipeline import pace
from clproc.pipeline.engine import Engine
from clproc.pipeline.job import Job, Tuning
from clproc.pipeline.pace import pace_of
from clproc.pipeline.run import prepare, run_job
from tests.harness import FORMS, SAMPLES, device, pack, random_frames, video_of

CHAIN = (f'lut3d:"{SAMPLES}/warm.cube"', "unsharp", "flip:v", "scale:50x36")


@pytest.fixture
def clip(tmp_path):
    video, path = video_of(67, 44), tmp_path / "in_67x44.yuv"
    path.write_bytes(b"".join(pack(video, frame) for frame in random_frames(video, 301)))
    return path


def written(clip, form=None, chain=CHAIN, **tuning):
    output, engine = clip.with_name("out.y4m"), Engine(device(form), Messages())
    steps = tuple(map(parse_effect, chain))
    job = Job(str(clip), str(output), steps, overwrite=True, tuning=Tuning(**tuning))
    with prepare(job, engine, Messages()) as ready:
        burst = pace_of(ready.source, ready.device, ready.plan, job.tuning, False).burst
    assert run_job(job, engine, Messages()).frames == 301
    return burst, hashlib.sha256(output.read_bytes()).hexdigest()


@pytest.mark.parametrize("slots", ["map", "copy"])
@pytest.mark.parametrize("form", FORMS)
def test_bursts_do_not_change_the_output(clip, form, slots):
    (burst, together), (single, alone) = (
        written(clip, form, slots=slots),
        written(clip, form, depth=2),
    )
    assert (burst, single) == (32, 1)
    assert together == alone


@pytest.mark.parametrize("effect", ["grain", "tdenoise"])
def test_effects_that_depend_on_time_get_single_frames(clip, effect):
    assert written(clip, chain=[effect])[0] == 1


@pytest.mark.parametrize("slots", ["map", "copy"])
@pytest.mark.parametrize("chain", [CHAIN, ["tdenoise"]])
def test_on_a_gpu_a_short_file_takes_no_threads_and_gives_the_same(clip, monkeypatch, chain, slots):
    monkeypatch.setattr(device(None), "is_gpu", True)
    started, start = [], threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda it: started.append(it) or start(it))
    alone = written(clip, chain=chain, slots=slots)
    assert not started
    monkeypatch.setattr(pace, "SHORT_FILE_BYTES", 0)
    assert written(clip, chain=chain, slots=slots) == alone
    assert started
