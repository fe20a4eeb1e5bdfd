"""What a job says besides its result."""

import re
from collections.abc import Callable
from typing import Literal

type Level = Literal["warning", "note", "detail"]

# Controls, separators of lines, and the marks that turn the direction of what follows.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(line: str) -> str:
    """Names and tags can hold anything, and must neither break a line nor command the terminal."""
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def frames_text(count: int) -> str:
    return f"{count} frame{'s' * (count != 1)}"


class Messages:
    """Passes messages to whoever shows them, and keeps the warnings for the report."""

    def __init__(self, show: Callable[[Level, str], None] = lambda level, text: None) -> None:
        self._show = show
        self.warnings: list[str] = []

    def warn(self, text: str) -> None:
        """Something was lost, or may be wrong. Each text is said once."""
        if (text := printable(text)) not in self.warnings:
            self.warnings.append(text)
            self._show("warning", text)

    def relay(self, level: Level, text: str) -> None:
        """Shows what another job said, and keeps nothing."""
        self._show(level, text)

    def note(self, text: str) -> None:
        """A choice made for the user; `-q` hides it."""
        self._show("note", printable(text))

    def detail(self, text: str) -> None:
        """Shown with `-v` only."""
        self._show("detail", printable(text))
