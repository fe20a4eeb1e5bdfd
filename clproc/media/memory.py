"""A source and a destination that keep their frames in memory, each frame as one run of bytes."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import override

from clproc.media.streams import Destination, Planes, Sink, Source
from clproc.video.format import FieldOrder, VideoFormat


def planes_of(video: VideoFormat, frame: bytes | bytearray) -> Planes:
    ends = accumulate(video.plane_bytes)
    return [memoryview(frame)[e - n : e] for e, n in zip(ends, video.plane_bytes, strict=True)]


class MemorySource(Source):
    def __init__(
        self,
        video: VideoFormat,
        frames: Sequence[bytes | bytearray],
        times: Sequence[int] | None = None,
        time_base: Fraction | None = None,
        field_orders: Sequence[FieldOrder | None] = (),
    ) -> None:
        """`times` has one for each frame and one for the end."""
        self.format, self.frame_count = video, len(frames)
        self.time_base = time_base or 1 / video.rate
        self._times = times or range(len(frames) + 1)
        self.duration = (self._times[-1] - self._times[0]) * self.time_base
        self._orders = iter(field_orders)
        self._left = iter(list(zip(frames, self._times, strict=False)))

    @override
    def read(self, planes: Planes) -> int | None:
        for frame, time in self._left:
            for plane, data in zip(planes, planes_of(self.format, frame), strict=True):
                plane[:] = data
            self.field_order = next(self._orders, None)
            return time
        return None

    @override
    def end_time(self) -> int:
        return self._times[-1]

    @override
    def close(self) -> None:
        self._left = iter(())


class MemoryDestination(Destination, Sink):
    def __init__(self, video: VideoFormat) -> None:
        self.format = video
        self.data: list[bytes] = []
        self.times: list[Fraction] = []
        """In seconds, as `end` is."""

    @override
    def open(self, time_base: Fraction) -> Sink:
        self.time_base = time_base
        return self

    @override
    def write(self, index: int, time: int, planes: Planes) -> None:
        self.data.append(b"".join(planes))
        self.times.append(time * self.time_base)

    @override
    def finish(self, end_time: int) -> int:
        self.end = end_time * self.time_base
        return len(self.data)

    @override
    def abort(self) -> None:
        self.data.clear()
