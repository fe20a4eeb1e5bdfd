"""The file in an output folder that says which outputs batches wrote, and from what.

An output is recorded before it takes its name, under a lock that lasts until it has. So a kill
leaves at worst a record that no file matches, and never a file that no record matches.
"""

import filecmp
import itertools
import json
import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import BinaryIO

from clproc.batch.fingerprint import Fingerprint
from clproc.errors import ClprocError
from clproc.media.atomic import atomic_output, flush, write_error
from clproc.media.locking import LockFile
from clproc.messages import Messages

NAME = ".clproc-journal"
VERSION = 1
_HEADER_START = b'{"format": "clproc-journal", "version": '
# Each record is written twice, so that a cut or damaged line costs no output its owner.
_COPIES = 2
_SPARE_LINES = 64


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    """The output's path within the folder."""
    source: str
    """The input's absolute path."""
    relative_source: str
    """Its path from the folder, which stays true when the two move together."""
    settings: str
    input: Fingerprint
    output: Fingerprint


class State(Enum):
    """How an output stands. The values are what `--dry-run` prints."""

    MISSING = "new"
    CURRENT = "current"
    STALE = "changed"
    CUT = "cut"
    EDITED = "edited"
    TAKEN = "taken"
    FOREIGN = "foreign"

    @property
    def is_anothers(self) -> bool:
        return self in (State.EDITED, State.TAKEN, State.FOREIGN)


