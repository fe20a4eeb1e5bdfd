"""What the pipeline needs of a source and of a sink."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from clproc.video.format import FieldOrder, VideoFormat
from clproc.video.storage import Storage

type Planes = Sequence[memoryview]
"""One frame: a flat view of bytes for each plane of its pixel format, in memory order."""


def between(planes: Planes, start: int, end: int) -> Planes:
    """Those bytes of a frame."""
    parts = []
    for plane in planes:
        if start < len(plane) and end > 0:
            parts.append(plane[max(start, 0) : end])
        start, end = start - len(plane), end - len(plane)
    return parts


type Decoder = Literal["auto", "software", "hardware"]


class DecoderChoice(NamedTuple):
    """What the choice of a decoder depends on. The calls wait until the device is open."""

    decoder: Decoder
    is_shared: bool
    """Whether many jobs use the device."""
    nvidia_bus: Callable[[], int | None]
    has_pinned_slots: Callable[[], bool]


class Source(ABC):
    """Frames in display order, already trimmed."""

    format: VideoFormat
    time_base: Fraction
    frame_count: int | None
    """Exact for a `FileSource`; otherwise an estimate, for progress."""
    duration: Fraction | None
    """Seconds from the first frame to the end of the last, where that is known beforehand."""
    files: Sequence[str | int] = ()
    """The paths or descriptors that it reads, which no output may replace."""
    activity = "read"
    """What a profile calls the time that it takes."""
    timestamped = False
    """Whether frames have times of their own. If not, frame n has time n."""

    storage: Storage | None = None
    """How frames lie in their planes, if not upright and as `format` says."""
    decoder: str | None = None
    """What decodes it, in words."""
    field_order: FieldOrder | None = None
    """That of the frame that was read last, if it states its own."""

    def look_for_fields(self) -> None:
        """Makes `format` interlaced if some later frame is. That takes a pass over the input."""
        return

    def choose_decoder(self, choice: DecoderChoice) -> None:
        """Before any frame is read. It may set `storage`."""
        return

    def follow(self, whole: "Source") -> None:
        """Gives its frames as `whole` does, which starts earlier in the same input."""
        return

    def prefetch(self) -> None:
        """Starts on the first frames, if that takes time."""
        return

    def describe(self) -> dict[str, object]:
        """What `format` does not say: container, codec, other streams, chapters. Fit for JSON."""
        return {}

    def extras(self, audio: bool) -> list[str]:
        """Names what the input holds besides its pictures, for an output that cannot hold it."""
        return []

    @abstractmethod
    def read(self, planes: Planes) -> int | None:
        """Fills `planes` with the next frame and returns its time in `time_base` units.

        Returns None after the last frame, or raises if the input was cut short.
        """

    @abstractmethod
    def end_time(self) -> int:
        """When the last frame ends, in `time_base` units. Valid after the last frame."""

    @abstractmethod
    def close(self) -> None:
        """Frees everything. Any thread may call it, again too, and a blocked `read` then ends."""


class FileSource(Source):
    """Uncompressed frames in a regular file: frame n has time n, and any thread may fetch it."""

    frame_count: int

    @abstractmethod
    def read_at(self, index: int, planes: Planes, skip: int = 0) -> None:
        """Fills `planes` from byte `skip` of a frame, so that threads can share one frame."""

    def read_run(self, index: int, frames: Sequence[Planes]) -> None:
        """Fills several frames, from `index` on."""
        for number, planes in enumerate(frames, index):
            self.read_at(number, planes)


class Sink(ABC):
    """Takes frames in order. Nothing stands under the output's name until `finish` returns."""

    @abstractmethod
    def write(self, index: int, time: int, planes: Planes) -> None:
        """Takes frame `index`, counted from 0. `planes` is reused once this returns."""

    def write_run(self, index: int, time: int, frames: Sequence[Planes]) -> None:
        """Takes several frames, one unit of time apart."""
        for later, planes in enumerate(frames):
            self.write(index + later, time + later, planes)

    @abstractmethod
    def finish(self, end_time: int) -> int:
        """Completes the output, gives it its name, and returns the number of frames in it."""

    @abstractmethod
    def abort(self) -> None:
        """Leaves no file and no process. Any thread may call it, and a blocked `write` ends."""


class Destination(ABC):
    """A checked decision on how to write an output, made before any file or process exists."""

    format: VideoFormat
    """The frames that the sink wants; the device converts the chain's result to this."""
    activity = "write"
    """What a profile calls the time that its sink takes."""

    @abstractmethod
    def open(self, time_base: Fraction) -> Sink:
        """`time_base` is the source's, or a whole fraction of it if the chain adds frames."""
