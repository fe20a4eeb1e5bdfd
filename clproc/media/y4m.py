"""The YUV4MPEG2 header, read and written."""

import re
from fractions import Fraction

from clproc.errors import ClprocError
from clproc.media.describing import DEFAULT_RATE, MAX_TERM, check_rate, check_size
from clproc.messages import Messages
from clproc.video.format import VideoFormat, untagged
from clproc.video.pixels import PIXEL_FORMATS

MAGIC = b"YUV4MPEG2"
FRAME = b"FRAME\n"
MAX_LINE = 4096

SITINGS = {"420jpeg": "center", "420mpeg2": "left", "420paldv": "topleft"}
_CHROMAS = {
    **dict.fromkeys((*SITINGS, "420"), "yuv420p"),
    **{sub: f"yuv{sub}p" for sub in ("411", "422", "444")},
    "444alpha": "yuva444p",
    "mono": "gray",
    **{f"mono{depth}": f"gray{depth}le" for depth in (9, 10, 12, 16)},
    **{
        f"{sub}p{depth}": f"yuv{sub}p{depth}le"
        for sub in ("420", "422", "444")
        for depth in (9, 10, 12, 14, 16)
    },
}
PIXELS = [PIXEL_FORMATS[name] for name in dict.fromkeys(_CHROMAS.values())]
_READ_ONLY_CHROMAS = {"mono14": "gray14le", "440": "yuv440p", "410": "yuv410p"}
_FIELD_ORDERS = {"p": "progressive", "t": "tff", "b": "bff"}
_RANGES = {"LIMITED": "tv", "FULL": "pc"}


def parse_header(line: bytes, name: str, messages: Messages) -> VideoFormat:
    """`line` is the file's first, with its newline."""

    def bad(what: str) -> ClprocError:
        return ClprocError(f"{name} has a bad Y4M header: {what}")

    def ratio(tag: str) -> Fraction | None:
        match = re.fullmatch(r"([0-9]{1,10})(?::([0-9]{1,10}))?", tags.get(tag, "0"))
        if not match:
            raise bad(f"{tag + tags[tag][:24]!r} is not a ratio")
        above, below = int(match[1]), int(match[2] or 1)
        return Fraction(above, below) if above and below else None

    words = line.decode("latin-1").split()
    if not line.startswith(MAGIC) or words[0] != MAGIC.decode():
        raise bad(f"it does not start with {MAGIC.decode()}")
    if not line.endswith(b"\n"):
        raise bad("its line does not end")
    tags = {word[0]: word[1:] for word in words[1:]}
    extensions = dict(word[1:].partition("=")[::2] for word in words[1:] if word[0] == "X")

    for tag, meaning in (("W", "width"), ("H", "height")):
        if not re.fullmatch(r"[0-9]{1,10}", tags.get(tag, "")):
            raise bad(f"it gives no {meaning} ({tag})")
    width, height = int(tags["W"]), int(tags["H"])
    check_size(width, height, name)
    rate = ratio("F") or DEFAULT_RATE
    check_rate(rate, name)

    # Before there was a C tag, mjpegtools wrote the same thing as XYSCSS.
    chroma = tags.get("C", extensions.get("YSCSS", "420jpeg").lower())
    pixel = (_CHROMAS | _READ_ONLY_CHROMAS).get(chroma)
    if pixel is None:
        raise bad(f"the pixel format {'C' + chroma[:24]!r} is unknown")
    if tags.get("I", "?") not in (*_FIELD_ORDERS, "?", "m"):
        raise bad(f"the interlacing {'I' + tags['I'][:24]!r} is unknown")
    if tags.get("I") == "m":
        messages.warn(
            f"{name} mixes progressive and interlaced frames; "
            "all are taken as progressive unless --field-order says otherwise"
        )
    stated = {
        "chroma_loc": SITINGS.get("420jpeg" if chroma == "420" else chroma),
        "field_order": _FIELD_ORDERS.get(tags.get("I", "?")),
        "range": _RANGES.get(extensions.get("COLORRANGE", "")),
        "sar": ratio("A"),
    }
    video = untagged(width, height, PIXEL_FORMATS[pixel], rate)
    return video.tagged(**{tag: value for tag, value in stated.items() if value})


def is_frame_line(line: bytes) -> bool:
    return line == FRAME or (line.startswith(b"FRAME ") and line.endswith(b"\n"))


def is_cut_frame_line(line: bytes) -> bool:
    """Whether the input ended within what began as a FRAME line."""
    return b"\n" not in line and len(line) < MAX_LINE and b"FRAME ".startswith(line[:6])


def lost_frame_error(name: str, index: int) -> ClprocError:
    return ClprocError(
        f"{name} is damaged: frame {index} does not start with FRAME; "
        "check that its header gives the right size and pixel format"
    )


def header(video: VideoFormat) -> bytes:
    """Short, because older x264 reads only 80 bytes of it."""
    chromas = [chroma for chroma, name in _CHROMAS.items() if name == video.pixel.name]
    if len(chromas) > 1:
        chromas = [chroma for chroma in SITINGS if SITINGS[chroma] == video.chroma_loc]
    order = next(tag for tag in _FIELD_ORDERS if _FIELD_ORDERS[tag] == video.field_order)
    sar = video.sar.limit_denominator(MAX_TERM // (int(video.sar) + 1) or 1)
    words = [
        f"W{video.width} H{video.height} F{video.rate.numerator}:{video.rate.denominator} I{order}",
        "A0:0" if "sar" in video.guessed and sar == 1 else f"A{sar.numerator}:{sar.denominator}",
        f"C{chromas[0] if chromas else '420mpeg2'}",
    ]
    if "range" not in video.guessed or video.range == "pc":
        words += [f"XCOLORRANGE={tag}" for tag in _RANGES if _RANGES[tag] == video.range]
    return MAGIC + f" {' '.join(words)}\n".encode()
