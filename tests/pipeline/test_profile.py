"""The profile and the trace of real runs."""

import gc
import json
import re
import sys
import time
from collections import Counter
from itertools import pairwise

import pytest

from clproc.cli.main import invoke
from clproc.device.runtime import cl
from clproc.pipeline.job import Tuning
from clproc.pipeline.profiler import Profiler
from clproc.pipeline.run import execute, is_mapped
from tests.harness import SAMPLES, prepared, random_frames, video_of

GRADE = ["procamp:contrast=1.1,saturation=1.2", f'lut3d:"{SAMPLES}/warm.cube"', "unsharp"]
LUMA = 320 * 180


@pytest.fixture
def profiled(capsys):
    """The profile and the table of five frames."""

    def run(*options):
        chain = [word for effect in GRADE for word in ("-e", effect)]
        command = ["run", str(SAMPLES / "clip.mp4"), "--frames", "5", "--discard", *chain]
        assert invoke([*command, "--profile", "--report", "-", *options]) == 0
        report, table = capsys.readouterr()
        return json.loads(report)["profile"], table

    return run


def profile_of(job, progress=None):
    profiler = Profiler(is_mapped(job.device, Tuning()), {"read": "read", "write": "write"}, None)
    execute(job, Tuning(), profiler, progress)
    return profiler.finish()


def test_copied_planes_are_counted_and_timed(profiled):
    profile, table = profiled("--slots", "copy")
    assert [(q["name"], q["mode"], q["transfers"], q["bytes"]) for q in profile["queues"]] == [
        ("upload-y", "copy", 5, 5 * LUMA),
        ("upload-u", "copy", 5, 5 * LUMA // 4),
        ("upload-v", "copy", 5, 5 * LUMA // 4),
        ("download", "copy", 15, 5 * LUMA * 3 // 2),
    ]
    for queue in profile["queues"]:
        assert queue["first_us"] > 0 and 0 < queue["gb_per_s"] < 1000
        for figures in (queue["wait_us"], queue["transfer_us"]):
            assert 0 <= figures["p50"] <= figures["p95"] <= figures["max"] < 5e6
    assert [one["name"] for one in profile["passes"]] == ["procamp+lut3d", "unsharp"]
    assert all(one["kernel_us"]["p50"] > 0 for one in profile["passes"])
    assert 0 <= profile["overlap"] < 1
    assert "The bottleneck is" in table and "mapped" not in table


def test_mapped_planes_have_no_rate(profiled):
    profile, table = profiled("--slots", "map")
    assert {(queue["mode"], queue["gb_per_s"]) for queue in profile["queues"]} == {("map", None)}
    assert "mapped" in table and "--slots copy" in table


def test_one_queue_carries_all_three_planes(profiled):
    profile, _ = profiled("--queues", "1")
    assert [queue["transfers"] for queue in profile["queues"]] == [15, 15]


def test_the_trace_has_a_row_for_each_queue_on_one_clock(profiled, tmp_path):
    started = time.perf_counter()
    profiled("--trace", str(tmp_path / "trace.json"))
    took_us = (time.perf_counter() - started) * 1e6
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    rows = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    spans = [event for event in events if event["ph"] == "X"]
    counts = Counter(rows[span["tid"]] for span in spans)
    assert [counts[f"upload-{plane}"] for plane in "yuv"] == [5, 5, 5] and counts["download"] == 15
    assert counts["decode"] >= 5
    passes = {span["name"] for span in spans if rows[span["tid"]] == "compute"}
    assert passes == {"procamp+lut3d", "unsharp"}
    assert all(0 <= span["ts"] <= span["ts"] + span["dur"] < took_us for span in spans)
    for row in ("decode", "upload-y", "compute", "download", "write"):
        frames = {span["args"].get("frame") for span in spans if rows[span["tid"]] == row}
        assert frames - {None} == set(range(5)), row
    assert counts["start"] == 1 and counts["compile"] >= 1
    for row in rows:
        in_row = [span for span in spans if span["tid"] == row]
        assert all(a["ts"] <= b["ts"] for a, b in pairwise(in_row))


@pytest.mark.parametrize(("end", "activity"), [("source", "read"), ("destination", "write")])
def test_a_slow_end_is_the_bottleneck(end, activity):
    video = video_of(67, 45)
    profile_of(prepared(video, random_frames(video), "unsharp"))  # A first run may compile.
    job = prepared(video, random_frames(video, 8), "unsharp")
    fast = getattr(getattr(job, end), activity)
    setattr(getattr(job, end), activity, lambda *frame: time.sleep(0.05) or fast(*frame))
    profile = profile_of(job)
    assert profile.bottleneck == activity
    assert f"The bottleneck is {activity}," in profile.table()


def test_a_heavy_pass_is_the_bottleneck(tmp_path):
    # Each step needs the last, so even a GPU takes milliseconds over one small frame.
    (tmp_path / "slow.cl").write_text(
        "void pixel(float *y) { for (int n = 0; n < 1000000; n++) *y = *y * *y * 0.5f + 0.3f; }"
    )
    video = video_of(2, 2, "gray")
    chain = "unsharp", f'kernel:"{tmp_path}/slow.cl"', "unsharp"
    profile_of(prepared(video, random_frames(video), *chain))  # A first run may compile.
    profile = profile_of(prepared(video, random_frames(video, 6), *chain))
    assert "kernel" in profile.bottleneck.split("+")
    assert f"The bottleneck is the pass {profile.bottleneck}:" in profile.table()


def test_compiling_is_the_bottleneck_of_a_short_job_with_a_new_kernel(tmp_path, capsys):
    (tmp_path / "new.cl").write_text(f"void pixel(float *y) {{ *y *= 0.{time.time_ns()}; }}")
    command = ["run", str(SAMPLES / "clip.y4m"), "--discard", "--profile", "--report", "-"]
    assert invoke([*command, "-q"]) == 0  # so that the device has been tested
    capsys.readouterr()
    assert invoke([*command, "-e", f"kernel:{tmp_path}/new.cl"]) == 0
    report, table = capsys.readouterr()
    seconds = json.loads(report)["profile"]["host_seconds"]
    assert seconds["compile"] > 10 * (seconds["read"] + seconds["write"]) and seconds["start"] > 0
    assert "\ncompile " in table and "\nstart " in table and "Once frames move" in table
    assert re.search("The bottleneck is (compiling|starting), which took", table)


def test_what_a_driver_does_at_a_kernels_first_launch_counts_as_compiling(monkeypatch):
    launch, seen = cl.enqueue_nd_range_kernel, set()

    def slow_at_first(queue, kernel, *rest):
        time.sleep(0.5 * (kernel not in seen))
        seen.add(kernel)
        return launch(queue, kernel, *rest)

    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", slow_at_first)
    video = video_of(67, 45, "gray")
    profile = profile_of(prepared(video, random_frames(video, 3), "procamp:0.1"))
    assert profile.bottleneck == "compile" and profile.host["compile"] > 0.49e9


def test_events_do_not_pile_up(monkeypatch):
    launch, events = cl.enqueue_nd_range_kernel, []
    monkeypatch.setattr(
        cl, "enqueue_nd_range_kernel", lambda *a: events.append(launch(*a)) or events[-1]
    )
    video, still_held = video_of(67, 45), []

    def count(done, total):
        if done == total - 20:
            gc.collect()
            # Those of an event that only the list holds: the list's, the loop's and the call's.
            still_held.extend(event for event in events if sys.getrefcount(event) > 3)

    profile_of(prepared(video, random_frames(video, 300), "unsharp"), count)
    assert 0 < len(still_held) < len(events) / 10
