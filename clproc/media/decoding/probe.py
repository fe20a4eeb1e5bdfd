"""Learns what an input is, from its header, its first packets and one frame."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, islice, pairwise
from pathlib import Path
from statistics import median

import av
from av.container import InputContainer

from clproc.errors import ClprocError
from clproc.media.decoding import facts
from clproc.media.decoding.contents import Contents, Stream, fraction, read_contents, tag
from clproc.media.decoding.demuxer import (
    Faults,
    Input,
    Packet,
    SplicedClock,
    Track,
    demux,
    time_of,
    video_packets,
)
from clproc.media.decoding.fields import stated_order
from clproc.media.decoding.software import ALPHA_DECODERS, NO_PIXELS, Frame, decode, frames_from
from clproc.media.describing import DEFAULT_RATE, MAX_RATE, check_size
from clproc.media.playlists import files_behind
from clproc.video.format import VideoFormat
from clproc.video.rates import exact_rate, usual_rate

_SAMPLED_PACKETS = 16
_SAMPLED_BYTES = 32 << 20
_QUICKLY_READ_BYTES = 32 << 20
_CLOCK_SAMPLES = 64
_LAST_WITH_OLD_HQX = 63, 1
"""The libraries' version in FFmpeg 9.0."""


class Unsupported(ClprocError):
    """PyAV cannot read it, and the ffmpeg program may."""

    def __init__(self, cause: str, options: Sequence[str] | None, **tags: object) -> None:
        """`options` are for an ffmpeg that decodes it. None says that a copy of it may do."""
        super().__init__(cause)
        self.options = options
        self.tags = tags
        """Those that ffmpeg would lose."""


@dataclass(frozen=True)
class Probe:
    track: Track
    contents: Contents
    stream: Stream
    format: VideoFormat
    decoded_as: str
    """FFmpeg's name for the pixel format that the decoder gives."""
    framing: facts.Framing
    side_data: facts.SideData
    """That of the stream."""
    riders: list[str]
    """The names of what rides with the pictures and is lost in decoding."""
    is_dolby_only: bool
    first: int
    """The time of the first frame."""
    is_uneven: bool
    """Whether the rate is known to vary by more than a phone's jitter."""
    has_pulldown: bool
    """Whether it is film that is shown for three fields and for two in turn."""

    @property
    def zero(self) -> Fraction:
        """The second on the container's clock at which the input begins."""
        if not self.track.is_timed:
            return Fraction(0)
        return min(self.contents.start, self.first * self.track.time_base)


def probe(source: Input) -> Probe:
    try:
        container = source.open()
    except av.FFmpegError as error:
        raise Unsupported(str(error.strerror), None) from None
    with container:
        contents = read_contents(container)
        stream = _decodable_video(source, container, contents)
        video = container.streams[stream.index]
        assert isinstance(video, av.VideoStream)
        if video.cctx.width:
            check_size(video.cctx.width, video.cctx.height, source.name)
        track = _track(source, contents, stream, video)
        faults = Faults()
        packets = demux(container, track, SplicedClock(track), faults)
        sample: list[Packet] = []
        for packet in islice(packets, _SAMPLED_PACKETS if track.container != "image2" else 1):
            sample.append(packet)
            if len(sample) > _SAMPLED_PACKETS // 2 and packet.size * len(sample) > _SAMPLED_BYTES:
                break
        frame = _first_frame(track, sample, packets, faults)
        if frame is None:
            raise Unsupported(faults.damage or "no frame of it decodes", ())

        gaps = _gaps(sample, track, fraction(video.time_base) or track.time_base)
        film_rate = _film_rate(gaps)
        rate = film_rate or _rate(fraction(video.guessed_rate), gaps)
        if track.is_timed:
            track = replace(track, period=max(track.ticks(1 / rate), 1))
        # Only in an MP4 is the average measured over the whole file.
        average = fraction(video.average_rate) if track.container == "mov" else None
        is_uneven = (
            abs(average / rate - 1) > 0.01
            if average
            else any(abs(gap * rate - 1) > 0.25 for gap in gaps)
        )
        if _is_old_hqx(frame, video, [*stream.tags.values(), *contents.tags.values()]):
            track = replace(track, is_old_hqx=True)
        track = replace(track, can_seek=track.can_seek and _has_steady_clock(container, track))
        shown = _shown(frame, video, track, rate)
        return Probe(track, contents, stream, *shown, frame.time, is_uneven, bool(film_rate))


