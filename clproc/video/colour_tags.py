"""The colour tags that a stream may carry, under the names that ffmpeg prints."""

from clproc.errors import UsageError, unknown
from clproc.video.format import CHROMA_LOCATIONS

_SHARED = ("bt709", "bt470bg", "smpte170m", "smpte240m")
TAG_VALUES = {
    "matrix": (
        *_SHARED,
        *("fcc", "bt2020nc", "bt2020c", "ycgco", "ycgco-re", "ycgco-ro", "smpte2085"),
        *("chroma-derived-nc", "chroma-derived-c", "ictcp", "ipt-c2"),
    ),
    "range": ("tv", "pc"),
    "primaries": (
        *_SHARED,
        *("bt470m", "film", "bt2020", "smpte428", "smpte431", "smpte432", "ebu3213"),
    ),
    "transfer": (
        *_SHARED,
        *("bt470m", "linear", "log100", "log316", "iec61966-2-4", "bt1361e", "iec61966-2-1"),
        *("bt2020-10", "bt2020-12", "smpte2084", "smpte428", "arib-std-b67"),
    ),
    "chroma_loc": tuple(CHROMA_LOCATIONS),
    "field_order": ("progressive", "tff", "bff"),
}
_ALIASES = {
    "matrix": {"bt601": "smpte170m", "bt2020": "bt2020nc", "bt2020_ncl": "bt2020nc"},
    "range": {"limited": "tv", "mpeg": "tv", "full": "pc", "jpeg": "pc"},
    "primaries": {"jedec-p22": "ebu3213"},
    "transfer": {"pq": "smpte2084", "hlg": "arib-std-b67", "srgb": "iec61966-2-1"}
    | {"gamma22": "bt470m", "gamma28": "bt470bg"},
    "chroma_loc": {},
    "field_order": {"tt": "tff", "bb": "bff"},
}


def tag_value(tag: str, text: str) -> str:
    """Looks up a value as people type it."""
    value = _ALIASES[tag].get(text.lower(), text.lower())
    if value not in TAG_VALUES[tag]:
        raise UsageError(unknown(tag.replace("_", " "), text, TAG_VALUES[tag]))
    return value


def same_matrix(one: str, other: str) -> bool:
    """BT.601 goes by two names."""
    return one == other or {one, other} == {"bt470bg", "smpte170m"}
