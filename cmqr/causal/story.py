"""The lessons' story: rush hour (Z), speeding (V), braking late (M) and a near miss (A)."""

from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from cmqr.causal.model import CausalModel

Strength = Annotated[float, Field(ge=0, le=1)]


def _either(probability: np.ndarray) -> np.ndarray:
    return np.stack([1 - probability, probability], axis=-1)


def _caused_by(*arrows: tuple[float, np.ndarray]) -> np.ndarray:
    """Each parent moves the probability by its arrow's strength; together, by 1 at most."""
    total = max(sum(strength for strength, _ in arrows), 1)
    return _either(
        0.5 + np.sum([strength * (parent - 0.5) for strength, parent in arrows], 0) / total
    )


class Story(BaseModel):
    """The strength of each arrow, from 0 (cut) to 1. The last two break the front door."""

    z_v: Strength = 0.7
    z_a: Strength = 0.5
    v_m: Strength = 0.7
    m_a: Strength = 0.3
    v_a: Strength = 0.0
    z_m: Strength = 0.0
    recorded: Strength = 1.0
    """How faithfully Z is written down: at 0 the record is a coin toss."""

    def model(self) -> CausalModel:
        z, v, m = np.indices((2, 2, 2))
        return CausalModel(
            z=np.array([0.5, 0.5]),
            v=_caused_by((self.z_v, z[:, 0, 0])),
            m=_caused_by((self.v_m, v[..., 0]), (self.z_m, z[..., 0])),
            a=_caused_by((self.z_a, z), (self.m_a, m), (self.v_a, v)),
        )

    def estimates(self) -> dict[str, list[float] | None]:
        """P(near miss) without and with speeding. None where the data cannot give the estimate."""
        model = self.model()
        effects = {
            "truth": model.truth(),
            "naive": model.naive(),
            "back_door": model.back_door(_caused_by((self.recorded, np.arange(2)))),
            "front_door": model.front_door(),
        }
        return {
            name: None if np.isnan(each).any() else each[:, 1].tolist()
            for name, each in effects.items()
        }
