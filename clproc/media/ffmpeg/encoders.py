"""What each video encoder takes, and the settings at which its loss is not seen."""

import re
from dataclasses import dataclass
from functools import cache

from clproc.errors import UsageError
from clproc.media.ffmpeg import formats, process
from clproc.media.ffmpeg.containers import ALL_TAGS
from clproc.video.format import VideoFormat
from clproc.video.pixels import PixelFormat

LOSSLESS_STILLS = ("png", "apng", "tiff", "bmp", "dpx", "ppm", "pgm", "targa")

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
_QUALITY = {
    **dict.fromkeys(("libx264", "libx264rgb", "libx265"), ("-crf", 18, 0, 51)),
    **dict.fromkeys(("libvpx-vp9", "libaom-av1"), ("-crf", 20, 0, 63)),
    "libsvtav1": ("-crf", 20, 1, 63),
    "libvpx": ("-crf", 6, 4, 63),
    **dict.fromkeys(("h264_nvenc", "hevc_nvenc", "av1_nvenc"), ("-cq", 19, 1, 51)),
}
_FINEST_QUANTISER = "-q:v 2"
_SETTINGS = {
    "libvpx-vp9": "-b:v 0 -row-mt 1 -cpu-used 3",
    "libvpx": "-b:v 100M -auto-alt-ref 0",
    "libaom-av1": "-b:v 0 -row-mt 1 -cpu-used 6",
    "ffv1": "-g 1",
    "libtheora": "-q:v 9",
    "libwebp": "-quality 95",
    **dict.fromkeys(("mpeg1video", "mpeg2video", "mpeg4", "libxvid"), _FINEST_QUANTISER),
    **dict.fromkeys(("mjpeg", "wmv1", "wmv2", "msmpeg4", "flv"), _FINEST_QUANTISER),
}
# ffmpeg leaves raw frames where they lie in their packets, and SIMD that expects them aligned
# then crashes, on some pictures only. A copy is aligned.
_ALIGNED = "copy"
_PALETTED = f"{_ALIGNED},split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1"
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

    def arguments(self, video: VideoFormat, crf: float | None) -> list[str]:
        words = ["-c:v", self.name, *_SETTINGS.get(self.name, "").split(), *self._quality(crf)]
        words += ["-filter:0", _PALETTED if self.name == "gif" else _ALIGNED]
        if self.name != "gif":
            words += ["-pix_fmt", self.pixels[video.pixel]]
        if video.interlaced and self.name in _FIELD_CODING:
            words += ["-flags:v", _FIELD_CODING[self.name]]
        if self.name == "ffv1":
            is_thin = min(video.width, video.height) < _SMALLEST_SLICED
            words += ["-level", "1"] if is_thin else ["-level", "3", "-slicecrc", "1"]
        if self.codec == "prores":
            words += ["-profile:v", "3" if video.pixel.sub_x == 2 else "4"]
        if self.name == "dnxhd":
            deep = "dnxhr_hqx" if video.pixel.sub_x == 2 else "dnxhr_444"
            words += ["-profile:v", deep if video.pixel.depth > 8 else "dnxhr_hq"]
        return words

    def _quality(self, crf: float | None) -> list[str]:
        if self.name not in _QUALITY:
            if crf is not None:
                raise UsageError(f"{self.name} has no --crf; set its quality with --encoder-args")
            return []
        option, default, lowest, highest = _QUALITY[self.name]
        if crf is not None and not lowest <= crf <= highest:
            raise UsageError(f"--crf must be from {lowest} to {highest} for {self.name}")
        return [option, f"{default if crf is None else crf:g}"]


@cache
def _description(name: str) -> tuple[str, str]:
    """ffmpeg's own name for an encoder or codec, and its help on that encoder."""
    if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
        return name, ""
    text = process.run(["-h", f"encoder={name}"]).output.decode(errors="replace")
    match = re.search(r"^Encoder (\S+) .*?(?=^Encoder |\Z)", text, re.MULTILINE | re.DOTALL)
    return (match[1], match[0]) if match else (name, "")


def video_encoder(codec: str) -> Encoder:
    name, text = _description(_ALIASES.get(codec.lower(), codec.lower()))
    listed = re.search(r"Supported pixel formats: (.*)", text)
    if not listed and name != "rawvideo":
        raise UsageError(
            f"ffmpeg has no video encoder {codec!r}; "
            "try --codec h264, hevc, av1, vp9, prores or ffv1, or one of `ffmpeg -encoders`"
        )
    names = listed[1].split() if listed else _ANY_RAW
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
