"""The files that an input stands for: a sequence's stills, or all that a playlist names."""

import glob
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from clproc.media.sequences import numbered

_HEAD_BYTES = 2048
_CONCAT_FILE = re.compile(r"^\s*file\s+((?:\\.|'[^']*'|\S)+)", re.MULTILINE)
_HLS_NAME = re.compile(r'^\s*([^#\s].*?)\s*$|URI="([^"]+)"', re.MULTILINE)
_XML_TEXT = re.compile(r"<(?:\w+:)?(?:BaseURL|Path)\b[^>]*>\s*([^<]+?)\s*<")
_DASH_SEGMENT = re.compile(r"""\b(?:media|initialization|sourceURL)\s*=\s*["']([^"']+)""")


def files_behind(name: str) -> list[str]:
    """`name` first, and the rest in a steady order. A file too many does no harm."""
    if not os.path.lexists(name) and (sequence := numbered(name)):
        return [name, *sequence.existing_paths()]
    found, seen = [name], {os.path.realpath(name)}
    for path in found:  # It grows, since a playlist may name others.
        with suppress(OSError, ValueError):  # the latter: a name with a zero byte
            for member in members_of(path):
                if (real := os.path.realpath(member)) not in seen:
                    seen.add(real)
                    found.append(member)
    return found


def members_of(path: str) -> Iterator[str]:
    """In order, if it is a playlist."""
    if not os.path.isfile(path):
        return
    folder = os.path.dirname(path)
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"ffconcat"):
        quoted = _CONCAT_FILE.findall(_text(path))
        names = [re.sub(r"\\(.)|'([^']*)'", r"\1\2", name) for name in quoted]
    elif head.startswith(b"#EXTM3U"):
        names = [line or uri for line, uri in _HLS_NAME.findall(_text(path))]
    elif b"<MPD" in head:
        names = _dash_names(_text(path), folder)
    elif b"CompositionPlaylist" in head:  # IMF
        names = _xml_names(_XML_TEXT, _text(os.path.join(folder, "ASSETMAP.xml")))
    else:
        return
    yield from (os.path.join(folder, re.sub("^file:", "", name)) for name in names)


def _dash_names(text: str, folder: str) -> list[str]:
    """Each template is tried under each base, whichever representation the two belong to."""
    bases = _xml_names(_XML_TEXT, text)
    nested = (os.path.join(outer, inner) for outer in bases if outer[-1] == "/" for inner in bases)
    bases = sorted({*bases, *nested})
    folders = {"", *(os.path.dirname(base) for base in bases)}
    patterns = {
        re.sub(r"\$[^$]+\$", "*", glob.escape(os.path.join(base, template)))
        for template in _xml_names(_DASH_SEGMENT, text)
        for base in folders
    }
    found = (name for one in patterns for name in glob.glob(one, root_dir=folder or None))
    return bases + sorted(found)


def _xml_names(pattern: re.Pattern[str], text: str) -> list[str]:
    from html import unescape

    return sorted({unescape(name) for name in pattern.findall(text)})


def _text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read()).replace("\r", "\n")
