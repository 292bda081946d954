"""Masked attention and pooling, through which a selector can learn."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cmqr.features.towers import join_heads, split_heads


def masked_softmax(
    logits: Float[Tensor, "*#rows position"], mask: Float[Tensor, "*#rows position"]
) -> Float[Tensor, "*#rows position"]:
    """Softmax over the kept positions; all zeros if none is kept.

    The mask multiplies, where minus infinity would pass it no gradient.
    """
    logits = logits.float()
    peak = torch.where(mask > 0, logits.detach(), -1e30).amax(-1, keepdim=True)
    # The clamp only ever bites on a masked position, where it stops infinity times zero.
    weights = (logits - peak).clamp(max=1.0).exp() * mask
    total = weights.sum(-1, keepdim=True)
    return weights / (total + (total == 0))


def join(*parts: Tensor, dim: int = -1) -> Tensor:
    """Concatenates tensors, some of which may have a batch of one."""
    batch = max(len(part) for part in parts)
    return torch.cat([part.expand(batch, *part.shape[1:]) for part in parts], dim)


def mix(
    weights: Float[Tensor, "#batch *rows position"], values: Float[Tensor, "#batch position width"]
) -> Float[Tensor, "#batch *rows width"]:
    """Weighted sums, without copying `values` when the batch shares them."""
    return torch.einsum("b...p,bpw->b...w", weights.to(values.dtype), values)


class Attention(nn.Module):
    """Multi-head attention of one sequence over another."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def forward(
        self,
        tokens: Float[Tensor, "#batch token width"],
        context: Float[Tensor, "#batch position width"],
        mask: Float[Tensor, "#batch position"],
    ) -> Float[Tensor, "#batch token width"]:
        queries = split_heads(self.query(tokens), self.heads)
        keys, values = (split_heads(x, self.heads) for x in self.key_value(context).chunk(2, -1))
        weights = masked_softmax(queries @ keys.mT / keys.shape[-1] ** 0.5, mask[:, None, None])
        attended: Tensor = self.output(join_heads(weights @ values))
        return attended


class GuidedPooling(nn.Module):
    """Averages a sequence, with weights that depend on the question."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width)

    def forward(
        self,
        tokens: Float[Tensor, "#batch token width"],
        question: Float[Tensor, "#batch width"],
        mask: Float[Tensor, "#batch token"],
    ) -> tuple[Float[Tensor, "#batch width"], Float[Tensor, "#batch token"]]:
        logits = torch.einsum("btw,bw->bt", tokens, self.query(question)) / tokens.shape[-1]
        weights = masked_softmax(logits, mask)
        return mix(weights, tokens), weights
