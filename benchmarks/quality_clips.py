"""Clean clips in limited-range 8-bit 4:2:0, and the ways to spoil and to score them."""

from collections.abc import Iterable
from pathlib import Path
from subprocess import PIPE, run
from typing import NamedTuple

import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from numpy.typing import NDArray
from skimage.data import data_dir

type Codes = NDArray[np.uint8]


def ffmpeg(*arguments: object, data: bytes | None = None) -> bytes:
    command = [get_ffmpeg_exe(), "-v", "error", *map(str, arguments)]
    raw = ["-fps_mode", "passthrough", "-pix_fmt", "yuv420p", "-f", "rawvideo", "-"]
    return run([*command, *raw], input=data, stdout=PIPE, check=True).stdout


class Clip(NamedTuple):
    planes: tuple[Codes, ...]
    """Y, U and V, each indexed [frame, row, column]."""

    @staticmethod
    def of(data: bytes, size: tuple[int, int]) -> "Clip":
        width, height = size
        area = width * height
        frames = np.frombuffer(data, np.uint8).reshape(-1, area * 3 // 2)
        planes = zip(np.split(frames, [area, area * 5 // 4], axis=1), (1, 2, 2), strict=True)
        return Clip(tuple(p.reshape(-1, height // n, width // n) for p, n in planes))

    @property
    def size(self) -> tuple[int, int]:
        return self.planes[0].shape[2], self.planes[0].shape[1]

    @property
    def data(self) -> bytes:
        return np.hstack([plane.reshape(len(plane), -1) for plane in self.planes]).tobytes()

    def through_ffmpeg(self, filters: str, size: tuple[int, int] | None = None) -> "Clip":
        """`size` is the result's, where it changes."""
        source = ["-f", "rawvideo", "-s", "{}x{}".format(*self.size), "-i", "-"]
        return Clip.of(ffmpeg(*source, "-vf", filters, data=self.data), size or self.size)

    def noisy(self, sigma: float) -> "Clip":
        random = np.random.default_rng(0)
        sums = (plane + random.normal(0, sigma, plane.shape) for plane in self.planes)
        return Clip(tuple(np.clip(np.rint(plane), 0, 255).astype(np.uint8) for plane in sums))

    def interlaced(self) -> "Clip":
        """Top field first, with a field from each frame."""
        woven = tuple(plane[0::2].copy() for plane in self.planes)
        for frames, plane in zip(woven, self.planes, strict=True):
            frames[:, 1::2] = plane[1::2, 1::2]
        return Clip(woven)

    def psnr(self, other: "Clip") -> NDArray[np.float64]:
        """For each plane, from the mean squared error of all frames."""
        pairs = zip(self.planes, other.planes, strict=True)
        errors = np.array([np.mean(np.square(a.astype(np.float32) - b)) for a, b in pairs], float)
        return np.asarray(10 * np.log10(255**2 / np.maximum(errors, 1e-5)))

    def best_psnr(self, others: Iterable["Clip"]) -> NDArray[np.float64]:
        """Each plane's best, whichever clip gives it."""
        return np.asarray(np.max([self.psnr(other) for other in others], axis=0))


def footage(path: Path, size: tuple[int, int], frames: int) -> Clip:
    """The start of a video, scaled to cover this size and cropped to it."""
    cover = "scale={0}:{1}:force_original_aspect_ratio=increase:out_range=tv,crop={0}:{1}".format(
        *size
    )
    clip = Clip.of(ffmpeg("-i", path, "-vf", cover, "-frames:v", frames), size)
    if len(clip.planes[0]) < frames:
        raise SystemExit(f"{path} has fewer than {frames} frames; give a longer video")
    return clip


def panned(photo: str, size: tuple[int, int], frames: int, step: tuple[float, float]) -> Clip:
    """One of scikit-image's photos, moving by `step` pixels a frame, in quarters of a pixel."""
    width, height = size
    window = f"crop={4 * width}:{4 * height}:{4 * step[0]}*n:{4 * step[1]}*n"
    enlarged = "scale=4*iw:4*ih:out_range=tv,format=yuv444p"
    filters = f"{enlarged},loop=-1:1,{window},scale={width}:{height}"
    path = Path(data_dir, photo)
    return Clip.of(ffmpeg("-i", path, "-vf", filters, "-frames:v", frames), size)
