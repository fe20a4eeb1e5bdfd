"""procamp, lut3d, gblur and unsharp."""

import math

import numpy as np

from clproc.effects.lut_files import load_lut
from tests.harness import SAMPLES
from tests.reference.catalog import reference
from tests.reference.frames import by_field, on_rgb, on_yuv, shifted
from tests.reference.lut import apply_lut


@reference("0.05,contrast=1.1,saturation=1.2,hue=30,gamma=1.3", "contrast=3", "gamma=0.4")
def procamp(frame, brightness, contrast, saturation, hue, gamma):
    def adjust(frame):
        y = (frame.planes["y"] - 0.5) * contrast + 0.5 + brightness
        frame = frame.changed(y=np.where(y > 0, np.abs(y) ** (1 / gamma), y))
        if "u" not in frame.planes:
            return frame
        chroma = frame.planes["u"] + 1j * frame.planes["v"]
        chroma *= saturation * np.exp(1j * np.radians(hue))
        return frame.changed(u=chroma.real, v=chroma.imag)

    return on_yuv(frame, adjust)


@reference(f'"{SAMPLES}/warm.cube"', f'"{SAMPLES}/warm.cube",strength=0.4')
def lut3d(frame, file, strength):
    return on_rgb(frame, lambda rgb: rgb + strength * (apply_lut(load_lut(file), rgb) - rgb))


def gaussian(video, plane, letter, sigma):
    def along(plane, sigma, dx, dy):
        radius = math.ceil(3 * sigma - 1e-9)
        weights = {k: math.exp(-k * k / (2 * sigma * sigma)) for k in range(-radius, radius + 1)}
        total = sum(weight * shifted(plane, k * dx, k * dy) for k, weight in weights.items())
        return total / sum(weights.values())

    def blur(rows, field):
        across, down = video.pixel.subsampling(letter)
        down *= 1 if field is None else 2
        return along(along(rows, sigma / across, 1, 0), sigma / down, 0, 1)

    return by_field(video, plane, blur)


@reference("1.5", "0.3", "4")
def gblur(frame, sigma):
    return frame.each(lambda plane, letter: gaussian(frame.video, plane, letter, sigma))


@reference("0.8", "2,sigma=2.5")
def unsharp(frame, amount, sigma):
    def sharpen(y, letter):
        return y + amount * (y - gaussian(frame.video, y, letter, sigma))

    return on_yuv(frame, lambda yuv: yuv.each(sharpen, "y"))
