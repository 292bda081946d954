"""Explicit causal scene learning."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cmqr.model.attention import masked_softmax
from cmqr.model.config import ModelConfig
from cmqr.model.records import Overrides, Selection


def gumbel_noise(shape: tuple[int, ...], generator: torch.Generator | None = None) -> Tensor:
    return -torch.empty(shape).exponential_(generator=generator).log()


def top_k(
    logits: Float[Tensor, "*#batch clip"], present: Float[Tensor, "*#batch clip"], k: int | Tensor
) -> Float[Tensor, "*#batch clip"]:
    """Marks the best `k` clips that are present. A tie goes to the earlier clip."""
    ranked = torch.where(present > 0, logits, -torch.inf).argsort(descending=True, stable=True)
    return (ranked.argsort() < k) * present


def pick_scene(
    logits: Float[Tensor, "#batch clip"],
    scores: Float[Tensor, "#batch clip"],
    present: Float[Tensor, "#batch clip"],
    config: ModelConfig,
    overrides: Overrides,
) -> Float[Tensor, "#batch clip"]:
    """The clips that score a share of the best one's score, and at most k of them.

    A pinned scene holds while any of it is present. After that the selector chooses again, as it
    would for a scene of its own, or every pinned scene would seem to be needed.
    """
    size: int | Tensor | None = overrides.k
    if size is None:
        supported = scores >= config.scene_share * scores.amax(-1, keepdim=True)
        size = supported.sum(-1, keepdim=True).clamp(max=config.k)
    chosen = top_k(logits.detach(), present, size)
    if overrides.selection is None:
        return chosen
    pinned = overrides.selection * present
    return torch.where(pinned.amax(-1, keepdim=True) > 0, pinned, chosen)


class SceneSelector(nn.Module):
    """Scores each clip against the question and keeps the best k (ECSL, CMQR eq. 3-4)."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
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
        overrides: Overrides,
        prior: Float[Tensor, "#batch clip"] | None = None,
    ) -> Selection:
        affinity = (self.clip(clips) * self.question(question)[:, None]).float().sum(-1)
        logits = affinity / clips.shape[-1] ** 0.5 + (0 if prior is None else prior)
        scores = masked_softmax(logits, present)
        noisy = logits - torch.empty_like(logits).exponential_().log() if self.training else logits
        mask = pick_scene(noisy, scores, present, self.config, overrides)
        if self.training and overrides.selection is None:
            soft = masked_softmax(noisy, present)
            mask = mask + self.config.selection_gradient * (soft - soft.detach())
        return Selection(logits, scores, mask, logits)
