"""Deinterlacing."""

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import eight_bit_step
from clproc.effects.parameters import Choice
from clproc.plan.calls import Call, Moment, Timed
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane, Sampled

_BOTH_FIELDS = 2


@effect(
    Choice(
        "rate", "frame", ("frame", "field"), "field doubles the rate, and keeps all the motion."
    ),
    Choice(
        "order",
        "auto",
        ("auto", "tagged", "tff", "bff"),
        "Which field is earlier; auto and tagged take each frame's tag.",
    ),
    example="order=tff",
    reads_field_order=True,
)
def deinterlace(clip: Clip, rate: str, order: str) -> Picture:
    """Makes interlaced video progressive.

    One field is kept exactly. The rows between come from the fields before and after it where the
    picture is still, and are interpolated as far as it moves. With `order=auto`, video that is not
    tagged as interlaced passes unchanged, with a warning. `order=tagged` gives no warning, and
    suits a chain for clips of every kind. In a stream that mixes kinds, frames that are tagged as
    progressive pass unchanged, and `rate=field` shows each of them twice.
    """
    if order == "tagged" and not clip.picture.video.interlaced:
        return clip.picture
    follows_frames = order in ("auto", "tagged")
    if follows_frames:
        order = clip.picture.video.field_order
    if order == "progressive":
        clip.messages.warn(
            "deinterlace: the video is not tagged as interlaced, so it passes unchanged; "
            "if it shows combing, add --field-order tff or --field-order bff"
        )
        return clip.picture
    gives = 2 if rate == "field" else 1
    at_offset = clip.picture.in_time(gives, woven=True)
    previous, now, following = map(at_offset, (-1, 0, 1))

    def first_rows(moment: Moment) -> int:
        scan = moment.scans[1] if follows_frames else "tagged"
        return _BOTH_FIELDS if scan == "progressive" else (order == "bff") ^ (scan == "swapped")

    def continues(moment: Moment, side: int) -> bool:
        """A change of order is a splice, and the fields beyond it are no neighbours."""
        return not follows_frames or moment.scans[side] == moment.scans[1]

    timing = [
        Timed(first_rows, whole=True),
        Timed(lambda moment: moment.number % gives, whole=True),
        Timed(lambda moment: moment.before * continues(moment, 0), whole=True),
        Timed(lambda moment: moment.after * continues(moment, 2), whole=True),
    ]

    def filled(plane: Plane, place: int) -> Plane:
        if plane.size[1] == 1:
            return plane
        step = eight_bit_step(now, place)
        call = Call("effects/deinterlace.cl", "deinterlaced", *timing, step)
        sources = [previous.planes[place], plane, following.planes[place]]
        return Sampled(call, sources, plane.size).plane

    return now.each(now.present, filled)
