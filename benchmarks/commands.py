"""Spells a row as command lines, for clproc and for each peer."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from benchmarks.clips import HD, Clip, Shape, Size, Store
from benchmarks.machine import CLPROC, FFMPEG, Machine
from benchmarks.processes import FRAME_RATE, Command
from benchmarks.row import Peer, Row

# Matrix, primaries and transfer, by whether the row is HDR.
_COLOUR = {False: ("bt709", "bt709", "bt709"), True: ("bt2020nc", "bt2020", "smpte2084")}
_LUT_POINTS = (17, 33, 65)

type Decoding = Literal["software", "cuda", "cuda, kept on the GPU"]


@dataclass(frozen=True)
class Commands:
    machine: Machine
    store: Store
    tuning: Sequence[str] = ()
    """Added to clproc's `run` and `batch`."""

    def fill(self, template: str, row: Row, shape: Shape) -> str:
        size, out = shape.size, row.out_pix_fmt or shape.pix_fmt
        luts = {f"lut{n}": self.store.lut(n) for n in _LUT_POINTS if f"{{lut{n}}}" in template}
        return template.format(
            third=size.times(1 / 3),
            small=size.times(2 / 3),
            large=size.times(3 / 2),
            padded=Size(size.w + 128, size.h + 128),
            web=size.within(HD),
            proxy=size.within(Size(960, 540)),
            out=out,
            planar="yuv420p" if out == "nv12" else out,
            gbrp="gbrp10le" if out.endswith("10le") else "gbrp",
            **luts,
        )

    def chain(self, row: Row, shape: Shape) -> list[str]:
        return [self.fill(word, row, shape) for word in shlex.split(row.chain)]

    def clproc(self, verb: str, *arguments: object) -> str:
        return shlex.join([*CLPROC, verb, "-q", *map(str, arguments), *self.tuning])

    def ffmpeg(
        self,
        peer: Peer,
        row: Row,
        shape: Shape,
        source: Sequence[object],
        decoding: Decoding = "software",
    ) -> str:
        """Everything but the output."""
        graph = self.fill(peer.work, row, shape)
        device: list[str] = []
        is_kept = decoding == "cuda, kept on the GPU"
        if peer.on_gpu and peer.backend != "libplacebo":
            graph = f"{'hwupload,' * (not is_kept or peer.backend != 'cuda')}{graph},hwdownload"
            index = (self.machine.ffmpeg_opencl or "").partition(":")[0]
            spelling = f"opencl=g:{index}" if peer.backend == "opencl" else f"{peer.backend}=g"
            spelling += ",disable_multiplane=1" * (is_kept and peer.backend == "vulkan")
            device = ["-init_hw_device", spelling, "-filter_hw_device", "g"]
        if decoding != "software":
            device += ["-hwaccel", "cuda", *["-hwaccel_output_format", "cuda"] * is_kept]
        if decoding == "software" or graph != "null":  # x264 takes the decoder's NV12 as it is.
            graph += f",format={row.out_pix_fmt or shape.pix_fmt}"
        return ffmpeg_line(*device, *source, "-vf", graph)

    def can_run(self, peer: Peer, row: Row) -> bool:
        if peer.backend == "opencv":
            return bool(self.machine.opencv) and row.via != "pipe" and not row.to_file
        if peer.backend == "opencl":
            return bool(self.machine.ffmpeg_opencl)
        return self.machine.gpu or not peer.on_gpu

    def own(self, row: Row, clip: Clip, *more: str) -> Command:
        arguments = [*described(clip.shape, row.hdr), *self.chain(row, clip.shape), *more]
        arguments += ["--field-order", "tff"] * row.interlaced
        if row.via == "pipe":
            return _piped(clip, self.clproc("run", "-", "-o", "-", *arguments))
        scratch = self.store.scratch
        target = scratch if row.via == "batch" else scratch / "out.yuv"
        sink = ["-o", target] if row.to_file else ["--discard"]
        line = self.clproc(row.via, clip.path, "--frames", clip.frames, *arguments, *sink)
        return Command(line, scratch if row.to_file else None)

    def peer(self, peer: Peer, row: Row, clip: Clip) -> Command:
        if peer.backend == "opencv":
            return _opencv(peer, clip)
        if row.via == "pipe":
            line = self.ffmpeg(peer, row, clip.shape, [*_raw(clip.shape, row.hdr), "-i", "-"])
            return _piped(clip, f"{line} -f rawvideo -")
        line = self.ffmpeg(peer, row, clip.shape, raw_input(clip, row.hdr))
        if row.to_file:
            output = shlex.quote(str(self.store.scratch / "out.yuv"))
            return Command(f"{line} -f rawvideo {output}", self.store.scratch)
        return Command(f"{line} -f null -")

    def endless(self, peer: Peer, row: Row, clip: Clip) -> Command:
        """For `watch_pace`."""
        if peer.backend == "opencv":
            return _opencv(peer, clip._replace(frames=0))
        source = ["-stream_loop", "-1", *_raw(clip.shape, row.hdr), "-i", clip.path]
        line = self.ffmpeg(peer, row, clip.shape, source)
        return Command(f"{line} -progress pipe:1 -stats_period 0.02 -f null -")


def ffmpeg_line(*arguments: object) -> str:
    return shlex.join([FFMPEG, "-nostdin", "-v", "error", *map(str, arguments)])


def described(shape: Shape, hdr: bool = False) -> list[str]:
    """A raw input, in clproc's words."""
    matrix, primaries, transfer = _COLOUR[hdr]
    colour = ["--matrix", matrix, "--primaries", primaries, "--transfer", transfer]
    return ["--size", str(shape.size), "--pix-fmt", shape.pix_fmt, *colour]


def raw_input(clip: Clip, hdr: bool = False) -> list[object]:
    return [*_raw(clip.shape, hdr), "-t", clip.frames / FRAME_RATE, "-i", clip.path]


def colour_tags(hdr: bool = False) -> list[str]:
    matrix, primaries, transfer = _COLOUR[hdr]
    colour = ["-colorspace", matrix, "-color_primaries", primaries, "-color_trc", transfer]
    return [*colour, "-color_range", "tv"]


def _raw(shape: Shape, hdr: bool) -> list[str]:
    return ["-f", "rawvideo", "-s", str(shape.size), "-pix_fmt", shape.pix_fmt, *colour_tags(hdr)]


def _opencv(peer: Peer, clip: Clip) -> Command:
    shape = clip.shape
    words = [sys.executable, "-m", "benchmarks.opencv_peer", clip.path, shape.size, shape.chroma]
    words += [shape.pix_fmt, clip.frames, *peer.work.split()]
    return Command(shlex.join(map(str, words)))


def _piped(clip: Clip, line: str) -> Command:
    blocks = [f"if={clip.path}", f"bs={clip.shape.frame_bytes}", f"count={clip.frames}"]
    return Command(f"dd {shlex.join(blocks)} status=none | {line} | cat >/dev/null")
