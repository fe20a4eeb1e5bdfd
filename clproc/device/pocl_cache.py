"""Keeps PoCL's cache sound and small.

PoCL loads whatever it finds there: a kernel that a power cut or an interrupted copy has left
short fails or crashes on every run. One that is missing is compiled again.
"""

import hashlib
import json
import os
import struct
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

_ENTER_STRING_TABLE = 23 << 2 | 1
_LONGEST_BUILD_SECONDS = 600
_UNUSED_SECONDS = 30 * 24 * 3600
_SWEEP_SECONDS = 24 * 3600


def sweep(cache: Path) -> None:
    """Removes stray files, and once a day the programs that have long been unused."""
    # PoCL leaves one each time that it starts, and more if it is killed as it compiles.
    for file in cache.glob("tempfile_*"):
        with suppress(OSError):  # Another process was first.
            if _age(file) > _LONGEST_BUILD_SECONDS:
                file.unlink()
    with suppress(OSError):
        mark = cache / "swept"
        if not mark.exists() or _age(mark) > _SWEEP_SECONDS:
            mark.touch()
            _remove_unused(cache)


def _remove_unused(cache: Path) -> None:
    import shutil

    for program in _programs(cache):
        if min(_age(program), time.time() - _last_use(program) / 1e9) > _UNUSED_SECONDS:
            shutil.rmtree(program, ignore_errors=True)
    for note in cache.glob("notes/*"):
        if _age(note) > _UNUSED_SECONDS:
            note.unlink()


class CachedProgram:
    """PoCL does not say which folder holds a program, and to check all would slow every start.

    So a note is kept of the folders that it touched during the first build.
    """

    def __init__(self, cache: Path, identity: str) -> None:
        """`identity` tells this program, on this device, from all others."""
        self._cache = cache
        name = hashlib.sha1(identity.encode(), usedforsecurity=False).hexdigest()
        self._note = cache / "notes" / name

    @contextmanager
    def building(self) -> Iterator[None]:
        folders, began = self._folders(), 0
        for folder in folders or _programs(self._cache):
            _check(folder / "program.bc", _is_bitcode)
        with suppress(OSError):
            self._note.parent.mkdir(exist_ok=True)
            self._note.touch()
            began = self._note.stat().st_mtime_ns  # the time by the file system's clock
        yield
        if not any(_last_use(folder) >= began for folder in folders):
            folders += [folder for folder in _programs(self._cache) if _last_use(folder) >= began]
            with suppress(OSError):
                self._note.write_text(json.dumps([f"{f.parent.name}/{f.name}" for f in folders]))
        _check_kernels(folders)  # None is loaded before its first launch.

    def seal(self) -> None:
        _check_kernels(self._folders())

    def _folders(self) -> list[Path]:
        try:
            return [self._cache / name for name in json.loads(self._note.read_bytes())]
        except (OSError, ValueError, TypeError):
            return []


def _programs(cache: Path) -> list[Path]:
    return list(cache.glob("[A-P][A-P]/*"))


def _last_use(program: Path) -> int:
    try:
        return os.stat(f"{program}/last_accessed").st_mtime_ns
    except OSError:
        return 0


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _check_kernels(programs: list[Path]) -> None:
    for program in programs:
        for path in program.glob("*/*/*.so"):
            # KERNEL/WORK-GROUP/KERNEL.so. A library of another name is still being linked.
            if path.stem == path.parts[-3]:
                _check(path, partial(_is_sealed, path))


def _check(path: Path, is_whole: Callable[[bytes], bool]) -> None:
    """PoCL renames whole files into place, so no other process's work looks damaged."""
    with suppress(OSError):
        if not is_whole(path.read_bytes()):
            for doomed in [*path.parent.glob("crc-*"), path]:
                doomed.unlink(missing_ok=True)


def _is_sealed(library: Path, data: bytes) -> bool:
    """The seal is an empty file named by the checksum. A library that has none gets one here.

    A kernel compiles to the same bytes each time, which the bitcode does not.
    """
    seal = library.with_name(f"crc-{zlib.crc32(data):08x}")
    if seals := list(library.parent.glob("crc-*")):
        return seal in seals
    if is_whole := _is_library(data):
        seal.touch()
    return is_whole


def _is_library(data: bytes) -> bool:
    """An ELF file ends with its table of sections, whose last entry has a type."""
    if not data.startswith(b"\x7fELF\2\1") or len(data) < 64:
        return False
    table, entry_bytes, entries = struct.unpack_from("<40xQ10xHH", data)
    return len(data) == table + entry_bytes * entries and any(data[-entry_bytes:])


def _is_bitcode(data: bytes) -> bool:
    """LLVM's is a row of blocks, each with its length in words. The last one holds the names."""
    offset, kind = 4, None
    while offset + 8 <= len(data):
        header, words = struct.unpack_from("<II", data, offset)
        offset, kind = offset + 8 + 4 * words, header & 0x3FF
    return data.startswith(b"BC\xc0\xde") and offset == len(data) and kind == _ENTER_STRING_TABLE
