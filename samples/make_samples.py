"""Makes the files in this folder: `python samples/make_samples.py`.

The clip is a lakeside scene that gives every effect something to act on: smooth gradients, fine
texture, hard edges, skin tones, saturated colours, a green screen, and slow and fast motion.
"""

import subprocess
from pathlib import Path

import imageio.v3 as iio
import numpy as np
from imageio_ffmpeg import get_ffmpeg_exe
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

FOLDER = Path(__file__).parent
WIDTH, HEIGHT, RATE, FRAMES = 320, 180, 25, 50
Y4M_FRAMES = 3
LUT_POINTS = 17
OVERSAMPLING = 3
HORIZON = 112

# Two rows of a colour chart: skin tones and greys, then primaries and secondaries.
CHART = ["f3cdb1 d9a07c 9c6644 5b3a29 f2f2f2 1c1c1c", "d7262e f2c718 2e9e44 14a5c8 2746b8 c43a9b"]
BALLOON = ["e2262f", "ff8c1a", "ffd83b", "fff6e5", "19b5c9", "2b4fd0", "c22fa4"]


def rgb(code: str) -> Array:
    return np.array(list(bytes.fromhex(code))) / 255


def gradient(position: Array, stops: dict[float, str]) -> Array:
    channels = np.array([rgb(code) for code in stops.values()]).T
    return np.stack([np.interp(position, list(stops), channel) for channel in channels], axis=-1)


def noise(x: Array, y: ArrayLike, seed: int, octaves: int = 4) -> Array:
    """Smooth fractal noise, within about -1..1, with features one unit across."""
    lattice = np.random.default_rng(seed).uniform(-1, 1, (64, 64))
    total = np.zeros_like(x)
    for octave in range(octaves):
        (i, u), (j, v) = (np.divmod(np.multiply(axis, 2**octave), 1) for axis in (x, y))
        i, j = i.astype(int) % 63, j.astype(int) % 63
        u, v = u * u * (3 - 2 * u), v * v * (3 - 2 * v)
        top = lattice[j, i] * (1 - u) + lattice[j, i + 1] * u
        bottom = lattice[j + 1, i] * (1 - u) + lattice[j + 1, i + 1] * u
        total += (top * (1 - v) + bottom * v) * 0.55**octave
    return total * 0.7


class Canvas:
    """An oversampled picture, whose `x` and `y` are in output pixels."""

    def __init__(self) -> None:
        grid = np.mgrid[: HEIGHT * OVERSAMPLING, : WIDTH * OVERSAMPLING]
        self.y, self.x = (grid + 0.5) / OVERSAMPLING
        self.pixels = np.zeros((*self.x.shape, 3))

    def paint(self, cover: ArrayLike, colour: Array, shade: ArrayLike = 1.0) -> None:
        where = np.greater(cover, 0)
        lit = np.broadcast_to(colour * np.expand_dims(shade, -1), self.pixels.shape)[where]
        alpha = np.minimum(np.asarray(cover, float)[where], 1)[:, None]
        self.pixels[where] += alpha * (lit - self.pixels[where])

    def box(self, left: float, top: float, width: float, height: float) -> NDArray[np.bool_]:
        x, y = self.x - left, self.y - top
        return (x >= 0) & (x < width) & (y >= 0) & (y < height)

    def oval(self, x: float, y: float, across: float, down: float) -> Array:
        """The distance from the centre, which is 1 on the rim."""
        return np.hypot((self.x - x) / across, (self.y - y) / down)

    def frame(self) -> bytes:
        blocks = self.pixels.clip(0, 1).reshape(HEIGHT, OVERSAMPLING, WIDTH, OVERSAMPLING, 3)
        return (blocks.mean(axis=(1, 3)) * 255).round().astype(np.uint8).tobytes()


def paint_sky(canvas: Canvas, time: float) -> None:
    x, y = canvas.x, canvas.y
    canvas.pixels = gradient(y, {0: "1f4f9e", 40: "5b93d1", 72: "e9c3ae", 100: "ffab5e"})
    sun = canvas.oval(178, 62, 8, 8)
    canvas.paint(np.exp(-sun / 3), rgb("ffe2a0"))
    canvas.paint((1.1 - sun) * 5, rgb("fffdf2"))
    clouds = noise((x + 5 * time) / 60, y / 11, seed=1) * np.exp(-(((y - 36) / 20) ** 2))
    canvas.paint(clouds * 1.5 - 0.15, rgb("ffeadf"))


