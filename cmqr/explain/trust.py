"""Tests one answer's pictures against what really moves the answer."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor

from cmqr.explain.explanation import IntegratedGradients, Trust
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.wording import CLOSE, percent

Level = Literal["holds", "partly", "fails", "no-effect"]

BEATS_RANDOM = 2.0
AGREES = 0.3


def rank_correlation(first: Tensor, second: Tensor) -> float | None:
    """Spearman's. None where either side is flat, as there is then no order to compare."""
    from scipy.stats import rankdata

    sides = [side.detach().cpu().double().flatten().numpy().round(6) for side in (first, second)]
    if any(len(side) < 2 or np.ptp(side) == 0 for side in sides):
        return None
    return round(float(np.corrcoef(*map(rankdata, sides))[0, 1]), 4)


def attention_of(inquiry: Inquiry) -> dict[str, Tensor]:
    """The model's own weight for each clip, region and unmasked word, where it has one."""
    trace, weights = inquiry.trace, {}
    if trace.selection is not None:
        weights["clips"] = trace.selection.scores[0]
    for maps in trace.whole.coattention[-1:]:
        if maps.word_to_region is not None:
            weights["regions"] = maps.word_to_region[0].mean((0, 1))
        if maps.region_to_word is not None:
            weights["words"] = maps.region_to_word[0].mean((0, 1))
    return {unit: each.cpu() for unit, each in weights.items()}


def attribution_of(
    inquiry: Inquiry, gradients: IntegratedGradients, shapley: Tensor
) -> dict[str, Tensor]:
    shares = {"clips": shapley, "words": torch.tensor(gradients.words)[inquiry.kept_words]}
    return shares | (
        {"regions": torch.tensor(gradients.regions).flatten()} if gradients.regions else {}
    )


def assess(inquiry: Inquiry, answer: int, gradients: IntegratedGradients, shapley: Tensor) -> Trust:
    masks, log_probs = inquiry.subsets
    probabilities, present = log_probs[:, answer].exp(), inquiry.present[0].cpu()
    full, blind = float(probabilities[-1]), float(probabilities[0])
    attribution = attribution_of(inquiry, gradients, shapley)
    agreement = {
        unit: rank_correlation(each, attribution[unit])
        for unit, each in attention_of(inquiry).items()
    }

    removed = only = random = None
    if (selection := inquiry.trace.selection) is not None:
        scene, inside = selection.mask[0].cpu(), (masks <= present).all(1)
        removed, only = (
            float(probabilities[(masks == m).all(1)]) for m in (present - scene, scene)
        )
        # The mean over every way to remove that many clips, so that it needs no luck.
        random = float(probabilities[inside & (masks.sum(1) == (present - scene).sum())].mean())
    level, verdict = _verdict(
        inquiry.labels[answer], full, blind, removed, random, agreement.get("clips")
    )
    return Trust(
        probability=full,
        no_video=blind,
        scene_removed=removed,
        scene_only=only,
        random_removed=random,
        agreement=agreement,
        level=level,
        verdict=verdict,
    )


def _verdict(
    answer: str,
    full: float,
    blind: float,
    removed: float | None,
    random: float | None,
    agreement: float | None,
) -> tuple[Level, str]:
    if full - blind < min(CLOSE, full / 2):
        return "no-effect", (
            f"No: “{answer}” gets {percent(blind)} with no video and {percent(full)} with it, "
            "so the pictures show where the model looked, and not why it said this."
        )
    if removed is None or random is None:
        return (
            "partly",
            f"The video supports “{answer}”, but this model selects no scene to put to the test.",
        )
    lost, by_luck = full - removed, full - random
    if lost < min(CLOSE, full / 4):
        return "partly", (
            f"Partly: the video supports “{answer}”, but the other clips would do as well, "
            f"since it keeps {percent(removed)} without the causal scene."
        )
    figures = (
        f"removing it takes “{answer}” from {percent(full)} to {percent(removed)}, "
        f"and random clips to {percent(random)}"
    )
    if lost < BEATS_RANDOM * by_luck:
        return "fails", f"No: the causal scene matters little more than any other clips; {figures}."
    if agreement is not None and agreement < AGREES:
        return (
            "partly",
            f"Partly: the causal scene matters, though the scores rank the clips badly; {figures}.",
        )
    return "holds", f"Yes: the answer rests on the causal scene; {figures}."
