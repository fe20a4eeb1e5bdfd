"""Batches on this machine: results, failures, stopping, and what they hold on to."""

import json
import os
import signal
import threading
import time
from pathlib import Path

import pytest
from imageio_ffmpeg import get_ffmpeg_exe

from clproc.batch import dispatch, work
from clproc.batch.memory import Budget
from clproc.cli.main import invoke
from clproc.device.context import Device
from clproc.device.runtime import cl
from clproc.device.slots import Slot
from clproc.pipeline import run as pipeline
from tests.batch.files import (
    ENVIRONMENT,
    ROOT,
    children,
    clip,
    clips,
    contents,
    encoded_clips,
    listing,
    on_linux,
    on_opening,
    put,
    start,
    wait_for,
)

GRADE = f"-e procamp:contrast=1.1 -e lut3d:{ROOT}/samples/warm.cube -e unsharp"


def calls_of(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *a, **k: calls.append(a) or function(*a, **k))
    return calls


def test_outputs_equal_those_of_run_through_changes_of_size(batch, monkeypatch):
    for number, size in enumerate([(32, 16), (64, 48), (18, 10)] * 3):
        path = clip(f"in/{number}.y4m", size=size)
        os.makedirs("single", exist_ok=True)
        assert invoke(["run", str(path), "-o", f"single/{path.name}", *GRADE.split()]) == 0
    contexts = calls_of(monkeypatch, Device, "__init__")
    plans = calls_of(monkeypatch, pipeline, "plan_for")
    scans = calls_of(monkeypatch, os, "listdir")
    batch(f"in -o out --jobs 3 {GRADE}")
    assert (len(contexts), len(plans)) == (1, 3)
    assert sum(Path(*scan).name == "out" for scan in scans) == 1
    assert contents() == contents("single")


def test_jobs_make_their_kernels_in_turn(batch, monkeypatch):
    inside, counts, make = [], [], cl.Kernel

    def slowly(*arguments):
        inside.append(1)
        time.sleep(0.1)
        counts.append(len(inside))
        inside.pop()
        return make(*arguments)

    monkeypatch.setattr(cl, "Kernel", slowly)
    clips("a", "b", "c")
    batch("in -o out --jobs 3")
    assert max(counts) == 1


def test_a_bad_file_fails_alone(batch):
    clips("a", "z")
    put("in/empty.mp4", b"")
    put("in/junk.mov", b"junk" * 100)
    put("in/cut.y4m", Path("in/a.y4m").read_bytes()[:-5])
    os.symlink("nowhere", "in/link.y4m")
    os.mkfifo("in/pipe.y4m")
    names = batch("in gone.y4m *.mts -o out", 1)
    failed = ["cut", "empty", "junk", "link", "pipe", "gone", "*"]
    assert names == {"ok": ["a", "z"], "failed": failed} and listing() == ["a.y4m", "z.y4m"]
    for job in batch.report["jobs"]:
        assert job["status"] == "ok" or job["input"] in job["error"]
    assert "2 done, 0 skipped, 7 failed" in batch.err.splitlines()[-1]


def test_encoded_files_resume(batch):
    encoded_clips("a")
    assert batch("in -o out --frames 5") == {"ok": ["a"]}
    assert batch.report["jobs"][0]["frames"] == 5
    os.utime("out/a.mp4", (0, 5))
    assert batch("in -o out --frames 5") == {"skipped": ["a"]}


def test_every_file_gets_its_effects_warnings(batch, monkeypatch):
    apply = pipeline.apply_chain
    monkeypatch.setattr(pipeline, "apply_chain", lambda *a: a[-1].warn("mind") or apply(*a))
    clips("a", "b")
    batch("in -o out -q")
    assert [job["warnings"] for job in batch.report["jobs"]] == [["mind"]] * 2
    assert sorted(batch.err.splitlines()) == [f"warning: in/{n}.y4m: mind" for n in "ab"]


