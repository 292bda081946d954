"""Opens a video, a picture or a folder of frames as one thing: frames with their times."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

import av

from cmqr.support.files import version_of
from cmqr.video import decoding, decord_reader
from cmqr.video.ffmpeg import open_stream
from cmqr.video.packets import Packets, read_packets
from cmqr.video.stills import FrameFolder, PictureFile, is_picture
from cmqr.video.timeline import Timeline

DECODERS = {"av": decoding.decode, "decord": decord_reader.decode}


class Media(Protocol):
    pixel_shape: float
    """A pixel's width over its height."""

    @property
    def timeline(self) -> Timeline: ...

    def decode(self, frames: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        """Yields each of `frames`, which are in order, with its picture."""


@lru_cache(maxsize=4)
def _packets(path: Path, *_version: int) -> Packets:
    """Remembered, as listing an hour's packets takes longer than reading a range of it."""
    return read_packets(path)


class Film:
    """A file that FFmpeg reads."""

    def __init__(self, path: Path, reader: str, pixel_shape: float) -> None:
        self.path, self.reader, self.pixel_shape = path, reader, pixel_shape

    @cached_property
    def packets(self) -> Packets:
        return _packets(self.path.absolute(), *version_of(self.path))

    @property
    def timeline(self) -> Timeline:
        return self.packets.timeline

    def decode(self, frames: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
        return DECODERS[self.reader](self.path, self.packets, frames)


@contextmanager
def open_video(path: Path, reader: str = "av") -> Iterator[Media]:
    """Opening reads only a header, and refuses what is no video or is past a limit."""
    if path.is_dir():
        yield FrameFolder(path)
    elif is_picture(path):
        yield PictureFile(path)
    else:
        with open_stream(path) as (_, stream):
            yield Film(path, reader, float(stream.sample_aspect_ratio or 1))
