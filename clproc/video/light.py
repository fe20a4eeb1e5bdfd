"""Between signals and light: transfer curves, and the matrices between sets of primaries.

Light is what a display gives out, and 1 is reference white: SDR's 100%, or HDR's 203 cd/m2.
"""

from collections.abc import Buffer, Sequence

import numpy as np
from numpy.typing import NDArray

from clproc.errors import UsageError
from clproc.video.colour import Matrix
from clproc.video.format import VideoFormat

type Values = NDArray[np.float64]

PQ, HLG, SRGB = "smpte2084", "arib-std-b67", "iec61966-2-1"

# In cd/m2: the reference white of BT.2408, PQ's limit, and the nominal HLG display's peak.
REFERENCE_WHITE, PQ_PEAK, HLG_PEAK = 203.0, 10000.0, 1000.0

# The cameras' curves differ, but all their video is made for a BT.1886 display.
VIDEO_GAMMA = 2.4
_CAMERA_CURVES = ("bt709", "smpte170m", "smpte240m", "bt2020-10", "bt2020-12", "iec61966-2-4")
GAMMAS = dict.fromkeys(_CAMERA_CURVES, VIDEO_GAMMA) | {"bt470m": 2.2, "bt470bg": 2.8, "linear": 1.0}

# CIE xy of red, green, blue and white, from ITU-T H.273.
_D65, _C = (0.3127, 0.3290), (0.310, 0.316)
_SMPTE_C = (0.630, 0.340), (0.310, 0.595), (0.155, 0.070)
_P3 = (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)
CHROMATICITIES = {
    "bt709": ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060), _D65),
    "bt470bg": ((0.64, 0.33), (0.29, 0.60), (0.15, 0.06), _D65),
    "smpte170m": (*_SMPTE_C, _D65),
    "smpte240m": (*_SMPTE_C, _D65),
    "ebu3213": ((0.630, 0.340), (0.295, 0.605), (0.155, 0.077), _D65),
    "bt470m": ((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), _C),
    "film": ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049), _C),
    "bt2020": ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), _D65),
    "smpte431": (*_P3, (0.314, 0.351)),
    "smpte432": (*_P3, _D65),
}
_BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)

_M1, _M2, _C1, _C2, _C3 = 2610 / 16384, 2523 / 32, 107 / 128, 2413 / 128, 2392 / 128


def unconvertible(tag: str, value: str) -> UsageError:
    return UsageError(
        f"cannot convert colours to or from the {tag} {value}; use a LUT, or if the input's tag "
        f"is wrong, give the right one with --{tag}"
    )


def _to_xyz(primaries: str) -> Matrix:
    if primaries not in CHROMATICITIES:
        raise unconvertible("primaries", primaries)
    points = np.array([(x / y, 1, (1 - x - y) / y) for x, y in CHROMATICITIES[primaries]]).T
    matrix: Matrix = points[:, :3] * np.linalg.solve(points[:, :3], points[:, 3])
    return matrix


def luminance_weights(primaries: str) -> Values:
    weights: Values = _to_xyz(primaries)[1]
    return weights


def between_primaries(source: str, target: str) -> Matrix:
    """A 3x3 matrix on light. White stays white, by the Bradford transform."""
    if source == target:
        return np.eye(3)
    cones = [_BRADFORD @ _to_xyz(primaries) for primaries in (source, target)]
    before, after = (matrix / matrix.sum(axis=1, keepdims=True) for matrix in cones)
    return np.linalg.solve(after, before).astype(np.float64)


def pq_signal(luminance: Values | float) -> Values:
    """From cd/m2."""
    root = (np.asarray(luminance) / PQ_PEAK) ** _M1
    return np.asarray(((_C1 + _C2 * root) / (1 + _C3 * root)) ** _M2)


def pq_luminance(signal: Values | float) -> Values:
    """In cd/m2."""
    root = np.asarray(signal) ** (1 / _M2)
    return np.asarray(PQ_PEAK * (np.maximum(root - _C1, 0) / (_C2 - _C3 * root)) ** (1 / _M1))


def hlg_gamma(peak: float) -> float:
    """BT.2100's system gamma for a display of this many cd/m2."""
    return 1.2 + 0.42 * float(np.log10(peak / HLG_PEAK))


def _hlg_signal(display: Values, primaries: str) -> Values:
    luminance = np.maximum(display @ luminance_weights(primaries), 1e-30)[..., None]
    scene = display * luminance ** (1 / hlg_gamma(HLG_PEAK) - 1)
    bright = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
    return np.asarray(np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright))


def srgb_light(signal: Values) -> Values:
    bright = ((signal + 0.055) / 1.055) ** 2.4
    return np.asarray(np.where(signal <= 0.04045, signal / 12.92, bright))


def signal_of(light: Values, primaries: str, transfer: str) -> Values:
    """R'G'B' for light that is [..., 3]. Any other curve is taken for plain video."""
    if transfer == PQ:
        return pq_signal(light * REFERENCE_WHITE)
    if transfer == HLG:
        return _hlg_signal(light * (REFERENCE_WHITE / HLG_PEAK), primaries)
    return light if transfer == "linear" else light ** (1 / VIDEO_GAMMA)


def measured_peak(video: VideoFormat, planes: Sequence[Buffer]) -> float:
    """`VideoFormat.peak`, from a frame of floats whose rows are not padded."""
    peak = 1.0
    for letters, data in zip(video.pixel.planes, planes, strict=True):
        pixels = np.frombuffer(data, "<f4").reshape(-1, len(letters))
        colours = pixels[:, : len(letters.removesuffix("a"))]
        peak = float(colours.max(where=np.isfinite(colours), initial=peak))
    return peak
