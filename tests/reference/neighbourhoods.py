"""median, bilateral, boxblur, convolve, edges, erode, dilate and deband."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.reference.catalog import reference
from tests.reference.frames import by_field, on_yuv, shifted
from tests.reference.looks import _lowbias32

LETTERS = {"luma": "yrgb", "chroma": "uvrgb", "colour": "yuvrgb", "alpha": "a", "all": "yuvrgba"}


def eight_bit_step(video, letter):
    if video.range == "pc" or letter == "a":
        return 2 ** (video.pixel.depth - 8) / (2**video.pixel.depth - 1)
    return 1 / 224 if letter in "uv" else 1 / 219


def on_fields(frame, function, letters):
    """`function(rows, letter, luma pixels between samples across, and down)`."""

    def plane(values, letter):
        across, down = frame.video.pixel.subsampling(letter)
        down *= 2 if frame.video.interlaced else 1
        return by_field(frame.video, values, lambda rows, _: function(rows, letter, across, down))

    return frame.each(plane, letters)


def windows(rows, across, down):
    padded = np.pad(rows, ((down, down), (across, across)), "edge")
    return sliding_window_view(padded, (2 * down + 1, 2 * across + 1))


def over_squares(frame, statistic, radius, planes):
    def function(rows, letter, across, down):
        return statistic(
            windows(rows, math.ceil(radius / across), math.ceil(radius / down)), (2, 3)
        )

    return on_fields(frame, function, LETTERS[planes])


@reference("1", "2", "4,planes=luma")
def median(frame, radius, planes):
    return over_squares(frame, np.median, radius, planes)


@reference("1,planes=all", "5")
def erode(frame, radius, planes):
    return over_squares(frame, np.min, radius, planes)


@reference("2", "1,planes=chroma")
def dilate(frame, radius, planes):
    return over_squares(frame, np.max, radius, planes)


@reference("5", "30", "100")
def boxblur(frame, radius):
    return over_squares(frame, np.mean, radius, "all")


def laid_over(rows, matrix):
    reach = len(matrix) // 2
    return np.einsum("yxij,ij->yx", windows(rows, reach, reach), matrix)


@reference('"1 -2 0 3 5 -1 0 1 2",bias=0.02', f'"{",".join(map(str, range(-12, 13)))}",divisor=90')
def convolve(frame, matrix, divisor, bias, planes):
    square = np.reshape(matrix, (math.isqrt(len(matrix)), -1)) / (divisor or sum(matrix) or 1)

    def function(rows, letter, *_):
        return laid_over(rows, square) + (0 if letter in "uv" else bias)

    return on_fields(frame, function, LETTERS[planes])


@reference("1.5", "1,operator=scharr", "3,operator=prewitt")
def edges(frame, gain, operator):
    smoothing = {"sobel": [1, 2, 1], "prewitt": [1, 1, 1], "scharr": [3, 10, 3]}[operator]
    across = np.outer(smoothing, [-1, 0, 1]) / sum(smoothing)

    def function(rows, letter, *_):
        return gain * np.hypot(laid_over(rows, across), laid_over(rows, across.T)) * (letter == "y")

    return on_yuv(frame, lambda yuv: on_fields(yuv, function, "yuv"))


@reference("1.5,range=30", "4,range=8")
def bilateral(frame, sigma, range):
    def function(rows, letter, across, down):
        total = weights = 0
        for dy, dx in np.argwhere(np.ones((33, 33))) - 16:
            distance = math.hypot(dx * across, dy * down)
            if distance <= 2 * sigma:
                other = shifted(rows, dx, dy)
                difference = (other - rows) / eight_bit_step(frame.video, letter)
                d = (distance / sigma) ** 2 + (difference / range) ** 2
                weight = np.maximum(1 - d / 8, 0) ** 4
                total, weights = total + weight * other, weights + weight
        return total / weights

    return on_fields(frame, function, LETTERS["colour"])


@reference("12,seed=3", "32,radius=31,dither=0", "4,radius=3,dither=5")
def deband(frame, threshold, radius, dither, seed):
    video = frame.video

    def smooth(rows, letter, across, down):
        change = 0
        for k in range(8):
            length, angle = math.sqrt((k + 1) / 8), 1.2 * k
            dx = round(math.ceil(radius / across) * length * math.cos(angle))
            dy = round(math.ceil(radius / down) * length * math.sin(angle))
            pair = np.array([shifted(rows, dx, dy), shifted(rows, -dx, -dy)]) - rows
            spread = np.mean((pair / (threshold * eight_bit_step(video, letter))) ** 2, axis=0)
            change = change + np.maximum(1 - spread, 0) * pair.sum(axis=0)
        return rows + change / 17

    def dithered(plane, letter):
        rows, columns = np.indices(plane.shape, np.uint64)
        key = _lowbias32(seed * 3 + "yuvrgb".index(letter) % 3)
        level = _lowbias32(_lowbias32(key + rows) + columns) >> 28
        code = eight_bit_step(video, letter) / 2 ** (video.pixel.depth - 8)
        return plane + ((level + 0.5) / 16 - 0.5) * dither * code

    return on_fields(frame, smooth, LETTERS["colour"]).each(dithered, LETTERS["colour"])
