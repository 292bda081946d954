"""A second opinion for the causal branch, straight from the reader's state and the question."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from cmqr.model.attention import join
from cmqr.model.config import Shapes
from cmqr.model.heads import ABSENT

WIDENING = 3


class Readout(nn.Module):
    """Trained on its own, so that its errors are not the branch's, and blended in afterwards."""

    share: Tensor

    def __init__(self, width: int, shapes: Shapes) -> None:
        super().__init__()
        hidden, sentence = WIDENING * width, shapes.widths["sentence"]
        self.encode = nn.Sequential(
            nn.Dropout(0.4),
            nn.Linear(shapes.widths["reading"] + sentence, hidden),
            nn.LayerNorm(hidden),
            nn.GELU(),
            nn.Dropout(0.3),
        )
        self.as_text = nn.Linear(hidden, sentence, bias=False) if shapes.aligned else None
        self.weights = nn.Parameter(torch.zeros(shapes.answers, hidden))
        self.bias = nn.Parameter(torch.zeros(shapes.answers))
        self.register_buffer("share", torch.zeros(()))

    def forward(
        self,
        reading: Float[Tensor, "#batch state"],
        sentence: Float[Tensor, "#batch sentence"],
        answers: Float[Tensor, "answer sentence"] | None,
    ) -> Float[Tensor, "#batch answer"]:
        """Log-probabilities over the answer list."""
        hidden = self.encode(join(reading, sentence))
        logits = hidden @ self.weights.T + self.bias
        if self.as_text is not None and answers is not None:
            logits = logits + self.as_text(hidden) @ answers.T / answers.shape[1] ** 0.5
        return logits.float().log_softmax(-1)

    def blend(
        self,
        logits: Float[Tensor, "#batch column"],
        opinion: Float[Tensor, "#batch answer"],
        seen: Float[Tensor, " #batch"],
    ) -> Float[Tensor, "#batch column"]:
        """It has no opinion of the answers after the list, or where nothing was read."""
        own = logits.log_softmax(-1)
        other = join(opinion, own[:, opinion.shape[1] :])
        blended = own + self.share * seen[:, None] * (other - own)
        return torch.where(logits > ABSENT / 2, blended, ABSENT)
