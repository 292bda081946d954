"""A video as the model sees it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from jaxtyping import Float, UInt8

PICTURE_SIZE = 480


@dataclass(frozen=True)
class Sampling:
    """How a video is cut: equal clips, evenly spaced frames, each resized whole."""

    clips: int = 8
    frames: int = 4
    size: int = 224
    reader: Literal["av", "decord"] = "av"
    square: bool = True
    """If not, frames keep their shape, and `size` is the most on a side."""

    @property
    def key_frame(self) -> int:
        """The frame that stands for its clip."""
        return self.frames // 2


@dataclass(frozen=True, eq=False)
class Video:
    """Upright frames with the time of each, in seconds from the start of the file."""

    frames: UInt8[np.ndarray, "clip frame height width 3"]
    times: Float[np.ndarray, "clip frame"]
    start: float
    end: float
    duration: float
    """Of the whole file, of which `start` to `end` was read. Zero for a still image."""
    pictures: tuple[bytes, ...]
    """Each clip's key frame as a JPEG in its true shape, for people to look at."""


@dataclass(frozen=True, eq=False)
class Clips:
    """Enough of a video to show its clips without the file."""

    times: Float[np.ndarray, "clip frame"]
    start: float
    end: float
    duration: float
    pictures: tuple[bytes, ...]
    """Each clip's key frame, as a JPEG."""

    @property
    def still(self) -> bool:
        """Whether it is a photo, of which every clip is a copy."""
        return self.duration == 0 and len(set(self.pictures)) == 1

    @property
    def key_times(self) -> list[float]:
        return self.times[:, self.times.shape[1] // 2].tolist()

    @property
    def spans(self) -> list[tuple[float, float]]:
        """Where each clip starts and ends, in seconds."""
        step = (self.end - self.start) / len(self.times)
        return [
            (self.start + i * step, self.start + (i + 1) * step) for i in range(len(self.times))
        ]
