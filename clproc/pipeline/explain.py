"""A plan in words."""

from itertools import groupby

from clproc.plan.passes import Buffer, Plan, Segment


def _named(buffers: list[Buffer], plan: Plan) -> str:
    def name(buffer: Buffer) -> str:
        if buffer.kind == "temp":
            return f"temp {buffer.number}"
        video = plan.input if buffer.kind == "input" else plan.output
        return f"{buffer.kind} {video.pixel.planes[buffer.number].upper()}"

    return ", ".join(dict.fromkeys(map(name, buffers)))


def _reach(segment: Segment) -> str:
    gives = f", and gives {segment.gives} frames for each" * (segment.gives > 1)
    return f"then    takes frames from {segment.behind} behind to {segment.ahead} ahead{gives}"


def explain(plan: Plan) -> str:
    lines = [f"input   {plan.input.describe()}"]
    number = 0
    for timeline, segment in enumerate(plan.segments):
        lines += [_reach(segment)] * (timeline > 0)
        for name, group in groupby(segment.launches, key=lambda launch: launch.name):
            launches = list(group)
            used = [value for x in launches for value in x.values if isinstance(value, Buffer)]
            reads = _named([buffer for buffer in used if not buffer.written], plan)
            writes = _named([buffer for buffer in used if buffer.written], plan)
            number += 1
            lines.append(f"pass {number:<2} {name}: {reads or 'nothing'} -> {writes}")
    kind = "codes" if plan.target.on_codes else "floats"
    for number, temp in enumerate(plan.temps):
        frames = f", for each of {temp.frames} frames" * (temp.frames > 1)
        lines.append(f"temp {number:<2} {temp.size:,} bytes of {kind} on the device{frames}")
    return "\n".join([*lines, f"output  {plan.output.describe()}"])
