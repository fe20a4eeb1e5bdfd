"""Mends an ffconcat playlist's packets: its demuxer takes every file to be like the first."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal

from clproc.errors import ClprocError
from clproc.media.playlists import members_of

MAGIC = b"ffconcat version"
OPTIONS = {"segment_time_metadata": "1"}
"""With these, each packet says when its file starts."""

type Packet = av.Packet[Any]


class _Coding(NamedTuple):
    codec: str | None
    time_base: av.AVRational
    extradata: bytes | None


def as_in_their_files(
    packets: Iterator[Packet], playlist: str, tracks: int, found_unlike: Callable[[int], None]
) -> Iterator[Packet]:
    members, start = members_of(playlist), None
    codings: list[_Coding] = []
    in_force: dict[int, _Coding] = {}
    for packet in packets:
        if packet.size and start != (start := bytes(packet.get_sidedata("strings_metadata"))):
            member = next(members, None)
            codings = _codings(member) if member else []
            for number in range(tracks, len(codings)):
                found_unlike(number)
        number = packet.stream_index
        if packet.size and number < len(codings):
            own = codings[number]
            earlier, in_force[number] = in_force.get(number, own), own
            if own.codec != earlier.codec:
                raise ClprocError(
                    f"{member} has {own.codec} where the file before it in {playlist} has "
                    f"{earlier.codec}; convert the files one by one"
                )
            if own != earlier:
                found_unlike(number)
            # The demuxer itself puts H.264's parameter sets into the packets.
            if own.extradata and own.extradata != earlier.extradata and own.codec != "h264":
                kind = packet_sidedata_type_from_literal("new_extradata")
                side_data = PacketSideData(kind, len(own.extradata))  # type: ignore[call-arg]
                side_data.update(own.extradata)
                packet.set_sidedata(side_data)
            common, packet.time_base = packet.time_base, own.time_base
            packet.rescale_ts(common)
        yield packet


def _codings(path: str) -> list[_Coding]:
    with av.open(f"file:{path}", container_options={"protocol_whitelist": "file"}) as container:
        return [
            _Coding(stream.name, stream.time_base, stream.cctx.extradata if stream.cctx else None)
            for stream in container.streams
        ]
