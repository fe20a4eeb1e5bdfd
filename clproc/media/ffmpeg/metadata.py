"""Decides which of an input's tags the output gets."""

import re
from collections.abc import Sequence
from fractions import Fraction

from clproc.media.decoding.contents import Stream
from clproc.media.decoding.source import DecodedSource
from clproc.media.destination import Request
from clproc.media.ffmpeg.containers import Container
from clproc.video import timecode

_LOCATION = re.compile(r"(^|[._ -])(location|gps|xyz|latitude|longitude)|iso6709", re.IGNORECASE)
# XMP and the like hold the position inside their value.
_MAY_HOLD_LOCATION = re.compile(r"xmp|exif", re.IGNORECASE)
# They describe the input's own file or encoding, and would be untrue of the output.
_STALE = re.compile(
    r"(major_brand|minor_version|compatible_brands|encoder|encoder_options|vendor_id|alpha_mode"
    r"|operational_pattern_ul|(generation_|product_)?uid|\w+_package_umid|application_platform"
    r"|(product|toolkit)_version_num|product_(name|version)|company_name|software"
    r"|rotate|stereo_mode|timecode|duration|bps|number_of_\w+|_statistics_\w+)(-\w+)?",
    re.IGNORECASE,
)
_MP4_TAGS = frozenset(
    {"title", "artist", "album_artist", "composer", "album", "date", "comment", "genre"}
    | {"copyright", "grouping", "lyrics", "description", "synopsis", "show", "episode_id"}
    | {"network", "keywords", "track", "disc", "creation_time", "location"}
)
_MOV_TAGS = frozenset(
    {"title", "artist", "album", "date", "comment", "genre", "copyright", "keywords"}
    | {"make", "model", "creation_time", "location"}
)


class Metadata:
    """The arguments that copy tags from the encoder's input 1."""

    def __init__(
        self,
        request: Request,
        source: DecodedSource,
        container: Container,
        kept: Sequence[Stream],
        rate: Fraction,
    ) -> None:
        self._request = request
        self._choice = request.options.metadata
        self.arguments: list[str] = []
        self.dropped: list[str] = []
        contents = source.probe.contents
        copied = self._copy("g", "g", contents.tags)
        for number, stream in enumerate([source.probe.stream, *kept]):
            if stream.kind == "attachment":  # It is nothing without its name and type.
                self.arguments += [f"-map_metadata:s:{number}", f"1:s:{stream.index}"]
                continue
            self._copy(f"s:{number}", f"s:{stream.index}", stream.tags)
            if stream.language:
                self.arguments += [f"-metadata:s:{number}", f"language={stream.language}"]

        known = {"mp4": _MP4_TAGS, "mov": _MOV_TAGS}.get(container.muxer)
        plain = {re.sub(r"-[a-z]{3}$", "", key.lower()) for key in copied}
        self.needs_free_tags = known is not None and not plain <= known
        """Whether MP4 must write them under their own names, which fewer programs read."""
        if copied and "metadata" not in container.holds:
            self.dropped.append(f"metadata ({', '.join(copied[:3])})")

        if (reel := contents.tag_anywhere("reel_name")) and self._choice != "none":
            # MOV keeps it in the timecode track, which is made anew from the video's tags.
            place = "g" if container.muxer == "mxf" else "s:0"
            self.arguments += [f"-metadata:{place}", f"reel_name={reel}"]
        if (start := contents.tag_anywhere("timecode")) and self._choice != "none":
            label = timecode.moved(start, source.probe.format.rate, source.window.origin, rate)
            if label and "timecode" in container.holds:
                self.arguments += ["-metadata:g", f"timecode={label}"]
            else:
                self.dropped.append("timecode")

    def _copy(self, to: str, origin: str, tags: dict[str, str]) -> list[str]:
        """Returns the names of the tags that are copied."""
        if self._choice == "none":
            self.arguments += [f"-map_metadata:{to}", "-1"]
            return []
        self.arguments += [f"-map_metadata:{to}", f"1:{origin}"]
        copied = []
        if ";" in (made := tags.get("creation_time", "")):
            # MP4 has two places for it, and ffmpeg joins them into what no muxer can parse.
            self.arguments += [f"-metadata:{to}", f"creation_time={made.split(';')[0]}"]
        for key in tags:
            is_private = _LOCATION.search(key) or _MAY_HOLD_LOCATION.search(key)
            if is_private and self._choice != "keep":
                self._request.messages.warn(
                    f"{self._request.name} does not keep the input's GPS location; "
                    "--metadata keep would"
                )
            elif not _STALE.fullmatch(key):
                copied.append(key)
                continue
            self.arguments += [f"-metadata:{to}", f"{key}="]
        return copied
