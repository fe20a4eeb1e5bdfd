"""overlay and chromakey."""

from dataclasses import replace
from pathlib import Path

import imageio.v3 as imageio
import numpy as np

from clproc.video.pixels import pixel_format
from tests.harness import SAMPLES
from tests.reference.catalog import reference
from tests.reference.frames import pixels_of, rgb_to_yuv, with_pixels, yuv_to_rgb
from tests.reference.light import drawn_on
from tests.reference.resizing import interpolated

LOGO = f'"{SAMPLES}/logo.png"'


def _still(file):
    return imageio.imread(file, mode="RGBA") / 255


def _layer(video, still, size, corner):
    """A whole frame of the still's colours, and one of its alpha."""

    def resized(rows, count):
        step = len(rows) / count
        return interpolated(rows, (np.arange(count) + 0.5) * step - 0.5, "bicubic", step)

    weighted = [still[..., n] * (still[..., 3] if n < 3 else 1) for n in range(4)]
    small = np.stack([resized(resized(plane, size[1]).T, size[0]).T for plane in weighted], -1)
    ys, xs = np.indices((video.height, video.width)) - np.reshape(corner[::-1], (2, 1, 1))
    inside = (xs >= 0) & (xs < size[0]) & (ys >= 0) & (ys < size[1])
    whole = small[ys % size[1], xs % size[0]] * inside[..., None]
    rgb = np.clip(whole[..., :3] / np.maximum(whole[..., 3:], 1e-9), 0, 1)
    return drawn_on(video, rgb), np.clip(whole[..., 3:], 0, 1)


@reference(
    f"{LOGO},width=41%,x=-3,y=11%,opacity=0.9",
    f"{LOGO},x=-0,y=-5",
    f"{LOGO},x=31,y=17,width=130",
)
def overlay(frame, file, x, y, width, opacity):
    video, still = frame.video, _still(file)
    size = still.shape[1::-1]
    if width:
        across = max(int(width.pixels(video.width) + 0.5), 1)
        size = across, max(int(across * video.sar * size[1] / size[0] + 0.5), 1)
    corner = []
    for distance, whole, length in zip((x, y), (video.width, video.height), size, strict=True):
        gap = int(abs(distance.pixels(whole)) + 0.5)
        corner.append(whole - gap - length if distance.negative else gap)
    colours, alpha = _layer(video, still, size, corner)
    alpha = alpha * opacity
    under = frame.planes.get("a", np.ones(1))[..., None] * (1 - alpha)
    total, pixels = alpha + under, pixels_of(frame)
    mixed = (colours * alpha + pixels * under) / np.where(total > 0, total, 1)
    return with_pixels(frame, np.where(total > 0, mixed, pixels)).each(
        lambda *_: total[..., 0], "a"
    )


@reference(
    "#30a050,similarity=0.5,softness=0.8,background=navy,spill=0.5",
    "#4a90d9",
    f"blue,softness=0.7,background={LOGO}",
)
def chromakey(frame, color, similarity, softness, background, spill):
    video, is_rgb = frame.video, "r" in frame.planes
    pixels, key = pixels_of(frame), drawn_on(video, color)
    if is_rgb:
        pixels, key = rgb_to_yuv(pixels, video.matrix), rgb_to_yuv(key, video.matrix)
    reach = np.linalg.norm(key[1:])
    distance = np.linalg.norm(pixels[..., 1:] - key[1:], axis=-1) / reach
    kept = np.clip((distance - similarity) / max(softness, 0.002), 0, 1)
    hue = key * [0, 1, 1] / reach
    pixels = pixels - spill * np.maximum(pixels @ hue, 0)[..., None] * hue
    pixels = yuv_to_rgb(pixels, video.matrix) if is_rgb else pixels
    if background is None:
        name = video.pixel.name.replace("yuv4", "yuva4").replace("rgb24", "rgba")
        keyed = with_pixels(frame, pixels, replace(video, pixel=pixel_format(name)))
        return keyed.changed(a=frame.planes.get("a", 1) * kept)
    if isinstance(background, Path):
        still = _still(background)
        zoom = max(video.width / still.shape[1], video.height / still.shape[0])
        size = round(still.shape[1] * zoom), round(still.shape[0] * zoom)
        corner = (video.width - size[0]) // 2, (video.height - size[1]) // 2
        behind = np.multiply(*_layer(video, still, size, corner))
    else:
        behind = drawn_on(video, background)
    keyed = with_pixels(frame, behind + (pixels - behind) * kept[..., None])
    return keyed.each(lambda alpha, _: 1 - kept * (1 - alpha), "a")
