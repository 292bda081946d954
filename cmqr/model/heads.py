"""Turns a fused state into scores for open-ended, multiple-choice and count questions."""

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn

from cmqr.model.centring import Centring
from cmqr.model.config import Shapes, Task
from cmqr.model.records import Candidates

ABSENT = -1e4
"""The logit of an empty option: its probability is exactly zero, and no loss meets infinity."""


def score(vectors: Float[Tensor, "#batch row width"], against: Tensor) -> Tensor:
    """Inner products with one list of candidates, or with each row's own."""
    return torch.einsum("brw,baw->bra", vectors, against[None] if against.ndim == 2 else against)


class AnswerHead(nn.Module):
    """Scores an answer by its inner product with the state (DCN eq. 16).

    With `as_text`, an answer's key comes from its text vector, so it need not have been seen in
    training. Otherwise each answer has a learned vector. Options are always read as text.
    """

    answer_vectors: Tensor

    def __init__(self, width: int, shapes: Shapes, as_text: bool) -> None:
        super().__init__()
        sentence = shapes.widths["sentence"]
        self.as_text = as_text
        self.largest_count = shapes.largest_count
        self.register_buffer("answer_vectors", torch.zeros(shapes.answers * as_text, sentence))
        self.centre = Centring(sentence)
        self.read = nn.Sequential(
            nn.Linear(sentence, 2 * width), nn.GELU(), nn.Linear(2 * width, width + 1)
        )
        self.learned = nn.Parameter(0.1 * torch.randn(shapes.answers * (not as_text), width + 1))
        self.counter = nn.Linear(width, 1) if "count" in shapes.tasks else None

    def vocabulary(self) -> Candidates:
        if not self.as_text:
            return Candidates("open", self.learned[:, 1:], self.learned[:, 0])
        vectors = self.centre(self.answer_vectors)
        keys = self.read(vectors)
        return Candidates("open", keys[:, 1:], keys[:, 0], vectors)

    def candidates(
        self,
        task: Task,
        options: tuple[Float[Tensor, "batch option text"], Bool[Tensor, "batch option"]] | None,
    ) -> Candidates:
        """`options` holds their text vectors, and which of them are there."""
        if options is None:
            return Candidates(task) if task == "count" else self.vocabulary()
        vectors = self.centre(options[0])
        keys = self.read(vectors)
        return Candidates(task, keys[..., 1:], keys[..., 0], vectors, options[1])

    def forward(
        self,
        state: Float[Tensor, "#batch width"],
        candidates: Candidates,
        evidence: Float[Tensor, "#batch answer"] | None = None,
    ) -> tuple[Float[Tensor, "#batch answer"], Float[Tensor, " #batch"] | None]:
        """The logits and, for a count question, the regressed count."""
        if candidates.keys is None or candidates.bias is None:
            assert self.counter is not None
            count = self.counter(state)[:, 0].float() + self.largest_count / 2
            # A bell around the count gives the views probabilities; its peak is the rounded count.
            numbers = torch.arange(self.largest_count + 1, device=state.device)
            return -((numbers - count[:, None]) ** 2), count
        logits = (score(state[:, None], candidates.keys)[:, 0] + candidates.bias).float()
        if evidence is not None:
            logits = logits + evidence
        if candidates.present is not None:
            logits = torch.where(candidates.present, logits, ABSENT)
        return logits, None
