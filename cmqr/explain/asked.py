"""A question as it was put, and as the network gets it."""

import math
from dataclasses import dataclass, field, replace

import torch

from cmqr.explain.inquiry import Inquiry
from cmqr.explain.intervention import Intervention
from cmqr.features.records import Features, Footage
from cmqr.video import Source

BLANKING_GRID = 7
"""For a model that has no regions of its own."""


@dataclass(frozen=True, eq=False)
class Asked:
    source: Source
    question: str
    options: tuple[str, ...]
    footage: Footage
    inquiry: Inquiry
    intervention: Intervention = field(default_factory=Intervention)
    replaced: frozenset[int] = frozenset()
    before: "Asked | None" = None
    """The same question with no intervention."""

    @property
    def grid(self) -> int:
        regions = self.footage.features.regions
        return BLANKING_GRID if regions is None else math.isqrt(regions.shape[1])

    def showing(self, footage: Footage) -> "Asked":
        """The same question about edited footage."""
        if footage is self.footage:
            return self
        features = batched(footage, self.inquiry.device)
        inquiry = replace(self.inquiry, features=features, pictures=footage.pictures)
        return replace(self, footage=footage, inquiry=inquiry)


def batched(footage: Footage, device: torch.device) -> Features:
    return footage.features.map(lambda part: part[None].float()).to(device)