class Journal:
    """Any number of threads and processes may use one. It holds nothing open between calls."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.path = os.path.join(folder, NAME)
        self._lock, self._lock_path = threading.Lock(), f"{self.path}-lock"
        self._start_over(b"")

    def __contains__(self, place: object) -> bool:
        return place in self._records

    def refresh(self) -> None:
        """Reads what has been added since the last call. It makes and changes no file."""
        try:
            with self._lock, open(self.path, "rb") as file:
                self._catch_up(file)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            raise ClprocError(f"cannot read {self.path}: {error.strerror}") from None

    def state(self, place: str, input: str, settings: str) -> State:
        """Of the output at `place`, for a job with this input and these settings."""
        while True:
            known = list(self._records.get(place, []))
            state = self._known_state(place, input, settings)
            if not state.is_anothers:
                return state
            # Another batch may have just written it. If so, its record is there by now.
            self.refresh()
            if self._records.get(place, []) == known:
                return state

    def _known_state(self, place: str, input: str, settings: str) -> State:
        state, record = self._identify(place)
        if record is None or state is not State.CURRENT:
            return state
        if record.settings == settings and record.input.matches(input):
            return State.CURRENT
        return State.STALE if self._is_source(input, record) else State.TAKEN

    def sources(self, input: str) -> tuple[str, str]:
        """A record's `source` and `relative_source`."""
        return os.path.realpath(input), os.path.relpath(input, self.folder)

    def _is_source(self, input: str, record: Record) -> bool:
        """Two cards may each hold a C0001.MP4, and the second is no new version of the first."""
        absolute, relative = self.sources(input)
        is_there = absolute == record.source or relative == record.relative_source
        return is_there or record.input.resembles(input)

    @contextmanager
    def recording(
        self, record: Record, new: Path, overwrite: bool, messages: Messages
    ) -> Iterator[None]:
        """Surrounds the naming of the file `new`, which waits until the disk has the record."""
        with self._locked() as file:
            earlier = None if overwrite else self._in_the_way(record, new)
            if earlier is None:
                self._append(file, [record])
            else:
                kept = replace(earlier, place=self._numbered(record.place))
                self._append(file, [kept, record])
                path, kept_path = (os.path.join(self.folder, one.place) for one in (record, kept))
                os.rename(path, kept_path)
                messages.warn(
                    f"the input has changed since {path} was made, so that is kept as {kept_path}"
                )
            yield

    def _in_the_way(self, record: Record, new: Path) -> Record | None:
        """That of an earlier output which must be kept. A file that is another's is an error."""
        path = os.path.join(self.folder, record.place)
        state, earlier = self._identify(record.place, thorough=True)
        if state is State.CURRENT and earlier and not self._is_source(record.source, earlier):
            state = State.TAKEN
        if state.is_anothers:
            raise refusal(path, state)
        # A second card mounts where the first did, and holds other footage under the same names.
        if earlier is None or earlier.input.is_of_same_content(record.input):
            return None
        return None if filecmp.cmp(path, new, shallow=False) else earlier

    def _numbered(self, place: str) -> str:
        """After a dot or an underscore, the number could be read as a raw name's rate or depth."""
        stem, suffix = os.path.splitext(place)
        places = (f"{stem}~{number}{suffix}" for number in itertools.count(1))
        return next(one for one in places if not os.path.lexists(os.path.join(self.folder, one)))

    def _append(self, file: BinaryIO, records: list[Record]) -> None:
        if not self._header:
            file.truncate(0)
            file.write(_new_header())
        elif os.fstat(file.fileno()).st_size > self._offset:
            file.write(b"\n")  # ends a line that was cut
        file.writelines(map(_lines, records))
        file.flush()
        flush(self.path)

    def tidy(self) -> None:
        """Drops the records of outputs that are gone or made anew, once they are the most."""
        if self._line_count <= _SPARE_LINES:
            return
        with self._locked():
            live = [record for place in self._records for record in self._worth_keeping(place)]
            if self._line_count > 2 * _COPIES * len(live) + _SPARE_LINES:
                with atomic_output(self.path, overwrite=True) as path, path.open("wb") as file:
                    file.write(_new_header())
                    file.writelines(map(_lines, live))

    def clear_lock(self) -> None:
        """Removes that of a batch that was killed."""
        if os.path.lexists(self._lock_path):
            with suppress(OSError):
                LockFile(self._lock_path, wait=False).close()

    def _worth_keeping(self, place: str) -> list[Record]:
        records = self._records[place]
        try:
            os.lstat(os.path.join(self.folder, place))
            return records if len(records) == 1 else [self._identify(place)[1] or records[-1]]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:  # what cannot be seen now may still be there
            return records

    def _identify(self, place: str, thorough: bool = False) -> tuple[State, Record | None]:
        """CURRENT here means whole, and as the record describes it."""
        path = os.path.join(self.folder, place)
        if not os.path.lexists(path):
            return State.MISSING, None
        records = self._records.get(place, [])[::-1]
        if not records or not os.path.isfile(path):
            return State.FOREIGN, None
        for record in records:
            if record.output.matches(path, copy_will_do=True, thorough=thorough):
                return State.CURRENT, record
        # An older record must not claim a user's file that starts as that output did.
        return (State.CUT, records[0]) if records[0].output.was_cut(path) else (State.EDITED, None)

    @contextmanager
    def _locked(self) -> Iterator[BinaryIO]:
        try:
            with self._lock, closing(LockFile(self._lock_path)), open(self.path, "a+b") as file:
                self._catch_up(file)
                yield file
        except OSError as error:
            raise write_error(self.path, error) from None

    def _start_over(self, header: bytes) -> None:
        self._header, self._offset, self._line_count = header, len(header), 0
        self._records: dict[str, list[Record]] = {}

    def _catch_up(self, file: BinaryIO) -> None:
        file.seek(0)
        header = file.readline()
        if not self._check_header(header):
            self._start_over(b"")
            return
        records, offset, count = self._records, self._offset, self._line_count
        if header != self._header or os.fstat(file.fileno()).st_size < offset:
            records, offset, count = {}, len(header), 0
        file.seek(offset)
        for line in file:
            if not line.endswith(b"\n"):
                break  # cut, or still being written
            offset, count = offset + len(line), count + 1
            if (record := _parse(line)) and records.get(record.place, [])[-1:] != [record]:
                records.setdefault(record.place, []).append(record)
        # `state` takes no lock, so it must never see a table that is half read.
        self._header, self._records, self._offset, self._line_count = header, records, offset, count

    def _check_header(self, line: bytes) -> bool:
        """False where the very first write was cut."""
        known = b"%s%d," % (_HEADER_START, VERSION)
        if line.startswith(known):
            return line.endswith(b"\n")
        if known.startswith(line.rstrip(b"\0")):  # A power cut can leave zeros.
            return False
        try:
            version = json.loads(line)["version"]
        except (ValueError, KeyError, TypeError):
            version = None
        if version == VERSION:
            return line.endswith(b"\n")
        if version is None:
            raise ClprocError(
                f"{self.path} is not a journal, or its first line is damaged; "
                "remove it, and add -y to make the outputs again"
            )
        raise ClprocError(
            f"{self.path} has format version {version}, and this clproc reads version {VERSION}; "
            "upgrade clproc, or choose another output folder"
        )


def refusal(path: str, state: State) -> ClprocError:
    cause = "already exists, and no batch wrote it"
    if state is State.EDITED:
        cause = "has been replaced or edited since a batch wrote it"
    elif state is State.TAKEN:
        cause = "was made from another input of the same name"
    return ClprocError(f"{path} {cause}; move it away, or add -y to replace it")


def _new_header() -> bytes:
    """The id tells a reader that the file has been written anew."""
    return b'%s%d, "id": "%s"}\n' % (_HEADER_START, VERSION, os.urandom(8).hex().encode())


def _fields(value: Record | Fingerprint) -> dict[str, object]:
    """`dataclasses.asdict` copies deeply, at ten times the cost."""
    fields = {name: getattr(value, name) for name in value.__slots__}
    return {name: one for name, one in fields.items() if one is not None or name != "members"}


def _lines(record: Record) -> bytes:
    return (json.dumps(record, default=_fields, separators=(",", ":")) + "\n").encode() * _COPIES


def _parse(line: bytes) -> Record | None:
    try:
        fields = json.loads(line)
        return Record(**fields | {key: Fingerprint(**fields[key]) for key in ("input", "output")})
    except (ValueError, KeyError, TypeError):
        return None
