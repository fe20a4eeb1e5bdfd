"""Notes each OpenCL command of a job, the buffers that it touches, and what it must follow."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from clproc.device.runtime import cl


@dataclass(eq=False, repr=False)
class Command:
    kind: str
    queue: cl.CommandQueue
    event: cl.Event
    buffers: list
    follows: set
    """The commands that its queue and the wait lists put before it."""
    awaited: set
    """The events that the host had waited for by then, each by name."""


class Recording:
    def __init__(self, monkeypatch, forgetting=None):
        """`forgetting` plants a fault: the wait lists of that kind of command do not count."""
        self.commands, self._forgetting = [], forgetting
        self._awaited, self._arguments, self._maps = set(), defaultdict(dict), {}
        for owner, name, spy in [
            (cl, "enqueue_copy", self._copy),
            (cl, "enqueue_map_buffer", self._map),
            (cl.MemoryMap, "release", self._unmap),
            (cl.Kernel, "set_arg", self._set_arg),
            (cl, "enqueue_nd_range_kernel", self._kernel),
            (cl, "wait_for_events", self._wait),
            (cl.CommandQueue, "finish", self._finish),
        ]:
            monkeypatch.setattr(owner, name, _spied(getattr(owner, name), spy))

    def hand_overs(self):
        """Each two commands that use a slot's buffer one after the other."""
        users = defaultdict(list)
        for command in self.commands:
            for buffer in set(command.buffers):
                users[buffer].append(command)
        pairs = [pair for commands in users.values() for pair in pairwise(commands)]
        return [(a, b) for a, b in pairs if {a.kind, b.kind} != {"kernel"}]

    def unordered(self):
        return {
            (a.kind, b.kind)
            for a, b in self.hand_overs()
            if a not in b.follows and a.event not in b.awaited
        }

    def _add(self, kind, queue, event, buffers, wait_for):
        listed = [] if kind == self._forgetting else wait_for or []
        before = [c for c in self.commands if c.queue == queue or c.event in listed]
        follows = set(before).union(*(command.follows for command in before))
        self.commands.append(Command(kind, queue, event, buffers, follows, self._awaited.copy()))

    def _copy(self, event, queue, target, source, wait_for=None, **_):
        kind, buffer = ("upload", target) if isinstance(target, cl.Buffer) else ("download", source)
        self._add(kind, queue, event, [buffer], wait_for)

    def _map(self, result, queue, buffer, *_, wait_for=None, **__):
        array, event = result
        self._maps[id(array.base)] = buffer
        self._add("map", queue, event, [buffer], wait_for)

    def _unmap(self, event, mapping, queue, wait_for=None):
        self._add("unmap", queue, event, [self._maps.pop(id(mapping))], wait_for)

    def _set_arg(self, _, kernel, position, value):
        self._arguments[kernel.int_ptr][position] = value

    def _kernel(self, event, queue, kernel, items, group, offset=None, wait_for=None):
        buffers = [v for v in self._arguments[kernel.int_ptr].values() if isinstance(v, cl.Buffer)]
        self._add("kernel", queue, event, buffers, wait_for)

    def _wait(self, _, events):
        self._awaited.update(events)

    def _finish(self, _, queue):
        self._wait(None, [command.event for command in self.commands if command.queue == queue])


def _spied(function, spy):
    def call(*arguments, **options):
        result = function(*arguments, **options)
        spy(result, *arguments, **options)
        return result

    return call
