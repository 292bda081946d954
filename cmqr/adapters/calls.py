"""What a black box is called with, and the results that are kept."""

import hashlib
import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from jaxtyping import UInt8

from cmqr.support.recent import Recent
from cmqr.video.video import Clips

CALLS_KEPT = 8192

Frames = UInt8[np.ndarray, "frame height width 3"]


class Scorer(Protocol):
    """The model itself. It is called by one thread at a time."""

    def load(self) -> None:
        """Loads its weights, if it has not yet."""

    def choose(self, frames: Frames, question: str, answers: Sequence[str]) -> np.ndarray:
        """A log-probability for each answer. They need not sum to 1."""


class Writer(Scorer, Protocol):
    """A model that writes its own answers to open questions."""

    def write(self, frames: Frames, question: str) -> Sequence[str]:
        """Its likely answers: at least one, and each once."""

    def score(self, frames: Frames, question: str, answer: str) -> float:
        """The log-probability that it writes this."""


def frames_key(frames: np.ndarray) -> bytes:
    return hashlib.sha256(repr(frames.shape).encode() + frames.tobytes()).digest()


@dataclass(frozen=True, eq=False)
class Clip:
    frames: Frames

    @cached_property
    def key(self) -> bytes:
        return frames_key(self.frames)


@dataclass(frozen=True, eq=False)
class RawVideo(Clips):
    clips: tuple[Clip, ...]

    def with_clip(self, number: int, frames: Frames, picture: bytes) -> Self:
        clips, pictures = list(self.clips), list(self.pictures)
        clips[number], pictures[number] = Clip(frames), picture
        return replace(self, clips=tuple(clips), pictures=tuple(pictures))


class Calls:
    """Calls a model, and never twice with the same frames and words."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self._lock = scorer, threading.Lock()
        self._results = Recent[Any](CALLS_KEPT)

    def __call__(
        self, method: str, video: RawVideo, kept: Sequence[int], question: str, *more: Hashable
    ) -> Any:
        clips = [video.clips[number] for number in kept]

        def call() -> Any:
            frames = np.concatenate([video.clips[0].frames[:0], *(each.frames for each in clips)])
            with self._lock:
                return getattr(self.scorer, method)(frames, question, *more)

        return self._results.get((method, question, *more, *(each.key for each in clips)), call)
