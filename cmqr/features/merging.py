"""Token merging (Bolya et al., 2023): patches that have come to mean the same go on as one token.

They are grouped by Ward's method, which changed the reader's answers less than the paper's pairing.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import torch
from jaxtyping import Float, Int
from torch import Tensor

from cmqr.features.towers import Attend, Layer

KEPT = {1 / 2: 0.8, 2 / 3: 5 / 9, 5 / 6: 0.36}
"""By how far up the tower, the share of tokens that goes on. Sooner changes more answers."""


@dataclass(frozen=True, eq=False)
class Patches:
    """A picture's summary, then its patches row by row. Several patches may share a token."""

    tokens: Float[Tensor, "token width"]
    owners: Int[Tensor, " patch"]
    """Each one's token."""

    @classmethod
    def apart(cls, tokens: Float[Tensor, "patch width"]) -> Self:
        return cls(tokens, torch.arange(len(tokens), device=tokens.device))

    @cached_property
    def bias(self) -> Float[Tensor, "1 token"]:
        """With this added to its scores, a token draws the attention that its patches would."""
        return self.owners.bincount().log()[None]

    def with_tokens(self, tokens: Float[Tensor, "token width"]) -> Self:
        return replace(self, tokens=tokens, owners=self.owners.to(tokens.device))

    def merged(self, meanings: Float[Tensor, "token width"], count: int) -> Self:
        """At most `count` tokens, by how near their `meanings` are. The summary stays apart."""
        from scipy.cluster.hierarchy import fcluster, linkage
        from scipy.spatial.distance import squareform

        patches = self.owners[1:]
        distances = torch.cdist(meanings, meanings).fill_diagonal_(0)[patches][:, patches]
        tree = linkage(squareform(distances.numpy(), checks=False), "ward")
        owners = torch.tensor([0, *fcluster(tree, count, "maxclust")])
        return replace(self, tokens=by_token(self.tokens[self.owners], owners), owners=owners)


def by_token(
    values: Float[Tensor, "patch width"], owners: Int[Tensor, " patch"]
) -> Float[Tensor, "token width"]:
    """The mean over each token's patches."""
    sizes = owners.bincount()[:, None]
    return values.new_zeros(len(sizes), values.shape[1]).index_add(0, owners, values) / sizes


def through_merging(
    layers: list[Layer], tokens: Float[Tensor, "patch width"], attend: Attend
) -> Patches:
    """A picture through a tower's layers. It is merged between a layer's attention and its MLP."""
    kept = {round(depth * len(layers)): share for depth, share in KEPT.items()}
    patches = Patches.apart(tokens)
    for number, layer in enumerate(layers, 1):
        tokens = layer.attended(patches.tokens[None], partial(attend, attn_mask=patches.bias))[0]
        patches = patches.with_tokens(tokens)
        if number in kept and (count := round(kept[number] * (len(patches.owners) - 1))) > 1:
            patches = patches.merged(layer.layer_norm2(tokens), count)
        layer.fed_forward(patches.tokens[None])
    return patches
