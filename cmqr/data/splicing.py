"""Hides a video's clips among other videos' clips, so that where the evidence lies is known."""

import numpy as np
from jaxtyping import Bool, Int


def splice(
    rows: Int[np.ndarray, "video clip"],
    own: Int[np.ndarray, " batch"],
    others: Int[np.ndarray, "batch pair"],
    true_pairs: Bool[np.ndarray, "batch pair"],
    clips: Int[np.ndarray, "batch clip"],
) -> tuple[Int[np.ndarray, "batch clip"], Bool[np.ndarray, "batch clip"]]:
    """Each pair of positions shows `clips` of one video: `own` where `true_pairs`, else `others`.

    Returns the bank's rows, and which positions are the question's own.
    """
    videos = np.where(true_pairs, own[:, None], others).repeat(2, axis=1)[:, : clips.shape[1]]
    return rows[videos, clips], videos == own[:, None]


def other_videos(own: np.ndarray, count: int, total: int, rng: np.random.Generator) -> np.ndarray:
    """For each of `own`, `count` videos that are not it."""
    return (own[:, None] + rng.integers(1, max(total, 2), (len(own), count))) % total


def needles(
    rows: Int[np.ndarray, "video clip"], own: Int[np.ndarray, " batch"], rng: np.random.Generator
) -> tuple[Int[np.ndarray, "batch clip"], Bool[np.ndarray, "batch clip"]]:
    """The needle test: clips 2 and 6 of the video, among the same pair from three other videos."""
    count = rows.shape[1]
    pairs = (count + 1) // 2
    true_pairs = np.arange(pairs) == rng.integers(pairs, size=(len(own), 1))
    clips = np.resize([count // 4, 3 * count // 4], (len(own), count + count % 2))[:, :count]
    return splice(rows, own, other_videos(own, pairs, len(rows), rng), true_pairs, clips)
