"""Noise removal, within a frame and across frames."""

import numpy as np

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import FINEST_STEP, eight_bit_step, prepared_window
from clproc.effects.parameters import Integer, Number
from clproc.plan.calls import Call, Const, Table, Timed
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane, Window

_STRENGTH = Number("strength", 4, 0, 100, "The noise's sigma in 8-bit steps: 2 is light, 10 heavy.")
_LEE = "effects/lee.cl"
# How many offsets of a row the kernel of nlmeans takes at once.
_TOGETHER = 3
# The filters that follow the means: how far apart their samples are, and the part of the noise's
# variance that they take to be left. Like the weights, these are fitted for PSNR.
_REMNANTS = {1: 0.033, 3: 0.019}


def _weight_lines(patch: int, search: int, variance: float) -> Table:
    """For each offset, the weight of an equal patch, and how it falls with their distance."""
    noise = 2 * patch**2 * variance  # the distance between patches that differ by noise alone
    away = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, search)] * 2))
    # With more candidates, and with surer distances, it pays to be stricter.
    slopes = (0.05 + 0.75 * away) * (search - 1) / 8 * (patch / 5) ** 0.4
    starts = 1 + 0.35 * slopes
    starts[search // 2, search // 2] = 1.5
    lines = np.stack([starts, slopes / noise], axis=-1)
    return Table(np.pad(lines, ((0, 0), (0, -search % _TOGETHER), (0, 0))))


def _lee_filtered(plane: Plane, apart: int, variance: float) -> Plane:
    layout = Const(0), Const(1), Const(apart)
    sums, finish = Call(_LEE, "lee_sums", *layout), Call(_LEE, "lee_filtered", *layout, variance)
    return Window(finish, [plane], (2 * apart, 2 * apart), prepare=sums, scratch=2).plane


def _noise_variance(picture: Picture, place: int, strength: float) -> float:
    return (strength * eight_bit_step(picture, place)) ** 2


@effect(
    _STRENGTH,
    Integer("patch", 5, 3, 9, "The side of the squares that are compared.", odd=True),
    Integer("search", 9, 1, 21, "The side of the area searched; time grows with it.", odd=True),
    example="10",
)
def nlmeans(clip: Clip, strength: float, patch: int, search: int) -> Picture:
    """Removes noise within each frame, by non-local means.

    Each sample becomes a mean of those nearby whose patches look like its own. A neighbour's
    weight falls in a line with the patches' squared difference, and the faster the further away it
    is. The faint noise that this leaves in flat areas is then smoothed. `patch` and `search` count
    each plane's own samples, since noise is as fine as they are. Alpha is kept.
    """
    picture = clip.picture

    def denoised(plane: Plane, place: int) -> Plane:
        variance = _noise_variance(picture, place, strength)
        lines = _weight_lines(patch, search, variance)
        files, reach = ("strips.cl", "effects/nlmeans.cl"), patch // 2 + search // 2
        call = Call(files, "nlmeans_strips", Const(patch), search, lines)
        means = prepared_window(call, [plane], (reach + -search % _TOGETHER, reach))
        for apart, remnant in _REMNANTS.items():
            means = _lee_filtered(means, apart, remnant * variance)
        return means

    acts = strength >= FINEST_STEP and search > 1
    return picture.each(picture.colour, denoised) if acts else picture


@effect(
    _STRENGTH,
    Integer("radius", 2, 1, 4, "How many frames before and after are used."),
    example="10",
)
def tdenoise(clip: Clip, strength: float, radius: int) -> Picture:
    """Removes noise by averaging over time, where the picture is still.

    A nearby frame counts where a 3x3 square of it differs by about as much as noise would, and
    not at all where it differs by more, so motion and cuts leave no ghosts. The noise that is
    then left, which is most where things move, is smoothed within the frame, except at edges and
    in detail. It is much faster than `nlmeans`, and better on still shots. Alpha is kept.
    """
    if strength < FINEST_STEP:
        return clip.picture
    frames = list(map(clip.picture.in_time(), range(-radius, radius + 1)))
    now, files = frames[radius], ("strips.cl", _LEE, "effects/tdenoise.cl")
    before = Timed(lambda moment: moment.before, whole=True)
    after = Timed(lambda moment: moment.after, whole=True)

    def denoised(_: Plane, place: int) -> Plane:
        variance = _noise_variance(now, place, strength)
        prepare = Call(files, "prepare_tdenoise", Const(radius), before, after, variance)
        finish = Call(files, "tdenoised", Const(radius))
        sources = [frame.planes[place] for frame in frames]
        return Window(finish, sources, (3, 3), prepare=prepare, scratch=2).plane

    return now.each(now.colour, denoised)
