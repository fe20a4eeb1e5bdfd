"""The kernels under Oclgrind, which sees stray accesses and races that a real device survives."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import FORMS

pytestmark = pytest.mark.skipif(
    not shutil.which("oclgrind") and not os.environ.get("CI"), reason="needs Oclgrind"
)
# An inlined `restrict` becomes an LLVM intrinsic that Oclgrind does not know.
OCLGRIND = ["oclgrind", "--data-races", "--max-errors", "10", "--build-options", "-Drestrict="]
# Its check for unset values crashes on the CPU form.
CHECKS = {"cpu": [], "gpu": ["--uninitialized"]}


def diagnostics(form, part):
    """All that Oclgrind says, after the cases' names. Its exit status tells nothing."""
    done = subprocess.run(
        [*OCLGRIND, *CHECKS[form], sys.executable, "-m", "tests.device.simulated", form, part],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"CLPROC_DEVICE": "auto"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    is_clean = all(line.startswith("case ") for line in done.stderr.splitlines())
    return "" if is_clean else done.stderr


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("part", ["effects", "formats"])
def test_the_kernels_are_clean(part, form):
    said = diagnostics(form, part)
    assert not said, said


@pytest.mark.parametrize(
    ("form", "fault", "words"),
    [
        ("cpu", "short_buffer", "Invalid write"),
        ("gpu", "no_barriers", "data race"),
        ("gpu", "skipped_pass", "Uninitialized value"),
    ],
)
def test_a_planted_fault_is_found(form, fault, words):
    assert words in diagnostics(form, fault)
