"""What each kind of output file can hold."""

from dataclasses import dataclass, replace

from clproc.media.destination import Times

PCM = frozenset(
    {"pcm_u8", "pcm_f32le", "pcm_f64le"}
    | {f"pcm_s{bits}{order}" for bits in (16, 24, 32) for order in ("le", "be")}
)
TEXT_SUBTITLES = frozenset({"subrip", "ass", "ssa", "webvtt", "mov_text", "text"})
QUICKTIME = ("mp4", "mov", "3gp")
"""The muxers of that family, which have edit lists."""
ALL_TAGS = frozenset(
    {"matrix", "range", "primaries", "transfer", "chroma_loc", "sar", "field_order", "hdr"}
)


@dataclass(frozen=True)
class Container:
    muxer: str
    encoder: str
    times: Times = "constant"
    alpha_encoder: str | None = None
    """The default where the video has alpha."""
    video: frozenset[str] | None = None
    """The codecs that it takes, where they are few."""
    audio: frozenset[str] = frozenset()
    """The codecs that its players play."""
    audio_encoders: tuple[str, ...] = ()
    """For the other codecs: the usual one, and then the one that loses nothing."""
    subtitles: frozenset[str] = frozenset()
    subtitle_encoder: str | None = None
    holds: frozenset[str] = frozenset()
    """Of chapters, attachments, cover, timecode, metadata and ffv1."""
    tags: frozenset[str] = frozenset()
    """The tags of the video that it records whatever the codec."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_MP4 = Container(
    "mp4",
    "libx264",
    "exact",
    video=_set("h264 hevc vvc av1 vp9 mpeg4 mpeg2video mjpeg png jpeg2000 ffv1 apv"),
    audio=_set("aac mp3 ac3 eac3 alac flac opus"),
    audio_encoders=("aac", "alac"),
    subtitles=_set("mov_text"),
    subtitle_encoder="mov_text",
    holds=_set("chapters cover timecode metadata"),
    tags=ALL_TAGS - {"chroma_loc"},
)
_MOV = replace(
    _MP4,
    muxer="mov",
    alpha_encoder="prores_ks",
    video=None,
    audio=_set("aac mp3 ac3 eac3 alac") | PCM,
    holds=_set("chapters timecode metadata"),
    tags=ALL_TAGS - {"chroma_loc", "range"},
)
_MATROSKA = Container(
    "matroska",
    "libx264",
    "any",
    alpha_encoder="libvpx-vp9",
    audio=_set("aac mp3 mp2 ac3 eac3 dts truehd mlp alac flac opus vorbis wavpack tta") | PCM,
    audio_encoders=("flac", "flac"),
    subtitles=_set("subrip ass webvtt hdmv_pgs_subtitle dvd_subtitle dvb_subtitle"),
    subtitle_encoder="srt",
    holds=_set("chapters attachments timecode metadata ffv1"),
    tags=ALL_TAGS,
)
_WEBM = replace(
    _MATROSKA,
    muxer="webm",
    encoder="libvpx-vp9",
    video=_set("vp8 vp9 av1"),
    audio=_set("opus vorbis"),
    audio_encoders=("libopus",),
    subtitles=_set("webvtt"),
    subtitle_encoder="webvtt",
    holds=_set("chapters timecode metadata"),
    tags=ALL_TAGS - {"field_order"},
)
_TS = Container(
    "mpegts",
    "libx264",
    "exact",
    video=_set("h264 hevc vvc mpeg1video mpeg2video mpeg4"),
    audio=_set("aac aac_latm mp2 mp3 ac3 eac3 dts opus"),
    audio_encoders=("aac",),
    subtitles=_set("dvb_subtitle dvb_teletext"),
)
_BLU_RAY = replace(
    _TS, audio=_set("ac3 eac3 dts truehd pcm_bluray"), audio_encoders=("ac3",), subtitles=_set("")
)
_PS = Container(
    "vob",
    "mpeg2video",
    video=_set("mpeg1video mpeg2video h264"),
    audio=_set("mp2 mp3 ac3 pcm_dvd"),
    audio_encoders=("ac3",),
)
_PCM_ENCODERS = ("pcm_s24le", "pcm_s24le")
_WMV = Container(
    "asf", "wmv2", audio=_set("wmav1 wmav2 mp3"), audio_encoders=("wmav2",), holds=_set("metadata")
)
_H264 = Container("h264", "libx264", "none", video=_set("h264"))
_HEVC = Container("hevc", "libx265", "none", video=_set("hevc"))
_STILL_ENCODERS = {
    **{name: name for name in ("png", "tiff", "bmp", "dpx", "exr", "ppm", "pgm")},
    "tif": "tiff",
    "jpg": "mjpeg",
    "jpeg": "mjpeg",
    "webp": "libwebp",
    "tga": "targa",
}

CONTAINERS = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".3gp": replace(_MP4, muxer="3gp", audio=_set("aac amr_nb amr_wb"), holds=_set("")),
    ".mov": _MOV,
    ".mkv": _MATROSKA,
    ".webm": _WEBM,
    ".ts": _TS,
    ".m2t": _TS,
    ".mts": _BLU_RAY,
    ".m2ts": _BLU_RAY,
    ".mpg": _PS,
    ".mpeg": _PS,
    ".vob": _PS,
    ".avi": Container(
        "avi",
        "libx264",
        audio=_set("mp3 mp2 ac3 pcm_u8 pcm_s16le pcm_s24le pcm_s32le pcm_f32le"),
        audio_encoders=_PCM_ENCODERS,
        holds=_set("metadata ffv1"),
        tags=_set("sar"),
    ),
    ".mxf": Container(
        "mxf",
        "mpeg2video",
        audio=_set("pcm_s16le pcm_s24le"),
        audio_encoders=_PCM_ENCODERS,
        holds=_set("timecode ffv1"),
        tags=ALL_TAGS,
    ),
    ".dv": Container(
        "dv",
        "dvvideo",
        video=_set("dvvideo"),
        audio=_set("pcm_s16le"),
        audio_encoders=("pcm_s16le",),
        holds=_set("timecode"),
        tags=_set("sar field_order chroma_loc"),
    ),
    ".nut": replace(
        _MATROSKA,
        muxer="nut",
        times="exact",
        audio=_set("aac mp3 mp2 ac3 flac opus vorbis") | PCM,
        subtitles=_set(""),
        subtitle_encoder=None,
        holds=_set("chapters timecode metadata ffv1"),
        tags=_set("sar"),
    ),
    ".flv": Container(
        "flv", "libx264", "any", audio=_set("aac"), audio_encoders=("aac",), holds=_set("metadata")
    ),
    ".ogv": Container(
        "ogg",
        "libtheora",
        video=_set("theora vp8"),
        audio=_set("vorbis opus flac"),
        audio_encoders=("libvorbis", "flac"),
        holds=_set("metadata"),
        tags=_set("sar"),
    ),
    ".wmv": _WMV,
    ".asf": _WMV,
    ".ivf": Container("ivf", "libvpx-vp9", "exact", video=_WEBM.video),
    ".gif": Container("gif", "gif", "any", video=_set("gif")),
    ".apng": Container("apng", "apng", "exact", video=_set("apng")),
    ".264": _H264,
    ".h264": _H264,
    ".265": _HEVC,
    ".h265": _HEVC,
    ".hevc": _HEVC,
    ".m2v": Container("mpeg2video", "mpeg2video", "none", video=_set("mpeg2video")),
    **{
        f".{name}": Container("image2", encoder, "none", video=_set(encoder.removeprefix("lib")))
        for name, encoder in _STILL_ENCODERS.items()
    },
}
