"""Puts decoded frames into slots: upright, and all in one format."""

import math
from dataclasses import replace
from fractions import Fraction

import av
import numpy as np
from av.filter import Graph

from clproc.media.decoding import facts
from clproc.media.decoding.probe import Probe
from clproc.media.streams import Planes
from clproc.video.colour import LUMA_WEIGHTS
from clproc.video.colour_tags import same_matrix
from clproc.video.format import VideoFormat
from clproc.video.storage import Storage, Turn

_UNSPECIFIED = 2
_TRANSPOSES = {
    (False, False): "cclock_flip",
    (True, False): "clock",
    (False, True): "cclock",
    (True, True): "clock_flip",
}
# Encoders round a SAR, and a change this small would pad by a pixel or two.
_SAME_SHAPE = Fraction(1, 200)

type Filters = list[tuple[str, str]]


class Conformer:
    def __init__(self, probe: Probe, storage: Storage) -> None:
        self._target, self._side_data = replace(probe.format, pixel=storage.pixel), probe.side_data
        self._stored, self._turn = storage.of(probe.format), storage.turn
        self._framing = probe.framing
        self._coded: tuple[int, int] | None = None
        self._signature: tuple[object, ...] = ()
        self._graph: Graph | None = None
        self.change: str | None = None
        """What differs in the first frame that is unlike the target."""

    def copy(self, picture: av.VideoFrame, sar: Fraction | None, planes: Planes) -> None:
        signature = (
            *(picture.width, picture.height, picture.format.name, picture.rotation, sar),
            *(picture.colorspace, picture.color_range, picture.color_trc, picture.color_primaries),
        )
        if signature != self._signature:
            self._signature = signature
            self._graph = self._graph_for(picture, sar)
        if self._graph:
            picture.colorspace = self._matrix
            self._graph.vpush(picture)
            picture = self._graph.vpull()
        for rows, plane in zip(facts.samples(picture, self._stored.pixel), planes, strict=True):
            kind = "<f4" if self._stored.pixel.is_float else rows.dtype
            np.copyto(np.ndarray(rows.shape, kind, plane), rows)

    def _graph_for(self, picture: av.VideoFrame, sar: Fraction | None) -> Graph | None:
        target = self._target
        framing = facts.framing(facts.side_data(picture, self._side_data))
        # A turn that is stated inside the video holds until the next, or until the size changes.
        coded = picture.width, picture.height
        if picture.side_data.get("DISPLAYMATRIX") is None and self._coded in (None, coded):
            framing = self._framing
        self._framing, self._coded = framing, coded
        shown = facts.shown_format(picture, sar, framing, target.rate)
        if "sar" in shown.guessed:
            shown = replace(shown, sar=target.sar)
        self.change = self.change or _differences(shown, target)
        # swscale refuses a matrix that it does not know, even where it has none to apply.
        is_known = {shown.matrix, target.matrix} <= LUMA_WEIGHTS.keys()
        converts = is_known and shown.pixel.family == "yuv" and "matrix" not in shown.guessed
        self._matrix = picture.colorspace if converts else _UNSPECIFIED
        own_range = target.range if "range" in shown.guessed else shown.range
        scaling: dict[str, str] = {"in_range": own_range, "out_range": target.range}
        if is_known and (converts or shown.pixel.family != target.pixel.family):
            scaling["out_color_matrix"] = target.matrix

        filters = _upright(framing)
        size = _fitted(shown, target)
        # swscale would clip floats, so they are widened as they are copied.
        name = (
            shown.pixel.name if shown.pixel.is_float else picture.format.name.replace("yuvj", "yuv")
        )
        is_alike = (
            (*size, name) == (shown.width, shown.height, target.pixel.name)
            and own_range == target.range
            and (not converts or same_matrix(shown.matrix, target.matrix))
        )
        if not is_alike:
            scaling |= {"interl": "-1", "flags": "bicubic+accurate_rnd+full_chroma_int"}
            options = ":".join(f"{key}={value}" for key, value in scaling.items())
            filters += [("scale", f"{size[0]}:{size[1]}:{options}")]
        if size != (target.width, target.height):
            across, down = _grid(target)
            left = (target.width - size[0]) // (2 * across) * across
            top = (target.height - size[1]) // (2 * down) * down
            filters += [("pad", f"{target.width}:{target.height}:{left}:{top}")]
        if is_alike and filters == _turned(self._turn):
            return None
        filters += _turned(self._turn.inverse())
        filters += [("format", picture.format.name if is_alike else target.pixel.name)]
        return self._built(picture, filters)

    def _built(self, picture: av.VideoFrame, filters: Filters) -> Graph:
        graph = Graph()
        source = graph.add(
            "buffer",
            video_size=f"{picture.width}x{picture.height}",
            pix_fmt=picture.format.name,
            time_base="1/1",
            colorspace=str(self._matrix),
            range=str(picture.color_range),
        )
        nodes = [graph.add(name, options or None) for name, options in filters]
        graph.link_nodes(source, *nodes, graph.add("buffersink")).configure()
        return graph


def _turned(turn: Turn) -> Filters:
    if turn.transposed:
        return [("transpose", _TRANSPOSES[turn.mirror_x, turn.mirror_y])]
    return [("hflip", "")] * turn.mirror_x + [("vflip", "")] * turn.mirror_y


def _upright(framing: facts.Framing) -> Filters:
    top, bottom, left, right = framing.crop
    crop = ("crop", f"iw-{left + right}:ih-{top + bottom}:{left}:{top}")
    tilt = ("rotate", str(math.radians(framing.tilt)))
    return [crop] * any(framing.crop) + _turned(framing.turn) + [tilt] * bool(framing.tilt)


def _grid(video: VideoFormat) -> tuple[int, int]:
    return video.pixel.sub_x, video.pixel.sub_y * (2 if video.interlaced else 1)


def _widening(shown: VideoFormat, target: VideoFormat) -> Fraction:
    """The one's display aspect over the other's."""
    return shown.width * shown.sar * target.height / (shown.height * target.width * target.sar)


def _fitted(shown: VideoFormat, target: VideoFormat) -> tuple[int, int]:
    """The largest size within the target at which the picture keeps its shape."""
    widening, (across, down) = _widening(shown, target), _grid(target)
    if abs(widening - 1) <= _SAME_SHAPE:
        return target.width, target.height
    if widening > 1:
        return target.width, min(
            max(round(target.height / widening / down), 1) * down, target.height
        )
    return min(
        max(round(target.width * widening / across), 1) * across, target.width
    ), target.height


def _differences(shown: VideoFormat, target: VideoFormat) -> str | None:
    words = []
    is_reshaped = abs(_widening(shown, target) - 1) > _SAME_SHAPE
    if is_reshaped or (shown.width, shown.height) != (target.width, target.height):
        words.append(f"{shown.width}x{shown.height}" + f" with SAR {shown.sar}" * (shown.sar != 1))
    if shown.pixel.planar() != target.pixel.planar():
        words.append(shown.pixel.name)
    for tag in ("range", "matrix", "primaries", "transfer"):
        value = getattr(shown, tag)
        if tag not in shown.guessed and not same_matrix(value, getattr(target, tag)):
            words.append(f"{tag} {value}")
    return ", ".join(words) or None
