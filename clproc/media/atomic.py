"""Makes a file appear under its name only when it is complete."""

import errno
import fcntl
import os
import re
import stat
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from clproc.errors import ClprocError
from clproc.media.supervision import supervisor

_TEMP_NAME = re.compile(r"\.clproc-(?P<host>[0-9a-f]{8})-[0-9a-f]{12}(\.\w+)?")
# Some network mounts keep locks to one host, so another host's file must also have gone quiet.
_QUIET_SECONDS = 3600
_REMEDIES = {
    errno.ENOSPC: "free some space or write elsewhere",
    errno.EDQUOT: "free some space or write elsewhere",
    errno.ENOENT: "create its folder first",
}


def write_error(path: str, error: OSError) -> ClprocError:
    remedy = _REMEDIES.get(error.errno or 0, "write it elsewhere")
    return ClprocError(f"cannot write {path}: {error.strerror or error}; {remedy}")


def exists_error(path: str) -> ClprocError:
    return ClprocError(f"{path} already exists; add -y to replace it")


def is_stream(path: str) -> bool:
    """Whether this is a FIFO or a device, which is used as it is and never replaced."""
    try:
        mode = os.stat(path).st_mode
    except OSError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def check_output(path: str, overwrite: bool) -> None:
    """Refuses an output that could not be written, without creating anything."""
    if is_stream(path):
        return
    if os.path.isdir(path) or not os.path.basename(path):
        raise ClprocError(f"{path or repr(path)} is a folder; give the output a file name")
    try:
        with suppress(FileNotFoundError):
            os.stat(path)
            if not overwrite:
                raise exists_error(path)
        folder = os.path.dirname(os.path.realpath(path))
        os.stat(folder)
    except OSError as error:
        raise write_error(path, error) from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ClprocError(f"cannot write {path}: {folder} is not writable; choose another folder")


class PendingOutput:
    """A hidden file beside `path`, locked while its owner lives, that may take that name."""

    def __init__(self, path: str, overwrite: bool) -> None:
        check_output(path, overwrite)
        self.name = path
        self.is_stream = is_stream(path)
        self._overwrite = overwrite
        self._settling = threading.RLock()
        self._lock: int | None = None
        self.path = Path(path)
        """Where to write."""
        if not self.is_stream:
            try:
                self.path, self._lock = _create_locked(Path(os.path.realpath(path)))
            except OSError as error:
                raise write_error(path, error) from None
            supervisor.get().on_stop(self.discard)

    def parts_folder(self) -> Path:
        """Where an output of many files gathers. It goes when the hidden file goes."""
        folder = _parts_folder(self.path)
        try:
            folder.mkdir(exist_ok=True)
        except OSError as error:
            raise write_error(self.name, error) from None
        return folder

    def publish(self, parts: dict[Path, str] | None = None) -> None:
        """Gives the file its name, or else each of `parts` its own."""
        if self.is_stream:
            return
        with supervisor.get().publishing(self.path, self.name), self._settling:
            if self._lock is None:
                raise ClprocError(f"{self.name} was abandoned before it was complete")
            new: list[str] = []
            try:
                for part, name in (parts or {self.path: self.name}).items():
                    replaces = os.path.lexists(name)
                    _rename(part, name, self._overwrite)
                    new += [] if replaces else [name]
            except BaseException:
                for name in new:
                    os.unlink(name)
                raise
            finally:
                self.discard()

    def discard(self) -> None:
        """Any thread may call it, again too."""
        with self._settling:
            if self._lock is not None:
                with suppress(OSError):
                    _remove(self.path)
                os.close(self._lock)
                self._lock = None


@contextmanager
def atomic_output(path: str, overwrite: bool) -> Iterator[Path]:
    """Yields where to write, with `path`'s extension. An OSError in the block names `path`."""
    pending = PendingOutput(path, overwrite)
    try:
        yield pending.path
        pending.publish()
    except OSError as error:
        raise write_error(path, error) from None
    finally:
        pending.discard()


def clear_leftovers(folder: str | os.PathLike[str]) -> None:
    """Removes the hidden files of runs that were killed, and leaves those of live runs."""
    try:
        names = os.listdir(folder)
    except OSError:
        return
    for name in names:
        if match := _TEMP_NAME.fullmatch(name):
            with suppress(OSError):
                _remove_if_abandoned(Path(folder, name), match["host"] == _host())


def _remove_if_abandoned(temp: Path, from_this_host: bool) -> None:
    descriptor = os.open(temp, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        parts = _parts_folder(temp)
        touched = (parts if parts.exists() else temp).stat().st_mtime
        if from_this_host or time.time() - touched > _QUIET_SECONDS:
            _remove(temp)
    finally:
        os.close(descriptor)


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"


def _parts_folder(temp: Path) -> Path:
    return temp.with_name(temp.name + "-parts")


def _create_locked(target: Path) -> tuple[Path, int]:
    suffix = target.suffix if re.fullmatch(r"\.\w{1,8}", target.suffix) else ""
    while True:
        temp = target.with_name(f".clproc-{_host()}-{os.urandom(6).hex()}{suffix}")
        descriptor = os.open(temp, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666)
        with suppress(OSError):  # Where there are no locks, nobody clears leftovers either.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        if temp.exists():
            return temp, descriptor
        os.close(descriptor)  # Another run cleared it in the moment before it was locked.


def _remove(temp: Path) -> None:
    with suppress(FileNotFoundError):
        for part in _parts_folder(temp).iterdir():
            part.unlink()
        _parts_folder(temp).rmdir()
    temp.unlink(missing_ok=True)


def _rename(temp: Path, name: str, overwrite: bool) -> None:
    target = os.path.realpath(name)
    try:
        if overwrite:
            with suppress(OSError):
                temp.chmod(stat.S_IMODE(os.stat(target).st_mode))
            os.replace(temp, target)
        else:
            _rename_exclusively(temp, target)
    except FileExistsError:
        raise exists_error(name) from None
    except OSError as error:
        raise write_error(name, error) from None


def _rename_exclusively(temp: Path, target: str) -> None:
    try:
        os.link(temp, target)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        # FAT and some network mounts have no hard links: claim the name, then fill it.
        os.close(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666))
        os.replace(temp, target)
