"""A network's tests that take one answer at a time: deletion, convergence, random weights."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from cmqr.adapters.network.probe import NetworkProbe
from cmqr.audit.deletion import Deletion
from cmqr.audit.findings import Finding, compared
from cmqr.evaluation.intervals import resampled_median
from cmqr.explain.attribution import attribution_of, rank_correlation
from cmqr.explain.shapley import shapley_values
from cmqr.inference.predictor import Predictor
from cmqr.model import Network, build


def untrained(network: Network, seed: int) -> Network:
    """A fresh network. It gets the buffers, which are statistics of the backbones, and no more."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        fresh = build(network.config, network.shapes)
    fresh.load_state_dict(dict(network.named_buffers()), strict=False)
    return fresh.to(network.temperature.device).eval().requires_grad_(False)


def maps_of(probe: NetworkProbe) -> dict[str, Tensor]:
    trace, maps = probe.unread(), {}
    if trace.selection is not None:
        maps["clip scores"] = trace.selection.scores[0]
    for layer in trace.whole.coattention[-1:]:
        if layer.word_to_region is not None:
            maps["co-attention"] = layer.word_to_region[0].mean((0, 1))
    for weights in list(trace.whole.front_door.values())[:1]:
        maps |= {"LGCAM local": weights.local[0].sum(1), "LGCAM global": weights.global_[0].sum(1)}
    return maps


class Faithfulness:
    """Collects the measurements of one question after another."""

    def __init__(self, predictor: Predictor) -> None:
        self.untrained = [
            Predictor(untrained(predictor.network, seed), predictor.listed.labels)
            for seed in (1, 2)
        ]
        self.deletion = Deletion()
        self.videos: list[int] = []
        self.errors: list[float] = []
        self.likeness: dict[str, list[tuple[float, float, int]]] = defaultdict(list)

    def measure(self, probe: NetworkProbe, video: int) -> None:
        gradients = probe.gradients(probe.best)
        self.videos.append(video)
        self.errors.append(gradients.convergence_error / max(abs(gradients.score_difference), 1e-9))
        shapley = shapley_values(probe, probe.best)[0]
        self.deletion.measure(probe, attribution_of(probe, gradients, shapley), video)

        first, second = (maps_of(replace(probe, predictor=each)) for each in self.untrained)
        for name, trained in maps_of(probe).items():
            own, control = (rank_correlation(each, first[name]) for each in (trained, second[name]))
            if own is not None and control is not None:
                self.likeness[name].append((own, control, video))

    def findings(self) -> Iterator[Finding]:
        count = len(self.videos)
        yield from self.deletion.findings()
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
