"""What is swept from PoCL's cache, and the message when no folder can be one."""

import os

import pytest

from clproc.device import cache, choice
from clproc.device.pocl_cache import sweep
from clproc.errors import NoDeviceError
from clproc.messages import Messages


def test_only_what_has_long_been_unused_is_swept(tmp_path):
    old = ["AB/OLD/last_accessed", "notes/old", "tempfile_killed.cl"]
    recent = ["AB/USED/last_accessed", "CD/BEING_BUILT/program.bc", "notes/new", "tempfile_live"]
    for name in [*old, *recent]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    for name in [*old, "AB/OLD", "AB/USED"]:
        os.utime(tmp_path / name, (0, 0))
    sweep(tmp_path)
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*") if path.is_file()}
    assert left == {*recent, "swept"}


def test_with_no_folder_for_kernels_the_error_says_so(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(cache, "_candidates", lambda: [tmp_path / "file"])
    monkeypatch.setattr(choice, "chosen_cache", cache.chosen_cache.__wrapped__)
    monkeypatch.setattr(choice, "list_devices", list)
    with pytest.raises(NoDeviceError, match=r"file: Not a directory\)\nSet CLPROC_CACHE"):
        choice.choose_device("auto", Messages())
