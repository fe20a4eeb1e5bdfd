"""colorspace and tonemap, straight from the standards' formulas. Light is in cd/m2."""

from dataclasses import replace

import numpy as np

from clproc.video.pixels import pixel_format
from tests.reference.catalog import reference
from tests.reference.frames import on_rgb, rgb_to_yuv

PQ, HLG, SRGB = "smpte2084", "arib-std-b67", "iec61966-2-1"
HDR10 = {"matrix": "bt2020nc", "primaries": "bt2020", "transfer": PQ}
PRIMARIES = {
    "bt709": [(0.64, 0.33), (0.30, 0.60), (0.15, 0.06)],
    "bt2020": [(0.708, 0.292), (0.170, 0.797), (0.131, 0.046)],
    "smpte170m": [(0.63, 0.34), (0.31, 0.595), (0.155, 0.07)],
    "smpte432": [(0.68, 0.32), (0.265, 0.69), (0.15, 0.06)],
}
M1, M2, C1, C2, C3 = 0.1593017578125, 78.84375, 0.8359375, 18.8515625, 18.6875
HLG_A = 0.17883277
HLG_B, HLG_C = 1 - 4 * HLG_A, 0.5 - HLG_A * np.log(4 * HLG_A)


def to_xyz(primaries):
    xyz = np.array([[x, y, 1 - x - y] for x, y in PRIMARIES[primaries]]).T
    white = np.array([0.3127, 0.3290, 0.3583]) / 0.3290
    return xyz @ np.diag(np.linalg.inv(xyz) @ white)


def in_primaries(light, old, new):
    return light if old == new else light @ (np.linalg.inv(to_xyz(new)) @ to_xyz(old)).T


def luminance(light, primaries):
    return (light @ to_xyz(primaries)[1])[..., None]


def pq_eotf(signal):
    root = signal ** (1 / M2)
    return 10000 * (np.maximum(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1)


def pq_inverse(light):
    y = (light / 10000) ** M1
    return ((C1 + C2 * y) / (1 + C3 * y)) ** M2


def displayed(rgb, video, hlg_peak=1000):
    e = np.clip(rgb, 0, 1)
    if video.transfer == PQ:
        return pq_eotf(e)
    if video.transfer == HLG:
        scene = np.where(e <= 0.5, e**2 / 3, (np.exp((e - HLG_C) / HLG_A) + HLG_B) / 12)
        gamma = 1.2 + 0.42 * np.log10(hlg_peak / 1000)
        return (
            hlg_peak * np.maximum(luminance(scene, video.primaries), 1e-30) ** (gamma - 1) * scene
        )
    if video.transfer == SRGB:
        return 203 * np.where(e <= 0.04045, e / 12.92, ((e + 0.055) / 1.055) ** 2.4)
    return 203 * (e if video.transfer == "linear" else e**2.4)


def signalled(light, video):
    if video.transfer == PQ:
        return pq_inverse(np.clip(light, 0, 10000))
    if video.transfer == HLG:
        shown = np.clip(light / 1000, 0, 1)
        scene = shown / np.maximum(luminance(shown, video.primaries), 1e-30) ** (0.2 / 1.2)
        upper = HLG_A * np.log(np.maximum(12 * scene - HLG_B, 1e-9)) + HLG_C
        return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    x = np.clip(light / 203, 0, 1)
    if video.transfer == SRGB:
        return np.where(x <= 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055)
    return x if video.transfer == "linear" else x ** (1 / 2.4)


def drawn_on(video, rgb):
    """A graphic's colours in the planes of this video."""
    light = 203 * np.asarray(rgb, float) ** 2.4
    if video.primaries in ("bt2020", "smpte432"):
        light = in_primaries(light, "bt709", video.primaries)
    signal = signalled(light, video)
    return signal if video.pixel.family == "rgb" else rgb_to_yuv(signal, video.matrix)


@reference(
    "bt2020,range=pc,primaries=bt2020",
    "bt709",
    "range=pc",
    "primaries=smpte170m,transfer=srgb",
    "transfer=linear",
    "bt2020,primaries=bt2020,transfer=pq",
    "bt2020,primaries=bt2020,transfer=hlg",
)
def colorspace(frame, **tags):
    old = frame.video
    new = replace(old, **{tag: value for tag, value in tags.items() if value})

    def convert(rgb):
        if (old.primaries, old.transfer) == (new.primaries, new.transfer):
            return rgb
        return signalled(in_primaries(displayed(rgb, old), old.primaries, new.primaries), new)

    return on_rgb(frame, convert, new)


def eetf(light, peak, white):
    """BT.2390, with both blacks at zero."""
    e = np.minimum(pq_inverse(light) / pq_inverse(peak), 1)
    most = pq_inverse(white) / pq_inverse(peak)
    knee = 1.5 * most - 0.5
    if knee >= 1:
        return np.minimum(light, white)
    t = (e - knee) / (1 - knee)
    spline = (2 * t**3 - 3 * t**2 + 1) * knee + (t**3 - 2 * t**2 + t) * (1 - knee)
    spline += (-2 * t**3 + 3 * t**2) * most
    return pq_eotf(np.where(e < knee, e, spline) * pq_inverse(peak))


def _hable(x):
    a, b, c, d, e, f = 0.15, 0.50, 0.10, 0.20, 0.02, 0.30
    return (x * (a * x + c * b) + d * e) / (x * (a * x + b) + d * f) - e / f


def _tone_curve(light, curve, peak, white):
    if curve == "bt2390":
        return eetf(light, peak, white) / white
    top = max(peak / white, 1)
    x = np.minimum(light / white, top)
    return _hable(2 * x) / _hable(2 * top) if curve == "hable" else x * (1 + x / top**2) / (1 + x)


@reference("", "hable", "reinhard,peak=4000", "peak=10000,white=100", "peak=150", tags=HDR10)
def tonemap(frame, curve, peak, white):
    old, peak = frame.video, peak or 1000
    pixel = pixel_format(old.pixel.name.removesuffix("10le"))
    new = replace(old, pixel=pixel, matrix="bt709", primaries="bt709", transfer="bt709")

    def convert(rgb):
        light = in_primaries(displayed(rgb, old, peak), old.primaries, "bt709")
        grey = np.maximum(light @ [0.2126, 0.7152, 0.0722], 1e-15)[..., None]
        lowest = np.minimum(light.min(-1, keepdims=True), grey / 1000)
        light = grey + (light - grey) * (grey - grey / 1000) / (grey - lowest)
        top = light.max(-1, keepdims=True)
        return np.maximum(light / top * _tone_curve(top, curve, peak, white), 0) ** (1 / 2.4)

    return on_rgb(frame, convert, replace(new, range="tv") if pixel.family == "yuv" else new)
