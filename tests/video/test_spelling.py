from fractions import Fraction

import pytest

from clproc.video.spelling import parse_rate, parse_ratio, parse_time


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        (parse_rate, "25", 25),
        (parse_rate, "30.0", 30),
        (parse_rate, "12.5", Fraction(25, 2)),
        (parse_rate, "23.976", Fraction(24000, 1001)),
        (parse_rate, "23.98", Fraction(24000, 1001)),
        (parse_rate, "29.97", Fraction(30000, 1001)),
        (parse_rate, "24000/1001", Fraction(24000, 1001)),
        (parse_rate, "2997/100", Fraction(2997, 100)),
        (parse_rate, "NTSC", Fraction(30000, 1001)),
        (parse_ratio, "10:11", Fraction(10, 11)),
        (parse_ratio, "1.5", Fraction(3, 2)),
        (parse_time, "0", 0),
        (parse_time, "90.04", Fraction(9004, 100)),
        (parse_time, "90:05", 5405),
        (parse_time, "01:02:03.5", Fraction(7447, 2)),
    ],
)
def test_values_are_exact(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        *((parse_rate, text) for text in ("0", "-25", "1/0", "nan", "1e9", "", "29,97")),
        *((parse_time, text) for text in ("-1", "1:60", "1:2:3:4", "1.5:00", "inf", ":")),
        (parse_ratio, "0:1"),
    ],
)
def test_bad_values_are_refused(parse, text):
    with pytest.raises(ValueError, match=r"^$|run to 59"):
        parse(text)
