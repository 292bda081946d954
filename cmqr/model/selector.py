"""Explicit causal scene learning."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cmqr.model.attention import masked_softmax
from cmqr.model.records import Controls, Selection


def gumbel_noise(shape: tuple[int, ...], generator: torch.Generator | None = None) -> Tensor:
    return -torch.empty(shape).exponential_(generator=generator).log()


def top_k(
    logits: Float[Tensor, "*#batch clip"], present: Float[Tensor, "*#batch clip"], k: int
) -> Float[Tensor, "*#batch clip"]:
    """Marks the best `k` clips that are present. A tie goes to the earlier clip."""
    ranked = torch.where(present > 0, logits, -torch.inf).argsort(descending=True, stable=True)
    return (ranked.argsort() < k) * present


class SceneSelector(nn.Module):
    """Scores each clip against the question and keeps the best k (ECSL, CMQR eq. 3-4)."""

    def __init__(self, width: int, k: int, gradient: float) -> None:
        super().__init__()
        self.k = k
        self.gradient = gradient
        self.clip = nn.Linear(width, width)
        self.question = nn.Linear(width, width)
        # The learned term starts at nothing, so that a prior is all there is to begin with.
        nn.init.zeros_(self.question.weight)
        nn.init.zeros_(self.question.bias)

    def forward(
        self,
        clips: Float[Tensor, "#batch clip width"],
        question: Float[Tensor, "#batch width"],
        present: Float[Tensor, "#batch clip"],
        controls: Controls,
        prior: Float[Tensor, "#batch clip"] | None = None,
    ) -> Selection:
        affinity = (self.clip(clips) * self.question(question)[:, None]).float().sum(-1)
        logits = affinity / clips.shape[-1] ** 0.5 + (0 if prior is None else prior)
        scores = masked_softmax(logits, present)
        if controls.selection is not None:
            return Selection(logits, scores, controls.selection * present)

        noisy = logits if controls.noise is None else logits + controls.noise
        if self.training:
            noisy = noisy - torch.empty_like(noisy).exponential_().log()
        mask = top_k(noisy.detach(), present, controls.k or self.k)
        if self.training:
            soft = masked_softmax(noisy, present)
            mask = mask + self.gradient * (soft - soft.detach())
        return Selection(logits, scores, mask)
