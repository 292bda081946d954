"""Uncertainty, from resampling videos: the questions about one video are far from independent."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float
from numpy.typing import ArrayLike

RESAMPLES = 1000
BLOCK = 2048


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. One video alone gives no interval."""

    value: float
    low: float | None
    high: float | None

    @classmethod
    def of(cls, value: float, draws: Float[np.ndarray, " draw"], videos: int) -> "Estimate":
        draws = draws[np.isfinite(draws)]
        if videos < 2 or not len(draws):
            return cls(float(value), None, None)
        return cls(float(value), *np.percentile(draws, [2.5, 97.5]).tolist())

    def text(self, form: str = ".1%") -> str:
        spread = "" if self.low is None else f" ({self.low:{form}} to {self.high:{form}})"
        return f"{self.value:{form}}{spread}"


def resampled(sums: Float[np.ndarray, "video column"]) -> Float[np.ndarray, "draw column"]:
    """Column totals over seeded resamples of the videos, in blocks to bound the memory."""
    rng, videos = np.random.default_rng(0), len(sums)
    starts = np.arange(0, videos, BLOCK)
    sizes = np.minimum(BLOCK, videos - starts)
    totals = np.zeros((RESAMPLES, sums.shape[1]))
    for start, size, taken in zip(
        starts, sizes, rng.multinomial(videos, sizes / videos, RESAMPLES).T, strict=True
    ):
        picks = rng.integers(size, size=taken.sum()) + size * np.arange(RESAMPLES).repeat(taken)
        counts = np.bincount(picks, minlength=RESAMPLES * size).reshape(RESAMPLES, size)
        totals += counts.astype(np.float32) @ sums[start : start + size].astype(np.float32)
    return totals


def estimate(
    columns: ArrayLike, videos: ArrayLike, statistic: Callable[[np.ndarray], np.ndarray]
) -> Estimate:
    """`columns` has a row for each question; `statistic` maps their totals to a figure."""
    sums = (
        pd.DataFrame(np.asarray(columns, float))
        .groupby(np.asarray(videos), sort=False)
        .sum()
        .to_numpy()
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        return Estimate.of(float(statistic(sums.sum(0))), statistic(resampled(sums)), len(sums))


def ratio(top: ArrayLike, bottom: ArrayLike, videos: ArrayLike) -> Estimate:
    return estimate(np.column_stack([top, bottom]), videos, lambda t: t[..., 0] / t[..., 1])


def mean(values: ArrayLike, videos: ArrayLike) -> Estimate:
    return ratio(values, np.ones(np.shape(values)), videos)


def resampled_median(values: ArrayLike, videos: ArrayLike) -> Estimate:
    """For small samples: it keeps a weight for every row in every resample."""
    order = np.argsort(values)
    ranked, (owner, names) = np.asarray(values)[order], pd.factorize(np.asarray(videos)[order])
    below = resampled(np.eye(len(names))[:, owner]).cumsum(1)
    return Estimate.of(
        np.median(ranked), ranked[(below >= below[:, -1:] / 2).argmax(1)], len(names)
    )


def paired_p_value(differences: ArrayLike, videos: ArrayLike) -> float:
    """A two-sided permutation test: each video's total difference gets a random sign."""
    sums = (
        pd.Series(np.asarray(differences, float))
        .groupby(np.asarray(videos), sort=False)
        .sum()
        .to_numpy()
    )
    sums, rng = sums[sums != 0], np.random.default_rng(0)
    flips = np.array(
        [(rng.integers(2, size=len(sums)) * 2 - 1) @ sums for _ in range(2 * RESAMPLES)]
    )
    return float((1 + (np.abs(flips) >= abs(sums.sum()) - 1e-9).sum()) / (1 + len(flips)))
