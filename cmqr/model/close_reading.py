"""Joins the reader's scores to the causal branch, and weighs the two branches."""

import math

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad, softplus

from cmqr.features.scene_reader import WRITTEN
from cmqr.model.config import Shapes
from cmqr.model.heads import ABSENT
from cmqr.model.records import Branch, Candidates, Reading

SLOTS = WRITTEN + 1
"""Columns after the list, for the reader's own answers. The last stands for any other answer."""
RARE_BEGINNING, RARE_ANSWER = 1e-4, 0.02
TERMS = (0.35, 0.1, 0.1, 0.3, 0.3)
"""What each kind of evidence weighs before training."""
SHARES = (0.2, 0.9)


def lift(probability: Tensor, rare: float) -> Tensor:
    """Like a log-probability, but 0 and flat for what is rarer than `rare`."""
    return (probability / rare).log1p()


class CloseReading(nn.Module):
    """The weights of the reader's scores come from the branch's state and from each answer."""

    beginnings: Tensor

    def __init__(self, width: int, shapes: Shapes) -> None:
        super().__init__()
        state = shapes.widths["reading"] // 2
        self.register_buffer("beginnings", torch.zeros(shapes.answers, state + 2))
        self.unlisted = nn.Linear(width, 1)
        self.unlisted_key = nn.Parameter(torch.zeros(1, width))
        self.by_state = nn.Linear(width, len(TERMS))
        self.by_answer = nn.Linear(width, len(TERMS), bias=False)
        self.shares = nn.Linear(width, 2)
        with torch.no_grad():
            for layer in (self.unlisted, self.by_state, self.by_answer, self.shares):
                layer.weight.zero_()
            self.by_state.bias.copy_(torch.tensor(TERMS))
            self.shares.bias.copy_(torch.tensor([math.log(math.expm1(each)) for each in SHARES]))

    def forward(
        self,
        logits: Float[Tensor, "#batch answer"],
        state: Float[Tensor, "#batch width"],
        candidates: Candidates,
        reading: Reading | None,
    ) -> Float[Tensor, "#batch column"]:
        """Adds the slots to a branch's logits and, for the causal branch, the reader's evidence."""
        assert candidates.keys is not None
        keys = candidates.keys
        if candidates.task == "open":
            slots = self.unlisted(state).float().expand(len(logits), SLOTS)
            logits = torch.cat([logits, slots], dim=1)
            keys = torch.cat([keys, self.unlisted_key.expand(SLOTS, -1)])
        if reading is None:
            return logits
        gates = self.by_state(state)[:, None] + self.by_answer(keys) / 4
        with torch.autocast(logits.device.type, enabled=False):
            evidence = self.evidence(reading, candidates.task == "open")
        return torch.where(reading.present, logits + (gates * evidence).sum(-1), ABSENT)

    def evidence(self, reading: Reading, listed: bool) -> Float[Tensor, "#batch column term"]:
        """How likely the reader finds each answer's beginning and the whole of it, in any form."""
        begins, long = reading.by_piece, torch.zeros_like(reading.by_piece[0])
        if listed:
            weights, bias, length = self.beginnings.split([self.beginnings.shape[1] - 2, 1, 1], 1)
            first = reading.state[:, : weights.shape[1]] @ weights.T + bias.T
            first = (first - reading.state[:, -1:]).clamp(max=0).exp() * reading.seen[:, None]
            begins = torch.cat([first, begins[:, -SLOTS:]], dim=1)
            long = pad((length[:, 0] > 2).float(), (0, SLOTS))
        families, zeros = reading.families, torch.zeros_like(begins)
        any_begins = zeros.scatter_reduce(1, families, begins * (1 - long), "amax")
        any_form = zeros.scatter_add(1, families, reading.likelihood)
        terms = [
            lift(begins, RARE_BEGINNING) * (1 - long),
            lift(begins, RARE_BEGINNING) * long,
            lift(any_begins.gather(1, families), RARE_BEGINNING),
            lift(reading.likelihood, RARE_ANSWER),
            lift(any_form.gather(1, families), RARE_ANSWER),
        ]
        return torch.stack(terms, dim=-1)

    def mix(
        self, whole: Branch, causal: Branch
    ) -> tuple[Float[Tensor, "#batch column"], Float[Tensor, "#batch 2"]]:
        """The answer's logits, and the weight of each branch in them."""
        assert causal.state is not None
        shares = softplus(self.shares(causal.state).float())
        mixed = shares[:, :1] * whole.logits + shares[:, 1:] * causal.logits
        return torch.where(causal.logits > ABSENT / 2, mixed, ABSENT), shares
