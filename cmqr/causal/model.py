"""A discrete model of a confounder Z, a cause V, a mediator M and an outcome A."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

Effect = Float[np.ndarray, "v a"]


def given(joint: np.ndarray) -> np.ndarray:
    """The last axis given the others. NaN where the condition never occurs."""
    total = joint.sum(-1, keepdims=True)
    return joint / np.where(total > 0, total, np.nan)


@dataclass(frozen=True, eq=False)
class CausalModel:
    """The front door's assumptions hold when `m` ignores z, `a` ignores v, and P(v, m) > 0."""

    z: Float[np.ndarray, " z"]
    v: Float[np.ndarray, "z v"]
    m: Float[np.ndarray, "z v m"]
    a: Float[np.ndarray, "z v m a"]

    @property
    def joint(self) -> Float[np.ndarray, "z v m a"]:
        return np.einsum("z,zv,zvm,zvma->zvma", self.z, self.v, self.m, self.a)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """The z, v, m and a of `count` independent cases."""
        joint = self.joint
        return np.unravel_index(rng.choice(joint.size, count, p=joint.ravel()), joint.shape)

    def truth(self) -> Effect:
        """P(A | do(V)), from the mechanisms themselves, with the arrow into V cut."""
        return np.einsum("z,zvm,zvma->va", self.z, self.m, self.a)

    def naive(self) -> Effect:
        """P(A | V)."""
        return given(self.joint.sum((0, 2)))

    def back_door(self, recorded: Float[np.ndarray, "z w"]) -> Effect:
        """The sum over w of P(A | V, w) P(w), where w is what was recorded of Z."""
        seen = np.einsum("zvma,zw->wva", self.joint, recorded)
        return np.einsum("w,wva->va", seen.sum((1, 2)), given(seen))

    def front_door(self) -> Effect:
        """CMQR eq. 5, which never sees Z: Σ_m P(m | V) Σ_v P(v) P(A | v, m)."""
        seen = self.joint.sum(0)
        return np.einsum("vm,u,uma->va", given(seen.sum(2)), seen.sum((1, 2)), given(seen))
