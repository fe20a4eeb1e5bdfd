"""Reads colour tables (.cube in Adobe's and Resolve's dialects, and .3dl), and writes .cube."""

import functools
import itertools
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from clproc.errors import UsageError, unknown
from clproc.video.colour_tags import TAG_VALUES

MAX_CUBE_POINTS = 256
MAX_SHAPER_POINTS = 65536
_LARGEST_VALUE = 1e30  # leaves room for arithmetic in float32
_CODE_WHITES, _LEAST_CODE_WHITE = (255, 1023, 4095, 16383, 65535), 64
TABLE_TAGS = ("matrix", "primaries", "transfer")
_TAGS_COMMENT = "# clproc output:"

type Triple = tuple[float, float, float]
type _Line = tuple[int, list[str]]
"""A line's number and its words."""


@dataclass(frozen=True, eq=False)
class Table1D:
    """A curve for each channel, interpolated linearly. Input is clamped to low..high."""

    values: NDArray[np.float32]
    """[n, 3]"""
    low: Triple = (0.0, 0.0, 0.0)
    high: Triple = (1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Table3D:
    """A lattice of colours. Input is clamped to low..high."""

    values: NDArray[np.float32]
    """[blue, green, red, 3]"""
    low: Triple = (0.0, 0.0, 0.0)
    high: Triple = (1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Lut:
    """The shaper, then the cube. At least one is there."""

    shaper: Table1D | None
    cube: Table3D | None
    tags: Mapping[str, str] = field(default_factory=dict)
    """The colour tags of the result, where `bake` has noted that it changes them."""


class _FormatError(Exception):
    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(f": {cause}" if line is None else f", line {line}: {cause}")


_loading = threading.Lock()


def load_lut(path: Path) -> Lut:
    """An unchanged file gives the same object again, so its arrays are read-only."""
    try:
        status = path.stat()
        with _loading:
            return _load(path.absolute(), status.st_size, status.st_mtime_ns)
    except OSError as error:
        raise UsageError(f"{path}: cannot read the LUT: {error.strerror}") from None
    except _FormatError as error:
        raise UsageError(f"{path}{error}") from None


def write_cube(
    path: Path, values: NDArray[np.floating], title: str, tags: Mapping[str, str] | None = None
) -> None:
    """Writes a [blue, green, red, 3] table over 0..1, in the form that both dialects share."""
    title = " ".join(title.replace('"', "'").split())
    header = f'TITLE "{title}"\nLUT_3D_SIZE {len(values)}'
    if tags:
        header = " ".join([_TAGS_COMMENT, *map("=".join, tags.items())]) + f"\n{header}"
    with path.open("w", encoding="utf-8", errors="replace", newline="\n") as file:
        np.savetxt(file, values.reshape(-1, 3), fmt="%.7f", header=header, comments="")


@functools.lru_cache(maxsize=8)
def _load(path: Path, size: int, modified: int) -> Lut:
    read = {".cube": _read_cube, ".3dl": _read_3dl}.get(path.suffix.lower())
    if read is None:
        raise _FormatError(None, "a LUT's name must end in .cube or .3dl")
    # Titles and comments come in any encoding, and only the numbers matter.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lut = read(file)
    for table in (lut.shaper, lut.cube):
        if table is not None:
            table.values.flags.writeable = False
    return lut


def _lines(file: TextIO) -> Iterator[_Line]:
    """From the start of the file, less comments and blank lines."""
    file.seek(0)
    for number, line in enumerate(file, 1):
        if "\0" in line:
            raise _FormatError(number, "this is not plain text; save the LUT as UTF-8")
        if words := line.partition("#")[0].split():
            yield number, words


def _is_keyword(words: list[str]) -> bool:
    return words[0][0].isalpha() and words[0].lower() not in ("nan", "inf")


def _numbers(line: int, words: list[str], count: int) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(abs(number) <= _LARGEST_VALUE for number in numbers):
        wanted = "a number" if count == 1 else f"{count} numbers"
        raise _FormatError(line, f"expected {wanted}, found {' '.join(words)[:60]!r}")
    return numbers


def _rows(text: Iterable[str], lines: Iterable[_Line]) -> NDArray[np.float64]:
    """Parses `text` in bulk. `lines` are the same rows, and are read only to name a bad one."""
    try:
        rows = np.loadtxt(text, ndmin=2)
        if rows.shape[1] == 3 and (np.abs(rows) <= _LARGEST_VALUE).all():
            return rows
    except ValueError:
        pass
    return np.array([_numbers(number, words, 3) for number, words in lines])


# The count of numbers after each keyword.
_CUBE_KEYWORDS = {
    "LUT_1D_SIZE": 1,
    "LUT_3D_SIZE": 1,
    "DOMAIN_MIN": 3,
    "DOMAIN_MAX": 3,
    "LUT_1D_INPUT_RANGE": 2,
    "LUT_3D_INPUT_RANGE": 2,
    "LUT_IN_VIDEO_RANGE": 0,
    "LUT_OUT_VIDEO_RANGE": 0,
}
type _Header = dict[str, tuple[int, list[float]]]
"""The line and the numbers of each keyword."""


def _read_cube(file: TextIO) -> Lut:
    header, (first_line, first_row) = _cube_header(file)
    shaper_points = _points(header, "LUT_1D_SIZE", MAX_SHAPER_POINTS)
    cube_points = _points(header, "LUT_3D_SIZE", MAX_CUBE_POINTS)
    if not shaper_points and not cube_points:
        raise _FormatError(first_line, "LUT_3D_SIZE or LUT_1D_SIZE must come before the table")

    def table_lines() -> Iterator[_Line]:
        return (line for line in _lines(file) if line[0] >= first_line)

    rows = _rows(itertools.chain([" ".join(first_row)], file), table_lines())
    expected = shaper_points + cube_points**3
    if len(rows) != expected:
        number = max(number for number, _ in itertools.islice(table_lines(), expected + 1))
        cause = "the file is cut short" if len(rows) < expected else "too many rows"
        counts = f"its header calls for {expected} rows, and there are {len(rows)}"
        raise _FormatError(number, f"{cause}: {counts}")
    first_range = "LUT_1D_INPUT_RANGE" if shaper_points else "LUT_3D_INPUT_RANGE"
    bounds = _domain(header, first_range, takes_input=True)
    last_table = rows[shaper_points if cube_points else 0 :]
    white = _code_white(last_table, reach := bounds[1].max(), first_line)
    last_table /= white
    if white > 1 and reach in _CODE_WHITES:
        bounds /= reach
    if "LUT_IN_VIDEO_RANGE" in header:
        bounds = _from_video_range(bounds)
    if "LUT_OUT_VIDEO_RANGE" in header:
        last_table[:] = _from_video_range(last_table)

    values = rows.astype(np.float32)
    shaper = cube = None
    if shaper_points:
        shaper = Table1D(values[:shaper_points], *_triples(bounds))
    if cube_points:
        bounds = _domain(header, "LUT_3D_INPUT_RANGE", takes_input=False) if shaper else bounds
        cube = Table3D(values[shaper_points:].reshape(*[cube_points] * 3, 3), *_triples(bounds))
    return Lut(shaper, cube, _stated_tags(file, first_line))


def _code_white(values: NDArray[np.float64], reach: float, line: int) -> int:
    """1, unless the table holds codes. `reach` is the largest input that it is meant for.

    A table of scene light reaches as high, but only in its highlights.
    """
    largest = values.max()
    if largest < _LEAST_CODE_WHITE:
        return 1
    unit = 1 if reach in _CODE_WHITES else max(reach, 1)
    if np.quantile(values[values > 0], 0.25) < 4 * unit:
        return 1
    if largest not in _CODE_WHITES:
        cause = f"the values reach {largest:g} and look like codes, but white is 1 in a .cube"
        raise _FormatError(line, f"{cause}; export it again with values from 0 to 1")
    return int(largest)


def _stated_tags(file: TextIO, first_row: int) -> dict[str, str]:
    file.seek(0)
    for number, line in enumerate(itertools.islice(file, first_row), 1):
        if line.startswith(_TAGS_COMMENT):
            words = (word.partition("=") for word in line.removeprefix(_TAGS_COMMENT).split())
            tags = {tag: value for tag, _, value in words}
            if all(tag in TABLE_TAGS and value in TAG_VALUES[tag] for tag, value in tags.items()):
                return tags
            raise _FormatError(number, "this clproc does not know these colour tags")
    return {}


def _cube_header(file: TextIO) -> tuple[_Header, _Line]:
    """Reads up to and including the table's first row."""
    header: _Header = {}
    number = None
    for number, words in _lines(file):
        if not _is_keyword(words):
            return header, (number, words)
        keyword = words[0].upper()
        if keyword.startswith("TITLE"):
            continue
        if keyword not in _CUBE_KEYWORDS:
            known = (name.lower() for name in _CUBE_KEYWORDS)
            raise _FormatError(number, unknown("keyword", words[0][:40], known))
        numbers = _numbers(number, words[1:], _CUBE_KEYWORDS[keyword])
        earlier_line, earlier = header.setdefault(keyword, (number, numbers))
        if earlier != numbers:
            raise _FormatError(number, f"{keyword} contradicts line {earlier_line}")
    raise _FormatError(number, "the file holds no table")


def _points(header: _Header, keyword: str, most: int) -> int:
    if keyword not in header:
        return 0
    line, (points,) = header[keyword]
    if not (points.is_integer() and 2 <= points <= most):
        raise _FormatError(line, f"{keyword} must be from 2 to {most}, not {points:g}")
    return int(points)


def _domain(header: _Header, range_keyword: str, takes_input: bool) -> NDArray[np.float64]:
    """Adobe's DOMAIN describes the file's input, and Resolve's INPUT_RANGE one table's."""
    bounds = np.array([[0.0] * 3, [1.0] * 3])
    line = None
    if range_keyword in header:
        line, (low, high) = header[range_keyword]
        bounds[0], bounds[1] = low, high
    for end, keyword in enumerate(("DOMAIN_MIN", "DOMAIN_MAX")):
        if takes_input and keyword in header:
            line, numbers = header[keyword]
            if range_keyword in header and (bounds[end] != numbers).any():
                raise _FormatError(line, f"{keyword} contradicts {range_keyword}")
            bounds[end] = numbers
    if (bounds[0].astype(np.float32) >= bounds[1].astype(np.float32)).any():
        raise _FormatError(line, "the input's minimum must be below its maximum")
    return bounds


def _triples(bounds: NDArray[np.float64]) -> tuple[Triple, Triple]:
    lows, highs = ((red, green, blue) for red, green, blue in bounds.tolist())
    return lows, highs


def _from_video_range(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Black and white move from 10-bit codes 64 and 940 to 0 and 1."""
    return (values * 1023 - 64) / 876


def _read_3dl(file: TextIO) -> Lut:
    depth = None
    lines = []
    for number, words in _lines(file):
        keyword = words[0].lower()
        if keyword == "mesh":
            depth = _numbers(number, words[1:], 2)[1]
            if depth not in range(8, 33):
                raise _FormatError(number, f"the depth must be from 8 to 32 bits, not {depth:g}")
        elif keyword != "3dmesh" and not _is_keyword(words):
            lines.append((number, words))

    # A mesh of three points looks like any other row; only the count of rows tells.
    shaper = None
    if lines and (len(lines[0][1]) != 3 or len(lines) == 1 + 3**3):
        shaper = _mesh_shaper(*lines.pop(0))
    if not lines:
        raise _FormatError(None, "the file holds no table")
    rows = _rows((" ".join(words) for _, words in lines), lines)
    points = round(len(rows) ** (1 / 3))
    if points**3 != len(rows) or not 2 <= points <= MAX_CUBE_POINTS:
        cause = f"{len(rows)} rows make no cube of 2 to {MAX_CUBE_POINTS} points a side"
        raise _FormatError(lines[-1][0], f"{cause}; the file may be cut short")
    fractional = np.flatnonzero((rows % 1).any(axis=1))
    if len(fractional):
        raise _FormatError(lines[fractional[0]][0], "a .3dl holds whole numbers only")
    white = 2**depth - 1 if depth else _certain_white(rows.max(), lines[0][0])
    by_red_first = (rows / white).reshape(points, points, points, 3)
    values = np.ascontiguousarray(by_red_first.transpose(2, 1, 0, 3), dtype=np.float32)
    return Lut(shaper, Table3D(values))


def _mesh_shaper(line: int, words: list[str]) -> Table1D | None:
    """An even mesh, give or take its rounding to integers, needs no shaper."""
    mesh = np.array(_numbers(line, words, max(len(words), 2)))
    white = _likely_white(mesh.max(), line)
    if np.abs(mesh - np.linspace(0, white, len(mesh))).max() < 2:
        return None
    return Table1D(np.repeat((mesh / white).astype(np.float32)[:, None], 3, axis=1))


def _certain_white(largest: float, line: int) -> int:
    """Well off a depth's white, a table may as well be a dark one of a greater depth."""
    white = _likely_white(largest, line)
    if not white / 2 <= largest <= white * 9 / 8:
        cause = f"the values reach {largest:g}, which does not show their depth"
        raise _FormatError(line, f"{cause}; put a line such as 'Mesh 4 12' first, for 12 bits")
    return white


def _likely_white(largest: float, line: int) -> int:
    """OpenColorIO's rule: values may overshoot their depth up to twofold."""
    if largest < 128:
        cause = f"the values reach only {largest:g}, but a .3dl holds codes of 8 to 16 bits"
        raise _FormatError(line, cause)
    depth = next((depth for depth in (8, 10, 12) if largest < 2 << depth), 16)
    return (1 << depth) - 1