def paint_hills(canvas: Canvas) -> None:
    x, y = canvas.x, canvas.y
    ridge = 76 + 24 * noise(x / 48, 0.5, seed=11, octaves=5)
    rock = noise((x + y / 2) / 9, y / 12, seed=3)
    canvas.paint(y > ridge, gradient(y, {60: "5d5b8f", 105: "b08a9c"}), 1 + 0.2 * rock)
    canvas.paint((y > ridge) & (y < 73 + 12 * rock), rgb("fbe9e7"), 0.92 + 0.15 * rock)
    treetops = 98 + 7 * noise(x / 50, 0.5, seed=4) + 3 * np.abs(x % 3 - 1.5) * noise(x / 3, 0, 5)
    canvas.paint(y > treetops, rgb("27493f"), 1 + 0.5 * noise(x / 2.5, y / 3, seed=6, octaves=2))


def paint_lake(canvas: Canvas, time: float) -> None:
    x, y = canvas.x, canvas.y
    ripples = noise(x / 14, y / 1.5 - 2 * time, seed=7, octaves=2)
    rows = (2 * HORIZON - y - (y - HORIZON) * 0.7 + 3 * ripples).clip(0, HORIZON - 1)
    columns = (x + 4 * ripples).clip(0, WIDTH - 1)
    mirrored = canvas.pixels[
        (rows * OVERSAMPLING).astype(int), (columns * OVERSAMPLING).astype(int)
    ]
    canvas.paint(y > HORIZON, 0.7 * mirrored + 0.25 * rgb("1d5d8a"), 1 + 0.1 * ripples)


def paint_meadow(canvas: Canvas, time: float) -> None:
    x, y = canvas.x, canvas.y
    blades = noise((x + (HEIGHT - y) * 0.06 * np.sin(np.pi * time)) / 1.4, y / 7, 8, octaves=2)
    bank = 156 + 5 * np.sin(x / 45 + 1) + 5 * blades
    canvas.paint(y > bank, gradient(y, {148: "a3a63c", 180: "3f5e22"}), 1 + 0.5 * blades)
    flowers = np.random.default_rng(9).uniform((0, 161), (WIDTH, HEIGHT), (48, 2))
    for index, colour in enumerate(BALLOON[:4]):
        heads = [canvas.oval(*centre, 1.5, 1.2) < 1 for centre in flowers[index::4]]
        canvas.paint(np.any(heads, axis=0), rgb(colour))


def paint_balloon(canvas: Canvas, left: float, top: float, size: float) -> None:
    x, y = (canvas.x - left) / size, (canvas.y - top) / size
    canvas.paint((abs(abs(x) - 0.17) < 0.015) & (y > 1.2) & (y < 1.6), rgb("30251c"))
    canvas.paint((abs(x) < 0.19) & (y > 1.55) & (y < 1.8), rgb("7a4a24"))
    radius = np.where(y < 0.55, np.sqrt((1 - y * y).clip(1e-6)), 0.835 - 0.8 * (y - 0.55))
    turn = np.arcsin((x / radius.clip(1e-3)).clip(-1, 1))
    gore = ((turn / np.pi + 0.5) * 8.999).astype(int) % len(BALLOON)
    cloth = np.array([rgb(code) for code in BALLOON])[gore]
    light = 0.62 + 0.4 * np.cos(turn - 0.5) - 0.08 * y
    canvas.paint((abs(x) < radius) & (y > -1) & (y < 1.33), cloth, light)


def paint_chart(canvas: Canvas) -> None:
    canvas.paint(canvas.box(19, 160, 3, 12) | canvas.box(68, 160, 3, 12), rgb("4a3220"))
    canvas.paint(canvas.box(8, 122, 74, 40), rgb("26221f"))
    for row, codes in enumerate(CHART):
        for column, code in enumerate(codes.split()):
            canvas.paint(canvas.box(10 + 12 * column, 124 + 12 * row, 10, 10), rgb(code))
    ramp = (canvas.x - 10) / 70
    canvas.paint(canvas.box(10, 148, 70, 5), np.ones(3), ramp)
    canvas.paint(canvas.box(10, 155, 70, 5), np.ones(3), 0.5 + 0.45 * np.cos(100 * ramp**2))


