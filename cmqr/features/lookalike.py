"""Clips that differ by no more than a codec's noise, as in a lecture or from a fixed camera."""

from dataclasses import replace

import numpy as np
import torch
from jaxtyping import UInt8
from torch.nn.functional import avg_pool2d

from cmqr.video import Video

CELL, MOST_CHANGE = 4, 8
"""Two frames look alike if no square of this many pixels a side changes by more, out of 255."""


def look_alike(first: UInt8[np.ndarray, "frame height width 3"], second: np.ndarray) -> bool:
    # Nearly every pair differs somewhere along the top, which is far less to compare.
    return all(_alike(first[:, :rows], second[:, :rows]) for rows in (4 * CELL, None))


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    change = (torch.from_numpy(first).float() - torch.from_numpy(second)).abs()
    return bool(avg_pool2d(change.permute(0, 3, 1, 2), CELL, ceil_mode=True).max() <= MOST_CHANGE)


def with_lookalikes_shared(video: Video) -> Video:
    """A clip that looks like an earlier one becomes a copy of it, and so is not encoded again."""
    shown: list[int] = []
    for number, clip in enumerate(video.frames):
        alike = (each for each in sorted(set(shown)) if look_alike(video.frames[each], clip))
        shown.append(next(alike, number))
    pictures = tuple(video.pictures[each] for each in shown)
    return replace(video, frames=video.frames[shown], pictures=pictures)
