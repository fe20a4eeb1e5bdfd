"""What a container holds, as plain values."""

import re
from dataclasses import dataclass
from fractions import Fraction

import av
from av.container import InputContainer
from av.stream import Disposition


@dataclass(frozen=True)
class Stream:
    index: int
    kind: str
    """video, audio, subtitle, data, attachment or unknown."""
    codec: str
    id: int
    """Its number in the container: in MPEG-TS, its PID."""
    tags: dict[str, str]
    start: Fraction | None
    """In seconds on the container's clock."""
    frames: int
    """As the container states it, or 0."""
    is_cover: bool
    is_tile: bool
    has_decoder: bool
    channels: int = 0
    """0 for audio that is declared, and of which nothing has come."""
    layout: str = ""
    sample_format: str = ""

    @property
    def language(self) -> str | None:
        return tag(self.tags, "language")

    @property
    def label(self) -> str:
        if self.is_cover:
            return "cover picture"
        if self.kind == "attachment":
            return f"attachment {tag(self.tags, 'filename') or self.index}"
        return f"{self.kind} track {self.index} ({self.codec})"


@dataclass(frozen=True)
class Chapter:
    start: float
    end: float
    tags: dict[str, str]


@dataclass(frozen=True)
class Contents:
    container: str
    """The first of the demuxer's names: mov for MP4 too, matroska for WebM too."""
    start: Fraction
    duration: Fraction | None
    tags: dict[str, str]
    streams: list[Stream]
    chapters: list[Chapter]

    @property
    def video(self) -> Stream | None:
        return next((s for s in self._shown() if s.kind == "video" and not s.is_cover), None)

    @property
    def others(self) -> list[Stream]:
        """All streams but the video, and those that only restate the timecode or chapters."""
        restating = ("tmcd", "text") if self.chapters else ("tmcd",)
        return [
            stream
            for stream in self._shown()
            if stream is not self.video
            and not (stream.kind == "data" and stream.codec in restating)
        ]

    @property
    def is_heif(self) -> bool:
        return re.search("mif1|msf1", self.tags.get("compatible_brands", "")) is not None

    def tag_anywhere(self, name: str) -> str | None:
        """Containers differ in where they keep a timecode, or a reel's name."""
        places = [self.tags, *(stream.tags for stream in self.streams)]
        return next(filter(None, (tag(tags, name) for tags in places)), None)

    def _shown(self) -> list[Stream]:
        """An animated AVIF or HEIC also holds a still, for programs that cannot play it."""
        if self.is_heif and any(s.kind == "video" and s.frames > 1 for s in self.streams):
            return [s for s in self.streams if s.kind != "video" or s.frames > 1]
        return self.streams


def tag(tags: dict[str, str], name: str) -> str | None:
    """Matroska writes the names in capitals."""
    return next((value for key, value in tags.items() if key.lower() == name), None)


def fraction(ratio: av.AVRational | Fraction | None) -> Fraction | None:
    """None for FFmpeg's ways of saying "unknown"."""
    if ratio is None or ratio.numerator <= 0 or ratio.denominator <= 0:
        return None
    return Fraction(ratio.numerator, ratio.denominator)


def _codec(stream: av.stream.Stream) -> str:
    if stream.cctx:
        return stream.cctx.codec.canonical_name
    if stream.type == "data":
        # PyAV does not give a data track's four-letter code, but what these two hold shows it.
        if stream.name is None and "timecode" in stream.metadata:
            return "tmcd"
        if stream.name == "bin_data" and not stream.disposition:
            return "text"
        return stream.name or stream.metadata.get("handler_name", "unknown")
    return "none" if stream.type == "attachment" else stream.name or "unknown"


def _stream(stream: av.stream.Stream) -> Stream:
    tick, context = fraction(stream.time_base), stream.cctx
    sound = context if isinstance(context, av.AudioCodecContext) and context.sample_rate else None
    return Stream(
        stream.index,
        stream.type,
        _codec(stream),
        stream.id,
        dict(stream.metadata),
        stream.start_time * tick if tick and stream.start_time is not None else None,
        stream.frames,
        is_cover=bool(stream.disposition & Disposition.attached_pic),
        is_tile=stream.type == "video" and bool(stream.disposition & Disposition.dependent),
        has_decoder=context is not None,
        channels=sound.channels if sound else 0,
        layout=sound.layout.name if sound else "",
        sample_format=sound.format.name if sound and sound.format else "",
    )


def read_contents(container: InputContainer) -> Contents:
    streams = [_stream(stream) for stream in container.streams]
    rounded = Fraction(container.start_time or 0, av.time_base)
    starts = (stream.start for stream in streams if stream.start is not None)
    chapters = [
        Chapter(float(one["start"] * tick), float(one["end"] * tick), one.get("metadata", {}))
        for one in container.chapters()
        if (tick := fraction(one["time_base"]))
    ]
    return Contents(
        container.format.name.split(",")[0],
        next((start for start in starts if abs(start - rounded) * av.time_base < 1), rounded),
        Fraction(container.duration, av.time_base) if container.duration else None,
        dict(container.metadata),
        streams,
        chapters,
    )