def test_the_profile_and_the_trace_cover_the_batch(batch):
    clips("a", "b")
    batch("in --discard -e unsharp --profile --trace trace.json")
    uploads = [part["profile"]["queues"][0] for part in (batch.report, *batch.report["jobs"])]
    assert [queue["transfers"] for queue in uploads] == [6, 3, 3] and "upload-y" in batch.err
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    files = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    assert sorted(files[e["pid"]] for e in events if e["name"] == "upload-y") == [
        *["in/a.y4m"] * 3,
        *["in/b.y4m"] * 3,
    ]
    assert listing(".") == ["in/a.y4m", "in/b.y4m", "report.json", "trace.json"]


def test_the_report_is_never_an_output(capfd):
    clips("a")
    assert invoke(["batch", "in", "-o", "out", "--report", "out/a.y4m"]) == 2
    assert invoke(["batch", "in", "-o", "out", "--report", "out/report.json"]) == 0


@pytest.mark.parametrize(("memory", "most"), [(1, 1), (1000, 3)])
def test_jobs_share_the_memory_budget(batch, monkeypatch, memory, most):
    clips("a", "b", "c", size=(320, 240))
    inside, counts, execute = [], [], pipeline.execute
    together = threading.Barrier(most, timeout=60)

    def slowly(*arguments):
        inside.append(1)
        together.wait()
        time.sleep(0.3)
        counts.append(len(inside))
        inside.pop()
        return execute(*arguments)

    monkeypatch.setattr(pipeline, "execute", slowly)
    batch(f"in -o out --jobs 3 --memory {memory}")
    assert max(counts) == most


def test_small_jobs_do_not_starve_a_large_one():
    budget, order = Budget(10), []

    def take(amount):
        with budget.taking(amount):
            order.append(amount)

    threads = [threading.Thread(target=take, args=(amount,)) for amount in (99, 1)]
    with budget.taking(1):
        for count, thread in enumerate(threads, 1):
            thread.start()
            wait_for(lambda count=count: len(budget._line) == count, seconds=5)
    for thread in threads:
        thread.join()
    assert order == [99, 1]


def test_every_device_gets_work(batch, monkeypatch):
    devices, do, used = work.working_devices, work.Work.do, set()
    monkeypatch.setattr(work, "working_devices", lambda *a: devices(*a)[:1] * 2)
    monkeypatch.setattr(work.Work, "do", lambda *a: used.add(a[2].engine.device) or do(*a))
    clips(*"abcdefgh")
    batch("in -o out")
    assert len(used) == 2 and len(listing()) == 8


def test_workers_divide_the_jobs_and_the_memory_and_use_every_device(
    batch, in_workers, monkeypatch
):
    in_workers("""
from clproc.batch import work
devices, do = work.working_devices, work.Work.do
work.working_devices = lambda *a: devices(*a)[:1] * 2

def noted(self, item, station, *rest):
    Path(f"jobs/{os.getpid()} {id(station)} {station._host._size}").touch()
    deadline = time.monotonic() + 30
    while len(os.listdir("jobs")) < 4 and time.monotonic() < deadline:
        time.sleep(0.01)
    return do(self, item, station, *rest)

work.Work.do = noted""")
    monkeypatch.setattr(dispatch, "worker_count", lambda *_: 2)
    os.mkdir("jobs")
    encoded_clips(*"abcd")
    assert batch("in --discard --frames 1 --jobs 4 --memory 1000") == {"ok": list("abcd")}
    pids, _, budgets = zip(*map(str.split, listing("jobs")), strict=True)
    assert len(set(pids)) == 2 and budgets == ("500000000",) * 4


