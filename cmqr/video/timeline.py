"""When each frame is shown, from the packets. Headers are often missing or wrong."""

from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from jaxtyping import Bool, Float, Int

from cmqr.errors import CmqrError
from cmqr.video.container import check_duration, open_video
from cmqr.video.video import Sampling

SNAP_ABOVE = 32.0
"""In more seconds than this, a pick may move to a key frame, which decodes on its own."""
TRUSTED_DURATION = ("mov", "matroska", "avi")
STAMPED_IN_FILE_ORDER = ("avi", "asf")


@dataclass(frozen=True, eq=False)
class Timeline:
    """A packet's number is its place in the file; a frame's is its place on the screen."""

    name: str
    stamps: Int[np.ndarray, " packet"]
    positions: Int[np.ndarray, " packet"]
    is_key: Bool[np.ndarray, " packet"]
    packets: Int[np.ndarray, " frame"]
    times: Float[np.ndarray, " frame"]
    duration: float
    stamps_follow_frames: bool
    """False where a container, such as AVI, stamps reordered frames in the order of the file."""
    cut_short: bool

    def damaged(self, at: float) -> CmqrError:
        return CmqrError(
            f"{self.name} is damaged or cut short at about {at:.1f} s; "
            "export it again, or ask about the part before that."
        )

    def span(self, asked: tuple[float, float] | None) -> tuple[float, float]:
        start, end = asked or (0.0, np.inf)
        if self.cut_short and end > self.duration:
            raise self.damaged(self.duration)
        if self.duration > 0 and not 0 <= start < min(end, self.duration):
            raise CmqrError(
                f"The range {start:g}-{end:g} s is empty or outside {self.name}, "
                f"which lasts {self.duration:.1f} s."
            )
        return min(start, self.duration), min(end, self.duration)

    def pick(self, sampling: Sampling, start: float, end: float) -> Int[np.ndarray, "clip frame"]:
        """The frame on screen at the middle of each equal slot of time."""
        count = sampling.clips * sampling.frames
        slot = (end - start) / count
        wanted = start + (np.arange(count) + 0.5) * slot
        picks = np.searchsorted(self.times, wanted + 1e-6, side="right") - 1
        keys = np.flatnonzero(self.is_key[self.packets])
        if end - start > SNAP_ABOVE and len(keys):
            nearest = keys[np.abs(self.times[keys] - wanted[:, None]).argmin(1)]
            picks = np.where(np.abs(self.times[nearest] - wanted) < slot / 2, nearest, picks)
        return picks.reshape(sampling.clips, sampling.frames)


def read_timeline(path: Path) -> Timeline:
    with open_video(path) as (container, stream):
        tick = float(stream.time_base or 1)
        rows, reached = [], 0.0
        for packet in container.demux():
            if packet.size:
                stamp = packet.dts if packet.pts is None else packet.pts
                length = packet.duration or 0
                reached = max(reached, ((stamp or 0) + length) * float(packet.time_base or 0))
                if packet.stream_index == stream.index:
                    flags = packet.is_keyframe, packet.is_discard, packet.pts is None
                    rows.append((stamp or 0, packet.pos or 0, length, *flags))
        claimed = (container.duration or 0) / av.time_base
        layout = container.format.name.split(",")[0]
        reorders = bool(stream.codec_context.has_b_frames)
        usual = 1 / float(stream.guessed_rate or 25)
    if not rows:
        raise CmqrError(f"{path.name} holds no frames; it may be cut short.")

    stamps, positions, lengths, *marks = np.array(rows, dtype=np.int64).T
    is_key, hidden, unstamped = (flag.astype(bool) for flag in marks)
    is_key[0] |= not is_key.any()
    follow = not unstamped.any() and not (reorders and layout in STAMPED_IN_FILE_ORDER)
    if follow:
        seconds = stamps * tick
    elif len(np.unique(stamps)) == len(stamps):
        seconds = np.sort(stamps) * tick
    else:
        seconds = np.arange(len(stamps)) * usual
    # An edit list hides packets, and a stream joined midway starts with some that cannot decode.
    shown = np.flatnonzero(~hidden & (seconds >= seconds[is_key.argmax()]))
    if not len(shown):
        raise CmqrError(f"{path.name} holds no frames; it may be cut short.")
    packets = shown[np.argsort(seconds[shown], kind="stable")]
    times = seconds[packets] - seconds[packets[0]]
    duration = 0.0
    if len(times) > 1:
        duration = float(times[-1] + (lengths[packets[-1]] * tick or times[-1] - times[-2]))
    check_duration(path.name, duration)
    cut_short = layout in TRUSTED_DURATION and claimed - reached > max(0.5, 0.05 * claimed)
    return Timeline(
        path.name, stamps, positions, is_key, packets, times, duration, follow, cut_short
    )
