"""What a container holds, read from the listing that ffmpeg logs when it opens one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from clproc.media.ffmpeg.process import LogLine

# The listing indents by depth, and tags lie deeper than these, so no tag can pass for one of them.
_INPUT = re.compile(r"Input #0, (\S+), from ")
_DURATION = re.compile(r"  Duration: (\d+):(\d\d):(\d\d\.\d+)")
_CHAPTER = re.compile(r"    Chapter #0:\d+: start (-?[\d.]+), end (-?[\d.]+)")
_STREAM = re.compile(
    r"(?:  |    )Stream #0:(?P<index>\d+)(?:\[(?P<id>0x[0-9a-f]+)\])?(?:\((?P<language>[^)]*)\))?"
    r": (?P<kind>\w+): (?P<details>(?P<codec>\w+).*)"
)
_TAG = re.compile(r" {4,}(\S.*?) *: (.*)", re.DOTALL)
_CHANNELS = {"mono": 1, "stereo": 2, "downmix": 2, "quad": 4, "hexagonal": 6, "octagonal": 8}


@dataclass
class Stream:
    index: int
    kind: str
    """video, audio, subtitle, data, attachment or unknown."""
    codec: str
    language: str | None
    details: str
    id: int = 0
    """Its number in the container: in MPEG-TS, its PID."""
    tags: dict[str, str] = field(default_factory=dict)
    side_data: list[str] = field(default_factory=list)

    @property
    def is_cover(self) -> bool:
        return "(attached pic)" in self.details

    @property
    def start(self) -> Fraction | None:
        return _start(self.details)

    @property
    def channels(self) -> int:
        """0 for audio that is declared and never comes, as broadcasts have."""
        match = re.search(r" Hz, (?:(\d+) channels|(\d+(?:\.\d+)+)|(\w+))", self.details)
        if match is None:
            return 0
        if match[3]:
            return _CHANNELS.get(match[3], 2)
        return sum(map(int, (match[1] or match[2]).split(".")))

    @property
    def label(self) -> str:
        if self.is_cover:
            return "cover picture"
        if self.kind == "attachment":
            return f"attachment {tag(self.tags, 'filename') or self.index}"
        fourcc = re.search(r"\((\w{4}) / 0x", self.details)
        codec = fourcc[1] if fourcc and self.kind == "data" else self.codec
        return f"{self.kind} track {self.index} ({codec})"


@dataclass
class Chapter:
    start: float
    end: float
    tags: dict[str, str] = field(default_factory=dict)


@dataclass
class Contents:
    container: str = ""
    """The first of the demuxer's names: mov for MP4 too, matroska for WebM too."""
    start: Fraction = Fraction(0)
    duration: Fraction | None = None
    tags: dict[str, str] = field(default_factory=dict)
    streams: list[Stream] = field(default_factory=list)
    chapters: list[Chapter] = field(default_factory=list)

    @property
    def video(self) -> Stream | None:
        """The stream that ffmpeg calls V:0."""
        return next((s for s in self.streams if s.kind == "video" and not s.is_cover), None)

    @property
    def others(self) -> list[Stream]:
        """All streams but the video, and those that only restate the timecode or chapters."""
        return [
            stream
            for stream in self.streams
            if stream is not self.video
            and "(tmcd / " not in stream.details
            and not (self.chapters and stream.kind == "data" and "(text / " in stream.details)
        ]

    @property
    def timecode(self) -> str | None:
        places = [self.tags, *(stream.tags for stream in self.streams)]
        return next(filter(None, (tag(tags, "timecode") for tags in places)), None)


def tag(tags: dict[str, str], name: str) -> str | None:
    """Matroska writes the names in capitals."""
    return next((value for key, value in tags.items() if key.lower() == name), None)


def _start(text: str) -> Fraction | None:
    match = re.search(r", start:? (-?\d+\.\d+)", text)
    return Fraction(match[1]) if match else None


def parse_contents(log: Iterable[LogLine]) -> Contents:
    contents = Contents()
    tags = contents.tags
    side_data: list[str] | None = None
    stream = None
    for text in (line.text for line in log if line.level == "info" and not line.origin):
        if not contents.container:
            if match := _INPUT.match(text):
                contents.container = match[1].split(",")[0]
        elif text.startswith(("Stream mapping:", "Output #")):
            break
        elif match := _DURATION.match(text):
            contents.duration = (int(match[1]) * 60 + int(match[2])) * 60 + Fraction(match[3])
            contents.start = _start(text) or Fraction(0)
        elif match := _CHAPTER.fullmatch(text):
            contents.chapters.append(Chapter(float(match[1]), float(match[2])))
            tags = contents.chapters[-1].tags
        elif match := _STREAM.fullmatch(text):
            kind, details = match["kind"].lower(), match["details"]
            stream = Stream(int(match["index"]), kind, match["codec"], match["language"], details)
            stream.id = int(match["id"] or "0", 16)
            tags, side_data = stream.tags, None
            # A stream is listed under each program that has it.
            if all(known.index != stream.index for known in contents.streams):
                contents.streams.append(stream)
        elif text.startswith(("  Program ", "  Stream group ")):
            tags, side_data = {}, None
        elif stream and text.strip() == "Side data:":
            side_data = stream.side_data
        elif side_data is not None:
            side_data.append(text.strip())
        elif (match := _TAG.fullmatch(text)) and not match[1].startswith(":"):
            tags[match[1]] = match[2]
    contents.streams.sort(key=lambda stream: stream.index)
    return contents
