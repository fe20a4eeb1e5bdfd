"""Makes a file appear under its name only when it is complete, and on the disk."""

import errno
import os
import re
import stat
import threading
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from clproc.errors import ClprocError
from clproc.media.locking import LockFile
from clproc.media.supervision import supervisor

_LOCK, _PARTS = "-lock", "-parts"
_HIDDEN_NAME = re.compile(
    rf"(?P<stem>\.clproc-(?P<host>[0-9a-f]{{8}})-[0-9a-f]{{12}})(\.\w+)?({_LOCK}|{_PARTS})?"
)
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
    """A hidden file beside `path` that may take that name. A lock shows that its owner lives."""

    def __init__(self, path: str, overwrite: bool) -> None:
        check_output(path, overwrite)
        self.name = path
        self.is_stream = is_stream(path)
        self._overwrite = overwrite
        self._settling = threading.RLock()
        self._lock: LockFile | None = None
        self.path = Path(path)
        """Where to write."""
        if self.is_stream:
            return
        target = Path(os.path.realpath(path))
        stem = str(target.with_name(f".clproc-{_host()}-{os.urandom(6).hex()}"))
        suffix = target.suffix if re.fullmatch(r"\.\w{1,8}", target.suffix) else ""
        self.path, self._parts = Path(stem + suffix), Path(stem + _PARTS)
        try:
            self._lock = LockFile(stem + _LOCK)
            self.path.touch(_mode_while_pending(target), exist_ok=False)
            supervisor.get().on_stop(self.discard)
        except BaseException as error:
            self.discard()
            raise write_error(path, error) if isinstance(error, OSError) else error from None

    def parts_folder(self) -> Path:
        """Where an output of many files gathers. It goes when the hidden file goes."""
        try:
            self._parts.mkdir(exist_ok=True)
        except OSError as error:
            raise write_error(self.name, error) from None
        return self._parts

    def publish(self, parts: dict[Path, str] | None = None) -> None:
        """Gives the file its name, or else each of `parts` its own."""
        if self.is_stream:
            return
        try:
            for path in parts or [self.path]:
                flush(path)
            with supervisor.get().publishing(self.path, self.name), self._settling:
                if self._lock is None:
                    raise ClprocError(f"{self.name} was abandoned before it was complete")
                if parts:
                    _rename_all(parts, self._overwrite)
                else:
                    _rename(self.path, self.name, self._overwrite)
                self.discard()
            with suppress(PermissionError):  # A drop folder can be written, and not read.
                flush(self.path.parent)
        except OSError as error:
            raise write_error(self.name, error) from None
        finally:
            self.discard()

    def discard(self) -> None:
        """Any thread may call it, again too."""
        with self._settling:
            if self._lock is not None:
                with closing(self._lock), suppress(OSError):
                    self._lock = None
                    _remove([self._parts, self.path])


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
    runs: defaultdict[tuple[str, str], list[Path]] = defaultdict(list)
    for match in filter(None, map(_HIDDEN_NAME.fullmatch, names)):
        runs[match["stem"], match["host"]].append(Path(folder, match.string))
    for (stem, host), paths in runs.items():
        lock = Path(folder, stem + _LOCK)
        with suppress(OSError):
            quiet = time.time() - max(path.lstat().st_mtime for path in paths)
            if (host == _host() and lock in paths) or quiet > _QUIET_SECONDS:
                with closing(LockFile(lock, wait=False)):
                    _remove(path for path in paths if path != lock)


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"


def _mode_while_pending(target: Path) -> int:
    """What replaces a private file is private from its first byte."""
    try:
        return target.stat().st_mode & 0o666 | 0o600
    except FileNotFoundError:
        return 0o666


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            for part in path.iterdir():
                part.unlink()
            path.rmdir()
        else:
            path.unlink(missing_ok=True)


def flush(path: str | Path) -> None:
    """Otherwise a power cut can keep the new name, and lose both the old data and the new."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some mounts have no such call.
            raise
    finally:
        os.close(descriptor)


def _rename_all(parts: dict[Path, str], overwrite: bool) -> None:
    """If one fails, every name is as it was."""
    with ExitStack() as undo:
        for part, name in parts.items():
            target = os.path.realpath(name)
            if overwrite and os.path.isfile(target):
                earlier = part.with_name(f"earlier-{part.name}")
                _take_mode(part, target)
                undo.callback(_put_back, earlier, target)
                os.rename(target, earlier)
                _rename(part, name, overwrite)
            else:
                _rename(part, name, overwrite)
                undo.callback(os.unlink, target)
        undo.pop_all()


def _put_back(earlier: Path, target: str) -> None:
    if earlier.exists():
        os.replace(earlier, target)


def _take_mode(temp: Path, target: str) -> None:
    with suppress(OSError):
        temp.chmod(stat.S_IMODE(os.stat(target).st_mode))


def _rename(temp: Path, name: str, overwrite: bool) -> None:
    target = os.path.realpath(name)
    try:
        if overwrite:
            _take_mode(temp, target)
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
