"""Tells a file that was cut short by its structure: FFmpeg takes most such files for whole."""

import os
from collections.abc import Callable

from clproc.media.decoding.contents import Stream

type Read = Callable[[int, int], bytes]

_ZEROS = "it ends in zeros, as an interrupted copy does"
_BLANK_BYTES, _PADDING_BYTES = 512, 8192
_MATROSKA, _MXF = b"\x1a\x45\xdf\xa3", b"\x06\x0e\x2b\x34"
_SEGMENT = b"\x18\x53\x80\x67"
_OGG_LAST_PAGE = 4
_MAX_OGG_PAGE = 65307
_MAX_PARTS = 100_000
_PS_PACK = b"\0\0\1\xba"
_TS_TAIL_PACKETS = 1000
_TS_PAYLOAD, _TS_PADDING = 0x10, 0x20


def cut_short(descriptor: int) -> str | None:
    """The evidence, if the file is of a kind that shows it."""
    read, length = _reader(descriptor)
    start = read(0, 12)
    # A copy that was interrupted has its full length, if that was set aside beforehand.
    if _ends_in_zeros(read, length) and _must_end_in_data(read, length):
        return _ZEROS
    if is_iso_media(descriptor):
        return _short_of(_mp4_length(read, length), length)
    if start.startswith(_MATROSKA):
        return _short_of(_matroska_length(read, length), length)
    if start.startswith(b"RIFF"):
        return _short_of(_riff_length(read), length)
    if start.startswith(b"\x30\x26\xb2\x75"):
        return _short_of(_asf_length(read), length)
    if start.startswith(_MXF):
        return _short_of(_mxf_footer(read), length)
    if start.startswith(b"OggS"):
        return None if _ogg_ends(read, length) else "its last page is missing"
    if start.startswith(b"FLV\x01"):
        size = int.from_bytes(read(length - 4, 4))
        is_whole = int.from_bytes(read(length - 4 - size + 1, 3)) == size - 11
        return None if is_whole else "it ends within a packet"
    if start.startswith(b"GIF8"):
        return None if b"\0;" in read(max(length - 64, 0), 64) else "its trailer is missing"
    if start.startswith(b"\x1f\x07\0"):
        frame_bytes = 144_000 if start[3:4] >= b"\x80" else 120_000
        return "it ends within a DV frame" if length % frame_bytes else None
    if start.startswith(_PS_PACK):
        return _short_of(_ps_length(read, length), length)
    return "it ends within a packet" if _ends_within_ts_packet(read, length) else None


def is_iso_media(descriptor: int) -> bool:
    """MP4, MOV and their kin."""
    return os.pread(descriptor, 4, 4) in (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"styp")


def doubtful_end(descriptor: int, stream: Stream) -> str | None:
    """How the file ends as a cut one does, and few whole ones do."""
    read, length = _reader(descriptor)
    if _ends_in_zeros(read, length):
        return _ZEROS
    return "it ends within a frame" if _may_end_within_frame(read, length, stream) else None


def _ends_in_zeros(read: Read, length: int) -> bool:
    return read(length - _BLANK_BYTES, _BLANK_BYTES) == bytes(_BLANK_BYTES)


def _must_end_in_data(read: Read, length: int) -> bool:
    """For a file that ends in zeros: whether they lie where its structure should go on."""
    start = read(0, 12)
    if start.startswith(_MATROSKA):
        return _matroska_length(read, length) < 0
    if start.startswith(b"RIFF") and start.endswith(b"AVI "):
        return _riff_length(read) > 0 and _lacks_avi_index(read)
    if start.startswith(_MXF):
        return not read(_mxf_footer(read), 4).startswith(_MXF)
    if start.startswith((_PS_PACK, b"\x30\x26\xb2\x75")):  # These pad their packets with zeros.
        return read(length - _PADDING_BYTES, _PADDING_BYTES) == bytes(_PADDING_BYTES)
    return start.startswith((b"nut/", b"DKIF", b"\x1f\x07\0")) or _ts_layout(read) is not None


