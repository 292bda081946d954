"""How accuracy changes when a model answers only the questions that it is surest of."""

from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from cmqr.evaluation.intervals import share

STEPS = 50


def coverage(cases: pd.DataFrame) -> list[dict[str, Any]]:
    """For each of some confidences, the cases that are at least that sure. The fewest come first.

    Cases that are equally sure are never parted, so a step may hold more than its even share.
    """
    cases = cases.sort_values("confidence", ascending=False)
    stated, right = cases.confidence.to_numpy(float), cases.correct.to_numpy()
    videos, _ = pd.factorize(cases.whole_video)
    wanted = np.unique(-(-np.arange(1, STEPS + 1) * len(cases) // STEPS))
    counts = np.searchsorted(-stated, -stated[wanted[wanted > 0] - 1], "right")
    return [
        {
            "confidence": float(stated[count - 1]),
            "count": count,
            "share": count / len(cases),
            "accuracy": asdict(share(right[:count], videos[:count])),
        }
        for count in np.unique(counts).tolist()
    ]
