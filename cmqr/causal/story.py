"""The lessons' story: rush hour (Z), speeding (V), braking late (M) and a near miss (A)."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from cmqr.causal.model import CausalModel, given
from cmqr.support.errors import CmqrError

Strength = Annotated[float, Field(ge=0, le=1)]
Break = Literal["none", "direct", "leak", "fixed"]

BREAKS: dict[Break, dict[str, float]] = {
    "none": {},
    "direct": {"v_a": 0.2},
    "leak": {"z_m": 0.2},
    "fixed": {"v_m": 1.0},
}
"""A way to break each of the front door's assumptions."""
INTO = {"a near miss": ("m_a", "v_a", "z_a"), "braking late": ("v_m", "z_m")}
"""The arrows that share one probability, with the confounder's last."""
DIGITS = 10
"""Sums that are equal on paper differ in their last bits, and would then be rounded apart."""


def _caused_by(*arrows: tuple[float, np.ndarray]) -> np.ndarray:
    """With a parent, the probability is higher by its arrow's strength than without it."""
    chance = 0.5 + np.sum([strength * (parent - 0.5) for strength, parent in arrows], 0)
    return np.stack([1 - chance, chance], axis=-1).round(DIGITS)


def _listed(values: np.ndarray) -> Any:
    """Nested lists, with None for what is undefined."""
    return np.where(np.isnan(values), np.array(None), values.round(DIGITS) + 0.0).tolist()


class Story(BaseModel, frozen=True):
    """The strength of each arrow, from 0 (cut) to 1. The last two break the front door."""

    z_v: Strength = 0.7
    z_a: Strength = 0.5
    v_m: Strength = 0.7
    m_a: Strength = 0.3
    v_a: Strength = 0.0
    z_m: Strength = 0.0
    recorded: Strength = 1.0
    """How faithfully Z is written down: at 0 the record is a coin toss."""

    @model_validator(mode="after")
    def _gives_probabilities(self) -> Self:
        for effect, arrows in INTO.items():
            if round(sum(getattr(self, arrow) for arrow in arrows), DIGITS) > 1:
                raise CmqrError(f"The arrows into {effect} may add up to 1 at most.")
        return self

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
            "back_door": model.back_door(self._record),
            "front_door": model.front_door(),
        }
        return {
            name: None if np.isnan(each).any() else _listed(each[:, 1])
            for name, each in effects.items()
        }

    def effects(self) -> dict[str, float | None]:
        """By each estimate, how much likelier speeding makes a near miss."""
        return {
            name: None if each is None else round(each[1] - each[0], DIGITS) + 0.0
            for name, each in self.estimates().items()
        }

    def terms(self) -> dict[str, Any]:
        """The factors of each estimate's sum. W is what was recorded of Z.

        `a_vm` is P(A = 1 | v, m) as [v][m], and `m_v` is P(m | v) as [v][m].
        """
        model = self.model()
        joint = model.joint
        vma, vza = joint.sum(0), np.einsum("zvma->vza", joint)
        vwa = np.einsum("vza,zw->vwa", vza, self._record)
        terms = {
            "z": model.z,
            "z_v": given(vza.sum(2)),
            # From the mechanisms, as forcing V gives it even for a pair that never occurs.
            "a_vz": np.einsum("zvm,zvm->vz", model.m, model.a[..., 1]),
            "w": vwa.sum((0, 2)),
            "a_vw": given(vwa)[..., 1],
            "v": vma.sum((1, 2)),
            "m_v": given(vma.sum(2)),
            "a_vm": given(vma)[..., 1],
        }
        return {name: _listed(values) for name, values in terms.items()}

    @property
    def _record(self) -> np.ndarray:
        return _caused_by((self.recorded, np.arange(2)))
