"""Gives each word a vector in the key frame encoder's space, without running its text tower.

That tower costs as much for one word as for a whole question.
"""

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import normalize

from cmqr.model.config import Shapes

RIDGE = 0.3
SAME_WORD = 0.995
TELLING = 64
"""So many of a vector's numbers are enough to find its twin."""


class Lexicon(nn.Module):
    """A linear map fitted to the answer list, which is made exact for the words on that list."""

    map: Tensor

    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        self.register_buffer("map", torch.zeros(shapes.widths["words"], shapes.widths["key_frame"]))

    def fit(self, known: Float[Tensor, "answer width"], keys: Float[Tensor, "answer key"]) -> None:
        penalty = RIDGE * known.shape[1] * torch.eye(known.shape[1], device=known.device)
        self.map.copy_(torch.linalg.solve(known.T @ known + penalty, known.T @ keys))

    def forward(
        self,
        words: Float[Tensor, "batch word width"],
        known: Float[Tensor, "answer width"],
        keys: Float[Tensor, "answer key"],
    ) -> Float[Tensor, "batch word key"]:
        if not len(known):
            return words @ self.map
        nearest = (words.detach()[..., :TELLING] @ normalize(known[:, :TELLING]).T).argmax(-1)
        match = known[nearest]
        same = torch.cosine_similarity(words.detach(), match, dim=-1) > SAME_WORD
        # In proportion to the word's length, so that it fades with the word along a gradient path.
        amount = same * (words * match).sum(-1) / match.square().sum(-1).clamp(min=1e-6)
        return (words - amount[..., None] * match) @ self.map + amount[..., None] * keys[nearest]
