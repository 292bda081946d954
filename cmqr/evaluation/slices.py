"""Accuracy by kind of question, and the kinds where it is worst."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from cmqr.evaluation.intervals import Estimate, resampled, share

SMALLEST_SLICE = 30
FEWEST_VIDEOS = 8
MOST_SEARCHED = 300

Members = Mapping[str, np.ndarray]
"""Named slices, each as the positions of its cases."""


@dataclass(frozen=True)
class Slice:
    name: str
    count: int
    accuracy: Estimate
    no_video_accuracy: float | None


@dataclass(frozen=True)
class WeakSlice:
    dimension: str
    slice: Slice
    rest: float
    """Accuracy on all the other cases."""
    p_value: float
    """Already corrected, by Holm's method, for the number of slices searched."""


def _totals(
    cases: pd.DataFrame, members: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Resampled right answers and counts for each slice, and its number of videos."""
    videos, names = pd.factorize(cases.whole_video)
    rows, groups = np.concatenate(members), np.arange(len(members)).repeat(list(map(len, members)))
    right, counts = (
        sparse.coo_array(
            (values, (videos[rows], groups)), (len(names), len(members)), np.float32
        ).toarray()
        for values in (cases.correct.to_numpy()[rows], np.ones(len(rows)))
    )
    right_draws, count_draws = np.hsplit(resampled(np.hstack([right, counts])), 2)
    return right_draws, count_draws, (counts > 0).sum(0)


def slice_table(cases: pd.DataFrame, members: Members) -> list[Slice]:
    correct, blind = cases.correct.to_numpy(), cases.no_video_correct.to_numpy()
    videos, _ = pd.factorize(cases.whole_video)
    return [
        Slice(name, len(rows), share(correct[rows], videos[rows]), _mean(blind[rows]))
        for name, rows in members.items()
    ]


def _mean(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None


def _nearly_same(first: np.ndarray, second: np.ndarray) -> bool:
    return len(np.intersect1d(first, second, assume_unique=True)) > 0.9 * max(
        len(first), len(second)
    )


def worst_slices(
    cases: pd.DataFrame, dimensions: Mapping[str, Members], most: int = 8
) -> tuple[list[WeakSlice], int]:
    """The slices that do worse than the rest beyond chance, and how many were searched."""
    large = [
        (dimension, name, rows)
        for dimension, members in dimensions.items()
        for name, rows in members.items()
        if SMALLEST_SLICE <= len(rows) <= len(cases) - SMALLEST_SLICE
    ]
    distinct = {
        rows.tobytes(): (dimension, name, rows) for dimension, name, rows in reversed(large)
    }
    searched = sorted(distinct.values(), key=lambda each: -len(each[2]))[:MOST_SEARCHED]
    if not searched:
        return [], 0
    right, counts, videos = _totals(
        cases, [*(rows for *_, rows in searched), np.arange(len(cases))]
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        gaps = (right[:, -1:] - right) / (counts[:, -1:] - counts) - right / counts
    correct = cases.correct.to_numpy()
    sizes, sums = (np.array([f(correct[rows]) for *_, rows in searched]) for f in (len, np.sum))
    rest = (correct.sum() - sums) / (len(cases) - sizes)
    # A slice that is all wrong never varies, so its error is at least that of independent cases.
    error = np.maximum(np.nanstd(gaps[:, :-1], axis=0), correct.std() / np.sqrt(sizes)).clip(1e-9)
    p_values = special.stdtr(np.maximum(videos[:-1] - 1, 1), -(rest - sums / sizes) / error)
    from statsmodels.stats.multitest import multipletests  # It is slow to load.

    order = p_values.argsort()
    corrected = multipletests(p_values[order], method="holm", is_sorted=True)[1]
    weak: list[WeakSlice] = []
    taken: list[np.ndarray] = []
    for i, p in zip(order, corrected, strict=True):
        if p >= 0.05 or len(weak) == most:
            break
        dimension, name, rows = searched[i]
        if videos[i] >= FEWEST_VIDEOS and not any(_nearly_same(rows, each) for each in taken):
            (found,) = slice_table(cases, {name: rows})
            weak.append(WeakSlice(dimension, found, float(rest[i]), float(p)))
            taken.append(rows)
    return weak, len(searched)
