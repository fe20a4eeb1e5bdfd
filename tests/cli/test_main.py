"""The program as a process: what it imports, and how it ends."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from clproc.cli.main import COMMANDS, invoke
from clproc.errors import ClprocError, NoDeviceError

ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
HEADER = b"YUV4MPEG2 W256 H256 F25:1 Cmono\n"
FRAME = b"FRAME\n" + bytes(256 * 256)


def start(*arguments, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-m", "clproc", *arguments]
    return subprocess.Popen(command, **{**pipes, "env": ENVIRONMENT, **options})


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_imports_nothing_heavy(command):
    process = start(*command.split(), "--help", env={**ENVIRONMENT, "PYTHONPROFILEIMPORTTIME": "1"})
    out, err = process.communicate()
    imported = {line.rpartition("|")[2].strip() for line in err.decode().splitlines()}
    assert process.returncode == 0 and out.startswith(b"Usage: clproc")
    assert "click" in imported and not imported & {"numpy", "pyopencl", "tqdm"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("clproc pres", "plain,presets"),
        ("clproc run a --slots m", "plain,map"),
        ("clproc run a -e unsh", "plain,unsharp"),
        ("clproc run a -o ou", "file,ou"),
    ],
)
def test_shell_completion(line, expected):
    request = {"_CLPROC_COMPLETE": "bash_complete", "COMP_CWORD": str(line.count(" "))}
    out, _ = start(env={**ENVIRONMENT, **request, "COMP_WORDS": line}).communicate()
    assert out.decode().split() == [expected]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_a_run_that_waits_for_input(tmp_path, number):
    # The test run may itself be under nohup, which a child would inherit.
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    process = start("run", "-", "-o", "out.y4m", "--report", "report.json", "-q", cwd=tmp_path)
    signal.signal(signal.SIGHUP, before)
    with process:
        process.stdin.write(HEADER + FRAME * 2)
        process.stdin.flush()
        while not any(tmp_path.iterdir()) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(timeout=10) == 130
        assert process.stderr.read() == b"error: interrupted\n"
    assert os.listdir(tmp_path) == ["report.json"]
    assert json.loads((tmp_path / "report.json").read_text())["error"] == "interrupted"


@pytest.mark.parametrize("line", ["run in.y4m -o -", "effects", "--help"])
def test_a_closed_stdout_ends_quietly(tmp_path, line):
    (tmp_path / "in.y4m").write_bytes(HEADER + FRAME * 4)
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*line.split(), stdout=writer, cwd=tmp_path)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == (b"", 0)


@pytest.mark.parametrize(
    ("error", "status", "text"),
    [
        (ClprocError("a.mp4 is cut short"), 1, "a.mp4 is cut short"),
        (NoDeviceError("no device"), 3, "no device"),
        (OSError(13, "Permission denied", "a.mp4"), 1, "a.mp4: Permission denied"),
        (MemoryError(), 1, "out of memory"),
        (KeyError("x"), 1, "a fault in clproc: KeyError"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_failure_is_a_status_and_a_line_or_two(monkeypatch, capsys, error, status, text):
    def fail():
        raise error

    monkeypatch.delenv("CLPROC_TRACEBACK", raising=False)
    monkeypatch.setattr("clproc.effects.presets.shipped_presets", fail)
    assert invoke(["presets"]) == status
    out, err = capsys.readouterr()
    assert not out and err.startswith(f"error: {text}") and err.count("\n") <= 2


def test_windows_gets_one_line():
    program = "import sys; sys.platform = 'win32'; import clproc.__main__"
    done = subprocess.run([sys.executable, "-c", program], env=ENVIRONMENT, capture_output=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and b"does not run on Windows" in line
