"""Videos for people to watch: every frame in turn, and H.264 files that any browser plays."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av

from cmqr.files import replacing
from cmqr.video import decoding
from cmqr.video.container import open_video
from cmqr.video.picture import HLG, PQ, Painter, Picture
from cmqr.video.timeline import read_timeline
from cmqr.video.video import Sampling

MOST_FRAMES = 1800
RATE = 30


def plays_in_browsers(path: Path) -> bool:
    """Whether the file can be handed to a player as it is."""
    with open_video(path) as (container, stream):
        codec = stream.codec_context
        return (
            (container.format.name.split(",")[0], codec.name) == ("mov", "h264")
            and codec.pix_fmt in ("yuv420p", "yuvj420p")
            and codec.color_trc not in (PQ, HLG)
            and len(container.streams.video) == 1
            and not stream.start_time
            and all(sound.codec_context.name == "aac" for sound in container.streams.audio)
        )


def shown_frames(
    path: Path, longest: int, span: tuple[float, float] | None = None
) -> Iterator[tuple[float, Picture]]:
    """Upright frames with their times. A long video is thinned, so that the work is bounded."""
    timeline = read_timeline(path)
    start, end = timeline.span(span)
    count = min(MOST_FRAMES, max(round((end - start) * RATE), 1))
    picks = sorted(set(timeline.pick(Sampling(1, count), start, end).ravel().tolist()))
    with open_video(path) as (_, stream):
        paint = Painter(stream)
    size = None
    for number, frame in decoding.decode(path, timeline, picks):
        size = size or paint.fitting(frame, longest)
        last = paint(frame, size)
        yield (start if number == picks[0] else float(timeline.times[number])), last
    yield max(end - 1 / RATE, start), last


def write_mp4(target: Path, frames: Iterable[tuple[float, Picture]], quality: int = 23) -> None:
    """Encodes frames, each with its time in seconds. Their width and height must be even."""
    options = {"movflags": "faststart"}
    with replacing(target) as draft, av.open(str(draft), "w", "mp4", options=options) as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "crf": str(quality)})
        stream.codec_context.time_base = Fraction(1, 1000)
        previous = -1
        for seconds, picture in frames:
            if previous < 0:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = round(seconds * 1000), Fraction(1, 1000)
            if frame.pts > previous:
                previous = frame.pts
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
