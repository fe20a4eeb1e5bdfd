import json
from pathlib import Path

import pytest

from clproc.cli.main import invoke


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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
