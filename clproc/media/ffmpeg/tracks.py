"""Carries an input's audio, subtitles, attachments and chapters over to the encoder's output."""

import math
import re
from fractions import Fraction

from clproc.errors import UsageError
from clproc.media.decoding.contents import Stream
from clproc.media.decoding.source import DecodedSource
from clproc.media.destination import Request
from clproc.media.ffmpeg.containers import PCM, TEXT_SUBTITLES, Container
from clproc.media.ffmpeg.encoders import audio_encoder

# These lose nothing when they are encoded again, which cuts them to the sample.
_LOSSLESS_AUDIO = PCM | {"flac", "alac", "wavpack", "tta"}
_BITS_A_CHANNEL = {"aac": 96_000, "libopus": 80_000, "libvorbis": 96_000, "wmav2": 96_000}
_FIXED_BIT_RATES = {"ac3": 448_000, "eac3": 640_000, "libmp3lame": 256_000, "mp2": 384_000}
_MOST_CHANNELS = {
    **dict.fromkeys(("aac", "alac", "flac", "libopus", "libvorbis"), 8),
    **dict.fromkeys(("ac3", "eac3"), 6),
    **dict.fromkeys(("libmp3lame", "mp2", "wmav2"), 2),
}
# Opus knows 5.1 only with back speakers, and most decoders call them side speakers.
_OPUS_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")
_SEEK_MARGIN_SECONDS = 20
"""Audio may be stored ahead of its video, and a subtitle may have been on screen for a while."""


