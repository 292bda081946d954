"""Whether an answer given at 60% is right six times in ten."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cmqr.evaluation.intervals import FEWEST_VIDEOS, Estimate, mean, share

BINS = 10


def confidence_bin(confidence: ArrayLike) -> np.ndarray:
    return np.minimum(np.asarray(confidence, float) * BINS, BINS - 1).astype(int)


def calibration_error(confidence: ArrayLike, correct: ArrayLike, videos: ArrayLike) -> Estimate:
    """Expected calibration error, over ten equal bins of the best answer's probability.

    It is the mean gap, each turned by the sign of its bin. Noise chooses those signs in its own
    favour, so for the interval's low end each video takes its signs from the other videos.
    """
    stated, right = np.asarray(confidence, float), np.asarray(correct, float)
    bins, (owner, names) = confidence_bin(stated), pd.factorize(np.asarray(videos))
    gaps = np.zeros((len(names), BINS))
    np.add.at(gaps, (owner, bins), right - stated)
    totals = gaps.sum(0)
    value = float(np.abs(totals).sum() / len(bins))
    if len(names) < FEWEST_VIDEOS:
        return Estimate(value, None, None)

    def ends(too_modest: np.ndarray) -> np.ndarray:
        """Sure answers that are all right show no spread in their gaps, so `share` has a say."""
        happened, promised = (np.where(too_modest, each, 1 - each) for each in (right, stated))
        gap, outcome = mean(happened - promised, owner), share(happened, owner)
        return np.array(
            [gap.low, gap.high, *np.array([outcome.low, outcome.high]) - promised.mean()]
        )

    low, high = ends((totals - gaps)[owner, bins] > 0).min(), ends(totals[bins] > 0).max()
    return Estimate(value, float(low), float(high)).within(0, 1)
