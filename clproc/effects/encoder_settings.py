"""What becomes of a preset's encoder settings under more arguments, or under another codec."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from clproc.errors import UsageError
from clproc.media.options import X264_PRESET_PATTERN

if TYPE_CHECKING:
    from clproc.media.ffmpeg.encoders import Encoder

type Words = tuple[str, ...]

_REPEATABLE = re.compile(r"-(metadata|map\w*|attach|streamid|program)(:.*)?")
_LISTS = re.compile(r"-[\w-]+-?(params|opts)(:.*)?")
_OF_X264 = re.compile(rf"-preset(:v)? ({X264_PRESET_PATTERN})|-x264.*")
# These match an option with its value. Whatever else there is may be one encoder's own.
_OF_ANY_CODEC = re.compile(
    r"-\S+:[as](:\d+)? .*|-[asd]n|-shortest|-bf(:v)? 0|-("
    r"a[bcfqr]|acodec|g|b|vb|force_key_frames|threads|vf|filter|aspect|color\w+|metadata|map\w*"
    r"|disposition|timecode|write_\w+|movflags|fflags|brand|video_track_timescale|frag_\w+"
    r"|mux\w+|mpegts_\w+|cluster_\w+|max_\w+|strict|t|to|fs|frames"
    r")(:\S+)? .*",
    re.DOTALL,
)
_OF_X264_AND_X265 = re.compile(
    r"-(preset|crf|qp|bf|refs|keyint_min|maxrate|bufsize)(:v)? .*"
    r"|-tune(:v)? (psnr|ssim|grain|zerolatency|fastdecode|animation)"
)


def _options(words: Words) -> list[Words]:
    """Each with its value, if it has one. Only flags have values that look like options."""
    options: list[Words] = []
    for word in words:
        last = options[-1] if options else ()
        if len(last) == 1 and (not re.match("-[A-Za-z]", word) or "flags" in last[0]):
            options[-1] += (word,)
        else:
            options.append((word,))
    return options


def added_args(earlier: Words, later: Words) -> Words:
    """An option that is given again has its later value. No words at all clear the earlier ones."""
    if not later:
        return ()
    kept, added = [], _options(later)
    for option in _options(earlier):
        again = next((n for n, other in enumerate(added) if other[0] == option[0]), None)
        if again is None or (_REPEATABLE.fullmatch(option[0]) and option not in added):
            kept.append(option)
        elif _LISTS.fullmatch(option[0]) and len(option) == len(added[again]) == 2:
            added[again] = option[0], _added_settings(option[1], added[again][1])
    return tuple(word for option in (*kept, *added) for word in option)


def _added_settings(earlier: str, later: str) -> str:
    """Of a list such as -x264-params, of which ffmpeg would take only the last."""
    keys = {setting.partition("=")[0] for setting in later.split(":")}
    kept = [setting for setting in earlier.split(":") if setting.partition("=")[0] not in keys]
    return ":".join([*kept, later])


def _encoder(codec: str) -> "Encoder | None":
    """One that ffmpeg lacks is refused later, and only if an output needs it."""
    from clproc.media.ffmpeg.encoders import video_encoder

    try:
        return video_encoder(codec)
    except UsageError:
        return None


def carried_to(codec: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """`settings`, less the CRF and the arguments that another codec would fail on."""
    carried, own = dict(settings), settings.get("codec")
    if own == codec or not settings.keys() & {"crf", "encoder_args"}:
        return carried
    if (new := _encoder(codec)) is None:
        return carried
    options = _options(settings.get("encoder_args", ()))
    # A preset that names no codec may be meant for any, unless it speaks x264's language.
    if own is None and any(_OF_X264.fullmatch(" ".join(option)) for option in options):
        own = "libx264"
    old = _encoder(own) if own else None
    if old and old.name == new.name:
        return carried
    if "crf" in carried and not new.takes_crf(carried["crf"]):
        del carried["crf"]
    if own and options:
        patterns = [_OF_ANY_CODEC]
        if old and all(encoder.name.startswith("libx26") for encoder in (old, new)):
            patterns.append(_OF_X264_AND_X265)
        kept = [o for o in options if any(p.fullmatch(" ".join(o)) for p in patterns)]
        carried["encoder_args"] = tuple(word for option in kept for word in option)
    return carried
