"""What each clip adds to an answer's log-probability, averaged over the orders of adding them."""

import math

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.probe import Probe


def shapley_values(
    probe: Probe, answer: str
) -> tuple[Float[Tensor, " clip"], Float[Tensor, " clip"] | None]:
    """The values and, where they are sampled and not exact, their standard errors.

    A subset's worth is log p(answer) with the other clips removed.
    """
    if probe.clips > probe.budget.exact_clips:
        return _sampled(probe, answer)
    masks = probe.subsets
    clips, sizes = probe.clips, masks.sum(1, keepdim=True).long()
    # The share of orderings in which a clip comes straight after a given set of s others.
    share = torch.tensor(
        [1 / (clips * math.comb(clips - 1, s)) for s in range(clips)] + [0.0], dtype=torch.float64
    )
    weights = torch.where(masks > 0, share[sizes - 1], -share[sizes])
    return probe.log_prob_by_subset(answer).double() @ weights, None


def _sampled(probe: Probe, answer: str) -> tuple[Tensor, Tensor]:
    clips, orders = probe.clips, probe.budget.orders
    generator = torch.Generator().manual_seed(0)
    places = torch.rand(orders, clips, generator=generator).argsort().argsort()
    places = torch.stack([places, clips - 1 - places])
    masks = (places[:, :, None] < torch.arange(clips + 1)[:, None]).float()
    worth = probe.log_prob_with(masks.flatten(0, 2), answer).double()
    gains = worth.view(masks.shape[:3]).diff().gather(2, places).mean(0)
    return gains.mean(0), gains.std(0) / orders**0.5
