"""An input's packets, with the video's times on one clock that never jumps."""

from collections import Counter
from collections.abc import Collection, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain
from typing import Any

import av
from av.container import Flags, InputContainer
from av.stream import Discard

from clproc.media.decoding import concatenated
from clproc.media.decoding.watchdog import beat

type Packet = av.Packet[Any]

# These bound a search that ends as soon as every stream has shown itself.
_SEARCH = {"analyzeduration": str(60 * av.time_base), "probesize": str(64 << 20)}
_JUMP_SECONDS = 10
_MOST_SKIPPED_BYTES = 256 << 20


@dataclass(frozen=True)
class Input:
    """How to open something, here or in the ffmpeg program."""

    name: str
    path: str
    format: str | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    descriptors: tuple[int, ...] = ()
    """Those that ffmpeg must inherit."""
    is_indexed: bool = False
    """Its header tells of every stream, so that opening it need not decode a frame."""

    def open(self) -> InputContainer:
        container = av.open(
            f"file:{self.path}",
            "r",
            self.format,
            options={"skip_frame": "all"} if self.is_indexed else None,
            container_options=self._container_options(),
        )
        container.flags &= ~Flags.gen_pts.value  # The times that it makes up ignore B-frames.
        for stream in container.streams:
            if stream.cctx:
                stream.cctx.options = {}
        return container

    def arguments(self) -> list[str]:
        options = self._container_options() | ({"f": self.format} if self.format else {})
        words = (word for name, value in options.items() for word in (f"-{name}", value))
        return [*words, "-i", f"file:{self.path}"]

    def _container_options(self) -> dict[str, str]:
        return {"protocol_whitelist": "file", **_SEARCH, **self.options}


@dataclass(frozen=True)
class Track:
    """An input's video stream. Times here are ticks of `time_base`."""

    input: Input
    container: str
    index: int
    codec: str
    time_base: Fraction
    period: int
    """How long a frame lasts that does not say."""
    start: int
    can_seek: bool
    has_alpha_layer: bool = False
    """Whether Matroska keeps alpha beside its pictures."""
    is_old_hqx: bool = False
    """Whether it is DNxHR HQX that FFmpeg wrote, up to release 9.0."""

    @property
    def is_timed(self) -> bool:
        """Stills and bare bitstreams have no times of their own: frame n has time n."""
        return not (self.is_bare or self.container == "image2")

    @property
    def is_bare(self) -> bool:
        streams = ("h264", "hevc", "vvc", "obu", "av1", "m4v", "mjpeg", "mpegvideo")
        return self.container in streams or self.container.endswith("_pipe")

    @property
    def is_broadcast(self) -> bool:
        """Whether its clock may start anew at any point."""
        return self.container in ("mpegts", "mpeg", "hls", "ogg", "live_flv")

    @property
    def may_change(self) -> bool:
        """Whether it may be pieced together from clips of different kinds."""
        return self.is_broadcast or self.container == "concat"

    def shown_for(self, duration: int | None) -> int:
        """A single tick, where a frame has many, stands for "unknown"."""
        return duration if self.is_timed and duration and duration > 1 else self.period

    def ticks(self, seconds: float | Fraction) -> int:
        return round(seconds / self.time_base)


@dataclass
class Faults:
    """What reading has met. Each is None, or the evidence."""

    cut: str | None = None
    damage: str | None = None
    has_jumped: bool = False
    unlike: set[int] = field(default_factory=set)
    """The streams that are coded differently from one file of a playlist to the next."""
    cut_stills: set[int | None] = field(default_factory=set)
    """The times of those that decode all the same."""


