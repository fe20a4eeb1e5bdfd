"""The kernels under Oclgrind, which sees stray accesses and races that a real device survives."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("oclgrind"), reason="needs Oclgrind")
# A prefetch and an inlined `restrict` become LLVM intrinsics that Oclgrind does not know.
REMOVED = "-Drestrict= -D__builtin_prefetch=(void)"
OCLGRIND = ["oclgrind", "--data-races", "--max-errors", "10", "--build-options", REMOVED]
# This check crashes on the CPU form, and is not clean on lut3d.
UNSET = ["--uninitialized"]
# A case's name, or Clang's count of warnings.
NO_DIAGNOSTIC = re.compile(r"case .*|\d+ warnings? generated\.")


def diagnostics(form, part, checks):
    """All that Oclgrind says, after the cases' names. Its exit status tells nothing."""
    done = subprocess.run(
        [*OCLGRIND, *checks, sys.executable, "-m", "tests.device.simulated", form, part],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"CLPROC_DEVICE": "auto"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return "" if all(map(NO_DIAGNOSTIC.fullmatch, done.stderr.splitlines())) else done.stderr


@pytest.mark.parametrize(
    ("form", "part", "checks"),
    [
        ("cpu", "effects", []),
        ("gpu", "effects", []),
        ("cpu", "formats", []),
        ("cpu", "on_codes", []),
        ("gpu", "formats", UNSET),
        ("gpu", "floats", []),
    ],
)
def test_the_kernels_are_clean(form, part, checks):
    said = diagnostics(form, part, checks)
    assert not said, said


@pytest.mark.parametrize(
    ("form", "fault", "checks", "words"),
    [
        ("cpu", "short_buffer", [], "Invalid write"),
        ("gpu", "no_barriers", [], "data race"),
        ("gpu", "skipped_pass", UNSET, "Uninitialized value"),
    ],
)
def test_a_planted_fault_is_found(form, fault, checks, words):
    assert words in diagnostics(form, fault, checks)
