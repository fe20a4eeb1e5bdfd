"""Applies a colour table in float64."""

import numpy as np


def apply_lut(lut, rgb):
    """`rgb` is [..., 3]. The shaper is interpolated linearly and the cube tetrahedrally."""
    rgb = np.asarray(rgb, dtype=np.float64)
    if lut.shaper is not None:
        rgb = _curves(lut.shaper, rgb)
    if lut.cube is not None:
        rgb = _tetrahedral(lut.cube, rgb)
    return rgb


def _position(table, rgb):
    low, high = np.array(table.low), np.array(table.high)
    return np.clip((rgb - low) / (high - low), 0, 1) * (len(table.values) - 1)


def _curves(table, rgb):
    position = _position(table, rgb)
    knots = np.arange(len(table.values))
    return np.stack([np.interp(position[..., c], knots, table.values[:, c]) for c in range(3)], -1)


def _tetrahedral(table, rgb):
    """Walks from a cell's first corner to its last, along the axes by falling fraction."""

    def colour(corner):
        return table.values[corner[..., 2], corner[..., 1], corner[..., 0]].astype(np.float64)

    position = _position(table, rgb)
    corner = np.minimum(position.astype(int), len(table.values) - 2)
    fraction = position - corner
    axes = np.argsort(-fraction, axis=-1)
    result = colour(corner)
    for step in range(3):
        axis = axes[..., step : step + 1]
        following = corner + (np.arange(3) == axis)
        result += np.take_along_axis(fraction, axis, -1) * (colour(following) - colour(corner))
        corner = following
    return result
