"""Single pictures as arrays: an overlay's logo, a preview sheet."""

import os

import numpy as np
from numpy.typing import NDArray

from clproc.errors import ClprocError
from clproc.media.describing import check_size

_PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
_PNG_DEPTH_OFFSET = 24


def read_still(path: str | os.PathLike[str]) -> NDArray[np.float32]:
    """Height x width x RGBA, upright, in 0..1, with straight alpha."""
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            data = file.read()
    except OSError as error:
        raise ClprocError(f"cannot read {name}: {error.strerror}") from None
    is_png = data.startswith(_PNG_MAGIC) and len(data) > _PNG_DEPTH_OFFSET
    if is_png:
        check_size(int.from_bytes(data[16:20]), int.from_bytes(data[20:24]), name)
    # Pillow keeps only 8 bits of deep colour, and clips deep grey.
    is_deep = data[_PNG_DEPTH_OFFSET] == 16 if is_png else data.startswith((b"II*\0", b"MM\0*"))
    samples = _read_deep(name) if is_deep else _read_shallow(name, data)
    return samples.astype(np.float32) / np.float32(np.iinfo(samples.dtype).max)


def write_png(path: str | os.PathLike[str], picture: NDArray[np.uint8]) -> None:
    """`picture` is height x width, or that x RGB or RGBA."""
    import imageio.v3 as imageio

    # imageio would take some names for addresses or archives, so it gets none.
    data = imageio.imwrite("<bytes>", picture, plugin="pillow", extension=".png", compress_level=3)
    with open(path, "wb") as file:
        file.write(data)


def _read_shallow(name: str, data: bytes) -> NDArray[np.uint8]:
    import imageio.v3 as imageio

    try:
        picture = imageio.imread(data, plugin="pillow", index=0, mode="RGBA")
        orientation = imageio.immeta(data, plugin="pillow", exclude_applied=False)
    except (OSError, ValueError, SyntaxError):
        raise ClprocError(f"{name} is not a picture that can be read; use a PNG file") from None
    check_size(picture.shape[1], picture.shape[0], name)
    return _upright(np.asarray(picture), orientation.get("Orientation", 1))


def _upright(picture: NDArray[np.uint8], orientation: int) -> NDArray[np.uint8]:
    """Applies an Exif orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        picture = picture.swapaxes(0, 1)
    down = -1 if orientation in (3, 4, 7, 8) else 1
    across = -1 if orientation in (2, 3, 6, 7) else 1
    return np.ascontiguousarray(picture[::down, ::across])


def _read_deep(name: str) -> NDArray[np.uint16]:
    from clproc.media.decoding.inputs import read_picture

    video, data = read_picture(name)
    channels = video.pixel.planes[0]
    stored = np.frombuffer(data, f"<u{video.pixel.sample_bytes}")
    samples = stored.reshape(video.height, video.width, len(channels)).astype(np.uint16)
    samples *= 65535 // np.iinfo(stored.dtype).max
    picture = np.full((video.height, video.width, 4), 65535, np.uint16)
    for index, channel in enumerate(channels):
        picture[..., slice(3) if channel == "y" else ["rgba".index(channel)]] = samples[
            ..., [index]
        ]
    return picture
