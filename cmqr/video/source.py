"""Where a video comes from."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cmqr.support.errors import CmqrError
from cmqr.support.files import digest
from cmqr.video import playback
from cmqr.video.container import open_video
from cmqr.video.picture import Picture
from cmqr.video.reader import read_video
from cmqr.video.stills import frames_in
from cmqr.video.survey import Survey, survey
from cmqr.video.video import Sampling, Video

ONLY_FEATURES = "This needs the video itself, and only its stored features are here."


class Source:
    """One video that can be read: a file, a generated scene, or a mosaic of others."""

    worth_storing = True
    """False if making its features again is quicker than keeping them."""

    @property
    def key(self) -> str:
        """Names the content, whatever the video is called."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self.key

    @property
    def whole(self) -> Source:
        """The video that this is a range of; otherwise itself."""
        return self

    def read(self, sampling: Sampling) -> Video:
        raise NotImplementedError

    def shown_frames(self, longest: int) -> Iterator[tuple[float, Picture]]:
        """Frames to watch, each with its time, at most `longest` pixels on a side."""
        raise CmqrError(ONLY_FEATURES)

    def frames(self, sampling: Sampling) -> np.ndarray:
        return self.read(sampling).frames


@dataclass(frozen=True)
class VideoFile(Source):
    """A video, a picture or a folder of frames, or only `span` of it."""

    path: Path
    span: tuple[float, float] | None = None

    @cached_property
    def key(self) -> str:
        if self.path.is_dir():
            frames = " ".join(map(digest, frames_in(self.path)))
            content = hashlib.sha256(frames.encode()).hexdigest()[:32]
        else:
            content = digest(self.path)
        return content + (f"-{self.span[0]:.3f}-{self.span[1]:.3f}" if self.span else "")

    @property
    def whole(self) -> Source:
        return VideoFile(self.path) if self.span else self

    def during(self, span: tuple[float, float]) -> VideoFile:
        """Another range of the same file. Its seconds count from the file's start."""
        return replace(self, span=span)

    def seconds(self) -> float:
        with open_video(self.path) as media:
            start, end = media.timeline.span(self.span)
        return end - start

    def survey(self) -> Survey:
        with open_video(self.path) as media:
            return survey(media.timeline, self.span)

    def read(self, sampling: Sampling) -> Video:
        return read_video(self.path, sampling, self.span)

    def shown_frames(self, longest: int) -> Iterator[tuple[float, Picture]]:
        return playback.shown_frames(self.path, longest, self.span)

    @property
    def name(self) -> str:
        return self.path.name


@dataclass(frozen=True)
class Stored(Source):
    """A video of which only the features are at hand, as in a saved run."""

    content: str
    title: str

    @property
    def name(self) -> str:
        return self.title

    @property
    def key(self) -> str:
        return self.content

    def read(self, sampling: Sampling) -> Video:
        raise CmqrError(ONLY_FEATURES)
