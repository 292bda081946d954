"""Removes what all of a frozen encoder's vectors have in common."""

import torch
from jaxtyping import Float
from torch import Tensor, nn


class Centring(nn.Module):
    """Subtracts the training mean, and scales what is left to a root mean square near 1."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(()))

    def fit(self, vectors: Float[Tensor, "... width"]) -> None:
        vectors = vectors.float().flatten(0, -2)
        self.mean.copy_(vectors.mean(0))
        self.scale.copy_(1 / (vectors - self.mean).square().mean().sqrt().clamp(min=1e-2))

    def forward(self, vectors: Float[Tensor, "*rows width"]) -> Float[Tensor, "*rows width"]:
        return (vectors - self.mean.to(vectors.dtype)).mul_(self.scale)