def _may_end_within_frame(read: Read, length: int, stream: Stream) -> bool:
    if read(0, 4) == b"nut/":
        return read(length - int.from_bytes(read(length - 12, 8)), 2) != b"NX"  # Its index.
    if not (layout := _ts_layout(read)):
        return False
    size, sync = layout
    tail = read(length - min(length // size, _TS_TAIL_PACKETS) * size, _TS_TAIL_PACKETS * size)
    for start in reversed(range(sync, len(tail), size)):
        header = int.from_bytes(tail[start : start + 4])
        if header >> 8 & 0x1FFF == stream.id and header & _TS_PAYLOAD:
            return not header & _TS_PADDING  # A whole frame fills its last packet 1 time in 184.
    return False


def _reader(descriptor: int) -> tuple[Read, int]:
    length = os.fstat(descriptor).st_size

    def read(offset: int, count: int) -> bytes:
        return os.pread(descriptor, count, offset) if 0 <= offset < length else b""

    return read, length


def _short_of(declared: int, length: int) -> str | None:
    return f"it has {length:,} of at least {declared:,} bytes" if declared > length else None


def _mp4_length(read: Read, length: int) -> int:
    offset = 0
    for _ in range(_MAX_PARTS):
        box = read(offset, 16)
        size = int.from_bytes(box[:4])
        size = int.from_bytes(box[8:]) if size == 1 else size
        if len(box) < 8 or size < 8:
            break
        if offset + size > length:
            # Cameras append data of their own, which need not be a box.
            return offset + size if box[4:8] in (b"mdat", b"moov", b"moof") else 0
        offset += size
    return 0


def _matroska_length(read: Read, length: int) -> int:
    """The least that its elements take, or -1 if there are zeros where one should start."""
    offset = 0
    for _ in range(_MAX_PARTS):
        data = read(offset, 12)
        if data[:1] == b"\0":
            return -1
        name = 9 - data[0].bit_length() if data else 9
        width = 9 - data[name].bit_length() if name < min(len(data), 5) else 9
        if width > 8:
            break
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(data[name : name + width]) & unknown
        offset += name + width
        if size == unknown:
            continue  # It was written to a pipe, so its parts must tell.
        is_segment = data.startswith(_SEGMENT)
        if is_segment and offset + size <= length and _ends_in_zeros(read, offset + size):
            continue
        offset += size
        if is_segment:
            break
    return offset


def _mxf_footer(read: Read) -> int:
    """The header says where it is, once the file has been completed."""
    body = 17 + (read(16, 1)[0] & 0x7F if read(16, 1) >= b"\x80" else 0)
    return int.from_bytes(read(body + 24, 8))


def _lacks_avi_index(read: Read) -> bool:
    """An index follows the frames, and only a JUNK chunk may follow that."""
    offset, last = 0, b""
    while len(chunk := read(offset, 12)) >= 8 and chunk[:4] != bytes(4):
        last, size = chunk[:4], int.from_bytes(chunk[4:8], "little")
        offset += 12 if last == b"RIFF" else 8 + size + size % 2
    return last != b"JUNK" and (last != b"idx1" or read(offset - 16, 16) == bytes(16))


def _riff_length(read: Read) -> int:
    offset = end = 0
    while (chunk := read(offset, 8)).startswith(b"RIFF"):
        size = int.from_bytes(chunk[4:], "little")
        if size == 0xFFFFFFFF:
            return 0  # It was written to a pipe.
        end = offset + 8 + size
        offset = end + size % 2
    return end


def _asf_length(read: Read) -> int:
    header = read(0, 1 << 16)
    properties = header.find(bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365"))
    if properties < 0 or header[properties + 88 : properties + 89] in (b"\x01", b"\x03"):
        return 0  # A broadcast states no size.
    return int.from_bytes(header[properties + 40 : properties + 48], "little")


def _ogg_ends(read: Read, length: int) -> bool:
    tail = read(max(length - _MAX_OGG_PAGE, 0), _MAX_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27 or not page[5] & _OGG_LAST_PAGE:
        return False
    return len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])


def _ps_length(read: Read, length: int) -> int:
    """Walks the last pack of an MPEG program stream."""
    start = max(length - (1 << 17), 0)
    offset = start + read(start, 1 << 17).rfind(_PS_PACK)
    pack = read(offset, 14)
    if not pack.startswith(_PS_PACK) or len(pack) < 14:
        return 0
    offset += 14 + (pack[13] & 7) if pack[4] >> 6 == 1 else 12  # MPEG-2, or MPEG-1
    while (packet := read(offset, 6))[:3] == b"\0\0\1" and packet[3:4] > b"\xba":
        offset += 6 + int.from_bytes(packet[4:])
    return offset + 4 if packet and _PS_PACK.startswith(packet) else offset


def _ts_layout(read: Read) -> tuple[int, int] | None:
    """A packet's size, and its sync byte's place: Blu-ray and some tuners add bytes of theirs."""
    start = read(0, 1024)
    layouts = ((188, 0), (192, 4), (204, 0))
    return next(((size, sync) for size, sync in layouts if start[sync::size][:5] == b"G" * 5), None)


def _ends_within_ts_packet(read: Read, length: int) -> bool:
    if not (layout := _ts_layout(read)):
        return False
    size, sync = layout
    last = b"".join(read(length - count * size + sync, 1) for count in (1, 2, 3))
    return length % size != 0 and last != b"GGG"
