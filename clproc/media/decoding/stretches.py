"""Cuts H.264 and HEVC at key frames, decodes several stretches at once, and keeps their order."""

import re
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

import av

from clproc.media.decoding.cuda import HardwareFailure
from clproc.media.decoding.demuxer import Packet
from clproc.media.decoding.watchdog import Producer

# A decoder runs empty at each end of a stretch.
_LEAST_FRAMES = 24
_MOST_BYTES = 256 << 20
_MOST_PARAMETER_SETS = 256
_START_CODE = b"\0\0\1"
_RECOVERY_POINT = 6


class Unit(NamedTuple):
    """One coded picture, with start codes."""

    time: int
    duration: int
    data: bytes
    is_hidden: bool


class Output[P](NamedTuple):
    time: int
    picture: P
    is_clean: bool


@dataclass
class Stretch:
    units: list[Unit]
    """In decoding order. The last may be the next stretch's first, for the frames shown before."""
    start: int
    end: int | None = None
    """It gives the frames from `start` up to this time."""


type DecodeStretch[P] = Callable[[Sequence[Unit]], Generator[Output[P]]]


class _Syntax(NamedTuple):
    """The kinds of NAL unit in a codec."""

    kind_of: Callable[[int], int]
    slices: range
    entries: range
    """Slices at which decoding can start."""
    parameter_sets: range
    sequence_set: int


_SYNTAX = {
    "h264": _Syntax(lambda byte: byte & 31, range(1, 6), range(5, 6), range(7, 9), 7),
    "hevc": _Syntax(lambda byte: byte >> 1 & 63, range(32), range(16, 22), range(32, 35), 33),
}


class _Headers:
    """What precedes each picture's first slice."""

    def __init__(self, codec: str) -> None:
        self._codec, self._syntax = codec, _SYNTAX[codec]
        self._sets: dict[bytes, int] = {}
        """The kind of each parameter set so far, the latest last."""

    def read(self, data: bytes) -> bool:
        """Whether decoding can start at this picture, which a key frame's flag need not mean."""
        syntax, recovers = self._syntax, False
        end = data.find(_START_CODE)
        while 0 <= end < len(data) - 3:
            start = end + 3
            if (kind := syntax.kind_of(data[start])) in syntax.slices:
                return recovers or kind in syntax.entries
            end = data.find(_START_CODE, start)
            unit = data[start : end if end > 0 else None].rstrip(b"\0")
            if kind in syntax.parameter_sets:
                self._keep(unit, kind)
            elif self._codec == "h264" and kind == 6:
                recovers |= _recovers_at_once(unit)
        return False

    def in_force(self) -> bytes:
        """A decoder that starts here needs them, and a stream need not repeat them."""
        return b"".join(
            _START_CODE + unit for unit in sorted(self._sets, key=self._sets.__getitem__)
        )

    def _keep(self, unit: bytes, kind: int) -> None:
        is_new = self._sets.pop(unit, None) is None
        is_second = kind == self._syntax.sequence_set and kind in self._sets.values()
        if is_new and (is_second or len(self._sets) == _MOST_PARAMETER_SETS):
            raise HardwareFailure("the video's parameters change")
        self._sets[unit] = kind


def _recovers_at_once(sei: bytes) -> bool:
    """Whether it has a recovery point that counts no frames, as an open GOP's has."""
    rest = sei[1:].replace(b"\0\0\3", b"\0\0")
    while message := re.match(rb"(\xff*[^\xff])(\xff*[^\xff])", rest):
        kind, size = sum(message[1]), sum(message[2])
        if kind == _RECOVERY_POINT:
            return rest[message.end() : message.end() + 1] >= b"\x80"
        rest = rest[message.end() + size :]
    return False


def _with_start_codes(packets: Iterator[Packet], codec: str, headers: _Headers) -> Iterator[Packet]:
    """`headers` learns the parameter sets that the container holds."""
    first = next(packets, None)
    if first is None:
        return
    stream = first.stream
    assert isinstance(stream, av.VideoStream)
    try:
        converter = av.BitStreamFilterContext(f"{codec}_mp4toannexb", stream, stream)
        headers.read(stream.cctx.extradata or b"")
        for packet in chain([first], packets):
            if packet.is_corrupt or packet.pts is None:
                raise HardwareFailure("a packet is damaged, or has no time")
            yield from converter.filter(packet)
    except av.FFmpegError:
        raise HardwareFailure("a packet is damaged") from None


