"""Joins clproc's settings for an encoder and a muxer with those of `--encoder-args`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from clproc.media.ffmpeg.encoder_args import Option, video_options

_FLAG_SETS = ("flags", "movflags")
# ffmpeg leaves raw frames where they lie in their packets, and SIMD that expects them aligned
# then crashes, on some pictures only. A copy is aligned.
_ALIGNED = "copy"
_PALETTED = (
    "split[to_count][to_map];[to_count]palettegen=stats_mode=single[palette_made];"
    "[to_map][palette_made]paletteuse=new=1"
)


@dataclass(frozen=True)
class Settings:
    """Each option is in one place, so nothing depends on which of two ffmpeg would take."""

    video: dict[str, str]
    """For the video stream alone: clproc's own, as the user's have changed them."""
    muxer: dict[str, str]
    filters: str
    """The user's, for the video."""
    others: list[Option]
    """The rest of the user's, in order."""

    @classmethod
    def joined(
        cls, video: Mapping[str, str], muxer: Mapping[str, str], given: Sequence[Option]
    ) -> "Settings":
        video, muxer, others = dict(video), dict(muxer), []
        for option in given:
            own = video if option.name in video else muxer if option.name in muxer else None
            if own is not None and option.is_for_video:
                own[option.name] = _joined(option.name, own[option.name], option.value)
            elif not (option.name == "filter" and option.is_for_video):
                others.append(option)
        filters = re.sub(r"^\s*\[in\]|\[out\]\s*$", "", video_options(given).get("filter", ""))
        return cls(video, muxer, filters, others)

    @property
    def may_drop_frames(self) -> bool:
        """Whether the user has asked for a filter or a rate, and so for other frames."""
        return bool(self.filters) or "r" in video_options(self.others)

    def graph(self, paletted: bool, last: str = "") -> str:
        """The filters between the raw frames and the encoder."""
        palette = _PALETTED if paletted and "paletteuse" not in self.filters else ""
        return ",".join(filter(None, (_ALIGNED, self.filters, palette, last)))


def as_words(options: Mapping[str, str], specifier: str = "") -> list[str]:
    return [word for name in options for word in Option(name, specifier, options[name]).words]


def _joined(name: str, own: str, given: str) -> str:
    """A set of flags or a list of parameters grows. Any other value is replaced."""
    if name in _FLAG_SETS:
        return own + (given if given.startswith(("+", "-")) else f"+{given}")
    if name.endswith("-params"):
        return f"{own}{',' if name == 'kvazaar-params' else ':'}{given}"
    return given
