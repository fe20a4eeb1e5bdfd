"""Locks between processes and machines."""

import fcntl
import os
from contextlib import suppress


class LockFile:
    """An empty file that is locked from its making to its removal.

    Data is never its own lock: on SMB, a locked file is closed to every other descriptor.
    """

    def __init__(self, path: str | os.PathLike[str], wait: bool = True) -> None:
        """Without `wait`, a lock that cannot be had at once is an OSError."""
        self._path = path
        while True:
            self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
            try:
                if self._take(wait):
                    return
            except BaseException:
                os.close(self._descriptor)
                raise
            os.close(self._descriptor)

    def _take(self, wait: bool) -> bool:
        """False if the last holder removed the file meanwhile."""
        if wait:
            with suppress(OSError):  # Where there are no locks, one run at a time still works.
                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
        else:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            return os.path.samestat(os.fstat(self._descriptor), os.stat(self._path))
        except FileNotFoundError:
            return False

    def close(self) -> None:
        with suppress(OSError):
            os.unlink(self._path)
        os.close(self._descriptor)
