"""NVIDIA's video decoders, through their driver.

FFmpeg can drive them too, but never asks whether a picture had errors. Damage would then pass in
silence, and with other pixels than software gives.
"""

import ctypes
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from ctypes import (
    POINTER,
    byref,
    c_char_p,
    c_int,
    c_longlong,
    c_short,
    c_ubyte,
    c_uint,
    c_uint64,
    c_ulong,
    c_ushort,
    c_void_p,
)
from typing import Any, ClassVar, NamedTuple

from clproc.media.decoding.cuda import Gpu, HardwareFailure, Surface, call
from clproc.media.decoding.stretches import Output, Unit

CODECS = {"h264": 4, "hevc": 8}
"""Those for which the driver reports errors."""

_CHROMA_420 = 1
_DEDICATED_ENGINES = 4
_END_OF_STREAM, _END_OF_PICTURE = 1, 8
_DECODED_CLEANLY = 2
# Pictures that are under way before the first is waited for.
_DISPLAY_DELAY = 2
_MOST_SPARE_DECODERS = 16


def _structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


# From cuviddec.h and nvcuvid.h. Those that the driver fills end with the last field that is read.
_Capabilities = _structure(
    codec=c_int,
    chroma=c_int,
    extra_bits=c_uint,
    reserved=c_uint * 3,
    is_supported=c_ubyte,
    engines=c_ubyte,
    outputs=c_ushort,
    rest=c_uint * 15,
)
_Sequence = _structure(
    codec=c_int,
    rate=c_uint * 2,
    is_progressive=c_ubyte,
    extra_bits=c_ubyte,
    extra_chroma_bits=c_ubyte,
    surfaces=c_ubyte,
    width=c_uint,
    height=c_uint,
    shown=c_int * 4,
    chroma=c_int,
)
_Picture = _structure(width=c_int, height=c_int, surface=c_int)
_Display = _structure(surface=c_int)
_Callback = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)
_ParserSettings = _structure(
    codec=c_int,
    surfaces=c_uint,
    clock_rate=c_uint,
    error_threshold=c_uint,
    display_delay=c_uint,
    reserved=c_uint * 5,
    user=c_void_p,
    callbacks=_Callback * 3,
    rest=c_void_p * 8,
)
_Data = _structure(flags=c_ulong, size=c_ulong, data=c_char_p, time=c_longlong)
_DecoderSettings = _structure(
    width=c_ulong,
    height=c_ulong,
    surfaces=c_ulong,
    codec=c_int,
    chroma=c_int,
    flags=c_ulong,
    extra_bits=c_ulong,
    reserved=c_ulong * 4,
    shown=c_short * 4,
    is_deep=c_int,
    deinterlacing=c_int,
    target_width=c_ulong,
    target_height=c_ulong,
    mapped_surfaces=c_ulong,
    rest=c_ulong * 7,
)
_Mapping = _structure(is_progressive=c_int, reserved=c_uint * 13, stream=c_void_p, rest=c_uint * 50)
_Status = c_uint * 48


class Shape(NamedTuple):
    """Of progressive 4:2:0 video."""

    codec: str
    width: int
    height: int
    depth: int

    @property
    def row_bytes(self) -> int:
        return self.width * (1 if self.depth == 8 else 2)

    @property
    def frame_bytes(self) -> int:
        return self.row_bytes * self.height * 3 // 2


def count_engines(gpu: Gpu, shape: Shape) -> int:
    """How many streams like this the GPU decodes at once."""
    gpu.enter()
    able = _Capabilities(CODECS[shape.codec], _CHROMA_420, shape.depth - 8)
    call("cuvidGetDecoderCaps", byref(able))
    if not able.is_supported:
        raise HardwareFailure(f"this GPU does not decode {shape.depth}-bit {shape.codec}")
    return int(able.engines) or 1


class _Decoder:
    """One takes a twelfth of a second to make, so it serves stretch after stretch."""

    _making = threading.Lock()  # Made side by side, all would be ready only when the last is.
    _keeping = threading.Lock()
    _spares: ClassVar[deque["_Decoder"]] = deque()

    def __init__(self, gpu: Gpu, settings: Any) -> None:
        self.gpu, self._settings = gpu, bytes(settings)
        self.handle = c_void_p()
        self.stream = gpu.new_stream()
        with self._making:
            call("cuvidCreateDecoder", byref(self.handle), byref(settings))

    @classmethod
    def take(cls, gpu: Gpu, settings: Any) -> "_Decoder":
        with cls._keeping:
            for spare in cls._spares:
                if spare.gpu is gpu and spare._settings == bytes(settings):
                    cls._spares.remove(spare)
                    return spare
        return cls(gpu, settings)

    def give_back(self) -> None:
        with self._keeping:
            self._spares.appendleft(self)
            oldest = self._spares.pop() if len(self._spares) > _MOST_SPARE_DECODERS else None
        if oldest:
            oldest.destroy()
            self.gpu.enter()

    def destroy(self) -> None:
        with suppress(HardwareFailure):
            self.gpu.enter()
            call("cuvidDestroyDecoder", self.handle)
            call("cuStreamDestroy_v2", self.stream)


