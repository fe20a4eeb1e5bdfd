"""The part of a constant-rate input that the trim options select."""

import math
from fractions import Fraction

from clproc.errors import ClprocError
from clproc.media.options import InputOptions

# Times are typed to the millisecond: 0.067 means the frame at 0.06673.
TYPED_PRECISION = Fraction(1, 2000)


def frame_range(options: InputOptions, rate: Fraction) -> tuple[int, int | None]:
    """The first frame, and the most frames to take."""

    def frames_before(seconds: Fraction) -> int:
        return math.ceil((seconds - slack(rate)) * rate)

    first = frames_before(options.start) if options.start else options.start_frame or 0
    return first, max(1, frames_before(options.duration)) if options.duration else options.frames


def slack(rate: Fraction) -> Fraction:
    """How far before a typed time a frame may lie and still count as at it."""
    return min(TYPED_PRECISION, 1 / (4 * rate))


class StartsTooLate(ClprocError):
    """No frame lies at or after the start."""


def starts_too_late(name: str) -> ClprocError:
    return StartsTooLate(
        f"{name} ends before the start that was asked for; `clproc info` shows its length"
    )


def truncated(name: str, evidence: str) -> ClprocError:
    return ClprocError(f"{name} is truncated ({evidence}); add --salvage to keep what decodes")


def salvaged(name: str, evidence: str) -> str:
    return f"{name} is truncated ({evidence}); only what decodes is kept"
