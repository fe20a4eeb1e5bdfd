"""Frames as float64 planes, and the maths that many references share. None of it is clproc's."""

from dataclasses import dataclass, replace

import numpy as np

LUMA_WEIGHTS = {
    "bt709": (0.2126, 0.0722),
    "smpte170m": (0.299, 0.114),
    "bt470bg": (0.299, 0.114),
    "bt2020nc": (0.2627, 0.0593),
}


@dataclass(frozen=True)
class Frame:
    video: object
    planes: dict
    """Normalised values by channel letter: luma 0..1, chroma -0.5..0.5."""

    def changed(self, video=None, **planes):
        return Frame(video or self.video, self.planes | planes)

    def each(self, function, letters="yuvrgba", video=None):
        """Replaces planes with `function(plane, letter)`."""
        chosen = {c: function(plane, c) for c, plane in self.planes.items() if c in letters}
        return self.changed(video, **chosen)


def _scale_and_zero(video, letter):
    bits = video.pixel.depth
    zero = 2 ** (bits - 1) if letter in "uv" else 0
    if letter == "a" or video.range == "pc":
        return 2**bits - 1, zero
    return (224 << bits - 8, zero) if letter in "uv" else (219 << bits - 8, 16 << bits - 8)


def decode(video, codes):
    def normalised(letter):
        scale, zero = _scale_and_zero(video, letter)
        return (codes[letter].astype(float) - zero) / scale

    return Frame(video, {letter: normalised(letter) for letter in codes})


def unrounded(frame, video=None):
    """Codes, clipped to what the format holds."""
    video = video or frame.video

    def codes(letter):
        scale, zero = _scale_and_zero(video, letter)
        return np.clip(frame.planes[letter] * scale + zero, 0, 2**video.pixel.depth - 1)

    return {letter: codes(letter) for letter in video.pixel.channels}


def encode(frame, video=None):
    return {c: np.floor(plane + 0.5).astype(int) for c, plane in unrounded(frame, video).items()}


def rgb_to_yuv(rgb, matrix):
    red, blue = LUMA_WEIGHTS[matrix]
    r, g, b = np.moveaxis(rgb, -1, 0)
    y = red * r + (1 - red - blue) * g + blue * b
    return np.stack([y, (b - y) / (2 * (1 - blue)), (r - y) / (2 * (1 - red))], -1)


def yuv_to_rgb(yuv, matrix):
    red, blue = LUMA_WEIGHTS[matrix]
    y, u, v = np.moveaxis(yuv, -1, 0)
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    return np.stack([r, (y - red * r - blue * b) / (1 - red - blue), b], -1)


def by_field(video, plane, function):
    """`function(rows, field)` on each field of interlaced video, or else on the whole plane."""
    if not video.interlaced:
        return function(plane, None)
    top, bottom = function(plane[0::2], 0), function(plane[min(1, len(plane) - 1) :: 2], 1)
    bottom = bottom[: len(top) - 1] if len(plane) == 1 and len(top) == len(bottom) == 1 else bottom
    woven = np.empty((len(top) + len(bottom), top.shape[1]))
    woven[0::2], woven[1::2] = top, bottom
    return woven


def _covered_rows(video, chroma_row, offset):
    """A luma row under a chroma row; the last one of its field where that lies past the edge."""
    fields = 2 if video.interlaced else 1
    field = chroma_row % fields
    last = video.height - 1 - (video.height - 1 - field) % fields
    return np.minimum((chroma_row // fields * video.pixel.sub_y + offset) * fields + field, last)


def chroma_at_pixels(video, plane):
    fields = 2 if video.interlaced else 1
    y = np.arange(video.height)
    rows = y // fields // video.pixel.sub_y * fields + y % fields
    rows = np.where(rows < len(plane), rows, np.maximum(rows - fields, 0))
    return plane[np.ix_(rows, np.arange(video.width) // video.pixel.sub_x)]


def chroma_from_pixels(video, full):
    """The mean over the pixels that each chroma sample covers."""
    width, height = video.channel_size("u")
    across, down = video.pixel.sub_x, video.pixel.sub_y
    columns = [np.minimum(np.arange(width) * across + i, video.width - 1) for i in range(across)]
    rows = [_covered_rows(video, np.arange(height), j) for j in range(down)]
    return np.mean([full[np.ix_(r, c)] for r in rows for c in columns], axis=0)


def pixels_of(frame):
    """[row, column, 3] in the frame's own family, at luma's resolution."""
    planes, video = frame.planes, frame.video
    if "r" in planes:
        return np.stack([planes[c] for c in "rgb"], -1)
    chroma = [chroma_at_pixels(video, planes[c]) if c in planes else 0 * planes["y"] for c in "uv"]
    return np.stack([planes["y"], *chroma], -1)


def with_pixels(frame, pixels, video=None):
    letters = "rgb" if "r" in frame.planes else "yuv"

    def plane(_, letter):
        full = pixels[..., letters.index(letter)]
        return chroma_from_pixels(frame.video, full) if letter in "uv" else full

    return frame.each(plane, letters, video)


def on_rgb(frame, function, video=None):
    """`function` takes and gives R'G'B' as [row, column, 3]. `video` is the result's format."""
    pixels = pixels_of(frame)
    if "r" in frame.planes:
        return with_pixels(frame, function(pixels), video)
    rgb = function(yuv_to_rgb(pixels, frame.video.matrix))
    return with_pixels(frame, rgb_to_yuv(rgb, (video or frame.video).matrix), video)


def on_yuv(frame, function):
    """`function` takes and gives a frame that has luma, even if this one is RGB."""
    if "r" not in frame.planes:
        return function(frame)
    yuv = np.moveaxis(rgb_to_yuv(pixels_of(frame), frame.video.matrix), -1, 0)
    result = function(replace(frame, planes=dict(zip("yuv", yuv, strict=True))))
    return with_pixels(frame, yuv_to_rgb(pixels_of(result), frame.video.matrix))


def shifted(plane, dx, dy):
    """plane[y + dy, x + dx], with edges repeated."""
    rows = np.clip(np.arange(plane.shape[0]) + dy, 0, plane.shape[0] - 1)
    return plane[np.ix_(rows, np.clip(np.arange(plane.shape[1]) + dx, 0, plane.shape[1] - 1))]
