"""What each clip adds to an answer's log-probability, averaged over the orders of adding them."""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.inquiry import Inquiry

MOST_EXACT = 12
ORDERS = 16
"""Past `MOST_EXACT` clips: this many random orders, each also reversed."""


def shapley_values(
    inquiry: Inquiry, answer: str
) -> tuple[Float[Tensor, " clip"], Float[Tensor, " clip"] | None]:
    """The values and, where they are sampled and not exact, their standard errors.

    A subset's worth is log p(answer) with the other clips removed.
    """
    if inquiry.clips > MOST_EXACT:
        return _sampled(inquiry, answer)
    masks, answers = inquiry.subsets
    clips, sizes = inquiry.clips, masks.sum(1, keepdim=True).long()
    # The share of orderings in which a clip comes straight after a given set of s others.
    share = torch.tensor(
        [1 / (clips * math.comb(clips - 1, s)) for s in range(clips)] + [0.0], dtype=torch.float64
    )
    weights = torch.where(masks > 0, share[sizes - 1], -share[sizes])
    return answers.log_prob(answer).cpu().double() @ weights, None


def _sampled(inquiry: Inquiry, answer: str) -> tuple[Tensor, Tensor]:
    clips, generator = inquiry.clips, torch.Generator().manual_seed(0)
    places = torch.rand(ORDERS, clips, generator=generator).argsort().argsort()
    places = torch.stack([places, clips - 1 - places])
    masks = (places[:, :, None] < torch.arange(clips + 1)[:, None]).float()
    worth = inquiry.answers_with(masks.flatten(0, 2)).log_prob(answer).cpu().double()
    gains = worth.view(masks.shape[:3]).diff().gather(2, places).mean(0)
    return gains.mean(0), gains.std(0) / ORDERS**0.5
