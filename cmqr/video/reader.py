"""Cuts a file into clips of evenly spaced frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from cmqr.video.container import Media, open_video
from cmqr.video.picture import Painter, Picture, to_jpeg
from cmqr.video.video import PICTURE_SIZE, Sampling, Video


def read_video(
    path: str | Path, sampling: Sampling = Sampling(), span: tuple[float, float] | None = None
) -> Video:
    """Reads a video, a picture or a folder of frames, or only `span` of it, in seconds.

    Frames are resized whole, with no crop. A file with too few of them repeats some.
    """
    with open_video(Path(path), sampling.reader) as media:
        return _sample(media, sampling, span)


def read_frames(path: Path, frames: Sequence[int], sampling: Sampling) -> Iterator[Picture]:
    """The frames with those numbers, which are in order, one at a time and as squares."""
    with open_video(path, sampling.reader) as media:
        paint = Painter(media.timeline.name, media.pixel_shape)
        for _, frame in media.decode(list(frames)):
            yield paint(frame, (sampling.size, sampling.size))


def _sample(media: Media, sampling: Sampling, span: tuple[float, float] | None) -> Video:
    timeline, paint = media.timeline, Painter(media.timeline.name, media.pixel_shape)
    start, end = timeline.span(span)
    picks = timeline.pick(sampling, start, end)
    keys = picks[:, sampling.key_frame]

    frames, pictures, size = None, {}, (sampling.size, sampling.size)
    for number, frame in media.decode(np.unique(picks).tolist()):
        if frames is None:
            size = size if sampling.square else paint.fitting(frame, sampling.size)
            frames = np.empty((*picks.shape, size[1], size[0], 3), np.uint8)
        frames[picks == number] = paint(frame, size)
        if number in keys:
            pictures[number] = to_jpeg(paint(frame, paint.fitting(frame, PICTURE_SIZE)))
    assert frames is not None
    shown = tuple(pictures[number] for number in keys)
    return Video(frames, timeline.times[picks], start, end, timeline.duration, shown)
