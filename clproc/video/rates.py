"""Frame rates as people and containers round them."""

from fractions import Fraction

_NTSC = tuple(Fraction(whole * 1000, 1001) for whole in (15, 24, 30, 48, 60, 120, 240))


def exact_rate(rate: Fraction, tolerance: float = 2e-4) -> Fraction:
    """29.97 and 23.98 stand for 30000/1001 and 24000/1001; other rates stand for themselves."""
    return next((ntsc for ntsc in _NTSC if abs(rate / ntsc - 1) < tolerance), rate)


def usual_rate(measured: Fraction) -> Fraction:
    """The whole or NTSC rate that a measurement is close to, or else the measurement."""
    nearest = min((Fraction(round(measured)), *_NTSC), key=lambda rate: abs(rate - measured))
    if abs(nearest / measured - 1) < 0.01:
        return nearest
    return measured.limit_denominator(100) or measured


def rate_text(rate: Fraction) -> str:
    return f"{float(rate):.3f}".rstrip("0").rstrip(".")
