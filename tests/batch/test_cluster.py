"""A real scheduler and two worker processes, on this machine's loopback address."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from clproc.batch import cluster as cluster_module
from clproc.batch.resources import Resources
from tests.batch.files import (
    ENVIRONMENT,
    clips,
    contents,
    listing,
    on_opening,
    put,
    start,
    wait_for,
)

distributed = pytest.importorskip("distributed")

# Workers wait in mid-file while the file `hold` exists, and each notes the contexts it opens.
WORKER = """
import os, time
from pathlib import Path
from clproc.device.context import Device
from clproc.media.file_sink import FileSink

here, write, open_device = Path.cwd(), FileSink.write_run, Device.__init__

def held(self, index, *rest):
    write(self, index, *rest)
    if index == 0 and (here / "hold").exists():
        (here / f"held-{os.getpid()}").touch()
        while (here / "hold").exists():
            time.sleep(0.01)

def noted(self, *arguments):
    (here / f"context-{os.getpid()}-{id(self)}").touch()
    open_device(self, *arguments)

FileSink.write_run, Device.__init__ = held, noted
from distributed.cli.dask_worker import main
main()
"""


@contextmanager
def running_cluster(tmp_path, workers, *options, **environment):
    home = tmp_path / "cluster"
    home.mkdir()
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", "scheduler.json"]

    def launch(program, *options):
        command = [sys.executable, *program, *common, *options]
        with open(home / "log", "ab") as log:
            return subprocess.Popen(command, cwd=home, env=ENVIRONMENT | environment, stderr=log)

    worker = ["--no-nanny", "--nthreads", "1", "--local-directory", ".", *options]
    processes = [launch(["-m", "distributed.cli.dask_scheduler"], "--port", "0")]
    processes += [launch(["-c", WORKER], *worker) for _ in range(workers)]

    def address():
        with suppress(OSError, ValueError):
            return json.loads((home / "scheduler.json").read_text())["address"]

    try:
        yield wait_for(address), home, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path):
    with running_cluster(tmp_path, 2) as running:
        yield running


def hold(home, line, workers):
    for old in home.glob("held-*"):
        old.unlink()
    (home / "hold").touch()
    process = start(line)
    wait_for(lambda: len(list(home.glob("held-*"))) == workers, process)
    return process


def test_a_cluster_through_a_dead_worker_an_interruption_and_a_dead_scheduler(batch, cluster):
    address, home, scheduler, doomed, survivor = cluster
    clips(*"abcdef", frames=8)
    put("in/bad.y4m", b"YUV4MPEG2 W")
    batch("in -o local -e unsharp", 1)
    line = f"in -o out -e unsharp --scheduler {address}"

    with hold(home, f"{line} --profile --report r.json", workers=2) as process:
        doomed.kill()
        doomed.wait()
        (home / "hold").unlink()
        _, said = process.communicate(timeout=60)
    assert process.returncode == 1 and "6 done, 0 skipped, 1 failed" in said
    assert contents() == contents("local")
    report = json.loads(Path("r.json").read_text())
    assert report["profile"]["queues"][0]["transfers"] == 6 * 8
    assert (report["jobs"][0]["input"], report["jobs"][0]["output"]) == ("in/a.y4m", "out/a.y4m")
    assert batch("in -o out -e unsharp", 1) == {"skipped": list("abcdef"), "failed": ["bad"]}

    os.remove("in/bad.y4m")
    with hold(home, f"{line} -e procamp:0.1", workers=1) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=10) == 130
    assert contents() == contents("local")
    (home / "hold").unlink()

    assert batch(f"{line} --redo --jobs 1") == {"ok": list("abcdef")}
    assert contents() == contents("local")
    assert len(list(home.glob(f"context-{survivor.pid}-*"))) == 1

    with hold(home, f"{line} --redo", workers=1) as process:
        scheduler.kill()
        _, said = process.communicate(timeout=30)
    assert process.returncode == 1 and "lost the scheduler" in said and "Traceback" not in said


def test_a_file_that_kills_workers_fails_without_those_beside_it(batch, tmp_path):
    clips("a", "bad", "c")
    # `a` is still running when the first worker dies, which is all that the scheduler allows.
    source = on_opening("bad", "time.sleep(0.5); Path('died').touch(); os.kill(os.getpid(), 9)")
    source += on_opening("a", "time.sleep(0 if Path('died').exists() else 100)")
    put("site/sitecustomize.py", f"import os, time; from pathlib import Path{source}".encode())
    environment = {
        "PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{ENVIRONMENT['PYTHONPATH']}",
        "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "0",
    }
    options = "--nanny", "--nthreads", "2"
    with running_cluster(tmp_path, 1, *options, **environment) as (address, *_):
        names = batch(f"in -o out --scheduler {address}", 1)
    assert names == {"ok": ["a", "c"], "failed": ["bad"]} and listing() == ["a.y4m", "c.y4m"]
    assert "every worker that tried it died" in batch.err


def test_a_worker_that_compiling_brings_near_its_memory_limit_goes_on(tmp_path):
    clips(*"abcd", frames=20, size=(640, 480))
    cold = {"CLPROC_CACHE": str(tmp_path / "cache"), "CLPROC_DEVICE": "cpu"}
    cold["POCL_CACHE_DIR"] = str(tmp_path / "cache/pocl")
    with (
        running_cluster(tmp_path, 1, "--memory-limit", "493MiB", **cold) as (address, *_),
        start(f"in -o out -e unsharp --scheduler {address}") as process,
    ):
        assert "4 done" in process.communicate(timeout=120)[1]


def test_a_worker_that_stays_paused_is_named(batch, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "_PAUSE_WARNING_SECONDS", 0)
    monkeypatch.setattr(cluster_module, "_LONGEST_PAUSE_SECONDS", 2.5)
    clips("a", "b", "c")
    with running_cluster(tmp_path, 1, "--memory-limit", "20MiB") as (address, *_):
        batch(f"in -o out --scheduler {address}", 1)
    assert "of 20 MiB; waiting" in batch.err and "raise its --memory-limit" in batch.err


@pytest.mark.parametrize(("memory", "budget"), [(None, 250e6), (4000, 250e6), (100, 100e6)])
def test_a_workers_jobs_share_at_most_half_of_its_limit(memory, budget):
    assert Resources("auto", None, memory, "tcp://").budget(500 * 10**6) == budget


def test_a_scheduler_that_is_not_there(batch, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.3)
    clips("a")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        names = batch(f"in -o out --scheduler tcp://127.0.0.1:{ours.getsockname()[1]}", 1)
    assert names == {"failed": ["a"]} and "no scheduler answers" in batch.err and not listing()
