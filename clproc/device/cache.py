"""The folder that keeps compiled kernels, and the record of which devices work."""

import atexit
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

_LONGEST_START_SECONDS = 60


@cache
def cache_folder() -> Path:
    """A folder that exists and is writable, whatever the home is: PoCL lists no device without."""
    with suppress(OSError, RuntimeError):  # the latter: the user has no home at all
        wanted = os.environ.get("CLPROC_CACHE") or platformdirs.user_cache_dir("clproc", False)
        folder = Path(wanted).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK | os.X_OK):
            return folder
    return _temporary_folder()


def pocl_folder() -> Path:
    """PoCL leaves an empty file there each time that it starts, so the old ones are cleared."""
    folder = cache_folder() / "pocl"
    for file in folder.glob("tempfile_??????"):
        with suppress(OSError):  # another process was first
            status = file.stat()
            if not status.st_size and status.st_mtime < time.time() - _LONGEST_START_SECONDS:
                file.unlink()
    return folder


def _temporary_folder() -> Path:
    """The same one on every run, so that only the first compiles, if that is safe."""
    import shutil
    import tempfile

    if sys.platform != "win32":
        folder = Path(tempfile.gettempdir(), f"clproc-{os.getuid()}")
        with suppress(OSError):
            folder.mkdir(mode=0o700, exist_ok=True)
            # Kernels are loaded from here as native code, so nobody else may write to it.
            status = folder.lstat()
            if status.st_uid == os.getuid() and status.st_mode == 0o40700:
                return folder
    folder = Path(tempfile.mkdtemp(prefix="clproc-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