def time_of(packet: Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts


def reordering(stream: av.stream.Stream | None) -> int:
    """By how many frames showing lags behind decoding."""
    return stream.cctx.reorder_depth if isinstance(stream, av.VideoStream) else 0


class SplicedClock:
    """Where the video's clock jumps, moves what follows to where the last part ended."""

    def __init__(self, track: Track) -> None:
        self.shift = 0
        self._track = track
        self._is_broadcast = track.is_broadcast
        # Without decoding times, a step back must be longer than any reordering.
        self._back = track.ticks(0.1 if self._is_broadcast else 1)
        self._forward = track.ticks(_JUMP_SECONDS)
        self._last: int | None = None
        self._decoded_until = self._shown_until = -(1 << 62)
        self._sound: Counter[int] = Counter()
        """For each audio stream, the ticks that it has played since the last picture."""

    def hear(self, packet: Packet) -> None:
        seconds = (packet.duration or 0) * float(packet.time_base)
        self._sound[packet.stream_index] += self._track.ticks(seconds)

    def place(self, packet: Packet) -> None:
        pts, dts = packet.pts, packet.dts
        shown = time_of(packet)
        if shown is None:
            return
        decoded = dts if self._is_broadcast and dts is not None else shown
        if self._last is not None and (
            decoded < self._last - self._back or self._leaps(shown + self.shift - self._shown_until)
        ):
            self.shift = max(self._decoded_until - decoded, self._shown_until - shown)
        self._last = decoded
        self._sound.clear()
        duration = self._track.shown_for(packet.duration)
        self._decoded_until = decoded + self.shift + duration
        self._shown_until = max(self._shown_until, shown + self.shift + duration)
        if self.shift:
            _move(packet, pts, dts, self.shift)

    def _leaps(self, step: int) -> bool:
        # If the sound played on, the picture only dropped out for a while.
        is_dropout = 2 * max(self._sound.values(), default=0) > step
        return self._is_broadcast and step > self._forward and not is_dropout


def _move(packet: Packet, pts: int | None, dts: int | None, ticks: int) -> None:
    packet.pts = None if pts is None else pts + ticks
    packet.dts = None if dts is None else dts + ticks


def demux(
    container: InputContainer,
    track: Track,
    clock: SplicedClock,
    faults: Faults,
    others: Collection[int] = (),
) -> Iterator[Packet]:
    """The video's packets, moved by `clock`, and those of `others` as they are."""
    heard = {stream.index for stream in container.streams.audio if track.is_broadcast}
    wanted = {track.index, *others, *heard}
    for stream in container.streams:
        if stream.index not in wanted:
            stream.discard = Discard.all
    # An MP4's edit list makes hidden frames overlap others, and its clock cannot jump.
    may_jump = track.is_timed and track.container != "mov"
    # AVI gives only the times of decoding, and a frame is shown as many later as are reordered.
    delay = reordering(container.streams[track.index]) * track.period * (track.container == "avi")
    packets = container.demux(tuple(wanted))
    if track.container == "concat":
        playlist = track.input.path, len(container.streams)
        packets = concatenated.as_in_their_files(packets, *playlist, faults.unlike.add)
    try:
        for packet in packets:
            beat()
            if not packet.size:
                continue
            if packet.stream_index == track.index:
                if delay:
                    _move(packet, packet.pts, packet.dts, -delay)
                if may_jump:
                    clock.place(packet)
                    faults.has_jumped |= clock.shift != 0
            elif packet.stream_index in heard:
                clock.hear(packet)
            # In a transport stream a bad packet was lost on the way; elsewhere the file ends in it.
            if packet.is_corrupt and track.container not in ("mpegts", "hls"):
                faults.cut = faults.cut or "it ends within a packet"
            if packet.stream_index == track.index or packet.stream_index in others:
                yield packet
    except av.FFmpegError as error:
        faults.cut = faults.cut or f"it cannot be read to its end: {error.strerror}"


def seek(container: InputContainer, track: Track, time: int | None) -> bool:
    """To about that time, if the input allows it and it lies past the start."""
    if time is None or time <= track.start or not track.can_seek:
        return False
    try:
        container.seek(time, stream=container.streams[track.index])
    except (av.FFmpegError, OverflowError):
        return False
    return True


def margins(track: Track) -> Iterator[int]:
    """Ever longer ways back, for a start that proves to be too late."""
    yield 0
    margin = max(track.ticks(1), 1)
    while True:
        yield margin
        margin *= 4


def video_packets(track: Track, start: int | None, faults: Faults) -> Generator[Packet]:
    """From the last key frame at or before `start`. Each leads to its stream and its decoder."""
    for margin in margins(track):
        with track.input.open() as container:
            has_sought = seek(container, track, None if start is None else start - margin)
            packets = demux(container, track, SplicedClock(track), faults)
            if start is None or track.is_bare:
                yield from packets
                return
            run_up, is_in_time = _run_up(packets, start)
            # In MPEG-TS, for one, a seek lands anywhere.
            if is_in_time or not has_sought:
                yield from chain(run_up, packets)
                return


def _run_up(packets: Iterator[Packet], start: int) -> tuple[Iterator[Packet], bool]:
    """Reads up to `start`. Gives what came since the last key frame, and whether there was one."""
    kept: list[Packet] = []
    size, has_key = 0, False
    for packet in packets:
        time = time_of(packet)
        if packet.is_keyframe and time is not None and time <= start:
            kept, size, has_key = [], 0, True
        kept.append(packet)
        size += packet.size
        if (time is not None and time >= start) or size > _MOST_SKIPPED_BYTES:
            break
    return iter(kept), has_key
