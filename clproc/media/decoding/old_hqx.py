"""Decodes the DNxHR HQX that FFmpeg wrote up to release 9.0, as clproc's own encoder still does.

PyAV's FFmpeg weighs that profile's coefficients otherwise, and would be out by up to 80 codes.
"""

import os
import threading
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from queue import SimpleQueue

import av
import numpy as np

from clproc.errors import ClprocError
from clproc.media.decoding.demuxer import Packet, Track
from clproc.media.descriptors import Pipe, Stopped
from clproc.media.ffmpeg.process import Ffmpeg

_THREADS = 8
_FRAMES_AHEAD = 2 * _THREADS
_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")


def decoded_by_program(
    track: Track, context: av.VideoCodecContext, packets: Iterator[Packet]
) -> Generator[av.VideoFrame]:
    first = next(packets)
    like, *_ = context.decode(first) + context.decode(None)
    arguments = ["-probesize", "32", "-threads", str(_THREADS), "-f", "dnxhd", "-i", "pipe:0"]
    arguments += ["-fps_mode", "passthrough", "-flush_packets", "1", "-f", "rawvideo", "pipe:1"]
    unsent: SimpleQueue[Packet | None] = SimpleQueue()
    under_way: deque[Packet] = deque()
    with ExitStack() as stack:
        with ExitStack() as its_ends:
            (its_input, to_it), (from_it, its_output) = os.pipe(), os.pipe()
            sending, receiving = Pipe(to_it, writing=True), Pipe(from_it)
            stack.callback(sending.close)
            stack.callback(receiving.close)
            its_ends.callback(os.close, its_input)
            its_ends.callback(os.close, its_output)
            ffmpeg = Ffmpeg(arguments, stdin=its_input, stdout=its_output)
        sender = threading.Thread(target=_send, args=(unsent, sending), daemon=True)
        sender.start()
        stack.callback(sender.join)
        stack.callback(unsent.put, None)
        stack.callback(ffmpeg.kill)
        for packet in chain([first], packets, [None]):
            unsent.put(packet)
            under_way.extend([packet] if packet is not None else [])
            while len(under_way) > (0 if packet is None else _FRAMES_AHEAD):
                planes = [np.empty((plane.height, plane.width), "<u2") for plane in like.planes]
                views = [memoryview(plane).cast("B") for plane in planes]
                if receiving.read_into(views) < sum(map(len, views)):
                    raise ClprocError(f"cannot decode {track.input.name}: {ffmpeg.cause()}")
                picture = av.VideoFrame.from_dlpack(tuple(planes), like.format.name)
                for name in _TAGS:
                    setattr(picture, name, getattr(like, name))
                source = under_way.popleft()
                picture.pts, picture.duration = source.pts, source.duration or 0
                if not source.is_discard:
                    yield picture


def _send(unsent: SimpleQueue[Packet | None], pipe: Pipe) -> None:
    with suppress(BrokenPipeError, Stopped):
        while (packet := unsent.get()) is not None:
            pipe.write([memoryview(packet)])
    pipe.close()
