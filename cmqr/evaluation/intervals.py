"""95% intervals. They count videos, as the questions about one video are far from independent.

A few videos often agree by luck, and then show too little spread. So each interval allows for a
video that was not seen, and that disagrees with those that were.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float
from numpy.typing import ArrayLike
from scipy import special

FEWEST_VIDEOS = 5
TAIL = 0.025
UNSEEN = 0.6
"""The unseen video's weight in a share's interval. At 1, it is as cautious as Clopper-Pearson."""
RESAMPLES = 1000
BLOCK = 2048

PerVideo = Float[np.ndarray, " video"]


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval. Fewer than five videos give no interval."""

    value: float
    low: float | None
    high: float | None

    def text(self, form: str = ".1%") -> str:
        spread = "" if self.low is None else f" ({self.low:{form}} to {self.high:{form}})"
        return f"{self.value:{form}}{spread}"

    def within(self, least: float, most: float) -> Estimate:
        """With the interval cut to what the figure can be."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def _by_video(videos: ArrayLike, *columns: ArrayLike) -> list[PerVideo]:
    """Each video's number of rows, then its total of each column."""
    owner, _ = pd.factorize(np.asarray(videos))
    return [np.bincount(owner), *(np.bincount(owner, np.asarray(c, float)) for c in columns)]


def _t(videos: int) -> float:
    return float(special.stdtrit(videos - 1, 1 - TAIL))


def share(values: ArrayLike, videos: ArrayLike) -> Estimate:
    """The mean of values that can only lie from 0 to 1, such as an accuracy.

    Each end comes from the beta distribution that has the mean and variance of the videos, with
    an unseen one that is all wrong for the low end, and all right for the high end.
    """
    sizes, sums = _by_video(videos, values)
    value = float(np.mean(np.asarray(values, float)))
    if len(sizes) < FEWEST_VIDEOS:
        return Estimate(value, None, None)
    typical = sizes @ sizes / sizes.sum()
    total = sizes.sum() + UNSEEN * typical

    def end(unseen: int, quantile: float) -> float:
        if value == unseen:
            return value
        centre = (sums.sum() + UNSEEN * typical * unseen) / total
        squares = ((sums - centre * sizes) ** 2).sum() + UNSEEN * (typical * (unseen - centre)) ** 2
        weight = max(centre * (1 - centre) * total * (total + typical) / squares - 1, UNSEEN)
        return float(special.betaincinv(weight * centre, weight * (1 - centre), quantile))

    return Estimate(value, min(end(0, TAIL), value), max(end(1, 1 - TAIL), value))


def _standard_error(values: np.ndarray, sizes: PerVideo, sums: PerVideo) -> float:
    """The jackknife's over videos, with an unseen one on each side, as far out as any seen."""
    value, count = values.mean(), len(sizes)
    residuals = sums - value * sizes
    jackknife = ((residuals / (len(values) - sizes)) ** 2).sum() * (count - 1) / count
    if np.ptp(values) > 0:
        reach = max(np.abs(residuals).max(), np.abs(values - value).max())
    else:
        # Equal values show no spread. The unseen video has the other sign, or a 1 among zeros.
        reach = (2 * abs(value) or 1) * sizes.mean()
    return float(np.sqrt(jackknife + 2 * (reach / len(values)) ** 2))


def _t_interval(values: np.ndarray, videos: ArrayLike) -> Estimate:
    sizes, sums = _by_video(videos, values)
    value = float(values.mean())
    if len(sizes) < FEWEST_VIDEOS:
        return Estimate(value, None, None)
    margin = _t(len(sizes)) * _standard_error(values, sizes, sums)
    # Values of one sign have a long tail away from zero, so that end is set on a square-root scale.
    tail = margin**2 / (4 * value) if value and values.min() * values.max() >= 0 else 0
    ends = [value - margin + min(tail, 0), value + margin + max(tail, 0)]
    if value and np.isin(values, (0, peak := values[np.abs(values).argmax()])).all():
        # All or nothing is a share on some scale, whose long tail is towards the rarer outcome.
        as_share = share(values / peak, videos)
        ends += [float(peak * end) for end in (as_share.low, as_share.high)]
    return Estimate(value, min(ends), max(ends))


def mean(values: ArrayLike, videos: ArrayLike) -> Estimate:
    """A t interval for any values, such as paired differences. Booleans are taken as a `share`.

    Numbers that are all 0 or 1 may be differences with no loss among them, so their interval can
    reach below 0. Where they cannot be, `share` is closer.
    """
    if np.asarray(values).dtype == bool:
        return share(values, videos)
    found = _t_interval(np.asarray(values, float), videos)
    return found.within(-1, 1) if np.isin(np.asarray(values), (-1, 0, 1)).all() else found


def mean_size(values: ArrayLike, videos: ArrayLike) -> Estimate:
    """The mean of values that are never negative and have no ceiling, such as squared errors."""
    return _t_interval(np.asarray(values, float), videos).within(0, np.inf)


def paired_p_value(differences: ArrayLike, videos: ArrayLike) -> float | None:
    """The two-sided t test behind `mean`: it is under 0.05 just when that interval leaves out 0."""
    differences = np.asarray(differences, float)
    sizes, sums = _by_video(videos, differences)
    if len(sizes) < FEWEST_VIDEOS:
        return None
    distance = abs(differences.mean()) / _standard_error(differences, sizes, sums)
    return float(2 * special.stdtr(len(sizes) - 1, -distance))


def ratio(top: ArrayLike, bottom: ArrayLike, videos: ArrayLike) -> Estimate:
    """Of two totals, with Fieller's interval. There is none if the bottom could be zero."""
    _, tops, bottoms = _by_video(videos, top, bottom)
    count, means = len(tops), np.array([tops.mean(), bottoms.mean()])
    with np.errstate(invalid="ignore", divide="ignore"):
        value = float(means[0] / means[1])
    if count < FEWEST_VIDEOS:
        return Estimate(value, None, None)
    pairs = np.column_stack([tops, bottoms]) - means
    furthest = pairs[np.abs(pairs @ [means[1], -means[0]]).argmax()]
    covariance = np.cov(pairs.T) / count + 2 * np.outer(furthest, furthest) / count**2
    (c, b), (_, a) = np.outer(means, means) - _t(count) ** 2 * covariance
    if a <= 0 or b * b <= a * c:
        return Estimate(value, None, None)
    root = np.sqrt(b * b - a * c)
    return Estimate(value, float((b - root) / a), float((b + root) / a))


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


def resampled_median(values: ArrayLike, videos: ArrayLike) -> Estimate:
    """For small samples: it keeps a weight for every row in every resample.

    The percentiles are moved out as far as a t interval lies beyond a normal one.
    """
    order = np.argsort(values)
    ranked, (owner, names) = np.asarray(values)[order], pd.factorize(np.asarray(videos)[order])
    value, count = float(np.median(ranked)), len(names)
    if count < FEWEST_VIDEOS:
        return Estimate(value, None, None)
    weights = resampled(np.eye(count)[:, owner])
    below, half = weights.cumsum(1), weights.sum(1, keepdims=True) / 2
    tail = special.ndtr(-_t(count) * np.sqrt(count / (count - 1)))
    return Estimate(
        value,
        float(np.quantile(ranked[(below >= half).argmax(1)], tail, method="lower")),
        float(np.quantile(ranked[(below > half).argmax(1)], 1 - tail, method="higher")),
    )
