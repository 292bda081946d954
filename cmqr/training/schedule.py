"""How the learning rate moves."""

import math
from collections.abc import Sequence

from cmqr.training.presets import TrainingConfig

PATIENCE = 5
WARM_UP = 0.15


def one_cycle(done: float) -> float:
    falling = 0.5 + 0.5 * math.cos(math.pi * max(done - WARM_UP, 0) / (1 - WARM_UP))
    return min(0.04 + done / WARM_UP, falling)


def learning_rate(config: TrainingConfig, done: float, losses: Sequence[float]) -> float:
    """`done` is the share of training that is over, and `losses` those of the finished epochs."""
    if config.schedule == "one-cycle":
        return config.learning_rate * one_cycle(done)
    # The paper's: every five epochs, halve the rate if the loss has stopped falling.
    checks = range(2 * PATIENCE, len(losses) + 1, PATIENCE)
    stalls = sum(min(losses[at - PATIENCE : at]) >= min(losses[: at - PATIENCE]) for at in checks)
    return config.learning_rate / (1 << stalls)