def cut(packets: Iterator[Packet], codec: str, start: int) -> Iterator[Stretch]:
    """Stretches that between them give each frame from `start` on once."""
    headers = _Headers(codec)
    stretch: Stretch | None = None
    ending: Stretch | None = None
    size = 0
    for packet in _with_start_codes(packets, codec, headers):
        assert packet.pts is not None
        unit = Unit(packet.pts, packet.duration or 0, bytes(packet), packet.is_discard)
        is_entry = headers.read(unit.data)
        if ending and ending.end is not None and unit.time < ending.end:
            ending.units.append(unit)  # In an open GOP it is shown before its key frame.
        elif ending:
            yield ending
            ending = None
        if stretch is None and not is_entry:
            raise HardwareFailure("the video does not start with a whole picture")
        is_due = stretch is None or (len(stretch.units) >= _LEAST_FRAMES and unit.time > start)
        if is_entry and is_due and not ending:
            if stretch:
                if max(earlier.time for earlier in stretch.units) >= unit.time:
                    raise HardwareFailure("the video's times go back")
                ending, stretch.end = stretch, unit.time
                ending.units.append(unit)
            first = unit._replace(data=headers.in_force() + unit.data)
            stretch, size = Stretch([first], unit.time if ending else start), 0
            continue
        assert stretch
        if not ending and unit.time < stretch.start != start:
            raise HardwareFailure("the video's times go back")
        stretch.units.append(unit)
        if (size := size + len(unit.data)) > _MOST_BYTES:
            raise HardwareFailure("the video's key frames lie too far apart")
    yield from filter(None, (ending, stretch))


def _checked[P](stretch: Stretch, decode: DecodeStretch[P]) -> Generator[tuple[Unit, P]]:
    """Holds each frame back until all that it may be predicted from have decoded cleanly."""
    units, end = stretch.units, stretch.end
    if end is not None and units[-1].time == end:
        units = units[:-1]  # Nothing is shown before it, so nothing needs it.
    # What is shown before the first picture may lack its references, and is none itself.
    least = min(stretch.start, units[0].time)
    places = {unit.time: place for place, unit in enumerate(u for u in units if u.time >= least)}
    due = deque(sorted((unit for unit in units if unit.time >= least), key=lambda unit: unit.time))
    if len(places) < len(due):
        raise HardwareFailure("two frames have one time")
    held: list[tuple[Unit, P]] = []
    seen = furthest = 0
    with closing(decode(units)) as outputs:
        for time, picture, is_clean in outputs:
            if time < least:
                continue
            if not (is_clean and due and time == due[0].time):
                raise HardwareFailure("the video is damaged")
            unit = due.popleft()
            if stretch.start <= time != end and not unit.is_hidden:
                held.append((unit, picture))
            seen, furthest = seen + 1, max(furthest, places[time] + 1)
            if seen == furthest:
                yield from held
                held = []
    if due:
        raise HardwareFailure("the video is damaged")


def decode_in_stretches[P](
    stretches: Iterator[Stretch], decode: DecodeStretch[P], name: str, width: int, ahead: int
) -> Generator[tuple[Unit, P]]:
    """`width` stretches are decoded at once, each up to `ahead` frames in advance."""
    running: deque[Producer[tuple[Unit, P]]] = deque()
    failure = None
    try:
        while True:
            try:
                for stretch in islice(stretches, width - len(running)):
                    running.append(Producer(_checked(stretch, decode), name, ahead))
            except HardwareFailure as error:
                failure = error  # What came before it is still good.
            if not running:
                break
            while frame := running[0].take():
                yield frame
            running.popleft().close()
        if failure:
            raise failure
    finally:
        for producer in running:
            producer.stop()
        for producer in running:
            producer.close()