def probe_at(probed: Probe, time: int) -> Probe:
    """With the format that the stream has there: it can change only at a key frame."""
    track = probed.track
    with closing(video_packets(track, time, Faults())) as packets:
        for first in packets:
            for frame in decode(track, chain([first], packets), Faults(), threaded=False):
                assert isinstance(first.stream, av.VideoStream)
                video, name, framing, *_ = _shown(frame, first.stream, track, probed.format.rate)
                if video.hdr:  # Its metadata may come with the first frame alone.
                    mastering = video.mastering or probed.format.mastering
                    level = video.light_level or probed.format.light_level
                    video = replace(video, mastering=mastering, light_level=level)
                return replace(probed, format=video, decoded_as=name, framing=framing)
    return probed


def _first_frame(
    track: Track, sample: Sequence[Packet], rest: Iterator[Packet], faults: Faults
) -> Frame | None:
    """For its tags. Where it can, it spares the frames that a decoder would do before giving it."""
    times = [packet.pts for packet in sample if packet.pts is not None]
    is_whole = track.codec in ("h264", "hevc") and track.container in ("mov", "matroska")
    if not (is_whole and times and sample[0].pts == min(times) and not sample[0].is_discard):
        return next(decode(track, chain(sample, rest), faults, threaded=False), None)
    alone = decode(track, iter(sample[:1]), faults, threaded=False, options=NO_PIXELS)
    with closing(frames_from(track, None, faults)) as later:
        return next(chain(alone, later), None)


def _decodable_video(source: Input, container: InputContainer, contents: Contents) -> Stream:
    stream = contents.video
    if stream is None:
        raise ClprocError(f"{source.name} has no video")
    if not stream.has_decoder:
        raise Unsupported(f"there is no decoder for its codec, {stream.codec}", ())
    tile = next((each for each in contents.streams if each.is_tile), None)
    if tile and contents.is_heif and stream.frames <= 1:
        # ffmpeg joins the tiles, and on the way forgets their colour tags.
        said = container.streams.video[tile.index].cctx
        options = ["-colorspace", str(said.colorspace), "-color_range", str(said.color_range)]
        raise Unsupported("PyAV cannot join its tiles", options, **facts.colour_tags(said))
    return stream


def _track(source: Input, contents: Contents, stream: Stream, video: av.VideoStream) -> Track:
    track = Track(
        source,
        contents.container,
        stream.index,
        stream.codec,
        fraction(video.time_base) or 1 / DEFAULT_RATE,
        period=1,
        start=0,
        can_seek=contents.container != "concat",
        has_alpha_layer=stream.codec in ALPHA_DECODERS and tag(stream.tags, "alpha_mode") == "1",
    )
    if not track.is_timed:
        return replace(track, time_base=1 / DEFAULT_RATE, can_seek=not track.is_bare)
    period = track.ticks(1 / _rate(fraction(video.guessed_rate), ()))
    return replace(track, period=max(period, 1), start=video.start_time or 0)


def _is_old_hqx(frame: Frame, video: av.VideoStream, tags: Sequence[str]) -> bool:
    assert isinstance(frame.picture, av.VideoFrame)
    if video.cctx.profile != "DNXHR HQX" or frame.picture.format.name != "yuv422p10le":
        return False
    # MOV names the encoder and then the muxer; MXF gives FFmpeg's name and version apart.
    text = " ".join(tags)
    made = re.search(r"Lav[cf](\d+)\.(\d+)", text) or re.search(r"FFmpeg.*? (\d+)\.(\d+)\.", text)
    return made is not None and (int(made[1]), int(made[2])) <= _LAST_WITH_OLD_HQX


