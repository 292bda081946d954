"""Decord as the decoder, for those who must match a pipeline that was built on it."""

from collections.abc import Iterator
from pathlib import Path

import av

from cmqr.support.errors import CmqrError
from cmqr.video.ffmpeg import layout_of, open_stream
from cmqr.video.packets import Packets


def decode(path: Path, packets: Packets, frames: list[int]) -> Iterator[tuple[int, av.VideoFrame]]:
    """Only H.264 in MP4: elsewhere decord fails, or returns the wrong frames with no error."""
    with open_stream(path) as (container, stream):
        codec, layout = stream.cctx.name, layout_of(container)
    if codec != "h264" or layout != "mov":
        raise CmqrError(
            f"Decord is safe only on H.264 MP4, and {path.name} is {codec} in {layout}."
        )
    if len(packets.shown) != len(packets.stamps):
        raise CmqrError(f"Decord misreads files with an edit list, such as {path.name}.")
    try:
        import decord
    except ImportError as error:
        raise CmqrError(
            "Decord is not installed; run `pip install decord`, if it has a wheel here."
        ) from error
    try:
        reader = decord.VideoReader(str(path))
        for frame in frames:
            yield frame, av.VideoFrame.from_ndarray(reader[frame].asnumpy(), "rgb24")
    except (RuntimeError, IndexError, decord.DECORDError) as error:
        raise CmqrError(f"Decord could not read {path.name}; use the default reader.") from error
