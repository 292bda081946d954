"""Tests that take one answer at a time: deletion and insertion, convergence, random weights."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from cmqr.evaluation.audit.findings import Curve, Finding
from cmqr.evaluation.intervals import Estimate, mean, resampled_median
from cmqr.explain.attribution import integrated_gradients, shapley_values
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.trust import attention_of, attribution_of, rank_correlation
from cmqr.model import Network

FRACTIONS = [0.0, 0.25, 0.5, 0.75, 1.0]
DIRECTIONS = ("deletion", "insertion")


def randomised(network: Network) -> Network:
    """A copy whose learned layers are drawn afresh. The backbone's cosines stay wired in."""
    copy = deepcopy(network).cpu()
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(0)
        for module in copy.modules():
            if isinstance(module, nn.Linear | nn.LayerNorm | nn.LSTM):
                module.reset_parameters()
        for dictionary in copy.causal.dictionaries.values():
            dictionary.entries.normal_()
    return copy.to(network.temperature.device)


def maps_of(inquiry: Inquiry) -> dict[str, Tensor]:
    attention = attention_of(inquiry)
    maps = {
        name: attention[unit]
        for name, unit in (("clip scores", "clips"), ("co-attention", "regions"))
        if unit in attention
    }
    for weights in list(inquiry.trace.whole.front_door.values())[:1]:
        maps |= {"LGCAM local": weights.local[0].sum(1), "LGCAM global": weights.global_[0].sum(1)}
    return maps


def probabilities_with(inquiry: Inquiry, unit: str, kept: Tensor) -> Tensor:
    """The best answer's probability with only the `kept` units, for each row."""
    if unit == "words":
        trace = inquiry.run(inquiry.encode([row.nonzero()[:, 0].tolist() for row in kept]))
    elif unit == "regions":
        trace = inquiry.run(regions=kept.unflatten(1, (inquiry.clips, -1)).to(inquiry.device))
    else:
        trace = inquiry.run(clips=kept.to(inquiry.device))
    return trace.log_probs[:, inquiry.best].exp().cpu()


def kept_units(importance: Tensor, at_least: int) -> Tensor:
    """[direction × fraction, unit]: the most important go first, or come back first."""
    rank, count = importance.argsort(descending=True, stable=True).argsort(), len(importance)
    cuts = (torch.tensor(FRACTIONS) * count).round()[:, None]
    return torch.cat(
        [rank >= cuts.clamp(max=count - at_least), rank < cuts.clamp(min=at_least)]
    ).float()


class Faithfulness:
    """Collects the measurements of one question after another."""

    def __init__(self, network: Network) -> None:
        self.untrained = randomised(network)
        self.generator = torch.Generator().manual_seed(0)
        self.videos: list[int] = []
        self.errors: list[float] = []
        self.paths: dict[tuple[str, str], list[Tensor]] = defaultdict(list)
        self.likeness: dict[str, list[tuple[float, int]]] = defaultdict(list)

    def measure(self, inquiry: Inquiry, video: int) -> None:
        gradients = integrated_gradients(inquiry, inquiry.best)
        self.videos.append(video)
        self.errors.append(gradients.convergence_error / max(abs(gradients.score_difference), 1e-9))
        attention = attention_of(inquiry)
        for unit, shares in attribution_of(
            inquiry, gradients, shapley_values(inquiry, inquiry.best)
        ).items():
            orders = {
                "attribution": shares,
                "random": torch.rand(len(shares), generator=self.generator),
            }
            orders |= {"attention": attention[unit]} if unit in attention else {}
            kept = torch.cat(
                [kept_units(each, at_least=int(unit == "words")) for each in orders.values()]
            )
            paths = probabilities_with(inquiry, unit, kept).view(len(orders), len(DIRECTIONS), -1)
            for order, path in zip(orders, paths, strict=True):
                self.paths[unit, order].append(path)

        untrained = maps_of(replace(inquiry, network=self.untrained))
        for name, trained in maps_of(inquiry).items():
            if (likeness := rank_correlation(trained, untrained[name])) is not None:
                self.likeness[name].append((likeness, video))

    def curves(self) -> list[Curve]:
        return [
            Curve(unit, direction, order, FRACTIONS, torch.stack(paths).mean(0)[number].tolist())
            for (unit, order), paths in self.paths.items()
            for number, direction in enumerate(DIRECTIONS)
        ]

    def findings(self) -> Iterator[Finding]:
        count = len(self.videos)
        for unit in dict.fromkeys(unit for unit, _ in self.paths):
            for number, direction in enumerate(DIRECTIONS):
                areas = {
                    order: self._area(paths, number)
                    for (each, order), paths in self.paths.items()
                    if each == unit
                }
                first = "attention" if "attention" in areas else "attribution"
                better = "Lower" if direction == "deletion" else "Higher"
                method = (
                    f"Area under the answer's probability, with {unit} ordered by {first}. "
                    f"{better} is better."
                )
                yield Finding(f"{direction}, {unit}", method, count, areas.pop(first), areas)
        for name, pairs in self.likeness.items():
            method = (
                "Rank correlation with the map from random weights. At 1, training made none of it."
            )
            yield Finding(
                f"random weights, {name}",
                method,
                len(pairs),
                mean(*np.array(pairs).T),
                chance=0.0,
                form=".2f",
            )
        method = (
            "Integrated Gradients' median error, as a share of the score difference. Exact is 0."
        )
        yield Finding(
            "convergence error",
            method,
            count,
            resampled_median(self.errors, self.videos),
            form=".2%",
        )

    def _area(self, paths: Sequence[Tensor], direction: int) -> Estimate:
        return mean(
            np.trapezoid(torch.stack(list(paths))[:, direction].numpy(), FRACTIONS), self.videos
        )
