"""What a decoded frame says of itself: its tags, and how it is to be turned."""

import math
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import batched
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from clproc.media.ffmpeg import formats
from clproc.video.format import Mastering, VideoFormat, untagged
from clproc.video.light import measured_peak
from clproc.video.pixels import PixelFormat
from clproc.video.storage import Turn

# By their numbers in ITU-T H.273 and in FFmpeg.
_SHARED = {1: "bt709", 5: "bt470bg", 6: "smpte170m", 7: "smpte240m"}
_MATRICES = _SHARED | {4: "fcc", 8: "ycgco", 9: "bt2020nc", 10: "bt2020c", 11: "smpte2085"}
_MATRICES |= {12: "chroma-derived-nc", 13: "chroma-derived-c", 14: "ictcp", 15: "ipt-c2"}
_MATRICES |= {16: "ycgco-re", 17: "ycgco-ro"}
_PRIMARIES = _SHARED | {4: "bt470m", 8: "film", 9: "bt2020", 10: "smpte428", 11: "smpte431"}
_PRIMARIES |= {12: "smpte432", 22: "ebu3213"}
_TRANSFERS = _SHARED | {4: "bt470m", 8: "linear", 9: "log100", 10: "log316", 11: "iec61966-2-4"}
_TRANSFERS |= {12: "bt1361e", 13: "iec61966-2-1", 14: "bt2020-10", 15: "bt2020-12"}
_TRANSFERS |= {16: "smpte2084", 17: "smpte428", 18: "arib-std-b67"}
_RANGES = {1: "tv", 2: "pc"}
_SITINGS = dict(enumerate(("left", "center", "topleft", "top", "bottomleft", "bottom"), 1))

CAPTIONS = "closed captions"
# What rides with the pictures and does not survive decoding, by PyAV's names for it.
_RIDERS = {
    "dovi": "Dolby Vision metadata",
    "dynamic_hdr(10)?_plus": "HDR10+ metadata",
    "a53_cc": CAPTIONS,
    "spherical": "360-degree projection",
    "stereo_?3d": "3D layout tag",
    "icc_profile": "ICC profile",
}

type SideData = Mapping[str, bytes]


@dataclass(frozen=True)
class Framing:
    """What makes a decoded frame the picture that is shown."""

    crop: tuple[int, ...]
    """From the top, bottom, left and right."""
    turn: Turn
    tilt: int
    """Degrees clockwise, for an angle that is no quarter turn."""


