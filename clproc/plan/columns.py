"""Sizes the work-items of skeletons/columns.cl."""

import numpy as np

from clproc.plan.calls import Const, Table
from clproc.plan.stages import Across
from clproc.plan.target import Target

# Source columns that a work-item holds, 64 bytes each.
SPAN = 1024


def column_chunk(stage: Across, target: Target) -> int:
    """How many output columns a work-item makes; 0 where the skeleton does not apply."""
    first, _, taps, _ = stage.call.arguments
    assert isinstance(first, Table)
    assert isinstance(taps, Const | int)
    room = SPAN - 2 * target.lanes - (taps.value if isinstance(taps, Const) else taps)
    step = int(np.diff(first.values).max(initial=1))
    return max(room, 0) // step // 16 * 16 if target.lanes > 1 else 0
