"""When each frame is shown, and which frames stand for a stretch of time."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from cmqr.support.errors import CmqrError
from cmqr.video.bounds import check_duration
from cmqr.video.video import Sampling

SNAP_ABOVE = 32.0
"""In more seconds than this, a pick may move to a key frame, which decodes on its own."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """A frame's number is its place on the screen. Times are those that a player shows."""

    name: str
    times: Float[np.ndarray, " frame"]
    duration: float
    is_key: Bool[np.ndarray, " frame"]
    cut_short: bool

    def __post_init__(self) -> None:
        check_duration(self.name, self.duration)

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

    def shown_at(self, times: Float[np.ndarray, " time"]) -> Int[np.ndarray, " time"]:
        """The frame on screen at each time, or else the first."""
        return np.searchsorted(self.times, times + 1e-6, side="right").clip(1) - 1

    def pick(self, sampling: Sampling, start: float, end: float) -> Int[np.ndarray, "clip frame"]:
        """The frame on screen at the middle of each equal slot of time."""
        count = sampling.clips * sampling.frames
        slot = (end - start) / count
        wanted = start + (np.arange(count) + 0.5) * slot
        picks = self.shown_at(wanted)
        keys = np.flatnonzero(self.is_key)
        if end - start > SNAP_ABOVE and len(keys):
            nearest = keys[np.abs(self.times[keys] - wanted[:, None]).argmin(1)]
            picks = np.where(np.abs(self.times[nearest] - wanted) < slot / 2, nearest, picks)
        return picks.reshape(sampling.clips, sampling.frames)
