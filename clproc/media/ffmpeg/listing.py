"""An ffmpeg that lists the time of each frame, and may deliver its pixels too."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack

from clproc.media.descriptors import Pipe
from clproc.media.ffmpeg.probe import Packet, Probe, parse_packet
from clproc.media.ffmpeg.process import Ffmpeg, LogLine

EVERY_FRAME = ("-fps_mode", "passthrough", "-enc_time_base", "filter")
# Muxers alter a time that goes back or comes before its decoding time, as an iPhone's do.
# Decoding times that rise, far in the past, prevent both.
UNALTERED_TIMES = ("-bsf:v", "setts=pts=PTS:dts='if(eq(PTS,NOPTS),DTS,N-1e12)'")
# This "encoder" passes a pointer, so the checksum that framecrc insists on costs nothing.
TIMES_ONLY = (*EVERY_FRAME, "-c:v", "wrapped_avframe", *UNALTERED_TIMES)

_MAX_LINE = 4096


class Listing:
    def __init__(
        self,
        probe: Probe,
        seek: int,
        listed: Sequence[str],
        delivered: Sequence[str] = (),
        watch: Callable[[LogLine], None] = lambda line: None,
    ) -> None:
        """`listed` and `delivered` are the options of the two outputs."""
        with ExitStack() as write_ends, ExitStack() as undo:
            ends = []
            for _ in range(2):
                reader, writer = os.pipe()
                write_ends.callback(os.close, writer)
                ends.append((Pipe(reader), writer))
                undo.callback(ends[-1][0].close)
            (self._lines, lines_end), (self.pixels, pixels_end) = ends
            self.ffmpeg = Ffmpeg(
                [
                    *probe.input.arguments(seek),
                    *listed,
                    *("-flush_packets", "1", "-f", "framecrc", f"pipe:{lines_end}"),
                    *([*delivered, "-f", "rawvideo", "pipe:1"] if delivered else []),
                    *probe.clock_arguments(0),
                ],
                stdout=pixels_end,
                pass_fds=(lines_end, *probe.input.descriptors),
                watch=watch,
            )
            undo.pop_all()

    def packets(self) -> Iterator[Packet]:
        while (line := self._lines.read_line(_MAX_LINE)).endswith(b"\n"):
            if packet := parse_packet(line):
                yield packet

    def close(self) -> None:
        self.ffmpeg.kill()  # First, or it would log the closed pipes as errors.
        self._lines.close()
        self.pixels.close()
