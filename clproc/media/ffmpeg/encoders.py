"""What each video encoder takes, and the settings at which its loss is not seen."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from clproc.errors import UsageError
from clproc.media.ffmpeg import formats, process
from clproc.media.ffmpeg.containers import ALL_TAGS
from clproc.messages import Messages
from clproc.video.format import VideoFormat
from clproc.video.pixels import PixelFormat

LOSSLESS_STILLS = ("png", "apng", "tiff", "bmp", "dpx", "ppm", "pgm", "targa", "exr")

_ALIASES = {
    **dict.fromkeys(("h264", "avc", "x264"), "libx264"),
    **dict.fromkeys(("hevc", "h265", "x265"), "libx265"),
    "vp8": "libvpx",
    "vp9": "libvpx-vp9",
    "av1": "libsvtav1",
    "prores": "prores_ks",
    "mpeg2": "mpeg2video",
    "dnxhr": "dnxhd",
    "jpeg": "mjpeg",
    "dv": "dvvideo",
}
_CODECS = {
    "264": "h264",
    "265|hevc|kvazaar": "hevc",
    "vvenc": "vvc",
    "av1|rav1e": "av1",
    "vp9": "vp9",
    "vpx|vp8": "vp8",
    "prores": "prores",
    "xvid|^mpeg4": "mpeg4",
    "^mpeg2": "mpeg2video",
    "openjpeg": "jpeg2000",
    "^mjpeg": "mjpeg",
    "oapv": "apv",
}
# The option that --crf sets, its default, and its range.
_CRF = {
    **dict.fromkeys(("libx264", "libx264rgb", "libx265"), ("crf", 18, 0, 51)),
    **dict.fromkeys(("libvpx-vp9", "libaom-av1"), ("crf", 20, 0, 63)),
    "libsvtav1": ("crf", 20, 1, 63),
    "libvpx": ("crf", 6, 4, 63),
    **dict.fromkeys(("h264_nvenc", "hevc_nvenc"), ("cq", 19, 1, 51)),
    "av1_nvenc": ("cq", 23, 1, 63),
}
_FINEST_QUANTISER = {"q": "2"}
# The rest of the rate control. All of it gives way to any that the user sets.
_QUALITY = {
    **{name: {"b": "0"} for name in ("libvpx-vp9", "libaom-av1")},
    "libvpx": {"b": "100M"},
    "libtheora": {"q": "9"},
    "libwebp": {"quality": "95"},
    **dict.fromkeys(("mpeg1video", "mpeg2video", "mpeg4", "libxvid"), _FINEST_QUANTISER),
    **dict.fromkeys(("mjpeg", "wmv1", "wmv2", "msmpeg4", "flv"), _FINEST_QUANTISER),
    **dict.fromkeys(("msmpeg4v2", "h261", "h263", "h263p", "speedhq"), _FINEST_QUANTISER),
    "librav1e": {"qp": "45"},
    "libkvazaar": {"kvazaar-params": "qp=20"},
    "libopenh264": {"qmin": "19", "qmax": "19"},
    "libvvenc": {"qp": "18"},
    "libxavs2": {"qp": "18"},
    "liboapv": {"qp": "30"},
    **{f"{codec}_qsv": {"global_quality": "18"} for codec in ("h264", "hevc")},
    **{f"{codec}_amf": {"rc": "cqp", "qp_i": "18", "qp_p": "20"} for codec in ("h264", "hevc")},
}
_SETTINGS = {
    "libvpx-vp9": {"row-mt": "1", "cpu-used": "3"},
    "libvpx": {"auto-alt-ref": "0"},
    "libaom-av1": {"row-mt": "1", "cpu-used": "6"},
    "ffv1": {"g": "1"},
}
_RATE_CONTROL = re.compile(r"b|q|qp(_[ipb])?|crf|cq|global_quality|quality|rc(_mode)?|lossless")
_RATE_PARAMETER = re.compile(r"(?:^|[:,])\s*(bitrate|qp|crf|rc|tbr|quantizer|lossless)\s*=")
_NO_RATE_CONTROL = (("b", "0"), ("lossless", "0"), ("rc", "vbr"))
# A bit rate beside their CRF is its ceiling.
_CAPPED_CRF = ("libvpx", "libvpx-vp9", "libaom-av1")
# They lose nothing, or what their profile or format fixes.
_FIXED_QUALITY = re.compile(
    r"prores|dnxhd|dvvideo|cfhd|gif|exr|ffv1|ffvhuff|huffyuv|utvideo|magicyuv|qtrle|rawvideo"
    r"|v210|r210|r10k|jpegls|ljpeg|qoi|zlib|zmbv|hap|" + "|".join(LOSSLESS_STILLS)
)
_HARDWARE = re.compile(r".*_(nvenc|qsv|amf|v4l2m2m|videotoolbox|mf)")
_SURFACES = frozenset({"vaapi", "vulkan", "d3d12"})
# The profiles that hold fewer formats than their encoder takes.
_PROFILE_PIXELS = {
    "h264:baseline|h264:main|h264:high|hevc:main": "yuv420p|gray",
    "dnxhd:dnxhr_(lb|sq|hq)": "yuv422p",
    "dnxhd:dnxhr_hqx|prores:([0-3]|proxy|lt|standard|hq)": "yuv422p10le",
    "dnxhd:dnxhr_444|prores:([45]|4444(xq)?)": "(yuva?444|gbr)p10le",
}
IN_PYAV = ("libx264", "dnxhd", "prores_ks")
"""PyAV says what these take, which saves starting ffmpeg to ask."""
_COLOUR = frozenset({"matrix", "range", "primaries", "transfer"})
# The tags that a codec's own stream records.
_TAGS = {
    "h264": ALL_TAGS,
    "hevc": ALL_TAGS - {"field_order"},
    "av1": _COLOUR | {"hdr"},
    "vp9": frozenset({"matrix", "range"}),
    "mpeg2video": _COLOUR - {"range"} | {"sar", "field_order"},
    "mpeg4": frozenset({"sar", "field_order"}),
    "prores": _COLOUR - {"range"} | {"field_order"},
    "ffv1": frozenset({"sar", "field_order"}),
    "mjpeg": frozenset({"matrix", "range", "chroma_loc", "sar"}),
    "webp": frozenset({"matrix", "range", "chroma_loc"}),
    **dict.fromkeys(("png", "apng"), _COLOUR | {"sar", "hdr"}),
    **dict.fromkeys(("tiff", "bmp", "dpx", "pgm", "targa"), frozenset({"range"})),
}
_FIELD_CODING = {
    **dict.fromkeys(("libx264", "libx264rgb", "mpeg2video", "mpeg4"), "+ildct+ilme"),
    **dict.fromkeys(("prores_ks", "prores_aw", "dnxhd", "h264_nvenc"), "+ildct"),
}
# FFV1 cannot cut a thinner frame into slices, and only its first version does without them.
_SMALLEST_SLICED = 16
_SMALLEST_DNXHR = 256, 120
# Each thread clears a table for every quantiser up to qmax: 270 MB for 2160p at ffmpeg's 1024.
# The harshest noise needs 96 in HQ, and a picture that needs over 256 aborts the encoder.
_DNXHR_QMAX, DNXHR_MOST_QMAX = {"dnxhr_hq": 128}, 256
_DV_SIZES = ("720x480", "720x576", "960x720", "1280x1080", "1440x1080")
_ANY_RAW = ("yuv420p", "yuv422p", "yuv444p", "gray", "rgb24", "rgba")


@dataclass(frozen=True)
class Encoder:
    name: str
    pixels: dict[PixelFormat, str]
    """What it can be sent, each with the format that ffmpeg repacks that to."""

    @property
    def codec(self) -> str:
        found = (codec for pattern, codec in _CODECS.items() if re.search(pattern, self.name))
        return next(found, self.name.removeprefix("lib"))

    @property
    def tags(self) -> frozenset[str]:
        return _TAGS.get(self.codec, frozenset())

    @property
    def needs_constant_rate(self) -> bool:
        return self.codec in ("mpeg1video", "mpeg2video", "mpeg4", "dvvideo", "theora", "dnxhd")

    @property
    def is_always_limited(self) -> bool:
        """Whether its decoders say limited range, whatever the container says."""
        return self.codec in ("prores", "dnxhd", "mpeg1video", "mpeg2video", "mpeg4", "dvvideo")

    def takes_crf(self, crf: float) -> bool:
        return self.name in _CRF and _CRF[self.name][2] <= crf <= _CRF[self.name][3]

    def size_grid(self, video: VideoFormat) -> tuple[int, int]:
        """What the width and the height must be multiples of."""
        if self.codec not in ("h264", "hevc", "vvc", "wmv2", "huffyuv", "utvideo", "v210"):
            return 1, 1
        fields = 2 if video.interlaced and self.name in _FIELD_CODING else 1
        return video.pixel.sub_x, video.pixel.sub_y * fields

    def sizes_if_refused(self, width: int, height: int) -> str | None:
        """The sizes that it takes, in words, unless this is one of them."""
        if self.name == "dvvideo" and f"{width}x{height}" not in _DV_SIZES:
            return f"one of {', '.join(_DV_SIZES)}"
        if self.name == "dnxhd" and (width < _SMALLEST_DNXHR[0] or height < _SMALLEST_DNXHR[1]):
            return "at least {}x{}".format(*_SMALLEST_DNXHR)
        return None

    def hides_fields(self, profile: str | None) -> bool:
        """Whether its decoders say progressive, whatever the container says, as for DNxHR."""
        return self.name == "dnxhd" and profile != "dnxhd"

    def pixels_of(self, profile: str | None) -> list[PixelFormat]:
        for profiles, names in _PROFILE_PIXELS.items():
            held = [pixel for pixel in self.pixels if re.fullmatch(names, pixel.name)]
            if held and re.fullmatch(profiles, f"{self.codec}:{profile}"):
                return held
        return list(self.pixels)

    def settings(self, video: VideoFormat, profile: str | None) -> dict[str, str]:
        """All but the rate control. `profile` is the user's."""
        settings = dict(_SETTINGS.get(self.name, {}))
        if self.name != "gif":
            settings["pix_fmt"] = self.pixels[video.pixel]
        if video.interlaced and self.name in _FIELD_CODING and not self.hides_fields(profile):
            settings["flags"] = _FIELD_CODING[self.name]
        if self.name == "ffv1":
            is_thin = min(video.width, video.height) < _SMALLEST_SLICED
            settings |= {"level": "1"} if is_thin else {"level": "3", "slicecrc": "1"}
        if self.codec == "prores":
            settings["profile"] = "3" if video.pixel.sub_x == 2 else "4"
        if self.name == "dnxhd":
            deep = "dnxhr_hqx" if video.pixel.sub_x == 2 else "dnxhr_444"
            settings["profile"] = profile or (deep if video.pixel.depth > 8 else "dnxhr_hq")
            settings["qmax"] = str(_DNXHR_QMAX.get(settings["profile"], DNXHR_MOST_QMAX))
        return settings

    def rate_control(
        self, crf: float | None, given: Mapping[str, str], messages: Messages
    ) -> dict[str, str]:
        """What is left of clproc's own beside the `given` options of the video."""
        by_crf = self._by_crf(crf)
        own = by_crf | _QUALITY.get(self.name, {})
        theirs = {name for name, value in given.items() if _controls_rate(name, value)}
        if "q" in theirs and self.name in ("libx264", "libx264rgb", "libx265"):
            messages.warn(f"{self.name} ignores -q:v, and uses its default quality; give --crf")
        if theirs - by_crf.keys():
            if crf is not None and self.name in _CAPPED_CRF and theirs <= {"b", "crf"}:
                return own
            if crf is not None:
                messages.note(f"the rate control in --encoder-args replaces CRF {crf:g}")
            return {}
        if _HARDWARE.fullmatch(self.name) and own and not by_crf:
            messages.note(
                f"{self.name} gets a quantiser of 18, whose quality depends on the hardware; "
                "set another with --encoder-args"
            )
        elif not own and not _FIXED_QUALITY.fullmatch(self.codec):
            messages.note(
                f"{self.name} runs at its own default quality, which may be far below x264's "
                "CRF 18; set it with --encoder-args"
            )
        return own

    def _by_crf(self, crf: float | None) -> dict[str, str]:
        if self.name not in _CRF:
            if crf is not None:
                raise UsageError(f"{self.name} has no --crf; set its quality with --encoder-args")
            return {}
        option, default, lowest, highest = _CRF[self.name]
        if crf is not None and not lowest <= crf <= highest:
            raise UsageError(f"--crf must be from {lowest} to {highest} for {self.name}")
        return {option: f"{default if crf is None else crf:g}"}