class Tracks:
    """The arguments that make the source the encoder's input 1, and map its streams."""

    def __init__(self, request: Request, source: DecodedSource, container: Container) -> None:
        self._request = request
        self._source = source
        self._container = container
        self._is_trimmed = source.window.first is not None
        self.kept: list[Stream] = []
        self.dropped = list(source.probe.riders)
        self.mapping: list[str] = []
        contents = source.probe.contents
        for stream in contents.others:
            if stream.kind != "audio" or request.options.audio != "none":
                self._add(stream)
        keeps_chapters = "chapters" in container.holds and source.speed == 1
        self.mapping += ["-map_chapters", "1" if keeps_chapters else "-1"]
        if contents.chapters and not keeps_chapters:
            self.dropped.append("chapters")
        if source.window.length:
            self.mapping += ["-t", _seconds(source.window.length / source.speed)]

    def input_arguments(self) -> list[str]:
        window = self._source.window
        seek = max(window.seek - _SEEK_MARGIN_SECONDS, 0)
        options = ["-itsoffset", _seconds(seek - window.origin)] if self._is_trimmed else []
        if window.length:
            # Otherwise it would read on to the end, waiting for a subtitle that never comes.
            options += ["-t", _seconds(window.origin + window.length + _SEEK_MARGIN_SECONDS)]
        return [*options, *self._source.probe.undecoded().input.arguments(seek)]

    def _add(self, stream: Stream) -> None:
        holds = self._container.holds
        options = None
        if stream.kind == "audio":
            options = self._audio(stream)
        elif stream.kind == "subtitle":
            options = self._subtitle(stream)
        elif stream.kind == "attachment" and "attachments" in holds:
            options = {"c": "copy"}
        elif stream.is_cover and "cover" in holds and stream.codec in ("mjpeg", "png"):
            options = {"c": "copy", "disposition": "attached_pic"}
        if options is None:
            self.dropped.append(stream.label)
            return
        self.kept.append(stream)
        self.mapping += ["-map", f"1:{stream.index}"]
        for option, value in options.items():
            self.mapping += [f"-{option}:{len(self.kept)}", value]

    def _audio(self, stream: Stream) -> dict[str, str] | None:
        container, choice = self._container, self._request.options.audio
        if not stream.channels or not container.audio_encoders:
            return None
        if choice == "copy":
            if stream.codec not in container.audio and container.muxer == "webm":
                raise UsageError(f"WebM cannot hold {stream.codec} audio; leave out --audio copy")
            if self._source.speed != 1:
                raise UsageError("--audio copy cannot follow the speed that --fps sets; drop one")
            return self._copied_audio()
        if choice != "auto":
            return self._encoded_audio(stream, self._chosen_encoder(choice))
        is_playable = stream.codec in container.audio
        is_cut = self._is_trimmed or self._source.speed != 1
        if is_playable and is_cut and stream.codec in _LOSSLESS_AUDIO:
            return self._encoded_audio(stream, stream.codec)
        if is_playable and self._source.speed == 1:
            return self._copied_audio()
        encoder = container.audio_encoders[-1 if self._request.options.lossless else 0]
        if encoder == "flac" and self._request.options.lossless:
            encoder = _exact_pcm(stream) or encoder
        self._request.messages.note(f"{stream.label} is converted to {encoder}")
        return self._encoded_audio(stream, encoder)

    def _chosen_encoder(self, choice: str) -> str:
        encoder = audio_encoder(choice)
        if self._request.options.lossless and encoder not in _LOSSLESS_AUDIO:
            raise UsageError(f"--lossless never makes audio lossy; drop it, or --audio {choice}")
        if self._container.muxer == "webm" and encoder not in ("libopus", "libvorbis"):
            raise UsageError(f"WebM cannot hold {choice} audio; use --audio opus")
        return encoder

    def _copied_audio(self) -> dict[str, str]:
        if not self._is_trimmed:
            return {"c": "copy"}
        # An edit list hides the packets that warm the decoder up, so the cut is to the sample.
        has_edit_list = self._container.muxer in ("mp4", "mov")
        early = "lte(pts+2*duration,0)" if has_edit_list else "lt(pts,0)"
        filters = [f"noise=amount=0:drop='{early}'"]
        if has_edit_list and (length := self._source.window.length):
            filters += [f"setts=pts=PTS:dts=DTS:duration='min(DURATION,{_seconds(length)}/TB-PTS)'"]
        return {"c": "copy", "bsf": ",".join(filters)}

    def _encoded_audio(self, stream: Stream, encoder: str) -> dict[str, str]:
        window, speed = self._source.window, self._source.speed
        filters = []
        if self._is_trimmed:
            end = f":end={_seconds(window.length)}" if window.length else ""
            filters += [f"atrim=start=0{end}"]
        if speed != 1:
            steps = max(math.ceil(abs(math.log2(speed))), 1)  # One step may halve or double.
            filters += [f"atempo={float(speed) ** (1 / steps):.12f}"] * steps
        if encoder == "libopus":
            # A layout with no place for the low-frequency channel would drop it.
            has_lfe = re.search(r" Hz, \d\.1", stream.details)
            layouts = [name for name in _OPUS_LAYOUTS if name.endswith(".1") or not has_lfe]
            filters += [f"aformat=channel_layouts={'|'.join(layouts)}"]
        options = {"c": encoder, **({"filter": ",".join(filters)} if filters else {})}
        channels = min(stream.channels, _MOST_CHANNELS.get(encoder, stream.channels))
        if channels < stream.channels:
            options["ac"] = str(channels)
            self._request.messages.warn(
                f"{encoder} holds {channels} channels, so the {stream.channels} of {stream.label} "
                "are mixed down; .mkv keeps them all"
            )
        if encoder in _BITS_A_CHANNEL:
            options["b"] = str(_BITS_A_CHANNEL[encoder] * channels)
        elif encoder in _FIXED_BIT_RATES:
            options["b"] = str(_FIXED_BIT_RATES[encoder])
        if self._container.muxer in ("mxf", "dv"):
            options["ar"] = "48000"
        return options

    def _subtitle(self, stream: Stream) -> dict[str, str] | None:
        container = self._container
        if self._source.speed != 1:
            return None
        if stream.codec in container.subtitles:
            options = {"c": "copy"}
        elif stream.codec in TEXT_SUBTITLES and container.subtitle_encoder:
            options = {"c": container.subtitle_encoder}
            if stream.codec in ("ass", "ssa"):
                self.dropped.append(f"layout of {stream.label}")
        else:
            return None
        if self._is_trimmed:
            length = self._source.window.length
            end = f"min(PTS+DURATION,{_seconds(length)}/TB)" if length else "PTS+DURATION"
            options["bsf"] = (
                "noise=amount=0:drop='lt(pts,0)*lte(pts+duration,0)',"
                f"setts=ts='max(PTS,0)':duration='{end}-max(PTS,0)'"
            )
        return options


def _exact_pcm(stream: Stream) -> str | None:
    """FLAC holds 24 bits, and so not all that a decoder of floats gives."""
    return "pcm_f32le" if ", flt" in stream.details else None


def _seconds(time: Fraction) -> str:
    return f"{float(time):.6f}"
