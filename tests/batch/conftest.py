import json
import os
from pathlib import Path

import pytest

from clproc.cli.main import invoke
from tests.batch.files import ENVIRONMENT


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def in_workers(tmp_path_factory, monkeypatch):
    """Has each worker process run some source as it starts. Returns the environment for that."""

    def install(source):
        folder = tmp_path_factory.mktemp("site")
        (folder / "worker_setup.py").write_text(
            "import ctypes, os, resource, signal, sys, time\nfrom pathlib import Path\n"
            f"resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n{source}"
        )
        (folder / "sitecustomize.py").write_text(
            "import sys\nif 'clproc.batch.worker' in str(sys.orig_argv): import worker_setup"
        )
        monkeypatch.setenv("PYTHONPATH", f"{folder}{os.pathsep}{ENVIRONMENT['PYTHONPATH']}")
        return dict(os.environ)

    return install


@pytest.fixture
def batch(capfd):
    """Runs a batch here, and returns the names of the inputs by their jobs' status."""

    def run(line, status=0):
        capfd.readouterr()
        report = Path("report.json")
        report.unlink(missing_ok=True)
        ended = invoke(["batch", *line.split(), "--report", str(report)])
        run.out, run.err = capfd.readouterr()
        assert ended == status, run.err
        run.report = json.loads(report.read_text()) if report.exists() else {"jobs": []}
        names = {}
        for job in run.report["jobs"]:
            names.setdefault(job["status"], []).append(Path(job["input"]).stem)
        return names

    return run
