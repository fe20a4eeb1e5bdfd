"""Prints the figures behind docs/quality.md: clproc's PSNR beside that of ffmpeg's filters.

Run it as `python -m benchmarks.quality [VIDEO...]`.
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from benchmarks.quality_clips import Clip, footage, panned

type Runner = Callable[[Clip, str, tuple[int, int]], Clip]
"""Applies one of clproc's effects, which gives frames of that size."""

SIZE, FRAMES = (384, 216), 16
PANS = {
    "retina.jpg": (7, 2),
    "chelsea.png": (0.75, 0.5),
    "hubble_deep_field.jpg": (2.5, 1.25),
    "ihc.png": (0, 0.25),
    "brick.png": (4, 3),
}
# In multiples of the noise's sigma.
NLMEANS_STRENGTHS = (0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5, 2)
HQDN3D_STRENGTHS = (1, 1.5, 2, 3, 4, 6, 9)
ZSCALE_FILTERS = {
    "lanczos": "lanczos:param_a=3",
    "bicubic": "bicubic:param_a=0:param_b=0.5",
    "bilinear": "bilinear",
    "spline36": "spline36",
}


class Score(NamedTuple):
    """In dB, for Y, U and V."""

    own: NDArray[np.float64]
    peer: NDArray[np.float64]
    allowance: float = 0

    @property
    def met(self) -> bool:
        return bool(np.all(self.own >= self.peer - self.allowance))


def through_clproc(clip: Clip, effect: str, size: tuple[int, int]) -> Clip:
    with TemporaryDirectory() as folder:
        output = Path(folder, "out.yuv")
        command = [sys.executable, "-m", "clproc", "run", "-q", "-", "-o", str(output)]
        options = ["--size", "{}x{}".format(*clip.size), "-e", effect]
        run([*command, *options], input=clip.data, check=True)
        return Clip.of(output.read_bytes(), size)


def _denoising(clip: Clip, sigma: int, effect: str, peers: list[str], runner: Runner) -> Score:
    noisy = clip.noisy(sigma)
    own = clip.psnr(runner(noisy, f"{effect}:{sigma}", clip.size))
    return Score(own, clip.best_psnr(map(noisy.through_ffmpeg, peers)))


def nlmeans_score(clip: Clip, sigma: int, runner: Runner) -> Score:
    """On the first frame, against both the same patch and search and ffmpeg's larger defaults."""
    peers = [f"nlmeans={k * sigma}{s}" for k in NLMEANS_STRENGTHS for s in (":p=5:r=9", "")]
    first = Clip(tuple(plane[:1] for plane in clip.planes))
    return _denoising(first, sigma, "nlmeans", peers, runner)


def tdenoise_score(clip: Clip, sigma: int, runner: Runner) -> Score:
    """hqdn3d's spatial and temporal strengths are varied apart."""
    strengths = [k * sigma for k in HQDN3D_STRENGTHS]
    peers = [f"hqdn3d={space}:{space}:{time}:{time}" for space in strengths for time in strengths]
    return _denoising(clip, sigma, "tdenoise", peers, runner)


def deinterlace_score(clip: Clip, runner: Runner) -> Score:
    woven = clip.interlaced()
    own = clip.psnr(runner(woven, "deinterlace:field,order=tff", clip.size))
    return Score(own, clip.psnr(woven.through_ffmpeg("bwdif=send_field:tff")), allowance=0.3)


def scale_score(clip: Clip, kind: str, size: tuple[int, int], runner: Runner) -> Score:
    """Against zscale's result, with 50 dB in the peer's place."""
    peer = "zscale={}:{}:filter={}:chromalin=left:chromal=left".format(*size, ZSCALE_FILTERS[kind])
    own = runner(clip, "scale:{}x{},filter={}".format(*size, kind), size)
    return Score(clip.through_ffmpeg(peer, size).psnr(own), np.full(3, 50.0))


def _scores(clips: dict[str, Clip]) -> Iterator[tuple[str, str, Score]]:
    for effect, score in (("nlmeans", nlmeans_score), ("tdenoise", tdenoise_score)):
        for sigma in (5, 10):
            for name, clip in clips.items():
                yield f"{effect}:{sigma}", name, score(clip, sigma, through_clproc)
    for name, clip in clips.items():
        yield "deinterlace:field", name, deinterlace_score(clip, through_clproc)
    together = Clip.of(b"".join(clip.data for clip in clips.values()), SIZE)
    for kind in ZSCALE_FILTERS:
        for size in ((640, 360), (256, 144)):
            effect = "scale:{}x{},filter={}".format(*size, kind)
            yield effect, "all", scale_score(together, kind, size, through_clproc)


def main(videos: list[str]) -> None:
    clips = {Path(video).name: footage(Path(video), SIZE, FRAMES) for video in videos}
    clips |= {photo: panned(photo, SIZE, FRAMES, step) for photo, step in PANS.items()}
    print("| Effect | Clip | Y / U / V, dB | Above the peer |\n|---|---|---|---|")
    for effect, name, score in _scores(clips):
        own = " / ".join(f"{value:.1f}" for value in score.own)
        above = " / ".join(f"{value:+.2f}" for value in score.own - score.peer)
        print(
            f"| `{effect}` | {name} | {own} | {above}{' (missed)' * (not score.met)} |", flush=True
        )


if __name__ == "__main__":
    main(sys.argv[1:])
