import pickle
from pathlib import Path

import pytest

from clproc.effects.parameters import (
    Choice,
    Colour,
    File,
    Integer,
    Length,
    Number,
    Parsed,
    Size,
    Switch,
    Tag,
    Text,
)
from clproc.errors import UsageError

AMOUNT = Number("amount", 0.8, -1, 4, "")
PATCH = Integer("patch", 5, 1, 9, "", odd=True)
DEGREES = Choice("degrees", "90", ("90", "180"), "")
RANGE = Tag("range", None, "")
SIZE = Size("size", None, "")
AUTOMATIC = Size("size", (2, 2), "", automatic=True)
COLOUR = Colour("color", "black", "")
X = Length("x", "0", "")
HEX = Parsed("code", "ff", bytes.fromhex, "hex digits", "")


@pytest.mark.parametrize(
    ("parameter", "written", "value"),
    [
        (AMOUNT, "4", 4.0),
        (AMOUNT, 1, 1.0),
        (AMOUNT, "-0", 0.0),
        (PATCH, 7.0, 7),
        (DEGREES, 180, "180"),
        (RANGE, "Limited", "tv"),
        (Tag("matrix", None, ""), "Rec.601", "smpte170m"),
        (SIZE, "16384X1", (16384, 1)),
        (AUTOMATIC, "-2x720", (-2, 720)),
        (COLOUR, "White", (1.0, 1.0, 1.0)),
        (COLOUR, "#FF3300", (1.0, 0.2, 0.0)),
        (COLOUR, "0x0000ff", (0.0, 0.0, 1.0)),
        (Switch("on", None, ""), True, True),
        (Switch("on", None, ""), "no", False),
        (Text("title", "", ""), "a, b", "a, b"),
        (HEX, "0a", b"\n"),
    ],
)
def test_values(parameter, written, value):
    assert repr(parameter.parse(written)) == repr(value)


@pytest.mark.parametrize(
    ("parameter", "written", "message"),
    [
        *((AMOUNT, bad, "amount must be a number from -1 to 4") for bad in ("4.1", "x", True, [1])),
        (Number("any", 0, float("-inf"), float("inf"), ""), "inf", "any must be a number, not"),
        (AMOUNT, "nan", "not 'nan'"),
        *((PATCH, bad, "an odd number from 1 to 9") for bad in (4, "2.5", 11)),
        (DEGREES, 45, "one of 90, 180"),
        *((SIZE, bad, "from 1 to 16384") for bad in ("16385x2", "0x2", "-1x2", "720")),
        *((AUTOMATIC, bad, "one of them -1 or -2") for bad in ("-1x-2", "-3x2")),
        (COLOUR, "blak", "did you mean 'black'"),
        (COLOUR, "#12345", "#rrggbb"),
        (X, "nan%", "pixels"),
        (HEX, "zz", r"hex digits, not 'zz' \(non-hex"),
        (File("file", ""), "no such.cube", "there is no file 'no such.cube'"),
        (File("file", ""), ".", "that is a folder"),
    ],
)
def test_a_bad_value_gets_the_range(parameter, written, message):
    with pytest.raises(UsageError, match=message):
        parameter.parse(written)


@pytest.mark.parametrize(
    ("written", "pixels", "negative"),
    [("12", 12, False), (-8, -8, True), ("-2.5%", -5, True), ("-0", 0, True), (-0.0, 0, True)],
)
def test_lengths_keep_their_sign(written, pixels, negative):
    length = pickle.loads(pickle.dumps(X.parse(written)))
    assert (length.pixels(200), length.negative) == (pixels, negative)


def test_a_file_is_made_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "looks"))
    path = tmp_path / "looks" / "a.cube"
    path.parent.mkdir()
    path.touch()
    file = File("file", "")
    assert file.parse("looks/a.cube") == file.parse("a.cube", Path("looks")) == path
    assert file.parse("~/a.cube", Path("elsewhere")) == path
