"""OpenCV as a peer: filters a raw clip's frames, a frame to each core, and discards them.

Usage: opencv_peer.py FILE WxH CHROMA_WxH PIX_FMT FRAMES OPERATION [NUMBER...]
With 0 frames it repeats the file without end, and prints its progress as ffmpeg does.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from math import ceil, prod
from typing import Any

import cv2
import numpy as np

_EDGE = cv2.BORDER_REPLICATE
_SQUARE = np.ones((3, 3), np.uint8)
_MICROSECONDS_A_FRAME = 40_000


def _odd(radius: float) -> int:
    return 2 * ceil(radius) + 1


def _gaussian(plane: Any, out: Any, sigma: float) -> Any:
    taps = _odd(3 * sigma)
    return cv2.GaussianBlur(plane, (taps, taps), sigma, out, borderType=_EDGE)


def _unsharp(plane: Any, out: Any, scale: float, amount: float) -> Any:
    blurred = _gaussian(plane, out, 1)
    return cv2.addWeighted(plane, 1 + amount, blurred, -amount, 0, blurred)


def _edges(plane: Any, out: Any, scale: float) -> Any:
    across, down = cv2.Sobel(plane, cv2.CV_32F, 1, 0), cv2.Sobel(plane, cv2.CV_32F, 0, 1)
    return cv2.convertScaleAbs(cv2.magnitude(across, down), out, 0.5)


def _gamma(plane: Any, out: Any, scale: float, gamma: float) -> Any:
    return cv2.LUT(plane, (np.linspace(0, 1, 256) ** (1 / gamma) * 255).astype(np.uint8), out)


# Each takes a plane, the last result to reuse, the plane's width over luma's, and its numbers.
_ON_LUMA: dict[str, Callable[..., Any]] = {
    "dilate": lambda plane, out, scale: cv2.dilate(plane, _SQUARE, out),
    "edges": _edges,
    "erode": lambda plane, out, scale: cv2.erode(plane, _SQUARE, out),
    "gamma": _gamma,
    "unsharp": _unsharp,
}
_ON_ALL: dict[str, Callable[..., Any]] = {
    "bilateral": lambda plane, out, scale, sigma: cv2.bilateralFilter(
        plane, _odd(2 * sigma * scale), 12, sigma * scale, out
    ),
    "boxblur": lambda plane, out, scale, radius: cv2.blur(plane, (_odd(radius * scale),) * 2, out),
    "convolve": lambda plane, out, scale, *weights: cv2.filter2D(
        plane, -1, np.array(weights, np.float32).reshape(3, 3), out
    ),
    "flip": lambda plane, out, scale: cv2.flip(plane, 1, out),
    "gblur": lambda plane, out, scale, sigma: _gaussian(plane, out, sigma * scale),
    "median": lambda plane, out, scale, radius: cv2.medianBlur(plane, _odd(radius * scale), out),
    "nlmeans": lambda plane, out, scale, strength: cv2.fastNlMeansDenoising(
        plane, out, strength, 5, 9
    ),
    "pad": lambda plane, out, scale, border: cv2.copyMakeBorder(
        plane, *(side := round(border * scale), side, side, side), cv2.BORDER_CONSTANT, out
    ),
    "rotate": lambda plane, out, scale: cv2.rotate(plane, cv2.ROTATE_90_CLOCKWISE, out),
}


def main(
    path: str, size: str, chroma_size: str, pix_fmt: str, frames: str, name: str, *words: str
) -> None:
    luma, chroma = (tuple(map(int, text.split("x")[::-1])) for text in (size, chroma_size))
    shapes = [luma, (*chroma, 2)] if pix_fmt == "nv12" else [luma, chroma, chroma]
    ends = np.cumsum([prod(shape) for shape in shapes])
    operation, numbers = (_ON_LUMA | _ON_ALL)[name], [float(word) for word in words]
    threads, count = cv2.getNumberOfCPUs(), int(frames)

    def work(first: int) -> None:
        frame = np.empty(ends[-1], np.uint16 if pix_fmt.endswith("le") else np.uint8)
        planes = list(map(np.reshape, np.split(frame, ends[:-1]), shapes))
        planes = planes[:1] if name in _ON_LUMA else planes
        results = [None] * len(planes)
        stored = os.path.getsize(path) // frame.nbytes
        with open(path, "rb", buffering=0) as file:
            for index in range(first, count or sys.maxsize, threads):
                file.seek(index % stored * frame.nbytes)
                file.readinto(frame.data)
                for number, plane in enumerate(planes):
                    scale = round(plane.shape[1] / luma[1], 1)
                    results[number] = operation(plane, results[number], scale, *numbers)
                if not count and not first:
                    print(f"out_time_us={(index + threads) * _MICROSECONDS_A_FRAME}", flush=True)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))


if __name__ == "__main__":
    main(*sys.argv[1:])
