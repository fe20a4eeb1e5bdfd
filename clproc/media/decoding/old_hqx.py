"""Decodes the DNxHR HQX that FFmpeg wrote up to release 9.0, as clproc's own encoder still does.

PyAV's FFmpeg weighs that profile's coefficients otherwise, and would be out by up to 80 codes.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain
from queue import SimpleQueue

import av
import numpy as np

from clproc.errors import ClprocError
from clproc.media.decoding.demuxer import Packet, Track
from clproc.media.decoding.facts import samples
from clproc.media.descriptors import Pipe, Stopped
from clproc.media.ffmpeg.process import Ffmpeg
from clproc.video.pixels import PIXEL_FORMATS

_THREADS = 8
_FRAMES_AHEAD = 2 * _THREADS


def decoded_again(
    track: Track,
    packets: Iterator[Packet],
    decode: Callable[[Iterator[Packet]], Generator[av.VideoFrame]],
) -> Generator[av.VideoFrame]:
    """`decode` gives the frames' facts, and weeds out packets that would give ffmpeg no frame."""
    by_time: dict[int | None, Packet] = {}

    def kept(packet: Packet) -> Packet:
        by_time[packet.pts] = packet
        return packet

    arguments = ["-probesize", "32", "-threads", str(_THREADS), "-f", "dnxhd", "-i", "pipe:0"]
    arguments += ["-fps_mode", "passthrough", "-flush_packets", "1", "-f", "rawvideo", "pipe:1"]
    unsent: SimpleQueue[Packet | None] = SimpleQueue()
    under_way: deque[av.VideoFrame] = deque()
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
        pictures = stack.enter_context(closing(decode(map(kept, packets))))
        for picture in chain(pictures, [None]):
            unsent.put(picture and by_time.pop(picture.pts))
            under_way.extend([picture] if picture else [])
            while len(under_way) > (_FRAMES_AHEAD if picture else 0):
                oldest = under_way.popleft()
                oldest.make_writable()
                for rows in samples(oldest, PIXEL_FORMATS[oldest.format.name]):
                    data = np.empty_like(rows)
                    if receiving.read_into([memoryview(data).cast("B")]) < data.nbytes:
                        raise ClprocError(f"cannot decode {track.input.name}: {ffmpeg.cause()}")
                    np.copyto(rows, data)
                yield oldest


def _send(unsent: SimpleQueue[Packet | None], pipe: Pipe) -> None:
    with suppress(BrokenPipeError, Stopped):
        while (packet := unsent.get()) is not None:
            pipe.write([memoryview(packet)])
    pipe.close()
