"""Deletion and insertion: the answer's probability as its clips or words go, or come back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from cmqr.audit.findings import Curve, Finding, compared
from cmqr.explain.probe import Probe

FRACTIONS = [0.0, 0.25, 0.5, 0.75, 1.0]
DIRECTIONS = ("deletion", "insertion")


def probabilities_with(probe: Probe, unit: str, kept: Tensor) -> Tensor:
    """The best answer's probability with only the `kept` words or clips, for each row."""
    if unit == "words":
        return probe.log_prob_to([row.nonzero()[:, 0].tolist() for row in kept], probe.best).exp()
    return probe.log_prob_among_subsets(kept, probe.best).exp()


def kept_units(importance: Tensor, at_least: int) -> Tensor:
    """[direction × fraction, unit]: the most important go first, or come back first."""
    rank, count = importance.argsort(descending=True, stable=True).argsort(), len(importance)
    cuts = (torch.tensor(FRACTIONS) * count).round()[:, None]
    return torch.cat(
        [rank >= cuts.clamp(max=count - at_least), rank < cuts.clamp(min=at_least)]
    ).float()


class Deletion:
    """Collects the curves of one question after another."""

    def __init__(self) -> None:
        self.generator = torch.Generator().manual_seed(0)
        self.videos: dict[str, list[int]] = defaultdict(list)
        self.paths: dict[tuple[str, str], list[Tensor]] = defaultdict(list)

    def measure(self, probe: Probe, attribution: Mapping[str, Tensor], video: int) -> None:
        attention = probe.attention()
        for unit in (each for each in ("clips", "words") if each in attribution):
            shares = attribution[unit]
            orders = {
                "attribution": shares,
                "random": torch.rand(len(shares), generator=self.generator),
            }
            orders |= {"attention": attention[unit]} if unit in attention else {}
            kept = torch.cat(
                [kept_units(each, at_least=int(unit == "words")) for each in orders.values()]
            )
            paths = probabilities_with(probe, unit, kept).view(len(orders), len(DIRECTIONS), -1)
            for order, path in zip(orders, paths, strict=True):
                self.paths[unit, order].append(path)
            self.videos[unit].append(video)

    def curves(self) -> list[Curve]:
        return [
            Curve(unit, direction, order, FRACTIONS, torch.stack(paths).mean(0)[number].tolist())
            for (unit, order), paths in self.paths.items()
            for number, direction in enumerate(DIRECTIONS)
        ]

    def findings(self) -> Iterator[Finding]:
        for unit in dict.fromkeys(unit for unit, _ in self.paths):
            for number, direction in enumerate(DIRECTIONS):
                areas = {
                    order: np.trapezoid(torch.stack(paths)[:, number].numpy(), FRACTIONS)
                    for (each, order), paths in self.paths.items()
                    if each == unit
                }
                first = "attention" if "attention" in areas else "attribution"
                better = "Lower" if direction == "deletion" else "Higher"
                method = (
                    f"Area under the answer's probability, with {unit} ordered by {first}. "
                    f"{better} is better."
                )
                yield compared(
                    f"{direction}, {unit}", method, areas.pop(first), areas, self.videos[unit]
                )
