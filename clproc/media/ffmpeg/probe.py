"""Learns an input's format by having ffmpeg decode one frame of it."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import batched, pairwise

from clproc.errors import ClprocError
from clproc.media.describing import DEFAULT_RATE, MAX_RATE, check_size
from clproc.media.ffmpeg import formats, process
from clproc.media.ffmpeg.contents import Contents, Stream, parse_contents, tag
from clproc.media.names import is_known_kind
from clproc.video.colour_tags import TAG_VALUES
from clproc.video.format import Mastering, VideoFormat, untagged
from clproc.video.rates import exact_rate, usual_rate

NO_TIME = -(2**63)

_SAMPLED_PACKETS = 16
_DISCARD_FLAG = 4
_NUMBER = r"(\d+\.\d+)"
_MASTERING = re.compile(
    "has_primaries:1 has_luminance:1 "
    + " ".join(rf"{point}\({_NUMBER},? ?{_NUMBER}\)" for point in ("r", "g", "b", "wp"))
    + f" min_luminance={_NUMBER}, max_luminance={_NUMBER}"
)
# What rides with the pictures and does not survive decoding, by the words that ffmpeg lists it in.
_RIDERS = {
    "Dolby Vision|DOVI": "Dolby Vision metadata",
    r"HDR10\+|2094-40": "HDR10+ metadata",
    "[Cc]losed [Cc]aptions": "closed captions",
    "[Ss]pherical": "360-degree projection",
    "[Ss]tereo ?3[Dd].*(side by side|top and bottom|alternate)": "3D layout tag",
    "ICC [Pp]rofile": "ICC profile",
}
_JUMPING_CLOCKS = ("mpegts", "mpeg", "hls", "ogg", "live_flv")
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}


@dataclass(frozen=True)
class Input:
    """How to make ffmpeg open something."""

    name: str
    path: str
    options: tuple[str, ...] = ()
    descriptors: tuple[int, ...] = ()
    """Those that ffmpeg must inherit."""

    def arguments(self, seek: int = 0) -> list[str]:
        """Times are then counted from `seek` seconds, and start at or before it."""
        seeking = ["-noaccurate_seek", "-ss", str(seek)] if seek else []
        return ["-protocol_whitelist", "file", *self.options, *seeking, "-i", f"file:{self.path}"]


@dataclass(frozen=True)
class Packet:
    """A line of ffmpeg's framecrc output."""

    time: int
    duration: int
    is_hidden: bool
    is_dated: bool
    """If not, `time` is when it is decoded."""


@dataclass(frozen=True)
class Probe:
    input: Input
    contents: Contents
    stream: Stream
    format: VideoFormat
    decoded_as: str
    """ffmpeg's name for the pixel format that its decoder gives."""
    time_base: Fraction
    first_time: Fraction
    """Seconds from the container's start to the first frame."""
    riders: list[str]
    """The names of what rides with the pictures and is lost in decoding."""
    is_uneven: bool
    """Whether the rate is known to vary by more than a phone's jitter."""

    @property
    def is_timed(self) -> bool:
        """Stills and bare bitstreams have no times of their own."""
        container = self.contents.container
        is_bare = container in ("h264", "hevc", "vvc", "obu", "av1", "m4v", "mjpeg", "mpegvideo")
        return not (is_bare or container == "image2" or container.endswith("_pipe"))

    def undecoded(self) -> "Probe":
        """For an ffmpeg that only copies packets: where an index says all, it starts sooner."""
        if self.contents.container != "mov" or any(s.is_cover for s in self.contents.streams):
            return self
        options = (*self.input.options, "-skip_frame:v", "all")
        return replace(self, input=replace(self.input, options=options))

    def clock_arguments(self, input_index: int) -> list[str]:
        """An output that makes every ffmpeg on this input count time alike.

        Where timestamps may jump, ffmpeg takes its zero, and mends the jumps, by whichever
        streams are in use. So the decoder also reads the audio, and the encoder the video.
        """
        if self.contents.container not in _JUMPING_CLOCKS:
            return []
        streams = [self.stream, *(s for s in self.contents.streams if s.channels)]
        maps = [word for s in streams for word in ("-map", f"{input_index}:{s.index}")]
        return [*maps, "-c", "copy", "-f", "null", "-"]


def parse_packet(line: bytes) -> Packet | None:
    """None for the header's lines."""
    if line.startswith(b"#"):
        return None
    _, dts, pts, duration, *rest = line.split(b",")
    flags = next((int(word[3:], 16) for word in rest if word.startswith(b" F=")), 0)
    time = int(dts) if int(pts) == NO_TIME else int(pts)
    return Packet(time, int(duration), bool(flags & _DISCARD_FLAG), int(pts) != NO_TIME)


