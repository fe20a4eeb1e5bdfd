import sys
from types import SimpleNamespace

import pytest

from clproc.cli import console
from clproc.cli.console import Console


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(console, "time", clock)
    return clock


def count_for_twelve_seconds(shown, clock, total):
    with shown.progress() as progress:
        for second in range(1, 13):
            clock.now = second
            progress(10 * second, total)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({"quiet": True}, "warning: a: w\n"),
        ({}, "warning: a: w\na: n\n"),
        ({"verbose": True}, "warning: a: w\na: n\na: d\n"),
    ],
)
def test_levels(capsys, flags, expected):
    messages = Console(**flags).messages("a: ")
    messages.warn("w")
    messages.note("n")
    messages.detail("d")
    assert capsys.readouterr() == ("", expected)


@pytest.mark.parametrize(
    ("total", "last"),
    [
        (1000, "100/1000 frames (10%), 10.0 frames/s, 1:30 left"),
        (None, "100 frames, 10.0 frames/s"),
    ],
)
def test_a_log_gets_a_line_every_five_seconds(capsys, clock, total, last):
    count_for_twelve_seconds(Console(), clock, total)
    assert capsys.readouterr().err.split("\n")[1:] == [last, ""]


def test_a_terminal_gets_a_bar(capsys, clock, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    count_for_twelve_seconds(Console(), clock, 1000)
    drawn = capsys.readouterr().err
    assert "| 10/1000" in drawn and "\r" in drawn and "\n" not in drawn


def test_quiet_shows_no_progress(capsys, clock):
    count_for_twelve_seconds(Console(quiet=True), clock, 1000)
    assert capsys.readouterr().err == ""
