"""The benchmark's inputs: raw clips made from real footage, and LUTs."""

import shutil
import subprocess
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks.machine import FFMPEG, free_memory

# Bytes a sample, then how many pixels share a chroma sample across and down.
PIXEL_FORMATS = {
    "yuv420p": (1, 2, 2),
    "yuv422p": (1, 2, 1),
    "yuv444p": (1, 1, 1),
    "nv12": (1, 2, 2),
    "yuv420p10le": (2, 2, 2),
    "yuv422p10le": (2, 2, 1),
    "yuv444p10le": (2, 1, 1),
}
PIECE_FRAMES = 24
_SHARE_OF_MEMORY = 0.65


class Size(NamedTuple):
    w: int
    h: int

    @staticmethod
    def parse(text: str) -> "Size":
        width, height = map(int, text.split("x"))
        return Size(width, height)

    def times(self, factor: float) -> "Size":
        return Size(*(max(round(side * factor / 2) * 2, 2) for side in self))

    def within(self, box: "Size") -> "Size":
        return self.times(min(box.w / self.w, box.h / self.h, 1))

    def __str__(self) -> str:
        return f"{self.w}x{self.h}"


SD, HD720, HD, UHD = Size(640, 360), Size(1280, 720), Size(1920, 1080), Size(3840, 2160)


@dataclass(frozen=True)
class Shape:
    size: Size
    pix_fmt: str = "yuv420p"
    noise_seed: int = 1

    @property
    def chroma(self) -> Size:
        _, across, down = PIXEL_FORMATS[self.pix_fmt]
        return Size(-(-self.size.w // across), -(-self.size.h // down))

    @property
    def frame_bytes(self) -> int:
        samples = self.size.w * self.size.h + 2 * self.chroma.w * self.chroma.h
        return samples * PIXEL_FORMATS[self.pix_fmt][0]

    def __str__(self) -> str:
        return f"{self.size} {self.pix_fmt}"


class Clip(NamedTuple):
    """The first `frames` frames of a raw file, which may be longer."""

    path: Path
    shape: Shape
    frames: int


class Store:
    """A folder of inputs that stays within the memory, by dropping clips that are not in use."""

    def __init__(self, folder: Path, footage: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.footage = folder, footage
        self.scratch = folder / "scratch"
        free = min(free_memory(), shutil.disk_usage(folder).free)
        self.budget = int((free + _bytes_in(self._raw_files())) * _SHARE_OF_MEMORY)

    def most_frames(self, shape: Shape, copies: int = 1) -> int:
        return max(self.budget // (shape.frame_bytes * copies), 1)

    def clip(self, shape: Shape, frames: int, spare_bytes: int = 0) -> Clip:
        """`spare_bytes` stay free beside it, for an output."""
        name = f"{self.footage.stem}-{'abcdefgh'[shape.noise_seed]}_{shape.size}_{shape.pix_fmt}"
        path = self.folder / f"{name}.yuv"
        needed = frames * shape.frame_bytes
        if not path.exists():
            path.write_bytes(self._piece(shape))
        self.make_room(max(needed - path.stat().st_size, 0) + spare_bytes, keep=path)
        with path.open("r+b") as file:
            piece = memoryview(file.read(PIECE_FRAMES * shape.frame_bytes))
            if _bytes_in(self._raw_files()) + spare_bytes > self.budget:
                file.truncate(min(max(needed, len(piece)), path.stat().st_size))
            while (length := file.seek(0, 2)) < needed:
                file.write(piece[length % len(piece) :][: needed - length])
        return Clip(path, shape, frames)

    def make_room(self, more_bytes: int, keep: Path | None = None) -> None:
        others = [file for file in self._raw_files() if file != keep]
        others.sort(key=lambda file: file.stat().st_size)
        while others and _bytes_in(self._raw_files()) + more_bytes > self.budget:
            others.pop().unlink()

    def lut(self, points: int) -> Path:
        path = self.folder / f"look{points}.cube"
        if not path.exists():
            path.write_text(cube_text(points))
        return path

    def from_footage(self, shape: Shape, frames: int, *output: str, noisy: bool = True) -> bytes:
        """Noise restores the fine detail that scaling up lacks, but would slow a codec unfairly."""
        noise = f"noise=alls=6:allf=t:all_seed={shape.noise_seed}" if noisy else "null"
        scaling = f"scale={shape.size}:flags=bilinear:out_range=tv,setsar=1,setpts=N/25/TB"
        graph = f"{scaling},{noise},format={shape.pix_fmt}"
        source = ["-stream_loop", "-1", "-i", f"file:{self.footage}", "-map", "0:V:0"]
        command = [FFMPEG, "-nostdin", "-v", "error", "-y", *source, "-vf", graph]
        command += ["-r", "25", "-frames:v", str(frames), *output]
        return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout

    def _piece(self, shape: Shape) -> bytes:
        return self.from_footage(shape, PIECE_FRAMES, "-f", "rawvideo", "-")

    def _raw_files(self) -> list[Path]:
        return list(self.folder.glob("*.yuv"))


def cube_text(points: int) -> str:
    """A look that mixes the channels, so that no tool can take it for three curves."""
    lines = [f"LUT_3D_SIZE {points}"]
    for blue, green, red in product([step / (points - 1) for step in range(points)], repeat=3):
        mixed = (0.9 * red + 0.1 * green * blue, 0.1 * red + 0.9 * green, 0.85 * blue + 0.1 * red)
        lines.append(" ".join(f"{value**0.9:.6f}" for value in mixed))
    return "\n".join(lines) + "\n"


def _bytes_in(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)
