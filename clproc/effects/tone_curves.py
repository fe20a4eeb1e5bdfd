"""Tone curves, all in the one form that the kernel works out. In their light, 1 is SDR's white."""

from typing import NamedTuple

import numpy as np

from clproc.plan.calls import Argument
from clproc.video.light import Values, pq_luminance, pq_signal


class ToneCurve(NamedTuple):
    """Straight up to `knee`. For `span` more, it is the knee + above(t) / below(t); then flat.

    The polynomials have their lowest power first, and are of degrees 6 and 5 at most.
    """

    above: Values
    below: Values
    knee: float
    span: float

    def factors(self) -> list[Argument]:
        """What `compress_tones` takes."""
        padded = [tuple(np.pad(each, (0, 8 - len(each)))) for each in (self.above, self.below)]
        return [*padded, float(self.knee), float(self.span)]


def _bt2390(peak: float, white: float) -> ToneCurve:
    """A least-squares fit of the report's spline in PQ. Its poles are fixed, far from any input."""
    top = pq_signal(peak)
    limit = pq_signal(white) / top
    start = 1.5 * limit - 0.5
    knee = float(pq_luminance(start * top)) / white
    span = peak / white - knee
    light = knee * (1 + span / knee) ** ((1 - np.cos(np.linspace(0, np.pi, 48))) / 2)
    # With that start, the Hermite spline is this one cube.
    left = (1 - pq_signal(light * white) / top) / (1 - start)
    wanted = pq_luminance((limit - (limit - start) * left**3) * top) / white

    below = np.poly(-knee - np.geomspace(0.3, 0.3 * peak / white, 5))
    powers = np.arange(1, 7)
    terms = ((light - knee) / span)[:, None] ** powers / np.polyval(below, light - knee)[:, None]
    above = np.linalg.lstsq(terms / wanted[:, None], 1 - knee / wanted)[0] / span**powers
    return ToneCurve(np.append(0, above), np.asarray(below[::-1], np.float64), knee, span)


def tone_curve(name: str, peak: float, white: float) -> ToneCurve:
    """The curve that takes `peak` to `white`, both in cd/m2."""
    top = max(peak / white, 1)
    if name == "bt2390" and top > 1.001:
        return _bt2390(peak, white)
    if name == "bt2390":
        return ToneCurve(np.zeros(1), np.ones(1), 1, 0)
    if name == "reinhard":
        return ToneCurve(np.array([0, 1, 1 / top**2]), np.ones(2), 0, top)
    # Hable's curve with its offset multiplied out, and his exposure bias of 2.
    above, below = np.array([0, 2 / 60, 4 * 0.14]), np.array([0.06, 2 * 0.5, 4 * 0.15])
    powers = top ** np.arange(3)
    return ToneCurve(above * (below @ powers) / (above @ powers), below, 0, top)
