"""Numbered stills, such as f_%04d.png."""

import os
import re
from dataclasses import dataclass

from clproc.media.names import STILL_EXTENSIONS, extension

_NUMBER = re.compile(r"%(0[0-9]{1,2})?d")


@dataclass(frozen=True)
class Numbered:
    prefix: str
    digits: int
    suffix: str

    def path(self, number: int) -> str:
        return f"{self.prefix}{number:0{self.digits}d}{self.suffix}"

    def path_like(self, other: str) -> str:
        """The one of its paths that `other` could be, by the number in that name."""
        digits = os.path.basename(other).removeprefix(os.path.basename(self.prefix))
        digits = digits.removesuffix(self.suffix)
        return self.path(int(digits) if digits.isdecimal() else 0)

    def existing(self) -> list[int]:
        """The numbers that are taken, in order."""
        folder, start = os.path.split(self.prefix)
        pattern = re.compile(f"{re.escape(start)}([0-9]{{1,9}}){re.escape(self.suffix)}")
        try:
            matches = map(pattern.fullmatch, os.listdir(folder or "."))
        except OSError:
            return []
        texts = (match[1] for match in matches if match)
        return sorted(int(text) for text in texts if text == f"{int(text):0{self.digits}d}")

    def existing_paths(self) -> list[str]:
        return [self.path(number) for number in self.existing()]

    def ffmpeg_pattern(self) -> str:
        return f"{self.prefix.replace('%', '%%')}%0{self.digits}d{self.suffix.replace('%', '%%')}"


def numbered(path: str) -> Numbered | None:
    """None unless this is a still's name with a number in it. Any other % is just a character."""
    start = len(path) - len(os.path.basename(path))
    matches = list(_NUMBER.finditer(path, start))
    if not matches or extension(path) not in STILL_EXTENSIONS:
        return None
    last = matches[-1]
    return Numbered(path[: last.start()], max(int(last[1] or 1), 1), path[last.end() :])
