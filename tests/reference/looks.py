"""curves, levels, fade, vignette and grain."""

import numpy as np

from tests.reference.catalog import reference
from tests.reference.frames import on_rgb, on_yuv
from tests.reference.light import drawn_on
from tests.reference.resizing import SITES


def pchip(points, x):
    """Fritsch and Butland's slopes, in the Hermite basis."""
    if points is None:
        return x
    xs, ys = np.array(points).T
    h, d = np.diff(xs), np.diff(ys) / np.diff(xs)
    m = np.full(len(xs), d[0])
    for k in range(1, len(h)):
        w1, w2 = 2 * h[k] + h[k - 1], h[k] + 2 * h[k - 1]
        m[k] = (w1 + w2) / (w1 / d[k - 1] + w2 / d[k]) if d[k - 1] * d[k] > 0 else 0
    for end, inner in [(0, 1), (-1, -2)] if len(h) > 1 else []:
        slope = ((2 * h[end] + h[inner]) * d[end] - h[end] * d[inner]) / (h[end] + h[inner])
        m[end] = np.sign(d[end]) * min(abs(slope), 3 * abs(d[end])) if slope * d[end] > 0 else 0
    x = np.clip(x, 0, 1)
    k = np.minimum(np.searchsorted(xs, x, "right") - 1, len(h) - 1)
    t = (x - xs[k]) / h[k]
    ends = (1 + 2 * t) * (1 - t) ** 2 * ys[k] + t**2 * (3 - 2 * t) * ys[k + 1]
    return ends + h[k] * (t * (1 - t) ** 2 * m[k] + t**2 * (t - 1) * m[k + 1])


@reference(
    "0.25/0.17 0.75/0.85,red=0.5/0.6,blue=0/0.08 1/0.92",
    "green=0/1 0.1/0.2 0.11/0.9 0.5/0.9 0.9/0 1/0.1,luma=0.4/0.5",
)
def curves(frame, all, red, green, blue, luma):
    def bend(rgb):
        own = [pchip(points, rgb[..., n]) for n, points in enumerate((red, green, blue))]
        return pchip(all, np.stack(own, -1))

    return on_yuv(on_rgb(frame, bend), lambda yuv: yuv.each(lambda y, _: pchip(luma, y), "y"))


@reference("0.1,white=0.8", "-0.05,white=1.1,gamma=1.4,out_black=0.9,out_white=0.1")
def levels(frame, black, white, gamma, out_black, out_white):
    def adjust(rgb):
        share = np.clip((rgb - black) / (white - black), 0, 1) ** (1 / gamma)
        return out_black + share * (out_white - out_black)

    return on_rgb(frame, adjust)


@reference("0.1,out=0.06,color=orange", "out=0.05,end=0.13", "0.07,start=0.05", whole_clip=True)
def fade(frames, out, color, start, end, **keyword):
    video = frames[0].video
    times = np.arange(len(frames)) / float(video.rate)
    shown = np.ones(len(frames))
    if keyword["in"]:
        shown = np.interp(times, [float(start), float(start + keyword["in"])], [0, 1])
    if out:
        end = times[-1] if end is None else float(end)
        shown = np.minimum(shown, np.interp(times, [end - float(out), end], [1, 0]))
    flat = dict(zip("yuvrgb", [*drawn_on(video, color)] * 2, strict=True))

    def faded(frame, share):
        return frame.each(lambda plane, c: plane * share + flat[c] * (1 - share), "yuvrgb")

    return list(map(faded, frames, shown))


@reference("0.8", "1,inner=0,outer=0.6")
def vignette(frame, amount, inner, outer):
    video = frame.video

    def offsets(letter, axis):
        apart, whole = video.pixel.subsampling(letter)[axis], (video.width, video.height)[axis]
        first = 0.5 + SITES[video.chroma_loc][axis] * (apart - 1)
        return 2 * (first + apart * np.arange(video.channel_size(letter)[axis])) / whole - 1

    def darken(plane, letter):
        distance = np.hypot(offsets(letter, 0), offsets(letter, 1)[:, None]) / np.sqrt(2)
        t = np.clip((distance - inner) / (outer - inner), 0, 1)
        return plane * (1 - amount * (3 * t**2 - 2 * t**3))

    return frame.each(darken, "yuvrgb")


def _lowbias32(h):
    h = h % 2**32
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
        h = (h ^ h >> shift) * factor % 2**32
    return h


@reference("9,chroma=3,seed=5", "2", whole_clip=True)
def grain(frames, strength, chroma, seed):
    def noisy(frame, number):
        def add(plane, letter):
            rows, columns = np.indices(plane.shape, np.uint64)
            key = _lowbias32(number * 0x9E3779B9 + seed * 3 + "yuv".index(letter))
            hashes = _lowbias32(_lowbias32(key + rows) + columns)
            total = sum((hashes >> shift) % 256 for shift in (0, 8, 16, 24))
            noise = (total - 510.0) / (2 * np.arange(256).std())
            steps = 255 if frame.video.range == "pc" else 219 if letter == "y" else 224
            return plane + noise * (strength if letter == "y" else chroma) / steps

        return on_yuv(frame, lambda yuv: yuv.each(add, "yuv"))

    return [noisy(frame, number) for number, frame in enumerate(frames)]
