"""Decides whether each audio track is copied or converted, and keeps it in step either way."""

import math
import re
from collections.abc import Sequence

from clproc.errors import UsageError
from clproc.media.decoding.contents import Stream
from clproc.media.decoding.sound import Sound
from clproc.media.decoding.source import DecodedSource
from clproc.media.decoding.survey import Course
from clproc.media.destination import Request
from clproc.media.ffmpeg.containers import PCM, QUICKTIME, Container
from clproc.media.ffmpeg.encoder_args import Option
from clproc.media.ffmpeg.encoders import audio_encoder
from clproc.media.ffmpeg.process import seconds_text

# These lose nothing when they are encoded again, which cuts them to the sample.
_LOSSLESS = PCM | {"flac", "alac", "wavpack", "tta"}
_BITS_A_CHANNEL = {"aac": 96_000, "libopus": 80_000, "libvorbis": 96_000, "wmav2": 96_000}
_FIXED_BIT_RATES = {"ac3": 448_000, "eac3": 640_000, "libmp3lame": 256_000, "mp2": 384_000}
_MOST_CHANNELS = {
    **dict.fromkeys(("aac", "alac", "flac", "libopus", "libvorbis"), 8),
    **dict.fromkeys(("ac3", "eac3"), 6),
    **dict.fromkeys(("libmp3lame", "mp2", "wmav2"), 2),
}
# Opus knows 5.1 only with back speakers, and most decoders call them side speakers.
_OPUS_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
_AUDIO_OPTIONS = ("ac", "ar", "ch_layout", "channel_layout", "sample_fmt")
_MUXING_OPTIONS = ("disposition", "metadata", "map_metadata", "tag", "bsf")
# Silence fills each gap, and the wait for a late start; overlaps are cut.
_ON_THE_CLOCK = "aresample=async=1:min_hard_comp=0.01:first_pts=0"
_UNHEARD_SECONDS = 0.006

# Containers that play their audio straight through from the start, whatever its times.
_UNTIMED = ("avi", "mxf", "dv", "ogg")
ENDING_WITH_AUDIO = ("mxf", "dv")
"""They hold only those frames that have sound, and only that sound which has frames."""


