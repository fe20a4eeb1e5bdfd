"""All that is decided about an output's video, whoever encodes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from clproc.media import fitting
from clproc.media.decoding.captions import Caption
from clproc.media.destination import Times
from clproc.media.ffmpeg.settings import Settings
from clproc.video.format import Mastering, VideoFormat

_TAG_OPTIONS = {
    "matrix": "colorspace",
    "range": "color_range",
    "primaries": "color_primaries",
    "transfer": "color_trc",
    "chroma_loc": "chroma_sample_location",
}
_OPTION_SPELLINGS = {("transfer", "bt470m"): "gamma22", ("transfer", "bt470bg"): "gamma28"}


@dataclass(frozen=True)
class Encoding:
    name: str
    """The output's, for messages."""
    encoder: str
    muxer: str
    video: VideoFormat
    times: Times
    tick: Fraction
    """The unit of the frames' times."""
    is_counted: bool
    """Whether frame n is to be shown n frame periods in, whatever its time."""
    settings: Settings
    captions: Sequence[Caption]

    @property
    def tags(self) -> dict[str, str]:
        """The tags that the input stated, and those that a player would guess wrongly."""
        video, options = self.video, {}
        needed = fitting.misguessed(video, _TAG_OPTIONS)
        for tag, option in _TAG_OPTIONS.items():
            if tag in ("matrix", "chroma_loc") and video.pixel.family != "yuv":
                continue
            if tag not in video.guessed or tag in needed:
                value = getattr(video, tag)
                options[option] = _OPTION_SPELLINGS.get((tag, value), value)
        if video.premultiplied:  # or ffmpeg would multiply an EXR's colours by alpha again
            options["alpha_mode"] = "premultiplied"
        if video.pixel.family == "rgb":
            options |= {"colorspace": "rgb", "color_range": video.range}
        return options


def stated_sar(video: VideoFormat) -> Fraction | None:
    return None if "sar" in video.guessed and video.sar == 1 else video.sar


def coded_mastering(display: Mastering) -> list[int]:
    """Green, blue, red, white, and the most and least luminance, in the units of ST 2086."""
    red, green, blue, white = display.chromaticities
    points = [min(round(value * 50_000), 0xFFFF) for value in (*green, *blue, *red, *white)]
    lights = display.max_luminance, display.min_luminance
    return points + [min(round(light * 10_000), 0x7FFFFFFF) for light in lights]
