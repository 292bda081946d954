"""Videos for people to watch: every frame in turn, and H.264 files that any browser plays."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.video.reformatter import ColorRange, VideoReformatter

from cmqr.support.files import replacing
from cmqr.video.container import open_video
from cmqr.video.ffmpeg import layout_of, open_stream
from cmqr.video.picture import HLG, PQ, YCGCO, Painter, Picture, usual_matrix
from cmqr.video.stills import is_picture
from cmqr.video.video import Sampling

MOST_FRAMES = 1800
RATE = 30
BT709 = 1
"""Its number in ITU-T H.273, as primaries and as a transfer curve."""


def plays_in_browsers(path: Path) -> bool:
    """Whether the file can be handed to a player as it is."""
    if path.is_dir() or is_picture(path):
        return False
    with open_stream(path) as (container, stream):
        codec = stream.cctx
        return (
            (layout_of(container), codec.name) == ("mov", "h264")
            and codec.pix_fmt in ("yuv420p", "yuvj420p")
            and codec.color_trc not in (PQ, HLG)
            and codec.colorspace < YCGCO
            and len(container.streams.video) == 1
            and not stream.start_time
            and all(sound.cctx.name == "aac" for sound in container.streams.audio)
        )


def shown_frames(
    path: Path, longest: int, span: tuple[float, float] | None = None
) -> Iterator[tuple[float, Picture]]:
    """Upright frames with their times. A long video is thinned, so that the work is bounded."""
    with open_video(path) as media:
        timeline, paint = media.timeline, Painter(path.name, media.pixel_shape)
        start, end = timeline.span(span)
        count = min(MOST_FRAMES, max(round((end - start) * RATE), 1))
        picks = sorted(set(timeline.pick(Sampling(1, count), start, end).ravel().tolist()))
        size = None
        for number, frame in media.decode(picks):
            size = size or paint.fitting(frame, longest)
            last = paint(frame, size)
            yield (start if number == picks[0] else float(timeline.times[number])), last
    yield max(end - 1 / RATE, start), last


def write_mp4(target: Path, frames: Iterable[tuple[float, Picture]], quality: int = 23) -> None:
    """Encodes frames, each with its time in seconds. Their width and height must be even.

    The colours are tagged, and are also those that a player which ignores tags would assume.
    """
    options = {"movflags": "faststart"}
    with replacing(target) as draft, av.open(str(draft), "w", "mp4", options=options) as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast", "crf": str(quality)})
        codec = stream.cctx
        codec.time_base = Fraction(1, 1000)
        codec.color_primaries = codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG
        previous, scaler = -1, VideoReformatter()
        for seconds, picture in frames:
            frame = scaler.reformat(
                av.VideoFrame.from_ndarray(picture, "rgb24"),
                format="yuv420p",
                dst_colorspace=usual_matrix(*picture.shape[:2]),
                dst_color_range=ColorRange.MPEG,
            )
            if previous < 0:
                codec.width, codec.height = frame.width, frame.height
                codec.colorspace = frame.colorspace
            frame.pts, frame.time_base = round(seconds * 1000), Fraction(1, 1000)
            if frame.pts > previous:
                previous = frame.pts
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