@on_linux
@pytest.mark.parametrize(
    ("number", "blocked"),
    [(signal.SIGINT, "nothing"), (signal.SIGTERM, "codecs"), (signal.SIGINT, "probe")],
)
def test_a_signal_leaves_no_file_and_no_process(number, blocked):
    encoded_clips(*"abc")
    environment = dict(ENVIRONMENT)
    if blocked == "probe":
        for path in Path("in").iterdir():
            path.write_text("What PyAV cannot open is shown to the ffmpeg program.")
        script = '#!/bin/sh\n[ "$1" = -version ] && exec "{}" "$@"\ntouch probing\nexec sleep 100\n'
        put("hang", script.format(get_ffmpeg_exe()).encode()).chmod(0o755)
        environment["IMAGEIO_FFMPEG_EXE"] = os.path.abspath("hang")

    setup = "import sys; sys.argv += ['--encoder-args', '-preset placebo', '--report', 'r.json']"
    with start("in -o out --jobs 2 -e scale:1920x1080", setup, env=environment) as process:
        wait_for(
            lambda: os.path.exists("probing") or len(list(Path().glob("out/.*.mp4"))) == 2, process
        )
        time.sleep(0.2)
        workers = children(process.pid)
        ffmpegs = [pid for worker in workers for pid in children(worker)]
        for pid in ffmpegs if blocked == "codecs" else ():
            os.kill(pid, signal.SIGSTOP)
        process.send_signal(number)
        assert process.wait(timeout=5) == 130
    assert ffmpegs and not any(os.path.exists(f"/proc/{pid}") for pid in workers + ffmpegs)
    assert not listing()
    jobs = json.loads(Path("r.json").read_text())["jobs"]
    assert [job["error"] for job in jobs] == ["interrupted"] * 3


def test_a_signal_ends_a_job_that_cannot_be_woken():
    clips("a")
    setup = """import time; from clproc.media.file_sink import FileSink
FileSink.write_run = lambda *a: time.sleep(100)"""
    with start("in -o out", setup) as process:
        wait_for(listing, process)
        process.terminate()
        assert process.wait(timeout=5) == 130
    assert not listing()


def test_files_that_fail_in_the_middle_hand_their_frames_on(batch, monkeypatch):
    for path in clips(*"abcdefgh", frames=6, size=(128, 96)):
        *good, damaged, last = path.read_bytes().split(b"FRAME\n")
        path.write_bytes(b"FRAME\n".join([*good[:-1], good[-1] + b"BROKE\n" + damaged, last]))
    clips("z", frames=6, size=(128, 96))
    slots = calls_of(monkeypatch, Slot, "__init__")
    assert batch("in -o out --jobs 1 --depth 2", 1)["ok"] == ["z"]
    assert len(slots) == 4 and contents()["z.y4m"][-9999:] == Path("in/z.y4m").read_bytes()[-9999:]


@on_linux
def test_a_thousand_files_take_no_more_than_a_few(batch, in_workers):
    for number in range(1000):
        path = clip(f"in/{number:04}.y4m", size=(128 + 2 * (number % 11), 96), seed=1)
        data = path.read_bytes()
        if number % 10 == 3:
            path.write_bytes(data[:-9])
        elif number % 10 == 7:  # found only once its output has been begun
            first, second, rest = data.split(b"FRAME\n", 2)
            path.write_bytes(first + b"FRAME\n" + second + b"BROKE\n" + rest)
        elif number % 100 == 9:
            path.write_bytes(b"junk")
            path.rename(path.with_suffix(".mp4"))
    sample = """Path(Path(arguments[0]).stem).write_text(" ".join([
            Path("/proc/self/statm").read_text().split()[1],
            *(str(len(os.listdir(f"/proc/self/{kind}"))) for kind in ("task", "fd"))]))"""
    in_workers(on_opening("0", f"if Path(arguments[0]).stem in ('0200', '0992'): {sample}"))
    names = batch(f"in -o out --jobs 1 --depth 1 -q {GRADE}", 1)
    assert (len(names["ok"]), len(names["failed"]), len(listing())) == (790, 210, 790)
    samples = [[*map(int, Path(stem).read_text().split())] for stem in ("0200", "0992")]
    pages, threads, descriptors = (late - early for early, late in zip(*samples, strict=True))
    assert pages * 4096 < 8e6 and threads <= 1 and descriptors <= 0, samples
