"""Finds the chains that need no floats, which a CPU runs on 64 bytes of codes at a time."""

from collections.abc import Sequence
from dataclasses import replace

from clproc.plan.calls import Level
from clproc.plan.schedule import in_order
from clproc.plan.stages import Input, Output, Sampled
from clproc.plan.target import Target


def _keeps_its_coding(output: Output) -> bool:
    stages, channel = in_order([output]), output.channels[0]
    channels = [channel, *(stage.channel for stage in stages if isinstance(stage, Input))]
    arguments = [a for stage in stages if isinstance(stage, Sampled) for a in stage.call.arguments]
    return (
        all(stage.chooses for stage in stages)
        and all(one.group == one.sample_bytes and one.coding == channel.coding for one in channels)
        and all(one.coding == channel.coding for one in arguments if isinstance(one, Level))
        and not channel.coding.shift
    )


def narrowed(target: Target, outputs: Sequence[Output]) -> Target:
    """The target whose lanes hold codes, if this device and these outputs allow it."""
    if target.lanes == 1 or not target.native_clang or not all(map(_keeps_its_coding, outputs)):
        return target
    each = outputs[0].channels[0].sample_bytes
    return replace(target, lanes=64 // each, value_bytes=each)
