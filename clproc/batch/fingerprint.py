"""Recognises a file later, wherever it has been moved, without reading all of a large one."""

import hashlib
import os
import zlib
from dataclasses import dataclass, replace
from typing import BinaryIO

from clproc.media.playlists import files_behind

# These are part of the journal's format.
_HEAD_BYTES = 64
_SAMPLE_BYTES = 4096
_SMALL_BYTES = 4 << 20
# How coarsely a copy may keep a time, in nanoseconds: NTFS, scp, exFAT, tar and FAT.
_TICKS = (100, 1000, 10**7, 10**9, 2 * 10**9)


@dataclass(frozen=True, slots=True)
class Fingerprint:
    size: int
    mtime_ns: int
    head: str
    """The first bytes, in hex."""
    samples: str
    """The CRC-32 of each span that `_spans` gives, in hex."""
    crc: int | None
    """Of the whole file, where that was cheap."""
    members: str | None = None
    """For a playlist, a digest of the sizes and samples of the files that it names."""

    def matches(self, path: str, copy_will_do: bool = False, thorough: bool = False) -> bool:
        """Whether the file is unchanged. A copy has another time, so only `crc` vouches for it.

        `thorough` checks `crc` even where the file is large and has its time.
        """
        if self.members is not None and self.members != _members(path):
            return False
        with open(path, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if status.st_size != self.size or not self._starts_as(file, self.size):
                return False
            if not self._has_time(status.st_mtime_ns):
                return copy_will_do and self.crc is not None and self.crc == _crc(file)
            is_read = self.size <= _SMALL_BYTES or (thorough and self.crc is not None)
            return not is_read or self.crc == _crc(file)

    def is_of_same_content(self, later: "Fingerprint") -> bool:
        """False where that is in doubt."""
        if replace(later, mtime_ns=self.mtime_ns) != self:
            return False
        return self.crc is not None or self._has_time(later.mtime_ns)

    def resembles(self, path: str) -> bool:
        """Whether the size and the samples agree, whatever the time."""
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            return size == self.size and self._starts_as(file, size)

    def was_cut(self, path: str) -> bool:
        """Whether the file is the start of this one, and no more."""
        with open(path, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            return size < self.size and self._starts_as(file, size)

    def _starts_as(self, file: BinaryIO, length: int) -> bool:
        spans = [(start, end) for start, end in _spans(self.size) if end <= length]
        return self.head.startswith(_head(file)) and self.samples.startswith(_samples(file, spans))

    def _has_time(self, time: int) -> bool:
        off = abs(time - self.mtime_ns)
        return not off or any(off < tick and not time % tick for tick in _TICKS)


def fingerprint(path: str | os.PathLike[str], thorough: bool = False) -> Fingerprint:
    """`thorough` reads all of the file, as is always done for a small one."""
    with open(path, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        size = status.st_size
        crc = _crc(file) if thorough or size <= _SMALL_BYTES else None
        return Fingerprint(size, status.st_mtime_ns, _head(file), _samples(file, _spans(size)), crc)


def input_fingerprint(path: str) -> Fingerprint:
    return replace(fingerprint(path), members=_members(path))


def _members(path: str) -> str | None:
    names, digest = files_behind(path)[1:], hashlib.sha256()
    for name in filter(os.path.isfile, names):
        with open(name, "rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            digest.update(f"{size} {_samples(file, _spans(size))}\n".encode())
    return digest.hexdigest()[:32] if names else None


def _spans(size: int) -> list[tuple[int, int]]:
    """They start at powers of two, so a file that is cut anywhere still holds most of them."""
    starts = (1 << power for power in range(_HEAD_BYTES.bit_length() - 1, size.bit_length()))
    spans = [(start, min(start + min(start, _SAMPLE_BYTES), size)) for start in starts]
    return [*spans, (max(size - _SAMPLE_BYTES, 0), size)]


def _head(file: BinaryIO) -> str:
    return os.pread(file.fileno(), _HEAD_BYTES, 0).hex()


def _samples(file: BinaryIO, spans: list[tuple[int, int]]) -> str:
    blocks = (os.pread(file.fileno(), end - start, start) for start, end in spans)
    return "".join(f"{zlib.crc32(block):08x}" for block in blocks)


def _crc(file: BinaryIO) -> int:
    crc = 0
    while block := file.read(1 << 20):
        crc = zlib.crc32(block, crc)
    return crc
