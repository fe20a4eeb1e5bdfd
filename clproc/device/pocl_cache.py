"""Keeps PoCL's cache sound and small.

PoCL loads whatever it finds there: a kernel that a power cut or an interrupted copy has left
short fails or crashes on every run. One that is missing is compiled again.
"""

import hashlib
import json
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PAGE_BYTES = 4096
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


@contextmanager
def mended_for(cache: Path, identity: str) -> Iterator[None]:
    """Surrounds the build of the program that `identity` tells from all others.

    PoCL does not say which folder it uses, and to check them all would slow every start. So a note
    is kept of those that it touched during the first build.
    """
    note = cache / "notes" / hashlib.sha1(identity.encode(), usedforsecurity=False).hexdigest()
    try:
        known = suspects = [cache / name for name in json.loads(note.read_bytes())]
    except FileNotFoundError:
        known = suspects = []
    except (OSError, ValueError, TypeError):
        known, suspects = [], _programs(cache)
    for program in suspects:
        _mend(program)
    with suppress(OSError):
        note.parent.mkdir(exist_ok=True)
        note.touch()  # It gives the time by the file system's clock.
    try:
        yield
    finally:
        with suppress(OSError):
            _renew(cache, note, known)


def _renew(cache: Path, note: Path, known: list[Path]) -> None:
    began = note.stat().st_mtime_ns
    if any(_last_use(program) >= began for program in known):
        return
    used = [program for program in _programs(cache) if _last_use(program) >= began]
    for program in used:
        _mend(program)
    note.write_text(json.dumps([str(program.relative_to(cache)) for program in used]))


def _programs(cache: Path) -> list[Path]:
    return list(cache.glob("[A-P][A-P]/*"))


def _last_use(program: Path) -> int:
    try:
        return os.stat(f"{program}/last_accessed").st_mtime_ns
    except OSError:
        return 0


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _mend(program: Path) -> None:
    """PoCL renames whole files into place, so no other process's work looks damaged."""
    # In KERNEL/WORK-GROUP/KERNEL.so. A library of another name is still being linked.
    libraries = (path for path in program.glob("*/*/*.so") if path.stem == path.parts[-3])
    checks = {program / "program.bc": _is_bitcode} | dict.fromkeys(libraries, _is_library)
    for path, is_whole in checks.items():
        with suppress(OSError):
            data = path.read_bytes()
            if not is_whole(data) or _has_a_hole(data):
                path.unlink()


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


def _has_a_hole(data: bytes) -> bool:
    """A page that never reached the disk reads as zeros."""
    blank = bytes(_PAGE_BYTES)
    return any(data.startswith(blank, start) for start in range(0, len(data), _PAGE_BYTES))