class _Session:
    """The driver's parser calls back for each sequence, and to decode and to show each picture."""

    def __init__(self, gpu: Gpu, shape: Shape) -> None:
        self._gpu, self._shape = gpu, shape
        self.decoder: _Decoder | None = None
        self.time = 0
        """That of the picture which is being parsed."""
        self.outputs: deque[Output[Surface]] = deque()
        self.error: BaseException | None = None
        self._times: dict[int, int] = {}
        steps = (self._begin, _Sequence), (self._decode, _Picture), (self._show, _Display)
        self.callbacks = (_Callback * 3)(*(self._callback(*step) for step in steps))

    def _callback(self, step: Callable[[Any], int], structure: Any) -> Any:
        def called(_: int, address: int | None) -> int:
            try:
                return step(ctypes.cast(address, POINTER(structure)).contents) if address else 1
            except BaseException as error:
                self.error = self.error or error
                return 0

        return _Callback(called)

    def _begin(self, sequence: Any) -> int:
        left, top, right, bottom = sequence.shown
        shape = Shape(self._shape.codec, right - left, bottom - top, sequence.extra_bits + 8)
        if shape != self._shape or sequence.chroma != _CHROMA_420 or not sequence.is_progressive:
            raise HardwareFailure("the video is interlaced, or its format changes")
        surfaces = int(sequence.surfaces) + _DISPLAY_DELAY
        settings = _DecoderSettings(sequence.width, sequence.height, surfaces, sequence.codec)
        settings.chroma, settings.flags = _CHROMA_420, _DEDICATED_ENGINES
        settings.extra_bits, settings.is_deep = sequence.extra_bits, shape.depth > 8
        settings.shown[:] = sequence.shown[:]
        settings.target_width, settings.target_height = shape.width, shape.height
        settings.mapped_surfaces = 1
        self.decoder = self.decoder or _Decoder.take(self._gpu, settings)
        return surfaces

    def _decode(self, picture: Any) -> int:
        assert self.decoder
        self._times[picture.surface] = self.time
        call("cuvidDecodePicture", self.decoder.handle, byref(picture))
        return 1

    def _show(self, display: Any) -> int:
        assert self.decoder
        handle, stream = self.decoder.handle, self.decoder.stream
        address, pitch, status = c_uint64(), c_uint(), _Status()
        mapping = _Mapping(is_progressive=1, stream=stream)
        surface = Surface(self._gpu, self._shape.frame_bytes)
        call(
            "cuvidMapVideoFrame64", handle, display.surface, *map(byref, (address, pitch, mapping))
        )
        try:
            call("cuvidGetDecodeStatus", handle, display.surface, status)
            surface.fill(address.value, pitch.value, self._shape.row_bytes, stream)
        finally:
            call("cuvidUnmapVideoFrame64", handle, address)
        time = self._times[display.surface]
        self.outputs.append(Output(time, surface, status[0] == _DECODED_CLEANLY))
        return 1


def decode_stretch(gpu: Gpu, shape: Shape, units: Sequence[Unit]) -> Generator[Output[Surface]]:
    gpu.enter()
    session, parser = _Session(gpu, shape), c_void_p()
    settings = _ParserSettings(CODECS[shape.codec], surfaces=1, error_threshold=100)
    settings.display_delay, settings.callbacks = _DISPLAY_DELAY, session.callbacks
    call("cuvidCreateVideoParser", byref(parser), byref(settings))

    def parse(data: Any) -> Generator[Output[Surface]]:
        try:
            call("cuvidParseVideoData", parser, byref(data))
        finally:
            if session.error:
                raise session.error
        while session.outputs:
            yield session.outputs.popleft()

    with ExitStack() as ending:
        ending.callback(call, "cuvidDestroyVideoParser", parser)
        try:
            for unit in units:
                session.time = unit.time
                yield from parse(_Data(_END_OF_PICTURE, len(unit.data), unit.data))
            yield from parse(_Data(_END_OF_STREAM))
        except HardwareFailure:
            if session.decoder:
                ending.callback(session.decoder.destroy)
                session.decoder = None
            raise
        finally:
            session.outputs.clear()
            if session.decoder:
                ending.callback(session.decoder.give_back)
