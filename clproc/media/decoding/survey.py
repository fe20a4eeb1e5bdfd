"""A pass over an input's packets, to learn what its other tracks do in mid-stream."""

from collections import Counter
from collections.abc import Collection, Generator
from contextlib import closing
from dataclasses import dataclass, field

import av

from clproc.media.decoding.demuxer import Faults, Packet, SplicedClock, demux, seek, time_of
from clproc.media.decoding.probe import Probe
from clproc.media.decoding.sound import Sound, SoundDecoder
from clproc.media.decoding.window import Window

MARGIN_SECONDS = 20
"""Audio may be stored ahead of its video, and a subtitle may have been on screen for a while."""

_LEAST_GAP = 0.015
_DECODED_EVERY = 16


@dataclass
class Course:
    """How a track runs."""

    start: float | None = None
    """When its first packet is, in seconds from the input's zero."""
    has_gaps: bool = False
    sounds: set[Sound] = field(default_factory=set)
    shifts: dict[int, int] = field(default_factory=dict)
    """By the number of the packet from which it holds, the shift of the video's clock."""

    is_recoded: bool = False
    """Whether it is coded differently from one file of a playlist to the next."""

    @property
    def is_spliced(self) -> bool:
        return self.is_recoded or any(self.shifts.values())


class _Watcher:
    """Cuts a track into unbroken runs. Each belongs to the part of the video that it lies amid."""

    def __init__(self, probe: Probe) -> None:
        self.course = Course()
        self._zero, self._decodes = float(probe.zero), probe.track.may_change
        self._decoder = SoundDecoder(probe.track.container)
        self._count = self._first_of_run = 0
        self._last: float | None = None
        self._durations = (0.0, 0.0)
        self._shifts: Counter[int] = Counter()

    def see(self, packet: Packet, shift: int) -> None:
        is_audio = isinstance(packet.stream, av.AudioStream)
        if (ticks := time_of(packet)) is not None:
            tick = float(packet.time_base)
            time = ticks * tick
            if self._last is None:
                self.course.start = time - self._zero
            elif not is_audio or self._is_break(time - self._last):
                self.course.has_gaps = True
                self.end_run()
            self._last = time
            self._durations = self._durations[1], (packet.duration or 0) * tick
        self._shifts[shift] += 1
        is_due = (self._count - self._first_of_run) % _DECODED_EVERY == 0
        if is_audio and self._decodes and (is_due or packet.has_sidedata("new_extradata")):
            self.course.sounds.update(sound for _, sound in self._decoder.decode(packet))
        self._count += 1

    def end_run(self) -> None:
        for shift, _ in self._shifts.most_common(1):
            if shift != next(reversed(self.course.shifts.values()), 0):
                self.course.shifts[self._first_of_run] = shift
        self._first_of_run = self._count
        self._shifts.clear()

    def _is_break(self, step: float) -> bool:
        earlier, last = self._durations
        # An MP4 has no gaps as such: the packet before one lasts until the next.
        usual = earlier if 0 < 2 * earlier < last else last
        return step < 0 or (usual > 0 and abs(step - usual) > _LEAST_GAP)


def track_packets(
    probe: Probe, window: Window, indexes: Collection[int], faults: Faults
) -> Generator[tuple[Packet, int]]:
    """Those in and around the window, each with the shift that the video's clock then has."""
    track = probe.track
    first, margin = window.first_time(probe), track.ticks(MARGIN_SECONDS)
    end = None if window.length is None else first + track.ticks(window.length) + margin
    with track.input.open() as container:
        seek(container, track, first - margin)
        clock = SplicedClock(track)
        for packet in demux(container, track, clock, faults, indexes):
            if packet.stream_index != track.index:
                yield packet, clock.shift
            elif end is not None and (time_of(packet) or 0) > end:
                return


def survey(probe: Probe, window: Window, indexes: Collection[int]) -> dict[int, Course]:
    watchers = {index: _Watcher(probe) for index in indexes}
    faults = Faults()
    with closing(track_packets(probe, window, indexes, faults)) as packets:
        for packet, shift in packets:
            watchers[packet.stream_index].see(packet, shift)
    for index, watcher in watchers.items():
        watcher.course.is_recoded = index in faults.unlike
        watcher.end_run()
    return {index: watcher.course for index, watcher in watchers.items()}
