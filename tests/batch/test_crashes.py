"""Worker processes that really crash, freeze, or lose their command."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from clproc.batch import dispatch, processes
from tests.batch.files import (
    ENVIRONMENT,
    ROOT,
    children,
    clips,
    contents,
    encoded_clips,
    is_alive,
    listing,
    on_linux,
    on_opening,
    put,
    start,
    wait_for,
)

SEGFAULT, FREEZE = "ctypes.string_at(0)", "ctypes.PyDLL(None).sleep(100)"


# The first output to take its name stops there, with the journal locked against the second.
CRASH_BESIDE_OTHERS = """
import subprocess, threading
replace, together = os.replace, threading.Barrier(2, timeout=30)

def replace_and_hold(temp, name):
    replace(temp, name)
    if str(name).endswith(".mp4"):
        print(Path(name).stem, file=open("published", "a"), flush=True)
        if not Path("orphan").exists():
            time.sleep(100)

def hook(event, arguments, seen=set()):
    if event != "open" or (name := arguments[0]) not in ("in/bad.mp4", "in/d.mp4", "in/e.mp4"):
        return
    if name == "in/bad.mp4":
        while not Path("orphan").exists():
            if Path("published").exists() and list(Path("out").glob(".*.mp4")):
                Path("orphan").write_text(str(subprocess.Popen(["sleep", "100"]).pid))
            time.sleep(0.01)
        ctypes.string_at(0)
    if name not in seen:
        seen.add(name)
        together.wait()

os.replace = replace_and_hold
sys.addaudithook(hook)
"""


@on_linux
def test_a_crash_fails_its_file_and_no_other(batch, in_workers, monkeypatch, tmp_path):
    encoded_clips("a", "b", "bad", "d", "e")
    batch("in -o out --frames 5")
    before = contents()
    os.remove("out/bad.mp4")
    del before["bad.mp4"]
    in_workers(CRASH_BESIDE_OTHERS)
    monkeypatch.setattr(dispatch, "worker_count", lambda *_: 1)
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))

    names = batch("in -o out --frames 5 --redo --jobs 3 --profile --trace trace.json", 1)
    assert names == {"ok": ["a", "b", "d", "e"], "failed": ["bad"]}
    assert "in/bad.mp4: the worker that had only this file was killed by SIGSEGV" in batch.err
    assert "4 done, 0 skipped, 1 failed; 20 frames" in batch.err
    assert sorted(Path("published").read_text().split()) == names["ok"]
    assert contents() == before and not listing("temp")
    assert not is_alive(Path("orphan").read_text())
    batch("in -o out --frames 5 --dry-run")
    assert batch.out.count("\tcurrent") == 4


@pytest.mark.parametrize(
    ("action", "said", "count"),
    [("os.abort()", "SIGABRT", 1), ("os.kill(os.getpid(), 9)", "SIGKILL", 2), (FREEZE, "froze", 2)],
)
def test_the_way_of_a_death_is_named(batch, in_workers, monkeypatch, action, said, count):
    encoded_clips("a", "bad", "c")
    line = "in -o out --frames 2 --ext y4m --jobs 2"
    if action == FREEZE:
        batch(line.replace("out", "compiled"))
        monkeypatch.setattr(processes, "_FROZEN_SECONDS", 2)
    monkeypatch.setattr(dispatch, "worker_count", lambda *_: count)
    in_workers(on_opening("bad", action))
    assert batch(line, 1) == {"ok": ["a", "c"], "failed": ["bad"]}
    assert said in batch.report["jobs"][1]["error"] and listing() == ["a.y4m", "c.y4m"]


def test_a_crash_while_a_raw_outputs_name_is_planned_fails_that_file(batch, in_workers):
    encoded_clips("bad_64x48", "good_64x48")
    in_workers(on_opening("bad", SEGFAULT))
    assert batch("in -o out --frames 1 --ext yuv -e scale:32x16", 1)["failed"] == ["bad_64x48"]
    assert "SIGSEGV" in batch.err and listing()[0].startswith("good_32x16")


@pytest.mark.parametrize(
    ("source", "more", "status", "said"),
    [
        ("os.abort()", "", 1, "SIGABRT before it took any job"),
        ("", "--device nonesuch", 2, "there is no device 'nonesuch'"),
        (
            "import clproc.device.choice as choice; choice.list_devices = tuple",
            "--device auto",
            3,
            "no OpenCL device was found",
        ),
    ],
)
def test_a_worker_that_cannot_start_ends_the_batch(batch, in_workers, source, more, status, said):
    encoded_clips("a", "b")
    in_workers(f"print(file=open('starts', 'a'), flush=True)\n{source}")
    assert batch(f"in -o out --jobs 1 {more}", status) == {"failed": ["a", "b"]}
    assert said in batch.err and Path("starts").read_text() == "\n"


@on_linux
@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_frozen_worker_ends_with_its_command(in_workers, number, status):
    encoded_clips("a")
    environment = in_workers(on_opening("a", f"Path('frozen').touch(); {FREEZE}"))
    with start("in -o out", env=environment) as process:
        wait_for(Path("frozen").exists, process)
        (worker,) = children(process.pid)
        process.send_signal(number)
        assert process.wait(timeout=10) == status
        wait_for(lambda: not is_alive(worker), seconds=2)


def test_a_stop_of_the_whole_group_is_no_freeze(batch, in_workers):
    encoded_clips("a")
    line = "in --discard --frames 1"
    batch(line)  # Compiling may take longer than the limit below.
    stop = "Path('stopped').touch(); os.killpg(0, signal.SIGSTOP)"
    environment = in_workers(on_opening("a", f"if not Path('stopped').exists(): {stop}"))
    setup = "from clproc.batch import processes; processes._FROZEN_SECONDS = 2"
    with start(line, setup, env=environment, process_group=0) as process:
        wait_for(Path("stopped").exists, process)
        time.sleep(2.5)
        os.killpg(process.pid, signal.SIGCONT)
        _, said = process.communicate(timeout=60)
    assert process.returncode == 0 and "froze" not in said


def test_a_worker_has_its_commands_modules_and_descriptors():
    (path,) = encoded_clips("a")
    put("here/json.py", b"raise SystemExit('imported from the current folder')")
    put("other/clproc/__init__.py", b"raise SystemExit('another clproc')")
    put("program/__main__.py", (ROOT / "clproc/__main__.py").read_bytes())
    os.symlink(ROOT / "clproc", "program/clproc")
    environment = ENVIRONMENT | {"PYTHONPATH": os.path.abspath("other")}
    with path.open("rb") as file:
        line = f"../program batch /dev/fd/{file.fileno()} -o ../out --ext y4m --frames 1"
        command = [sys.executable, *line.split()]
        subprocess.run(command, cwd="here", env=environment, pass_fds=[file.fileno()], check=True)
    assert len(listing()) == 1


def test_each_process_loads_only_what_it_uses():
    clips("raw")
    encoded_clips("coded")
    setup = """import atexit, sys
sys.addaudithook(lambda name, it: name == "subprocess.Popen" and "-c" in it[1] and print("worker"))
atexit.register(lambda: print(*{"av", "pyopencl"} & sys.modules.keys()))"""
    for name, loaded in (("raw.y4m", "pyopencl"), ("coded.mp4", "worker")):
        with start(f"in/{name} --discard --frames 1 --jobs 1", setup) as process:
            printed, said = process.communicate(timeout=60)
        assert (process.returncode, printed.split()) == (0, [loaded]), said
