"""How many times each method may ask a model."""

from dataclasses import dataclass

from cmqr.support.errors import CmqrError


@dataclass(frozen=True)
class Budget:
    """The defaults suit a network that answers hundreds of rows in one batch."""

    exact_clips: int = 12
    """Up to this many clips, every subset of them is asked about."""
    orders: int = 16
    """Past that, Shapley values come from this many random orders, each also reversed."""
    rivals: int = 96
    """And the verdict compares a scene with this many others."""
    spare: int = 0
    """What an attribution has left for occlusion."""
    removals: int = 4096
    rewordings: int = 150
    scenes: int = 512
    """Of each size, in the search for an error's cause."""
    calls: int | None = None

    @classmethod
    def of(cls, calls: int, clips: int) -> Budget:
        """No attribution, and no search, then asks more than `calls` times."""
        share = 2 * calls // 3
        rivals = max(2, share // 10)
        verdict = clips + 2 * (rivals + 1)
        orders = max(2, (share - verdict - 2) // (2 * max(clips - 1, 1)))
        sampled = 2 + 2 * orders * (clips - 1) + verdict
        exact = 2**clips <= max(share, sampled)
        spent = 2**clips if exact else sampled
        if spent > calls:
            raise CmqrError(f"{clips} clips need a budget of at least {spent} calls.")
        return cls(
            exact_clips=clips if exact else 0,
            orders=orders,
            rivals=rivals,
            spare=calls - spent,
            removals=share,
            rewordings=(calls - share) - 4,
            scenes=share // min(clips, 3),
            calls=calls,
        )