def probe(source: Input) -> Probe:
    # A title or a file name can imitate any line of the log, but not one that bears this name.
    witness = f"showinfo@{os.urandom(6).hex()}"
    # A message with no newline, as on an odd rotation, takes the name off the line after it.
    filters = f"{witness}=checksum=0,{witness}again=checksum=0"
    finished = process.run(
        [
            *("-thread_type", "slice", *source.arguments()),  # Frame threads would decode many.
            *("-map", "0:V:0", "-vf", filters, "-frames:v", "1"),
            *("-fps_mode", "passthrough", "-f", "null", "-"),
            *("-map", "0:V:0", "-c", "copy", "-frames:v", str(_SAMPLED_PACKETS)),
            *("-f", "framecrc", "pipe:1"),
        ],
        source.descriptors,
    )
    contents = parse_contents(finished.log)
    stream = contents.video
    remedy = "" if is_known_kind(source.name) else "; for raw video, give --size WxH"
    if not contents.container:
        raise ClprocError(f"{source.name} is not a readable video: {finished.failure}{remedy}")
    if stream is None:
        raise ClprocError(f"{source.name} has no video")
    if size := re.search(r", (\d+)x(\d+)", stream.details):
        check_size(int(size[1]), int(size[2]), source.name)
    decoder = _ALPHA_DECODERS.get(stream.codec)
    if decoder and tag(stream.tags, "alpha_mode") == "1" and decoder not in source.options:
        return probe(replace(source, options=(*source.options, f"-c:{stream.index}", decoder)))
    if stream.codec == "apng":  # Its frame threads wait for ever on a frame that fails to decode.
        source = replace(source, options=(*source.options, "-thread_type:v", "slice"))

    said = "\n".join(line.text for line in finished.log if witness in line.origin)
    if " fmt:" not in said:
        cause = finished.failure or "no frame of it decodes"
        raise ClprocError(f"cannot decode the video in {source.name}: {cause}{remedy}")
    # The first frame's fields win over those of any that followed it.
    fields = dict(reversed(re.findall(r"\b(\w+): *([\w/-]+)", re.sub("config out.*", "", said))))
    time_base = _ratio(fields["time_base"]) or 1 / DEFAULT_RATE
    gaps = _gaps(finished.output, time_base)
    rate = _rate(_ratio(fields["frame_rate"]), gaps)
    side_data = "\n".join([*re.findall("side data - (.*)", said), *stream.side_data])
    riders = [name for words, name in _RIDERS.items() if re.search(words, side_data)]
    video = _with_hdr_metadata(_video_format(fields, rate, stream), side_data)
    is_uneven = _is_uneven(rate, gaps, stream, contents)
    first = int(fields["pts"]) * time_base if fields["pts"].isdigit() else Fraction(0)
    if stream.start is not None and contents.container in _JUMPING_CLOCKS:
        first += stream.start - contents.start  # This run counted from the video's own start.
    decoded_as = fields["fmt"]
    return Probe(source, contents, stream, video, decoded_as, time_base, first, riders, is_uneven)


def _ratio(text: str) -> Fraction | None:
    above, below = map(int, text.split("/"))
    return Fraction(above, below) if above > 0 and below > 0 else None


def _gaps(sample: bytes, time_base: Fraction) -> list[Fraction]:
    """The seconds between the first frames, shortest first."""
    packets = filter(None, map(parse_packet, sample.splitlines()))
    listed = [packet.time for packet in packets if packet.time != NO_TIME]
    times = sorted(set(listed))
    if len(listed) == _SAMPLED_PACKETS:
        del times[-_SAMPLED_PACKETS // 4 :]  # Frames between the last ones are yet to come.
    return sorted((later - earlier) * time_base for earlier, later in pairwise(times))


def _is_uneven(
    rate: Fraction, gaps: Sequence[Fraction], stream: Stream, contents: Contents
) -> bool:
    average = re.search(r", ([\d.]+) fps", stream.details)
    if average and contents.container == "mov":  # Only there is it measured over the whole file.
        return abs(float(average[1]) / rate - 1) > 0.01
    return any(abs(gap * rate - 1) > 0.25 for gap in gaps)


def _rate(guess: Fraction | None, gaps: Sequence[Fraction]) -> Fraction:
    """ffmpeg's guess is a rate on which all frames fall, which may be far above the real one."""
    typical = gaps[len(gaps) // 4 : len(gaps) - len(gaps) // 4]
    if len(typical) >= 4:
        measured = len(typical) / sum(typical, Fraction(0))
        if guess is None or guess > measured * Fraction(6, 5):
            guess = usual_rate(measured)
    if guess is None or guess > MAX_RATE:
        return DEFAULT_RATE
    return exact_rate(guess, tolerance=2e-6)


def _video_format(fields: dict[str, str], rate: Fraction, stream: Stream) -> VideoFormat:
    width, height = map(int, fields["s"].split("x"))
    orders = {"T": "tff", "B": "bff", "P": _listed_order(stream)}
    said = {
        "matrix": fields.get("color_space"),
        "range": "pc" if fields["fmt"].startswith("yuvj") else fields.get("color_range"),
        "primaries": fields.get("color_primaries"),
        "transfer": fields.get("color_trc"),
        "chroma_loc": fields.get("cl"),
        "field_order": orders.get(fields["i"]),
    }
    video = untagged(width, height, formats.nearest(fields["fmt"]), rate)
    for name, text in said.items():
        # Another thread's line can follow a value with nothing between them.
        if values := [value for value in TAG_VALUES[name] if (text or "").startswith(value)]:
            video = video.tagged(**{name: max(values, key=len)})
    sar = _ratio(fields["sar"])
    return video.tagged(sar=sar) if sar else video


def _listed_order(stream: Stream) -> str | None:
    """For frames that decode as progressive, as all do in a codec that has no field coding."""
    first = re.search(r"\b(top|bottom)( coded)? first", stream.details)
    if first and stream.codec in ("hevc", "vp8", "vp9", "av1"):
        return "tff" if first[1] == "top" else "bff"
    return "progressive" if "progressive" in stream.details else None


def _with_hdr_metadata(video: VideoFormat, side_data: str) -> VideoFormat:
    if match := _MASTERING.search(side_data):
        *points, darkest, brightest = map(float, match.groups())
        chromaticities = tuple((x, y) for x, y in batched(points, 2))
        video = replace(video, mastering=Mastering(chromaticities, darkest, brightest))
    if match := re.search(r"MaxCLL=(\d+), MaxFALL=(\d+)", side_data):
        video = replace(video, light_level=(int(match[1]), int(match[2])))
    return video
