"""The file in an output folder that says which outputs batches wrote, and from what.

An output is recorded before it takes its name, under a lock that lasts until it has. So a kill
leaves at worst a record that no file matches, and never a file that no record matches.
"""

import fcntl
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from typing import BinaryIO

from clproc.batch.fingerprint import Fingerprint
from clproc.errors import ClprocError
from clproc.media.atomic import atomic_output, write_error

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
        self._lock = threading.Lock()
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
    def recording(self, record: Record, overwrite: bool, durable: bool) -> Iterator[None]:
        """Surrounds the naming of an output. `durable` waits until the disk has the record."""
        with self._locked() as file:
            state = self._known_state(record.place, record.source, record.settings)
            if state.is_anothers and not overwrite:
                raise refusal(os.path.join(self.folder, record.place), state)
            if not self._header:
                file.truncate(0)
                file.write(_new_header())
            elif os.fstat(file.fileno()).st_size > self._offset:
                file.write(b"\n")  # ends a line that was cut
            file.write(_lines(record))
            file.flush()
            if durable:
                os.fsync(file.fileno())
            yield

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
                    file.flush()
                    os.fsync(file.fileno())

    def _worth_keeping(self, place: str) -> list[Record]:
        records = self._records[place]
        try:
            os.lstat(os.path.join(self.folder, place))
            return records if len(records) == 1 else [self._identify(place)[1] or records[-1]]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError:  # what cannot be seen now may still be there
            return records

    def _identify(self, place: str) -> tuple[State, Record | None]:
        """CURRENT here means whole, and as the record describes it."""
        path = os.path.join(self.folder, place)
        if not os.path.lexists(path):
            return State.MISSING, None
        records = self._records.get(place, [])[::-1]
        if not records or not os.path.isfile(path):
            return State.FOREIGN, None
        for record in records:
            if record.output.matches(path, copy_will_do=True):
                return State.CURRENT, record
        # An older record must not claim a user's file that starts as that output did.
        return (State.CUT, records[0]) if records[0].output.was_cut(path) else (State.EDITED, None)

    @contextmanager
    def _locked(self) -> Iterator[BinaryIO]:
        try:
            while True:
                with open(self.path, "a+b") as file:
                    with suppress(OSError):  # Without locks, one batch at a time still works.
                        fcntl.flock(file, fcntl.LOCK_EX)
                    # Another batch may have tidied it meanwhile, which makes a new file.
                    if os.path.samestat(os.fstat(file.fileno()), os.stat(self.path)):
                        with self._lock:
                            self._catch_up(file)
                            yield file
                        return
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
    return {name: getattr(value, name) for name in value.__slots__}


def _lines(record: Record) -> bytes:
    return (json.dumps(record, default=_fields, separators=(",", ":")) + "\n").encode() * _COPIES


def _parse(line: bytes) -> Record | None:
    try:
        fields = json.loads(line)
        return Record(**fields | {key: Fingerprint(**fields[key]) for key in ("input", "output")})
    except (ValueError, KeyError, TypeError):
        return None