def paint_presenter(canvas: Canvas, time: float) -> None:
    """A figure before a green screen, which is lit a little unevenly, as real ones are."""
    x, y = canvas.x, canvas.y
    canvas.paint(canvas.box(240, 94, 2, 80) | canvas.box(308, 94, 2, 80), rgb("26221f"))
    canvas.paint(
        canvas.box(242, 96, 66, 68), rgb("0ce818"), 1 - 0.05 * canvas.oval(275, 125, 33, 34)
    )
    middle = 275 + 1.5 * np.sin(np.pi * time)
    skin, hair = rgb("e0a985"), rgb("4b2a1a")
    strands = 1 + 0.6 * noise((x - middle) / 1.1, y / 14, seed=10, octaves=2)
    canvas.paint((canvas.oval(middle, 131, 16, 23) < 1) & (y < 146 + 3 * strands), hair, strands)
    shirt = np.where((y % 4 < 2)[..., None], rgb("f4efe6"), rgb("22386e"))
    torso = canvas.oval(275, 180, 27, 33)
    canvas.paint(torso < 1, shirt, 1 - 0.3 * torso**4)
    canvas.paint(canvas.oval(middle, 145, 5.5, 9) < 1, skin, 0.8)
    face = canvas.oval(middle, 128, 11, 14) < 1
    canvas.paint(face, skin, 1.06 - 0.16 * canvas.oval(middle - 3, 126, 11, 14) ** 2)
    canvas.paint(face & (y < 116 + 0.45 * abs(x - middle - 3)), hair, strands)
    for side in (-1, 1):
        canvas.paint(0.45 * (1 - canvas.oval(middle + 6.5 * side, 132, 4, 3)), rgb("e0605a"))
        canvas.paint(canvas.oval(middle + 4.5 * side, 126.5, 1.3, 1.6) < 1, rgb("2a1a14"))
    canvas.paint(0.6 * (1 - canvas.oval(middle + 0.6, 131, 2, 1.6)), rgb("9c6644"))
    smile = (canvas.oval(middle, 134, 4, 3.4) < 1) & (canvas.oval(middle, 132, 6, 3.6) > 1)
    canvas.paint(smile, rgb("b23a3f"))


def draw_frame(time: float) -> bytes:
    canvas = Canvas()
    paint_sky(canvas, time)
    paint_hills(canvas)
    paint_balloon(canvas, 250 - 5 * time, 40 - 2 * time, 9)
    paint_balloon(canvas, 78 + 22 * time, 46 - 6 * time, 27)
    paint_lake(canvas, time)
    paint_meadow(canvas, time)
    paint_chart(canvas)
    paint_presenter(canvas, time)
    return canvas.frame()


def make_clips() -> None:
    frames = b"".join(draw_frame(index / RATE) for index in range(FRAMES))
    # A chime each half second, rising through a major chord, so that lost sync can be heard.
    chimes = "0.4*sin(2*PI*110*(4+floor(2*t))*t)*exp(-8*mod(t,0.5))"
    # BT.601 is what a player takes untagged video of this size to be, and Y4M has no tag for it.
    to_yuv = "scale=out_color_matrix=bt601:out_range=tv:out_chroma_loc=left,format=yuv420p"
    tags = "setparams=colorspace=smpte170m:color_primaries=bt709:color_trc=bt709,setsar=1"
    arguments = f"""
        -y -v error -f rawvideo -pix_fmt rgb24 -s {WIDTH}x{HEIGHT} -r {RATE} -i -
        -f lavfi -i aevalsrc='{chimes}':s=48000:d={FRAMES / RATE}
        -vf {to_yuv},{tags} -c:v libx264 -preset veryslow -crf 12 -c:a aac -b:a 48k
        -movflags +faststart -bitexact clip.mp4
        -vf {to_yuv},{tags} -frames:v {Y4M_FRAMES} clip.y4m
    """
    subprocess.run([get_ffmpeg_exe(), *arguments.split()], input=frames, cwd=FOLDER, check=True)


def make_lut() -> None:
    """Golden highlights, slightly cool shadows and a gentle S-curve; black and white stay."""
    steps = np.linspace(0, 1, LUT_POINTS)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    colour = np.stack([red, green, blue], axis=-1).reshape(-1, 3)
    luma = (colour @ [0.2126, 0.7152, 0.0722])[:, None]
    colour += 0.2 * (colour * colour * (3 - 2 * colour) - colour)
    colour += colour * (1 - colour) * (luma - 0.15) * [0.9, 0.2, -1.0]
    header = f'TITLE "Warm"\nLUT_3D_SIZE {LUT_POINTS}'
    np.savetxt(FOLDER / "warm.cube", colour, fmt="%.4f", header=header, comments="")


def make_logo() -> None:
    """A play button in a ring of hues, over a shadow that fades to nothing."""
    y, x = np.mgrid[:96, :96] - 47.5
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    hues = 0.55 + 0.45 * np.cos(angle[..., None] + np.array([0, 2, 4]) * np.pi / 3)
    layers = [
        (0.6 * ((47 - radius) / 14).clip(0, 1) ** 2, rgb("10141f")),
        (4 - abs(radius - 32), hues),
        (np.minimum(x + 11, (19 - x) / 2 - abs(y) * 0.866), np.ones(3)),
    ]
    premultiplied = np.zeros((96, 96, 4))
    for cover, colour in layers:
        opaque = np.dstack([np.broadcast_to(colour, (96, 96, 3)), np.ones((96, 96))])
        premultiplied += cover.clip(0, 1)[..., None] * (opaque - premultiplied)
    alpha = premultiplied[..., 3:]
    straight = np.dstack([premultiplied[..., :3] / alpha.clip(1e-9), alpha])
    iio.imwrite(FOLDER / "logo.png", (straight * 255).round().astype(np.uint8))


if __name__ == "__main__":
    make_clips()
    make_lut()
    make_logo()
