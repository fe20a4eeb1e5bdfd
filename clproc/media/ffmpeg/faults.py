"""Gathers what is wrong with an input, from its structure and from the decoder's log."""

import re

from clproc.media.ffmpeg.probe import Probe
from clproc.media.ffmpeg.process import LogLine

_CUT = re.compile(r"partial file|File ended prematurely|Truncating packet|[Uu]nexpected EOF")
_CORRUPT = re.compile(r"Packet corrupt|corrupt input packet|corrupt decoded frame|concealing \d+")
_CHANGE = re.compile(r"Reconfiguring filter graph.* changed to (\w+)\(.*?\), (\d+)x(\d+)")
# In these a bad packet is one lost on the way; in the others it is one that the file ends within.
_LOSSY_TRANSPORTS = ("mpegts", "hls")


class Faults:
    """Each is None, or the first evidence of it."""

    def __init__(self, probe: Probe, cut: str | None, is_landing: bool) -> None:
        self._probe = probe
        self.cut = cut
        self.damage: str | None = None
        self.change: str | None = None
        self.is_landing = is_landing
        """After a seek, a decoder complains until it has found its footing."""

    def watch(self, line: LogLine) -> None:
        """Runs on the thread that drains the log."""
        text, video = line.text.strip().rstrip("."), self._probe.format
        if line.level in ("info", "") and not line.origin:
            return  # The listing of the input, whose titles can say anything.
        if "dts to muxer" in text:
            return  # That muxer is ours, and the times are read elsewhere.
        if self._tells_of_cut(text):
            self.cut = self.cut or text
        elif match := _CHANGE.match(text):
            is_resized = {*map(int, match.group(2, 3))} != {video.width, video.height}
            if is_resized or match[1] != self._probe.decoded_as:
                self.change = self.change or f"{match[2]}x{match[3]} {match[1]}"
        elif "corrupt decoded frame" in text or (
            not self.is_landing and (line.is_error or _CORRUPT.search(text))
        ):
            self.damage = self.damage or text

    def _tells_of_cut(self, text: str) -> bool:
        if "Packet corrupt" in text:
            return self._probe.contents.container not in _LOSSY_TRANSPORTS
        if "EOI missing" in text:
            return not self._probe.is_timed  # Some webcams never end their JPEG frames.
        return _CUT.search(text) is not None