def samples(picture: av.VideoFrame, pixel: PixelFormat) -> Iterator[NDArray[Any]]:
    """Each plane's rows, without their padding. Its format is `pixel`, or another kind of float."""
    kind = np.dtype(f"u{pixel.sample_bytes}")
    if pixel.is_float:
        order = ">" if picture.format.is_big_endian else "<"
        kind = np.dtype(f"{order}f{picture.format.components[0].bits // 8}")
    for layout, plane in zip(pixel.planes, picture.planes, strict=False):
        row, rows = pixel.plane_shape(layout, picture.width, picture.height)
        strides = abs(plane.line_size), kind.itemsize
        array = np.ndarray((rows, row // pixel.sample_bytes), kind, plane, strides=strides)
        yield array if plane.line_size > 0 else array[::-1]


def with_peak(video: VideoFormat, picture: av.VideoFrame) -> VideoFormat:
    """Floats have no greatest value, so the first frame's stands for all."""
    if not video.pixel.is_float:
        return video
    planes = [rows.astype("<f4").data for rows in samples(picture, video.pixel)]
    return replace(video, peak=measured_peak(video, planes))


def side_data(picture: av.VideoFrame, of_stream: SideData) -> SideData:
    """By name, in lower case."""
    of_frame = {kind.name.lower(): bytes(data) for kind, data in picture.side_data.items()}
    return {**of_stream, **of_frame}


def riders(data: SideData) -> list[str]:
    # The first number in a 3D tag is its layout, of which 0 is 2D and 8 is unspecified.
    names = [name for name in data if "stereo" not in name or data[name][:1] not in b"\0\x08"]
    return [rider for words, rider in _RIDERS.items() if any(re.match(words, n) for n in names)]


def is_dolby_only(data: SideData, codec_tag: str, video: VideoFormat) -> bool:
    """Whether the pictures are in Dolby Vision's own colours, as those of profile 5 are."""
    if record := data.get("dovi_conf"):
        profile, compatibility = record[2], record[7]
        return profile in (5, 10, 20) and not compatibility
    if metadata := data.get("dovi_metadata"):
        (header,) = struct.unpack_from("N", metadata)
        rpu_profile, is_full_range = metadata[header + 4], metadata[header + 10]
        return rpu_profile == 0 and bool(is_full_range)
    return codec_tag in ("dvh1", "dvhe", "dav1") and "transfer" in video.guessed


def framing(data: SideData) -> Framing:
    crop = struct.unpack("<4I", data.get("frame_cropping", bytes(16)))
    matrix = data.get("displaymatrix") or data.get("display_matrix")
    a, b, _, c, d = struct.unpack_from("5i", matrix) if matrix else (1, 0, 0, 0, 1)
    angle = round(math.degrees(math.atan2(b, a)))
    if 1 < angle % 90 < 89:
        return Framing(crop, Turn(), angle)
    turn = Turn(True, c < 0, b < 0) if abs(b) > abs(a) else Turn(False, a < 0, d < 0)
    return Framing(crop, turn, 0)


def shown_format(
    picture: av.VideoFrame, sar: Fraction | None, frame: Framing, rate: Fraction
) -> VideoFormat:
    """Upright, with the colour tags that it states."""
    top, bottom, left, right = frame.crop
    width, height = picture.width - left - right, picture.height - top - bottom
    pixel = formats.nearest(picture.format.name)
    if frame.turn.transposed:
        width, height, sar = height, width, sar and 1 / sar
        if pixel.sub_x != pixel.sub_y:
            pixel = replace(pixel, sub_x=1, sub_y=1).planar()
    stated = colour_tags(picture)
    # FFmpeg takes grey for full range unless it is tagged, and so writes it untagged.
    if picture.format.name.startswith("yuvj") or (pixel.family == "gray" and "range" not in stated):
        stated["range"] = "pc"
    if _is_falsely_linear(picture):
        del stated["transfer"]
    if siting := _SITINGS.get(picture.chroma_location):
        stated["chroma_loc"] = siting
    video = untagged(width, height, pixel, rate).tagged(**stated)
    return video.tagged(sar=sar) if sar else video


def colour_tags(owner: av.VideoFrame | av.VideoCodecContext) -> dict[str, str]:
    said = {
        "matrix": _MATRICES.get(owner.colorspace),
        "range": _RANGES.get(owner.color_range),
        "primaries": _PRIMARIES.get(owner.color_primaries),
        "transfer": _TRANSFERS.get(owner.color_trc),
    }
    return {tag: value for tag, value in said.items() if value}


def _is_falsely_linear(picture: av.VideoFrame) -> bool:
    """FFmpeg long marked every DPX so, and linear light does not fit in 12 bits."""
    creator = picture.metadata.get("Creator")
    if creator is None or _TRANSFERS.get(picture.color_trc) != "linear":
        return False
    return creator[:4] in ("Lavc", "") or picture.format.components[0].bits <= 12


def with_hdr_metadata(video: VideoFormat, data: SideData) -> VideoFormat:
    if display := data.get("mastering_display_metadata"):
        *ratios, (has_primaries, has_luminance) = batched(struct.unpack_from("22i", display), 2)
        if has_primaries and has_luminance:
            *points, darkest, brightest = (above / (below or 1) for above, below in ratios)
            chromaticities = tuple((x, y) for x, y in batched(points, 2))
            video = replace(video, mastering=Mastering(chromaticities, darkest, brightest))
    if level := data.get("content_light_level"):
        video = replace(video, light_level=struct.unpack_from("2I", level))
    return video
