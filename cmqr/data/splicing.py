"""Hides a video's clips among other videos' clips, so that where the evidence lies is known."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Int

from cmqr.data.examples import Examples
from cmqr.data.order import Reel

MIXED_SPLICES = 0.25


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


def hide(
    rows: Int[np.ndarray, "video clip"], own: Int[np.ndarray, " batch"], rng: np.random.Generator
) -> tuple[Int[np.ndarray, "batch clip"], Bool[np.ndarray, "batch clip"]]:
    """Two or four of a video's clips side by side, among pairs from other videos."""
    still, clips = rows[:, 0] == rows[:, -1], rows.shape[1]
    batch, pairs = len(own), (clips + 1) // 2
    length = rng.integers(1, min(2, max(pairs - 1, 1)) + 1, (batch, 1))
    offset = np.arange(pairs) - rng.integers(pairs - length + 1)
    # Mostly stills among stills and videos among videos, or motion alone would find the needle.
    others = other_videos(own, pairs, len(rows), rng)
    for kind in np.unique(still):
        alike = (still[own] == kind) & (rng.random(batch) > MIXED_SPLICES)
        others[alike] = rng.choice(np.flatnonzero(still == kind), (alike.sum(), pairs))
    chosen = np.sort(rng.integers(clips, size=(batch, pairs, 2))).reshape(batch, -1)[:, :clips]
    return splice(rows, own, others, (offset >= 0) & (offset < length), chosen)


def cut_together(
    rows: Int[np.ndarray, "shot clip"], rng: np.random.Generator
) -> tuple[Int[np.ndarray, " clip"], Int[np.ndarray, " clip"]]:
    """A reel of these videos, and the shot of each clip. Half the time, the shots are unequal."""
    shots, clips = rows.shape
    shot = np.arange(clips) * shots // clips
    if rng.random() < 0.5 and shots <= clips:
        shot = np.sort(np.r_[:shots, rng.integers(shots, size=clips - shots)])
    parts = []
    for video, length in zip(rows, np.bincount(shot, minlength=shots), strict=True):
        stretch = video[rng.integers(clips - length + 1) :][:length]
        parts.append(stretch if rng.random() < 0.5 else np.sort(rng.permutation(video)[:length]))
    return np.concatenate(parts), shot


def reel_rows(
    examples: Examples, reels: Sequence[Reel], rng: np.random.Generator
) -> tuple[Int[np.ndarray, "reel clip"], Bool[np.ndarray, "reel clip"]]:
    """Each reel's rows of the bank, and which of them are the shot that it asks about."""
    rows = np.zeros((len(reels), examples.clips.rows.shape[1]), int)
    asked = np.zeros(rows.shape, bool)
    for number, reel in enumerate(reels):
        videos = [examples.numbers[name] for name in reel.videos]
        rows[number], shot = cut_together(examples.clips.rows[videos], rng)
        asked[number] = shot == reel.shot
    return rows, asked


def needles(
    rows: Int[np.ndarray, "video clip"], own: Int[np.ndarray, " batch"], rng: np.random.Generator
) -> tuple[Int[np.ndarray, "batch clip"], Bool[np.ndarray, "batch clip"]]:
    """The needle test: clips 2 and 6 of the video, among the same pair from three other videos."""
    count = rows.shape[1]
    pairs = (count + 1) // 2
    true_pairs = np.arange(pairs) == rng.integers(pairs, size=(len(own), 1))
    clips = np.resize([count // 4, 3 * count // 4], (len(own), count + count % 2))[:, :count]
    return splice(rows, own, other_videos(own, pairs, len(rows), rng), true_pairs, clips)
