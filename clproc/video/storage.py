"""How frames lie in memory, where that is not as their format says."""

from dataclasses import replace
from typing import NamedTuple

from clproc.video.format import VideoFormat
from clproc.video.pixels import PixelFormat


class Turn(NamedTuple):
    """Swaps the axes, and then mirrors."""

    transposed: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    def inverse(self) -> "Turn":
        return Turn(True, self.mirror_y, self.mirror_x) if self.transposed else self


class Storage(NamedTuple):
    pixel: PixelFormat
    """The same samples, perhaps in another order."""
    turn: Turn = Turn()
    """What makes a stored frame upright."""

    def of(self, video: VideoFormat) -> VideoFormat:
        """The format of the stored frames."""
        if self.turn.transposed:
            video = replace(video, width=video.height, height=video.width, sar=1 / video.sar)
        return replace(video, pixel=self.pixel)
