"""Deinterlacing."""

from clproc.effects.declare import Clip, effect
from clproc.effects.neighbourhoods import eight_bit_step
from clproc.effects.parameters import Choice
from clproc.plan.calls import Call, Timed
from clproc.plan.picture import Picture
from clproc.plan.stages import Plane, Sampled


@effect(
    Choice(
        "rate", "frame", ("frame", "field"), "field doubles the rate, and keeps all the motion."
    ),
    Choice(
        "order",
        "auto",
        ("auto", "tagged", "tff", "bff"),
        "Which field is earlier; auto and tagged take the tag.",
    ),
    example="order=tff",
)
def deinterlace(clip: Clip, rate: str, order: str) -> Picture:
    """Makes interlaced video progressive.

    One field is kept exactly. The rows between come from the fields before and after it where the
    picture is still, and are interpolated as far as it moves. With `order=auto`, video that is not
    tagged as interlaced passes unchanged, with a warning. `order=tagged` gives no warning, and
    suits a chain for clips of every kind.
    """
    if order == "tagged" and not clip.picture.video.interlaced:
        return clip.picture
    if order in ("auto", "tagged"):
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
    timing = [
        Timed(lambda moment: moment.number % gives, whole=True),
        Timed(lambda moment: moment.before, whole=True),
        Timed(lambda moment: moment.after, whole=True),
    ]

    def filled(plane: Plane, place: int) -> Plane:
        if plane.size[1] == 1:
            return plane
        step = eight_bit_step(now, place)
        call = Call("effects/deinterlace.cl", "deinterlaced", int(order == "bff"), *timing, step)
        sources = [previous.planes[place], plane, following.planes[place]]
        return Sampled(call, sources, plane.size).plane

    return now.each(now.present, filled)