def _controls_rate(name: str, value: str) -> bool:
    if name.endswith(("params", "opts")):
        return bool(_RATE_PARAMETER.search(value))
    return bool(_RATE_CONTROL.fullmatch(name)) and (name, value) not in _NO_RATE_CONTROL


@cache
def _description(name: str) -> tuple[str, str]:
    """ffmpeg's own name for an encoder or codec, and its help on that encoder."""
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        return name, ""
    text = process.run(["-h", f"encoder={name}"]).output.decode(errors="replace")
    match = re.search(r"^Encoder (\S+) .*?(?=^Encoder |\Z)", text, re.MULTILINE | re.DOTALL)
    return (match[1], match[0]) if match else (name, "")


@cache
def _pixel_names(codec: str) -> tuple[str, list[str]]:
    """ffmpeg's own name for an encoder or codec, and the formats that it takes, if it has it."""
    if codec in IN_PYAV:
        import av

        with suppress(ValueError):  # A PyAV that was built without it.
            return codec, [each.name for each in av.Codec(codec, "w").video_formats or ()]
    name, text = _description(codec)
    listed = re.search(r"Supported pixel formats: (.*)", text)
    return name, listed[1].split() if listed else list(_ANY_RAW) * (name == "rawvideo")


def video_encoder(codec: str) -> Encoder:
    name, names = _pixel_names(_ALIASES.get(codec.lower(), codec.lower()))
    if not names:
        raise UsageError(
            f"ffmpeg has no video encoder {codec!r}; "
            "try --codec h264, hevc, av1, vp9, prores or ffv1, or one of `ffmpeg -encoders`"
        )
    if _SURFACES.issuperset(names):
        raise UsageError(
            f"{name} takes only frames that are in {names[0]} memory, and clproc cannot put them "
            "there; use a software encoder, or one that ends in _qsv, _amf or _nvenc"
        )
    if _HARDWARE.fullmatch(name):
        # They would turn RGB into 4:2:0 by a matrix of their own, and leave it tagged as RGB.
        names = [each for each in names if formats.nearest(each).family == "yuv"]
    pixels: dict[PixelFormat, str] = {}
    # A name that needs no repacking is taken first; yuvj* only restates the range.
    for each in sorted(names, key=lambda each: formats.nearest(each).name != each):
        if (pixel := formats.same_samples(each)) and (sent := _sendable(pixel)):
            pixels.setdefault(sent, each)
    if name == "gif" or not pixels:
        pixels = {sent: each for each in names if (sent := _sendable(formats.nearest(each)))}
    return Encoder(name, pixels)


def audio_encoder(codec: str) -> str:
    name, text = _description({"opus": "libopus", "vorbis": "libvorbis"}.get(codec, codec))
    if "Supported sample formats" not in text:
        raise UsageError(
            f"ffmpeg has no audio encoder {codec!r}; "
            "give --audio auto, copy, none, or a codec such as aac, opus, flac or pcm_s24le"
        )
    return name


def _sendable(pixel: PixelFormat) -> PixelFormat | None:
    return next((each for each in (pixel, pixel.planar()) if formats.fourcc(each)), None)
