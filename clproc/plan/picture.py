"""A picture: what effects take and give. It is a format and four planes, not yet computed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from clproc.plan.calls import Call
from clproc.plan.coding import Coding, channel_of, coding_of
from clproc.plan.stages import (
    Flat,
    Input,
    PerPixel,
    Plane,
    Size,
    Steps,
    Timeline,
    View,
    copied,
    underlying,
)
from clproc.video.format import VideoFormat
from clproc.video.storage import Storage, Turn

# In an RGB picture the first three are red, green and blue.
Y, U, V, A = range(4)
CHROMA = (U, V)
COLOUR = (Y, U, V)
PLACE = {"y": Y, "u": U, "v": V, "r": Y, "g": U, "b": V, "a": A}


def _turned(plane: Plane, turn: Turn) -> Plane:
    if not any(turn):
        return plane
    width, height = plane.size[::-1] if turn.transposed else plane.size
    origin = (width - 1) * turn.mirror_x, (height - 1) * turn.mirror_y
    across, down = (-1 if turn.mirror_x else 1, 0), (0, -1 if turn.mirror_y else 1)
    origin, across, down = (
        (y, x) if turn.transposed else (x, y) for x, y in (origin, across, down)
    )
    return View(plane, (width, height), origin, across, down).plane


@dataclass(frozen=True)
class Picture:
    """Planes that the format lacks are flat: grey has no chroma, and is opaque without alpha."""

    video: VideoFormat
    planes: tuple[Plane, ...]

    @staticmethod
    def of(video: VideoFormat, planes: Mapping[int, Plane]) -> "Picture":
        """Keeps the planes that the format has."""
        kept = {PLACE[letter] for letter in video.pixel.channels} & planes.keys()

        def flat(place: int) -> Plane:
            size = video.channel_size("yuva"[place])
            return Flat(1.0 if place == A else 0.0, size, planes[Y]).plane

        return Picture(video, tuple(planes[n] if n in kept else flat(n) for n in range(4)))

    @staticmethod
    def read(video: VideoFormat, storage: Storage | None = None) -> "Picture":
        """The source's frame, upright."""
        storage = storage or Storage(video.pixel)
        timeline, stored = Timeline(), storage.of(video)
        stages = {
            PLACE[letter]: Input(channel_of(stored, letter), timeline, video.interlaced)
            for letter in video.pixel.channels
        }
        return Picture.of(video, {n: _turned(s.plane, storage.turn) for n, s in stages.items()})

    @property
    def present(self) -> tuple[int, ...]:
        return tuple(PLACE[letter] for letter in self.video.pixel.channels)

    @property
    def colour(self) -> tuple[int, ...]:
        """The planes that are present, but for alpha."""
        return tuple(place for place in self.present if place != A)

    def subsampling(self, place: int) -> Size:
        return self.video.pixel.subsampling("yuva"[place])

    def coding(self, place: int) -> Coding:
        return coding_of(self.video, self.video.pixel.channels[self.present.index(place)])

    def siting(self, place: int) -> tuple[float, float]:
        return self.video.siting("yuva"[place])

    def changed(self, planes: Mapping[int, Plane], video: VideoFormat | None = None) -> "Picture":
        """With some planes replaced, and perhaps in another format."""
        kept = {place: self.planes[place] for place in self.present}
        return Picture.of(video or self.video, {**kept, **planes})

    def each(
        self,
        places: Iterable[int],
        make: Callable[[Plane, int], Plane],
        video: VideoFormat | None = None,
    ) -> "Picture":
        """Replaces each of these planes with `make(plane, place)`."""
        return self.changed({place: make(self.planes[place], place) for place in places}, video)

    def per_pixel(
        self,
        places: Sequence[int],
        call: Call | Steps,
        *,
        positional: bool = False,
        video: VideoFormat | None = None,
    ) -> "Picture":
        """One function of these planes together. Luma, if it is among them, comes first."""
        inputs = [self.planes[place] for place in places]
        stage = PerPixel(call, inputs, block=self.subsampling(U), positional=positional)
        return self.changed(dict(zip(places, stage.planes, strict=True)), video)

    def in_time(self, gives: int = 1, *, woven: bool = False) -> Callable[[int], "Picture"]:
        """Starts a timeline with `gives` frames for each of this one's.

        Returns a function from an offset in frames to the picture there; past the ends of the
        clip that is the first or last frame. Build the result from those pictures alone.
        `woven` pictures are whole frames, tagged progressive.
        """
        timeline = Timeline(self.planes[Y].stage.timeline.number + 1, gives)
        video = replace(self.video, rate=self.video.rate * gives)
        if woven:
            video = video.tagged(field_order="progressive")

        def own(plane: Plane, place: int) -> Plane:
            """Only the timeline just before keeps its frames, so an older plane is copied."""
            if underlying(plane).stage.timeline is plane.stage.timeline:
                return plane
            return copied(plane)

        kept = self.each(self.present, own)

        def at_offset(frame: int) -> Picture:
            def shifted(plane: Plane, place: int) -> Plane:
                view = View(plane, plane.size, frame=frame)
                view.timeline, view.interlaced = timeline, video.interlaced
                return view.plane

            return kept.each(self.present, shifted, video)

        return at_offset
