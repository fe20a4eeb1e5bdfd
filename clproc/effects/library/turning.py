"""Mirroring and quarter turns."""

from dataclasses import replace

from clproc.effects.declare import Clip, effect
from clproc.effects.parameters import Choice
from clproc.errors import UsageError
from clproc.plan.convert import Grid, regridded
from clproc.plan.picture import Picture, U
from clproc.plan.stages import Plane, View
from clproc.video.format import CHROMA_LOCATIONS, VideoFormat


def _tagged_to_fit(video: VideoFormat, chroma: Grid) -> VideoFormat:
    """With the siting that the moved chroma has, if that has a name."""
    if Grid.of(video, U) == chroma:
        return video
    sitings = (video.tagged(chroma_loc=name) for name in CHROMA_LOCATIONS)
    return next((sited for sited in sitings if Grid.of(sited, U) == chroma), video)


def _moved(picture: Picture, mirror_x: bool, mirror_y: bool, transpose: bool) -> Picture:
    """Mirrors, and then swaps the axes."""
    before = video = picture.video
    swaps_fields = before.interlaced and mirror_y and before.height % 2 == 0
    if swaps_fields:
        video = video.tagged(field_order="bff" if before.field_order == "tff" else "tff")
    if transpose:
        video = replace(video, width=before.height, height=before.width, sar=1 / before.sar)

    def view(place: int) -> tuple[Plane, Grid]:
        plane, ((x, y), spacing) = picture.planes[place], Grid.of(before, place)
        width, height = plane.size
        if before.interlaced and mirror_y and height > 1 and (height % 2 == 0) != swaps_fields:
            height -= 1  # Otherwise chroma rows would land in the other field than their luma.
        origin = (width - 1) * mirror_x, (height - 1) * mirror_y
        x = before.width - 1 - x - origin[0] * spacing[0] if mirror_x else x
        y = before.height - 1 - y - origin[1] * spacing[1] if mirror_y else y
        across, down = (-1 if mirror_x else 1, 0), (0, -1 if mirror_y else 1)
        if transpose:
            return View(plane, (height, width), origin, down, across).plane, Grid(
                (y, x), spacing[::-1]
            )
        return View(plane, (width, height), origin, across, down).plane, Grid((x, y), spacing)

    views = {place: view(place) for place in picture.present}
    if U in views:
        video = _tagged_to_fit(video, views[U][1])
    return picture.each(views, lambda _, place: regridded(*views[place], video, place), video)


@effect(Choice("axis", "h", ("h", "v"), "h swaps left and right, and v top and bottom."))
def flip(clip: Clip, axis: str) -> Picture:
    """Mirrors the picture.

    Luma is exact. Chroma is resampled only where its new siting has no tag, as when left-sited
    chroma lands on the right. The field order follows.
    """
    return _moved(clip.picture, axis == "h", axis == "v", transpose=False)


@effect(Choice("degrees", "90", ("90", "180", "270"), "Clockwise."))
def rotate(clip: Clip, degrees: str) -> Picture:
    """Turns the picture by quarters.

    Luma is exact. Chroma is resampled only where its new layout or siting has no tag, as when
    4:2:2 is turned on its side. The SAR and the field order follow.
    """
    if degrees != "180" and clip.picture.video.interlaced:
        raise UsageError("a quarter turn would mix the fields; put deinterlace first")
    return _moved(clip.picture, degrees != "90", degrees != "270", transpose=degrees != "180")
