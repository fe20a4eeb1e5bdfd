"""Reads `--encoder-args`, and holds them to options that write no other file."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from clproc.errors import UsageError

# A codec's or a muxer's option takes exactly one value. So do the ffmpeg program's own, but for
# these switches and some of the refused ones. A switch also has a form that starts with "no".
_SWITCHES = re.compile(
    r"y|nostdin|(no)?([asd]n|hide_banner|stats|xerror|shortest|bitexact|copyinkf|autoscale"
    r"|force_fps|copy_unknown|ignore_unknown)"
)
_REFUSED = re.compile(
    r"(no)?("
    # They write files of their own.
    r"pass|passlogfile|\w+-stats|stats_(enc|mux)\w+|vstats\w*|progress|report|sdp_file|print_graphs\w*"
    r"|dump_attachment"
    # They bring in options, filters or inputs that are not seen here.
    r"|[avsf]?pre|filter_(complex|complex_script|script)|lavfi|i|dec"
    # They steer the program or an input.
    r"|y|n|vn|stdin|benchmark(_all)?|dump|hex|debug_ts|copyts|start_at_zero|recast_media|re|psnr"
    r"|qphist|auto_conversion_filters|accurate_seek|find_stream_info|autorotate|display_[hv]flip"
    r"|fix_sub_duration(_heartbeat)?"
    # They print, and end it.
    r"|h|help|L|license|version|buildconf|formats|(de)?muxers|devices|codecs|(de|en)coders|bsfs"
    r"|protocols|filters|(pix|sample)_fmts|layouts|dispositions|colors|sources|sinks|hwaccels"
    r")"
)
_FILTERING = ("filter", "vf", "af")
_WRITING_FILTERS = re.compile(
    r"(?:^|[,;\]])\s*("
    r"a?metadata|x?psnr|ssim(?:360)?|libvmaf\w*|vmafmotion|signature|vidstab\w+|whisper"
    r")\s*(?=[=@,;\[]|$)"
    # Some write only by an option, which a value without a key can reach too.
    r"|\b(stats_file|dumpfile|debug_kdtree|shader_cache|plot)\s*="
    r"|\b(curves|deshake|firequalizer|loudnorm|paletteuse)[@\w]*=(?:[^=,;]*:){4}"
    r"|\b(deshake)\b[^,;]*filename"
)
# Among the settings that x264, x265, libaom, VVenC and their like take as one list.
_WRITING_SETTINGS = re.compile(
    r"(?:^|:)\s*-*("
    r"pass|[\w-]*(?:stats|clbin|trace|summary)[\w-]*|dump[\w-]*|csv|recon[\w-]*"
    r"|analysis[-_](?:save|reuse[-_]file)|partition[-_]info[-_]path|second[-_]pass[-_]log"
    r")\s*(?=[=:]|$)",
    re.IGNORECASE,
)
_THE_VIDEO = ("", "0", "v", "V", "v:0", "V:0")
_SHORTHANDS = {
    "vb": ("b", "v"),
    "vf": ("filter", "v"),
    "vcodec": ("c", "v"),
    "vtag": ("tag", "v"),
    "vframes": ("frames", "v"),
    "ab": ("b", "a"),
    "af": ("filter", "a"),
    "aq": ("q", "a"),
    "acodec": ("c", "a"),
}
_SYNONYMS = {"codec": "c", "qscale": "q"}
# Without a specifier, the ffmpeg program takes these as the video's.
_VIDEO_BY_DEFAULT = ("b", "qscale", "profile")


class Option(NamedTuple):
    name: str
    specifier: str
    """The text after the first colon, or empty."""
    value: str
    """Empty for a switch."""

    @property
    def is_for_video(self) -> bool:
        """Whether the specifier takes the video in. The name may still be one for audio."""
        return self.specifier in _THE_VIDEO

    @property
    def words(self) -> list[str]:
        flag = f"-{self.name}:{self.specifier}" if self.specifier else f"-{self.name}"
        return [flag] if _SWITCHES.fullmatch(self.name) else [flag, self.value]


def check_encoder_args(words: Sequence[str]) -> None:
    parsed(words)


def video_options(options: Iterable[Option]) -> dict[str, str]:
    """By name. As in ffmpeg, the last one counts."""
    return {option.name: option.value for option in options if option.is_for_video}


def parsed(words: Sequence[str]) -> list[Option]:
    """In order, and in one spelling: `-ab` is `-b:a`, `-vf` is `-filter:v` and `-codec` is `-c`."""
    options = []
    remaining = iter(words)
    for word in remaining:
        if not (option := re.fullmatch(r"-(\w[\w-]*)(?::(.*))?", word, re.DOTALL)):
            raise UsageError(
                f"--encoder-args: {word!r} is no option and no option's value, so ffmpeg could "
                "write to it; put a value with spaces in quotes, and name outputs with -o"
            )
        name, specifier = option[1], option[2] or ""
        if _SWITCHES.fullmatch(name):
            options.append(Option(name, specifier, ""))
            continue
        if _REFUSED.fullmatch(name):
            raise UsageError(
                f"--encoder-args: {word} is not passed on; give only options of the encoder and "
                "the container, which write no other file"
            )
        if (value := next(remaining, None)) is None:
            raise UsageError(f"--encoder-args: {word} needs a value")
        if writer := _writer(name, re.sub(r"[\\']", "", value)):
            raise UsageError(
                f"--encoder-args: {writer} can write a second file, and replace one; leave it out"
            )
        name, implied = _SHORTHANDS.get(name, (name, "v" * (name in _VIDEO_BY_DEFAULT)))
        options.append(Option(_SYNONYMS.get(name, name), specifier or implied, value))
    return options


def _writer(name: str, value: str) -> str | None:
    if name == "flags":
        return "pass1" if re.search(r"pass1|\b\d\w\w", value) else None  # or its bit, as a number
    if name in _FILTERING:
        found = _WRITING_FILTERS.search(value)
    else:
        found = _WRITING_SETTINGS.search(value) if name.endswith(("params", "opts")) else None
    return found[found.lastindex or 0] if found else None
