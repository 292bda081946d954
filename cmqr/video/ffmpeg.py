"""Opens a file as media and as nothing else, or says why it cannot be."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from cmqr.support.errors import CmqrError
from cmqr.support.files import opening
from cmqr.video.bounds import check_duration, check_size

# FFmpeg also has demuxers that follow a file's references to other files and addresses. Listing
# the ones that are allowed keeps those out, the ones not yet written included.
DEMUXERS = """
    mov matroska avi asf flv mpegts mpeg mpegvideo ogg mxf dv nut ivf obu av1 h264 hevc vvc m4v rm
    wtv dhav swf yuv4mpegpipe mjpeg jpeg_pipe gif gif_pipe mp3 wav flac aac aiff amr caf
""".split()  # noqa: SIM905
OPTIONS = {
    "format_whitelist": ",".join(DEMUXERS),
    "protocol_whitelist": "file",
}
JOINABLE = ("mpegts", "mpeg")
"""Containers whose files can be put end to end, so that their clock may jump."""
PLAYLIST_MARKS = (b"#extm3u", b"ffconcat", b"<mpd", b"[playlist]", b"<playlist", b"<asx")
MEDIA_MARKS = (b"RIFF", b"\x1a\x45\xdf\xa3", b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*")


@contextmanager
def open_stream(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    """The container and its main picture stream. FFmpeg's errors come out as `CmqrError`."""
    with opening(path), path.open("rb") as file:
        head = file.read(1024)
    try:
        container = av.open(f"file:{path}", container_options=OPTIONS)
    except av.FFmpegError as error:
        raise CmqrError(f"{path.name} {_why_not_media(head)}.") from error
    with container:
        try:
            yield container, _main_stream(container, path.name, head)
        except av.FFmpegError as error:
            raise CmqrError(
                f"{path.name} is damaged and cannot be decoded ({error.strerror})."
            ) from error


def layout_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def _why_not_media(head: bytes) -> str:
    if not head:
        return "is empty"
    if any(mark in head.lower() for mark in PLAYLIST_MARKS):
        return "is a playlist that points at other files; give the video itself"
    if head[4:8] == b"ftyp" or head.startswith(MEDIA_MARKS):
        return "is cut short or damaged; copy or export it again"
    return "is not a video or an image"


def _main_stream(container: InputContainer, name: str, head: bytes) -> VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        cause = "has sound but no picture" if container.streams.audio else _why_not_media(head)
        raise CmqrError(f"{name} {cause}.")
    if any(stream.disposition & Disposition.dependent for stream in streams):
        raise CmqrError(f"{name} is a tiled photo that is cut short or damaged.")
    streams = [stream for stream in streams if stream.cctx is not None]
    if not streams:
        raise CmqrError(f"{name} uses a codec that cannot be decoded; convert it to H.264 MP4.")
    stream = max(streams, key=lambda s: (s.frames != 1, s.cctx.width * s.cctx.height))
    if stream.cctx.width * stream.cctx.height == 0:
        raise CmqrError(f"{name} {_why_not_media(head)}.")
    check_size(name, stream.cctx.width, stream.cctx.height)
    if layout_of(container) not in JOINABLE:
        check_duration(name, (container.duration or 0) / av.time_base)
    stream.cctx.thread_type = "AUTO"
    return stream
