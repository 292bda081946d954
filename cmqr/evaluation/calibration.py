"""Whether an answer given at 60% is right six times in ten."""

import numpy as np
from numpy.typing import ArrayLike

from cmqr.evaluation.intervals import Estimate, estimate

BINS = 10


def confidence_bin(confidence: ArrayLike) -> np.ndarray:
    return np.minimum(np.asarray(confidence, float) * BINS, BINS - 1).astype(int)


def calibration_error(confidence: ArrayLike, correct: ArrayLike, videos: ArrayLike) -> Estimate:
    """Expected calibration error, over ten equal bins of the best answer's probability."""
    gap = np.asarray(correct, float) - np.asarray(confidence, float)
    columns = np.column_stack(
        [np.eye(BINS)[confidence_bin(confidence)] * gap[:, None], np.ones(len(gap))]
    )
    return estimate(
        columns, videos, lambda totals: np.abs(totals[..., :-1]).sum(-1) / totals[..., -1]
    )