def _shown(
    frame: Frame, stream: av.VideoStream, track: Track, rate: Fraction
) -> tuple[VideoFormat, str, facts.Framing, facts.SideData, list[str], bool]:
    picture = frame.picture
    assert isinstance(picture, av.VideoFrame)
    check_size(picture.width, picture.height, track.input.name)
    of_stream: facts.SideData = {str(k): v for k, v in stream.cctx.coded_side_data.items()}
    data = facts.side_data(picture, of_stream)
    framing = facts.framing(data)
    video = facts.with_hdr_metadata(facts.shown_format(picture, frame.sar, framing, rate), data)
    video = facts.with_peak(video, picture)
    if order := stated_order(picture, track.codec, stream.cctx.field_order):
        video = video.tagged(field_order=order)
    is_dolby_only = facts.is_dolby_only(data, stream.cctx.codec_tag, video)
    return video, picture.format.name, framing, of_stream, facts.riders(data), is_dolby_only


def _gaps(sample: Sequence[Packet], track: Track, tick: Fraction) -> list[Fraction]:
    """The seconds between the first frames, shortest first."""
    if track.is_bare:
        return sorted(packet.duration * tick for packet in sample if packet.duration)
    times = sorted({time for packet in sample if (time := time_of(packet)) is not None})
    if len(sample) > _SAMPLED_PACKETS // 2:
        del times[-_SAMPLED_PACKETS // 4 :]  # Frames between the last ones are yet to come.
    return sorted((later - earlier) * tick for earlier, later in pairwise(times))


def _film_rate(gaps: Sequence[Fraction]) -> Fraction | None:
    """Of NTSC video whose frames last three fields and two in turn."""
    fields = [round(gap * Fraction(60000, 1001), 1) for gap in gaps]
    twos, threes = (sum(abs(each - n) <= Fraction(1, 10) for each in fields) for n in (2, 3))
    return Fraction(24000, 1001) if min(twos, threes) >= max(len(gaps) * 0.35, 2) else None


def _rate(guess: Fraction | None, gaps: Sequence[Fraction]) -> Fraction:
    """FFmpeg's guess is a rate on which all frames fall, which may be far above the real one."""
    typical = gaps[len(gaps) // 4 : len(gaps) - len(gaps) // 4]
    if len(typical) >= 4:
        measured = len(typical) / sum(typical, Fraction(0))
        if guess is None or guess > measured * Fraction(6, 5):
            guess = usual_rate(measured)
    if guess is None or guess > MAX_RATE:
        return DEFAULT_RATE
    return exact_rate(guess, tolerance=2e-6)


def _has_steady_clock(container: InputContainer, track: Track) -> bool:
    """A seek by time goes astray in a recording that was spliced."""
    if track.container == "hls":
        lists = (name for name in files_behind(track.input.path) if ".m3u" in name.lower())
        return not any(b"DISCONTINUITY" in Path(n).read_bytes() for n in lists if os.path.isfile(n))
    if track.container not in ("mpegts", "mpeg"):
        return True
    size = container.size or 0
    if size <= _QUICKLY_READ_BYTES:
        return False
    times: list[int] = []
    for sample in range(_CLOCK_SAMPLES):
        container.seek(size * sample // _CLOCK_SAMPLES, unsupported_byte_offset=True)
        packets = islice(demux(container, track, SplicedClock(track), Faults()), _SAMPLED_PACKETS)
        times += islice((packet.dts for packet in packets if packet.dts is not None), 1)
    steps = [later - earlier for earlier, later in pairwise(times)]
    return bool(steps) and min(steps) >= 0 and max(steps) <= 4 * median(steps) + track.ticks(10)
