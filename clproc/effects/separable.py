"""Blurs one plane with any symmetric separable filter, and with a Gaussian of any size."""

import math

import numpy as np
from numpy.typing import NDArray

from clproc.plan.calls import Call, Const, Table
from clproc.plan.picture import Picture
from clproc.plan.resample import Axis, Floats, Taps, resample
from clproc.plan.stages import Plane, Window

_RADIUS_BUCKETS = (0, 1, 2, 3, 4, 5, 6, 7, 9, 12, 15, 18)
MAX_RADIUS = _RADIUS_BUCKETS[-1]
# By depth, the coarse samples for each sigma that keep a blur within a code. None do past 12 bits.
_FINENESS = {8: 1.3, 10: 2.5, 12: 8.0}


def spacing(picture: Picture, place: int) -> tuple[int, int]:
    """Luma pixels between the samples that a window sees, which in a field are twice as many."""
    across, down = picture.subsampling(place)
    return across, down * (2 if picture.video.interlaced else 1)


def filtered(plane: Plane, across: Floats, down: Floats) -> Plane:
    """The weights run from the centre outwards, to at most `MAX_RADIUS`."""
    radii = [next(r for r in _RADIUS_BUCKETS if r >= len(side) - 1) for side in (across, down)]
    tables = [Table(np.pad(side, (0, MAX_RADIUS + 1 - len(side)))) for side in (across, down)]
    prepare = Call("effects/blur.cl", "blur_down", tables[1], Const(radii[1]), Const(radii[0]))
    finish = Call("effects/blur.cl", "blur_across", tables[0], Const(radii[0]))
    return Window(finish, [plane], (radii[0], radii[1]), prepare=prepare, scratch=1).plane


def _bell(sigma: float, radius: int) -> Floats:
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    return np.asarray(weights / weights.sum())


def _gaussian(sigma: float) -> Floats:
    return _bell(max(sigma, 0.01), math.ceil(3 * sigma - 1e-9))


def _coarse_route(sigma: float, fineness: float, size: int) -> tuple[Axis | None, Axis]:
    """A wide Gaussian as a narrow one at every step-th sample, and a way back from those.

    The way back is fitted so that an edge comes out as under the true Gaussian. The coarse
    samples reach past the plane, where its edges repeat.
    """
    true, step = _gaussian(sigma), max(int(sigma / fineness), 1)
    radius = len(true) // 2

    def outputs_of(field: int, fields: int) -> NDArray[np.int64]:
        return np.arange(max((size - field + fields - 1) // fields, 1))

    def direct(field: int, fields: int) -> Taps:
        outputs = outputs_of(field, fields)
        return Taps(outputs - radius, np.tile(true, (len(outputs), 1)))

    if step == 1:
        return None, direct
    narrow = _bell(0.8 * step, int(2.7 * step))
    reach = math.ceil(radius / step)
    nodes = np.arange(1 - reach, reach + 1)
    places = np.arange(-radius - 4 * step, radius + 5 * step)

    def edge_response(weights: Floats, centres: Floats) -> Floats:
        index = places[:, None] - centres.astype(int) + len(weights) // 2 + 1
        return np.asarray(np.take(np.append(0.0, weights.cumsum()), index, mode="clip"))

    basis, wanted = (
        edge_response(narrow, 1.0 * nodes * step),
        edge_response(true, np.arange(step + 0.0)),
    )
    fitted = np.linalg.lstsq(basis, wanted, rcond=None)[0].T.astype(np.float64)
    fitted /= fitted.sum(axis=1, keepdims=True)

    def shrink(field: int, fields: int) -> Taps:
        rows = ((size + fields - 1) // fields - 1) // step + 1 + 2 * reach
        first = (np.arange(rows) - reach) * step - len(narrow) // 2
        return Taps(first, np.tile(narrow, (rows, 1)))

    def grow(field: int, fields: int) -> Taps:
        outputs = outputs_of(field, fields)
        return Taps(outputs // step + reach + nodes[0], fitted[outputs % step])

    return shrink, grow


def gaussian(picture: Picture, place: int, sigma: float) -> Plane:
    """`sigma` is in luma pixels."""
    plane = picture.planes[place]
    sigmas = [sigma / apart for apart in spacing(picture, place)]
    depth = picture.video.pixel.depth
    fineness = next((fine for bits, fine in _FINENESS.items() if depth <= bits), math.inf)
    if max(sigmas) <= min(max(4, 2 * fineness), MAX_RADIUS / 3):
        across, down = (weights[len(weights) // 2 :] for weights in map(_gaussian, sigmas))
        return filtered(plane, across, down)
    width, height = plane.size
    shrink_x, grow_x = _coarse_route(sigmas[0], fineness, width)
    shrink_y, grow_y = _coarse_route(sigmas[1], fineness, height)
    fields = 2 if picture.video.interlaced else 1
    rows = len(shrink_y(0, fields).first) * fields if shrink_y else height
    return resample(resample(plane, shrink_x, shrink_y, rows), grow_x, grow_y, height)
