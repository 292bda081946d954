"""Tests that take one answer at a time: deletion and insertion, convergence, random weights."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cmqr.evaluation.audit.findings import Curve, Finding, compared
from cmqr.evaluation.intervals import resampled_median
from cmqr.explain.attribution import attention_of, attribution_of, rank_correlation
from cmqr.explain.gradients import integrated_gradients
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.shapley import shapley_values
from cmqr.model import Network, build
from cmqr.predictor import Predictor

FRACTIONS = [0.0, 0.25, 0.5, 0.75, 1.0]
DIRECTIONS = ("deletion", "insertion")


def untrained(network: Network, seed: int) -> Network:
    """A fresh network. It gets the buffers, which are statistics of the backbones, and no more."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        fresh = build(network.config, network.shapes)
    fresh.load_state_dict(dict(network.named_buffers()), strict=False)
    return fresh.to(network.temperature.device).eval().requires_grad_(False)


def maps_of(inquiry: Inquiry) -> dict[str, Tensor]:
    trace, maps = inquiry.unread(), {}
    if trace.selection is not None:
        maps["clip scores"] = trace.selection.scores[0]
    for layer in trace.whole.coattention[-1:]:
        if layer.word_to_region is not None:
            maps["co-attention"] = layer.word_to_region[0].mean((0, 1))
    for weights in list(trace.whole.front_door.values())[:1]:
        maps |= {"LGCAM local": weights.local[0].sum(1), "LGCAM global": weights.global_[0].sum(1)}
    return maps


def probabilities_with(inquiry: Inquiry, unit: str, kept: Tensor) -> Tensor:
    """The best answer's probability with only the `kept` words or clips, for each row."""
    if unit == "words":
        answers = inquiry.run([row.nonzero()[:, 0].tolist() for row in kept]).answers
    else:
        answers = inquiry.answers_with(kept)
    return answers.log_prob(inquiry.best).exp().cpu()


def kept_units(importance: Tensor, at_least: int) -> Tensor:
    """[direction × fraction, unit]: the most important go first, or come back first."""
    rank, count = importance.argsort(descending=True, stable=True).argsort(), len(importance)
    cuts = (torch.tensor(FRACTIONS) * count).round()[:, None]
    return torch.cat(
        [rank >= cuts.clamp(max=count - at_least), rank < cuts.clamp(min=at_least)]
    ).float()


class Faithfulness:
    """Collects the measurements of one question after another."""

    def __init__(self, predictor: Predictor) -> None:
        self.untrained = [
            Predictor(untrained(predictor.network, seed), predictor.listed.labels)
            for seed in (1, 2)
        ]
        self.generator = torch.Generator().manual_seed(0)
        self.videos: list[int] = []
        self.errors: list[float] = []
        self.paths: dict[tuple[str, str], list[Tensor]] = defaultdict(list)
        self.likeness: dict[str, list[tuple[float, float, int]]] = defaultdict(list)

    def measure(self, inquiry: Inquiry, video: int) -> None:
        gradients = integrated_gradients(inquiry, inquiry.best)
        self.videos.append(video)
        self.errors.append(gradients.convergence_error / max(abs(gradients.score_difference), 1e-9))
        attention = attention_of(inquiry)
        attribution = attribution_of(inquiry, gradients, shapley_values(inquiry, inquiry.best)[0])
        for unit in ("clips", "words"):
            shares = attribution[unit]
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

        first, second = (maps_of(replace(inquiry, predictor=each)) for each in self.untrained)
        for name, trained in maps_of(inquiry).items():
            own, control = (rank_correlation(each, first[name]) for each in (trained, second[name]))
            if own is not None and control is not None:
                self.likeness[name].append((own, control, video))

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
                yield compared(f"{direction}, {unit}", method, areas.pop(first), areas, self.videos)
        for name, rows in self.likeness.items():
            method = (
                "Rank correlation with the map of an untrained network. Where it is as high as "
                "between two untrained networks, training made none of the map."
            )
            own, control, videos = np.array(rows).T
            controls = {"two untrained networks": control}
            yield compared(
                f"random weights, {name}", method, own, controls, videos, 0.0, ".2f", shares=False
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
