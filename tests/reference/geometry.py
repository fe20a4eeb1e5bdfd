"""crop, pad, flip, rotate, stereo3d and chromashift."""

from dataclasses import replace

import numpy as np

from tests.reference.catalog import reference
from tests.reference.frames import by_field, on_rgb, on_yuv, pixels_of, rgb_to_yuv, yuv_to_rgb
from tests.reference.resizing import SITES, interpolated


def _corner(video, letter, slack, x, y):
    across, down = video.pixel.sub_x, video.pixel.sub_y * (1 + video.interlaced)
    x = slack[0] // (2 * across) * across if x is None else x
    y = slack[1] // (2 * down) * down if y is None else y
    return x // video.pixel.subsampling(letter)[0], y // video.pixel.subsampling(letter)[1]


@reference("41x23", "20x16,x=6,y=12", tolerance=1e-6, chains=False)
def crop(frame, size, x, y):
    video = replace(frame.video, width=size[0], height=size[1])
    slack = frame.video.width - size[0], frame.video.height - size[1]

    def part(plane, letter):
        (left, top), (width, height) = (
            _corner(video, letter, slack, x, y),
            video.channel_size(letter),
        )
        return plane[top : top + height, left : left + width]

    return frame.each(part, video=video)


@reference("121x63,color=orange", "100x60,x=2,y=0", tolerance=0.501, chains=False)
def pad(frame, size, x, y, color):
    video = replace(frame.video, width=size[0], height=size[1])
    slack = size[0] - frame.video.width, size[1] - frame.video.height
    fill = dict(
        zip("rgbyuva", [*color, *rgb_to_yuv(np.array(color), video.matrix), 1], strict=True)
    )

    def bordered(plane, letter):
        left, top = _corner(video, letter, slack, x, y)
        whole = np.full(video.channel_size(letter)[::-1], float(fill[letter]))
        whole[top : top + plane.shape[0], left : left + plane.shape[1]] = plane
        return whole

    return frame.each(bordered, video=video)


def _chroma_positions(video):
    """[y, x] of each chroma sample, in luma pixels."""
    apart, site, size = (
        video.pixel.subsampling("u"),
        SITES[video.chroma_loc],
        video.channel_size("u"),
    )
    x, y = (site[n] * (apart[n] - 1) + apart[n] * np.arange(size[n]) for n in (0, 1))
    return np.meshgrid(y, x, indexing="ij")


def _chroma_at(video, plane, rows, columns, steps=(1, 1)):
    def down(part, field):
        wanted = rows if field is None else (rows[field::2] - field) / 2
        return interpolated(part, wanted, "bicubic", steps[0]) if len(wanted) else part[:0]

    return by_field(video, interpolated(plane.T, columns, "bicubic", steps[1]).T, down)


def _moved(frame, move, locate, video):
    """`move` acts on an array, and `locate` says where it takes the point (y, x)."""
    if "u" not in frame.planes:
        return frame.each(lambda plane, _: move(plane), video=video)
    ys, xs = map(move, locate(*_chroma_positions(frame.video)))
    for name in [video.chroma_loc, *SITES]:
        sited = replace(video, chroma_loc=name)
        if all(map(np.array_equal, _chroma_positions(sited), (ys, xs))):
            return frame.each(lambda plane, _: move(plane), video=sited)
    old = move(np.empty(frame.video.pixel.subsampling("u")[::-1])).shape
    new = video.pixel.subsampling("u")[::-1]
    wanted_y, wanted_x = _chroma_positions(video)
    rows, columns = (wanted_y[:, 0] - ys[0, 0]) / old[0], (wanted_x[0] - xs[0, 0]) / old[1]

    def plane_moved(plane, letter):
        steps = new[0] / old[0], new[1] / old[1]
        return (
            _chroma_at(video, move(plane), rows, columns, steps) if letter in "uv" else move(plane)
        )

    return frame.each(plane_moved, video=video)


def _upside_down(video):
    swapped = {"tff": "bff", "bff": "tff"} if video.height % 2 == 0 else {}
    return replace(video, field_order=swapped.get(video.field_order, video.field_order))


@reference("h", "v")
def flip(frame, axis):
    video = frame.video
    if axis == "h":
        return _moved(frame, np.fliplr, lambda y, x: (y, video.width - 1 - x), video)
    return _moved(frame, np.flipud, lambda y, x: (video.height - 1 - y, x), _upside_down(video))


@reference("90", "180", "270", tags={"field_order": "progressive"})
def rotate(frame, degrees):
    video = frame.video
    right, bottom = video.width - 1, video.height - 1
    locate = {
        "90": lambda y, x: (x, bottom - y),
        "180": lambda y, x: (bottom - y, right - x),
        "270": lambda y, x: (right - x, y),
    }[degrees]
    on_its_side = replace(video, width=video.height, height=video.width, sar=1 / video.sar)
    turned = _upside_down(video) if degrees == "180" else on_its_side
    return _moved(frame, lambda plane: np.rot90(plane, -int(degrees) // 90), locate, turned)


@reference("1.3,y=-0.7", "-4", "0,y=6")
def chromashift(frame, x, y):
    def shift(plane, letter):
        across, down = frame.video.pixel.subsampling(letter)
        rows, columns = (np.arange(length) for length in plane.shape)
        return _chroma_at(frame.video, plane, rows - y / down, columns - x / across)

    return on_yuv(frame, lambda yuv: yuv.each(shift, "uv"))


DUBOIS = np.array(
    [
        [456, 500, 176, -43, -88, -2],
        [-40, -38, -16, 378, 734, -18],
        [-15, -21, -5, -72, -113, 1226],
    ]
)


@reference(
    "anaglyph", "tab", "sbs,in=tab", "rows", "left", "right,in=tab", chains=False, multiple=4
)
def stereo3d(frame, out, **layout):
    video, axis = frame.video, int(layout["in"] == "sbs")
    eye = replace(video, width=video.width // (1 + axis), height=video.height // (2 - axis))
    left, right = (frame.each(lambda p, _, n=n: np.split(p, 2, axis)[n], video=eye) for n in (0, 1))
    if out in ("left", "right"):
        return left if out == "left" else right
    if out == "anaglyph":
        other = (
            pixels_of(right) if "r" in right.planes else yuv_to_rgb(pixels_of(right), eye.matrix)
        )
        return on_rgb(left, lambda rgb: np.clip(np.dstack([rgb, other]) @ DUBOIS.T / 1000, 0, 1))
    if out == "sbs":
        both = replace(eye, width=2 * eye.width)
        return left.each(lambda p, c: np.hstack([p, right.planes[c]]), video=both)
    both = replace(eye, height=2 * eye.height)
    if out == "tab":
        return left.each(lambda p, c: np.vstack([p, right.planes[c]]), video=both)
    both = replace(both, sar=2 * eye.sar)
    return left.each(
        lambda p, c: np.hstack([p, right.planes[c]]).reshape(-1, p.shape[1]), video=both
    )
