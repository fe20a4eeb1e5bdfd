"""Chooses the folder that keeps compiled kernels, and the record of which devices work."""

import atexit
import errno
import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import platformdirs

# While it compiles, PoCL writes the program with all of OpenCL's headers.
_LEAST_FREE_BYTES, _LEAST_FREE_FILES = 8 << 20, 100


class Cache(NamedTuple):
    folder: Path
    fault: str | None
    """Set if no folder can hold native code. A GPU works even so."""


def cache_folder() -> Path:
    return chosen_cache().folder


@cache
def chosen_cache() -> Cache:
    faults = []
    for folder in _candidates():
        try:
            _try(folder / "pocl")
            return Cache(folder, None)
        except OSError as error:
            faults.append(Cache(folder, f"{folder}: {error.strerror}"))
    return faults[0] if faults else Cache(Path(os.devnull), "there is no home or temporary folder")


def _candidates() -> Iterator[Path]:
    with suppress(RuntimeError):  # The user has no home at all.
        wanted = os.environ.get("CLPROC_CACHE") or platformdirs.user_cache_dir("clproc", False)
        yield Path(wanted).absolute()

    import shutil
    import tempfile

    for parent in dict.fromkeys([os.environ.get("TMPDIR") or "/tmp", "/tmp", "/var/tmp"]):
        with suppress(OSError):
            # The same one on every run, so that only the first compiles. Kernels are loaded from
            # it as native code, so nobody else may write to it.
            folder = Path(parent, f"clproc-{os.getuid()}").absolute()
            folder.mkdir(mode=0o700, exist_ok=True)
            status = folder.lstat()
            if status.st_uid != os.getuid() or status.st_mode != 0o40700:
                folder = Path(tempfile.mkdtemp(prefix="clproc-", dir=folder.parent))
                atexit.register(shutil.rmtree, folder, ignore_errors=True)
            yield folder


def _try(folder: Path) -> None:
    """Does what PoCL will: it writes a file there, and maps it as code."""
    folder.mkdir(parents=True, exist_ok=True)
    volume = os.statvfs(folder)
    lacks_bytes = volume.f_blocks and volume.f_bavail * volume.f_frsize < _LEAST_FREE_BYTES
    if lacks_bytes or (volume.f_files and volume.f_favail < _LEAST_FREE_FILES):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    path = folder / f"tempfile_{os.urandom(6).hex()}"
    try:
        with path.open("x+b", buffering=0) as file:
            file.write(bytes(mmap.PAGESIZE))  # A quota shows only now.
            try:
                mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ | mmap.PROT_EXEC).close()
            except PermissionError:
                raise OSError(errno.EPERM, "Programs may not run from it") from None
    finally:
        path.unlink(missing_ok=True)
