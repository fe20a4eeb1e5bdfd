"""nlmeans, tdenoise and deinterlace."""

import itertools
import math
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.reference.catalog import reference
from tests.reference.frames import by_field
from tests.reference.neighbourhoods import eight_bit_step, on_fields


def squares(values, side):
    """Those that lie wholly inside, as the last two axes."""
    return sliding_window_view(values, (side, side), axis=(-2, -1))


def lee(padded, noise, apart=1):
    around = squares(padded, 4 * apart + 1)[..., ::apart, ::apart]
    own = around[..., 2, 2]
    return own + (around.mean((2, 3)) - own) * noise / np.maximum(around.var((2, 3)), noise)


@reference("12", "70,patch=3,search=5", "6,patch=7,search=15")
def nlmeans(frame, strength, patch, search):
    def function(rows, letter, *_):
        variance = (strength * eight_bit_step(frame.video, letter)) ** 2
        edge, reach = patch // 2, search // 2
        centre = np.pad(rows, edge, "edge")
        views = sliding_window_view(np.pad(centre, reach, "edge"), centre.shape)
        total = weights = 0
        for j, i in itertools.product(range(search), repeat=2):
            d = squares((views[j, i] - centre) ** 2, patch).mean((2, 3)) / (2 * variance)
            r = math.hypot(i - reach, j - reach) / reach
            slope = (0.05 + 0.75 * r) * reach / 4 * (patch / 5) ** 0.4
            weight = np.maximum(1 - (d - 0.35) * slope, 0) if r else 1.5
            total, weights = total + weight * views[j, i][edge:-edge, edge:-edge], weights + weight
        means = lee(np.pad(total / weights, 2, "edge"), 0.033 * variance)
        return lee(np.pad(means, 6, "edge"), 0.019 * variance, 3)

    return on_fields(frame, function, "yuvrgb")


@reference("10", "70,radius=1", "3,radius=4", whole_clip=True)
def tdenoise(frames, strength, radius):
    video = frames[0].video

    def denoised(number, letter):
        variance = (strength * eight_bit_step(video, letter)) ** 2
        nearby = [f.planes[letter] for f in frames[max(number - radius, 0) : number + radius + 1]]

        def function(rows, field):
            chosen = (
                slice(None) if field is None else slice(min(field, len(nearby[0]) - 1), None, 2)
            )
            stack = np.array([np.pad(plane[chosen], 3, "edge") for plane in nearby])
            d = squares((stack - np.pad(rows, 3, "edge")) ** 2, 3).mean((3, 4)) / (2 * variance)
            weights = np.clip(1.6 - 0.6 * d, 0, 1)
            means = np.average(stack[:, 1:-1, 1:-1], axis=0, weights=weights)
            return lee(means, 1.7 * variance / weights.sum(axis=0)[2:-2, 2:-2])

        return by_field(video, frames[number].planes[letter], function)

    return [
        frame.each(lambda _, letter, number=number: denoised(number, letter), "yuvrgb")
        for number, frame in enumerate(frames)
    ]


@reference("field,order=tff", "frame,order=bff", "field,order=bff", whole_clip=True)
def deinterlace(frames, rate, order):
    video, count = frames[0].video, 2 * len(frames)
    order = video.field_order if order in ("auto", "tagged") else order
    if order == "progressive":
        return frames
    made = replace(video, field_order="progressive", rate=video.rate * (1 + (rate == "field")))

    def filled(plane, letter, time):
        if len(plane) == 1:
            return plane
        kept = (time + (order == "bff")) % 2
        missing = np.arange(1 - kept, len(plane), 2)

        def rows(later, down):
            """From the field that much later, or its like on the other side of this frame."""
            number = (time + later) // 2
            number = number if 0 <= number < len(frames) else 2 * (time // 2) - number
            field = frames[number % len(frames)].planes[letter][(kept + later) % 2 :: 2]
            return field[np.clip((missing + down) // 2, 0, len(field) - 1)]

        def beside(down):
            return (rows(-1, down) + rows(1, down)) / 2

        motion = 0.6 * sum(abs(rows(-2, down) - rows(0, down)) for down in (-1, 1))
        motion += 0.85 * abs(rows(-1, 0) - rows(1, 0))
        detail = 2 * beside(0) - beside(-2) - beside(2)
        moving = np.minimum(motion / (abs(detail) + eight_bit_step(video, letter)), 1)
        moving = moving if len(frames) > 1 else 1
        guess = 0.575 * (rows(0, -1) + rows(0, 1)) - 0.075 * (rows(0, -3) + rows(0, 3))
        guess += 0.05 * detail
        result = plane.copy()
        result[missing] = moving * guess + (1 - moving) * beside(0)
        return result

    return [
        frames[time // 2].each(lambda p, letter, time=time: filled(p, letter, time), video=made)
        for time in range(0, count, 1 if rate == "field" else 2)
    ]
