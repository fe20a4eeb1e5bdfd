"""A real scheduler and two worker processes, on this machine's loopback address."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from clproc.batch import cluster as cluster_module
from tests.batch.files import ENVIRONMENT, clips, contents, listing, put, start, wait_for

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


@pytest.fixture
def cluster(tmp_path):
    home = tmp_path / "cluster"
    home.mkdir()
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", "scheduler.json"]

    def launch(program, *options):
        command = [sys.executable, *program, *common, *options]
        with open(home / "log", "ab") as log:
            return subprocess.Popen(command, cwd=home, env=ENVIRONMENT, stderr=log)

    worker = ["--no-nanny", "--nthreads", "1", "--local-directory", "."]
    processes = [launch(["-m", "distributed.cli.dask_scheduler"], "--port", "0")]
    processes += [launch(["-c", WORKER], *worker) for _ in range(2)]

    def address():
        with suppress(OSError, ValueError):
            return json.loads((home / "scheduler.json").read_text())["address"]

    try:
        yield wait_for(address), home, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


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


def test_a_scheduler_that_is_not_there(batch, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.3)
    clips("a")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        names = batch(f"in -o out --scheduler tcp://127.0.0.1:{ours.getsockname()[1]}", 1)
    assert names == {"failed": ["a"]} and "no scheduler answers" in batch.err and not listing()
