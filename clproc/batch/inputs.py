"""Turns files, folders, globs and @lists into input files."""

import glob
import os
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import chain, takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from clproc.errors import UsageError
from clproc.media.names import RAW_EXTENSIONS, VIDEO_EXTENSIONS, extension
from clproc.messages import Messages

if TYPE_CHECKING:
    from clproc.batch.journal import Journal

_WILDCARD = re.compile(r"[*?[]")
_QUOTED = re.compile(r"""(["'])(.*)\1""")
# Blackmagic's, Nikon's and Panasonic's folders; Canon's and Adobe's names; Sony's sub-clips.
# GoPro's .lrv and DJI's .lrf are not among the video extensions.
_PROXY = re.compile(r"(?i:(^|/)prox(y|ies)/|_proxy\.\w+$)|(^|/)(SUB|Sub)/[^/]*S\d\d\.\w+$")


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    place: str
    """Where it belongs within the output folder."""
    problem: str | None = None


class Finder:
    def __init__(
        self, include: Sequence[str], journal: "Journal | None", messages: Messages
    ) -> None:
        """`journal` is the output folder's, if there is one."""
        self._include = [pattern.lower() for pattern in include]
        self._folder = os.path.join(os.path.realpath(journal.folder), "") if journal else None
        self._journal, self._messages = journal, messages
        self._proxies = self._outputs = 0
        self.left_out: Counter[str] = Counter()
        """What the folders held and did not yield, by extension."""
        self.lists: list[str] = []
        """The @lists that were read."""

    def find(self, arguments: Iterable[str]) -> list[Found]:
        names = [name for argument in arguments for name in self._names(argument)]
        everything = [found for name in names for found in self._expand(name)]
        if self._journal:
            self._journal.refresh()  # Only now, since another batch may have written some of those.
        inputs = [found for found in everything if not self._is_output(found.path)]
        if outputs := self._outputs + len(everything) - len(inputs):
            self._messages.note(f"not taken as inputs, being in the output folder: {outputs}")
        if self._proxies:
            self._messages.note(f"camera proxies left out: {self._proxies}; --include takes them")
        return inputs

    def _names(self, argument: str) -> list[str]:
        if not argument.startswith("@") or os.path.lexists(argument):
            return [argument]
        self.lists.append(os.path.expanduser(argument[1:]))
        return _read_list(self.lists[-1])

    def _expand(self, name: str) -> Iterator[Found]:
        if os.path.isdir(name):
            before = self._proxies
            found = list(self._walk(name, "", (), self._is_inside(name)))
            if not found and before == self._proxies and not self._is_inside(name):
                self._messages.warn(f"{name} holds no video; --include takes other files")
            yield from found
        elif os.path.lexists(name) or not _WILDCARD.search(name):
            yield _checked(name, os.path.basename(name))
        else:
            yield from self._matches(name)

    def _matches(self, pattern: str) -> Iterator[Found]:
        """What follows the pattern's last plain folder is mirrored."""
        root = Path(*takewhile(lambda part: not _WILDCARD.search(part), Path(pattern).parts))
        from_inside = self._is_inside(str(root))
        matches = sorted(glob.glob(pattern, recursive=True))
        if not matches:
            yield Found(pattern, "", f"{pattern} matches no file; check the name")
        for path in matches:
            place = os.path.relpath(path, root)
            if place.startswith("../"):
                place = os.path.basename(path)
            if self._is_inside(path) and not from_inside:
                self._outputs += 1
            elif os.path.isdir(path):
                yield from self._walk(path, "" if place == "." else place, (), from_inside)
            else:
                yield _checked(path, place)

    def _walk(
        self, folder: str, place: str, above: tuple[str, ...], from_inside: bool
    ) -> Iterator[Found]:
        """Follows links, though not round in circles."""
        real = os.path.realpath(folder)
        if real in above or (self._is_inside(real) and not from_inside):
            return
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            yield Found(folder, "", f"cannot list {folder}: {error.strerror}")
            return
        for entry in entries:
            inner = os.path.join(place, entry.name)
            if entry.name.startswith(".clproc-"):
                continue
            if entry.name.startswith("."):
                self._leave_out(entry.path, "hidden")
            elif os.path.isdir(entry.path):
                yield from self._walk(entry.path, inner, (*above, real), from_inside)
            elif self._wants(inner):
                yield _checked(entry.path, inner)
            else:
                self._leave_out(entry.path, extension(inner) or "no extension")

    def _leave_out(self, path: str, kind: str) -> None:
        self.left_out[kind] += 1
        self._messages.detail(f"left out: {path}")

    def _wants(self, place: str) -> bool:
        if self._include:
            path, name = place.lower(), os.path.basename(place).lower()
            return any(fnmatchcase(path if "/" in one else name, one) for one in self._include)
        if extension(place) not in VIDEO_EXTENSIONS:
            return False
        is_proxy = bool(_PROXY.search(place))
        self._proxies += is_proxy
        return not is_proxy

    def _place_in_folder(self, path: str) -> str | None:
        if self._folder is None:
            return None
        real = os.path.join(os.path.realpath(path), "")
        return real[len(self._folder) : -1] if real.startswith(self._folder) else None

    def _is_inside(self, path: str) -> bool:
        return self._place_in_folder(path) is not None

    def _is_output(self, path: str) -> bool:
        place = self._place_in_folder(path)
        return self._journal is not None and place in self._journal


def is_uncompressed(suffix: str) -> bool:
    return suffix == ".y4m" or suffix in RAW_EXTENSIONS


def likely_extension(argument: str) -> str | None:
    """That of one video which the argument yields, found without a search for them all."""
    names = [argument]
    # A list in a pipe can be read only once.
    if argument.startswith("@") and os.path.isfile(path := os.path.expanduser(argument[1:])):
        with suppress(UsageError):
            names = _read_list(path)
    matches = (one for name in names for one in chain([name], glob.iglob(name, recursive=True)))
    for match in matches:
        inside = (file for _, _, files in os.walk(match) for file in files)
        for suffix in map(extension, chain([match], inside)):
            if suffix in VIDEO_EXTENSIONS:
                return suffix
    return None


def _checked(path: str, place: str) -> Found:
    if os.path.isfile(path):
        return Found(path, place)
    try:
        os.stat(path)
    except OSError as error:
        return Found(path, place, f"cannot read {path}: {error.strerror}")
    return Found(path, place, f"{path} is a pipe or a device; give it to `clproc run`")


def _read_list(name: str) -> list[str]:
    try:
        data = Path(name).read_bytes().removeprefix(BOM_UTF8)
    except OSError as error:
        raise UsageError(f"cannot read the list {name}: {error.strerror}") from None
    if b"\0" in data:
        raise UsageError(f"the list {name} is not UTF-8 text; save it as UTF-8, a name a line")
    return [entry for line in data.splitlines() if (entry := _list_entry(os.fsdecode(line)))]


def _list_entry(line: str) -> str:
    """A file that exists under the line as it stands is meant, however odd its name."""
    if os.path.lexists(line):
        return line
    entry = line.strip()
    if quoted := _QUOTED.fullmatch(entry):
        return quoted[2]
    is_comment = entry.startswith("#") and not os.path.lexists(entry)
    return "" if is_comment else os.path.expanduser(entry)