class Audio:
    def __init__(self, request: Request, source: DecodedSource, container: Container) -> None:
        self._request, self._source, self._container = request, source, container
        self._muxer = container.muxer
        self._is_trimmed = source.window.first is not None
        self._is_cut = self._is_trimmed or source.speed != 1
        self._closes_gaps = self._muxer in _UNTIMED or (
            self._muxer in QUICKTIME and source.probe.track.container != "mov"
        )

    def depends_on_course(self, stream: Stream) -> bool:
        """Whether only a pass over its packets can tell that a copy would stay in step."""
        is_lossy = stream.codec in self._container.audio - _LOSSLESS
        return self._closes_gaps and (is_lossy or self._request.options.audio == "copy")

    def options(self, stream: Stream, course: Course, given: Sequence[Option]) -> dict[str, str]:
        """For its output stream. `given` are the user's own for that."""
        said = {option.name: option.value for option in given if _shapes_audio(option)}
        choice = said.pop("c", self._request.options.audio)
        if choice == "copy":
            self._check_copy(stream, course, said)
            return self._copied()
        if choice != "auto":
            return self._encoded(stream, course, self._chosen_encoder(choice), said)
        reason = self._why_not_copied(stream, course)
        if stream.codec in self._container.audio:
            is_moved = self._is_cut or self._closes_gaps or reason or said
            if stream.codec in _LOSSLESS and is_moved:
                return self._encoded(stream, course, stream.codec, said)
            if not (reason or said):
                return self._copied()
        is_lossless = self._request.options.lossless
        encoder = self._container.audio_encoders[-1 if is_lossless else 0]
        if encoder == "flac" and is_lossless and stream.sample_format.startswith("flt"):
            encoder = "pcm_f32le"  # FLAC holds 24 bits, and so not all that floats do.
        because = f", since {reason}" if reason else ""
        self._request.messages.note(f"{stream.label} is converted to {encoder}{because}")
        return self._encoded(stream, course, encoder, said)

    def _why_not_copied(self, stream: Stream, course: Course) -> str | None:
        if self._source.speed != 1:
            return "its speed changes"
        if len({sound.family for sound in course.sounds}) > 1:
            return "its codec changes"
        if len(course.sounds) > 1 and self._muxer not in ("mpegts", "vob"):
            return "its channels or its sample rate change"
        if course.sounds and not stream.channels:
            return "it starts long after the video"
        if course.has_gaps and self._closes_gaps:
            return "it has gaps"
        is_late = self._is_trimmed or abs(course.start or 0) > _UNHEARD_SECONDS
        if self._muxer in _UNTIMED and is_late and stream.codec not in _LOSSLESS:
            return "it does not start with the video"
        return None

    def _check_copy(self, stream: Stream, course: Course, said: dict[str, str]) -> None:
        if stream.codec not in self._container.audio and self._muxer == "webm":
            raise UsageError(f"WebM cannot hold {stream.codec} audio; leave out --audio copy")
        if self._source.speed != 1:
            raise UsageError("--audio copy cannot follow the speed that --fps sets; drop one")
        if said:
            raise UsageError(f"--encoder-args -{min(said)} cannot change audio that is copied")
        if len(course.sounds) > 1 and (reason := self._why_not_copied(stream, course)):
            raise UsageError(f"{stream.label} cannot be copied, since {reason}; leave out --audio")
        is_late = self._muxer in _UNTIMED and abs(course.start or 0) > 4 * _UNHEARD_SECONDS
        if is_late or (course.has_gaps and self._closes_gaps):
            self._request.messages.warn(
                f"{stream.label} has gaps or starts late, so its copy in {self._request.name} "
                "may be out of step; without --audio copy it is filled with silence"
            )

    def _chosen_encoder(self, choice: str) -> str:
        encoder = audio_encoder(choice)
        if self._request.options.lossless and encoder not in _LOSSLESS:
            raise UsageError(f"--lossless never makes audio lossy; drop it, or --audio {choice}")
        if self._muxer == "webm" and encoder not in ("libopus", "libvorbis"):
            raise UsageError(f"WebM cannot hold {choice} audio; use --audio opus")
        return encoder

    def _copied(self) -> dict[str, str]:
        if not self._is_trimmed:
            return {"c": "copy"}
        # An edit list hides the packets that warm the decoder up, so the cut is to the sample.
        has_edit_list = self._muxer in QUICKTIME
        early = "lte(pts+2*duration,0)" if has_edit_list else "lt(pts,0)"
        filters = [f"noise=amount=0:drop='{early}'"]
        if has_edit_list and (length := self._source.window.length):
            left = f"{seconds_text(length)}/TB-PTS"
            filters += [f"setts=pts=PTS:dts=DTS:duration='min(DURATION,{left})'"]
        return {"c": "copy", "bsf": ",".join(filters)}

    def _encoded(
        self, stream: Stream, course: Course, encoder: str, said: dict[str, str]
    ) -> dict[str, str]:
        widest = widest_sound(course) or stream
        own, layout = widest.channels, widest.layout
        filters = [*self._timing(), *_relabelling(own, layout, encoder)]
        filters += [said["filter"]] if "filter" in said else []
        if encoder == "libopus":
            # A layout with no place for the low-frequency channel would drop it.
            has_lfe = re.match(r"\d\.1", layout) and "ac" not in said
            layouts = [name for name in _OPUS_LAYOUTS if name.endswith(".1") or not has_lfe]
            filters += [f"aformat=channel_layouts={'|'.join(layouts)}"]
        options = {"c": encoder, "filter": ",".join(filters)}
        most = 2 if self._muxer == "dv" else _MOST_CHANNELS.get(encoder, own)
        channels = int(said["ac"]) if said.get("ac", "").isdecimal() else min(own, most)
        if "ac" not in said and (channels < own or self._muxer == "dv"):
            options["ac"] = str(most)
        if "ac" not in said and channels < own:
            self._request.messages.warn(
                f"{encoder} holds {channels} channels, so the {own} of {stream.label} "
                "are mixed down; .mkv keeps them all"
            )
        bits = _FIXED_BIT_RATES.get(encoder) or _BITS_A_CHANNEL.get(encoder, 0) * channels
        if bits and said.keys().isdisjoint(("b", "q")):
            options["b"] = str(bits)
        if self._muxer in ENDING_WITH_AUDIO:
            options["ar"] = "48000"
        return {
            name: value for name, value in options.items() if name not in said.keys() - {"filter"}
        }

    def _timing(self) -> list[str]:
        length, speed = self._source.window.length, self._source.speed
        filters = []
        if self._is_trimmed:
            filters += [f"atrim=start=0{f':end={seconds_text(length)}' if length else ''}"]
        filters += [_ON_THE_CLOCK]
        if speed != 1:
            steps = max(math.ceil(abs(math.log2(speed))), 1)  # One step may halve or double.
            filters += [f"atempo={float(speed) ** (1 / steps):.12f}"] * steps
        if self._muxer in ENDING_WITH_AUDIO:
            whole = self._source.duration and self._source.lead + self._source.duration + 1
            filters += [f"apad=whole_dur={seconds_text(whole)}" if whole else "apad"]
        return filters


def widest_sound(course: Course) -> Sound | None:
    """What holds every part of a track that changes."""
    if not course.sounds:
        return None
    return max(course.sounds)._replace(rate=max(sound.rate for sound in course.sounds))


def _shapes_audio(option: Option) -> bool:
    if option.specifier:
        return option.name not in _MUXING_OPTIONS
    return option.name in _AUDIO_OPTIONS


def _relabelling(channels: int, layout: str, encoder: str) -> list[str]:
    """A camera calls a mono track "left", say, and encoders know only the usual layouts."""
    if "channels (" not in layout or encoder in PCM or channels > _MOST_CHANNELS["aac"]:
        return []
    return [f"pan={channels}c|" + "|".join(f"c{n}=c{n}" for n in range(channels))]
