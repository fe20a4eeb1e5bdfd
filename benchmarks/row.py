"""What a row of the benchmark is: one piece of work, and the ways that other tools spell it."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from benchmarks.clips import Size

type Backend = Literal["cpu", "opencv", "opencl", "vulkan", "cuda", "libplacebo"]
type Via = Literal["run", "batch", "pipe"]
_PLUMBING = ("null", "movie", "hwupload", "hwdownload", "setparams", "setfield")


class Peer(NamedTuple):
    backend: Backend
    work: str
    """A filter graph, or an operation of opencv_peer.py. `Commands.fill` lists the {names}."""

    @property
    def on_gpu(self) -> bool:
        return self.backend not in ("cpu", "opencv")

    @property
    def name(self) -> str:
        if self.backend == "opencv":
            return "OpenCV"
        filters = re.findall(r"(?:^|[,;\]])(?:format=\{?(?=gbr))?(?!format)(\w+)", self.work)
        shown = "+".join(dict.fromkeys(name for name in filters if name not in _PLUMBING))
        uploaded = self.backend == "vulkan" and "libplacebo" in filters
        return f"ffmpeg {shown or 'null'}{' (hwupload)' * uploaded}"


@dataclass(frozen=True)
class Row:
    name: str
    chain: str
    """clproc's arguments."""
    peers: tuple[Peer, ...]
    pix_fmt: str = "yuv420p"
    out_pix_fmt: str | None = None
    """What clproc makes of the input's format, if it changes it; the peers must do so too."""
    hdr: bool = False
    interlaced: bool = False
    size: Size | None = None
    """By default 1080p on a CPU and 2160p on a GPU."""
    frames: int | None = None
    """By default it follows from the peer's speed."""
    via: Via = "run"
    to_file: bool = False
    note: str = ""


def cpu(*graphs: str) -> tuple[Peer, ...]:
    return tuple(Peer("cpu", graph) for graph in graphs)


def gpu(*graphs: str) -> tuple[Peer, ...]:
    """Filters on frames that ffmpeg uploads and downloads; their names give the back end."""
    backends: tuple[Backend, ...] = ("opencl", "vulkan", "cuda")
    return tuple(Peer(kind, graph) for graph in graphs for kind in backends if f"_{kind}" in graph)


def placebo(options: str) -> tuple[Peer, ...]:
    """It can move frames itself, or leave that to ffmpeg. Which is faster varies."""
    graph = f"libplacebo={options}:dithering=none:format={{out}}"
    return Peer("libplacebo", graph), Peer("vulkan", graph)


def opencv(operation: str) -> tuple[Peer, ...]:
    return (Peer("opencv", operation),)


def in_rgb(graph: str, before: str = "", after: str = "") -> tuple[Peer, ...]:
    """By way of zimg in floats and in integers, and of swscale. Which is fastest varies."""
    back = "zscale=m=709:r=tv,format={planar}"
    routes = [f"zscale,format={rgb},{graph},{back}" for rgb in ("gbrpf32le", "{gbrp}")] + [graph]
    return cpu(*(",".join(filter(None, (before, route, after))) for route in routes))
