"""What the answer depends on, measured apart from the model's own attention."""

import torch
from torch import Tensor

from cmqr.explain.explanation import Attribution, IntegratedGradients
from cmqr.explain.gradients import evidence, integrated_gradients
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.shapley import shapley_values
from cmqr.explain.trust import assess
from cmqr.explain.views import listed


def attribute(inquiry: Inquiry, answer: str | None = None) -> Attribution:
    """Attributes any candidate answer; the best, if none is named."""
    answer = inquiry.candidate(answer)
    gradients, (shapley, errors) = (
        integrated_gradients(inquiry, answer),
        shapley_values(inquiry, answer),
    )
    attribution = attribution_of(inquiry, gradients, shapley)
    agreement = {
        unit: rank_correlation(each, attribution[unit])
        for unit, each in attention_of(inquiry).items()
    }
    marked = evidence(inquiry, answer)
    return Attribution(
        answer=answer,
        integrated_gradients=gradients,
        shapley=listed(shapley),
        shapley_error=None if errors is None else listed(errors),
        evidence=None if marked is None else listed(marked),
        trust=assess(inquiry, answer, agreement),
    )


def rank_correlation(first: Tensor, second: Tensor) -> float | None:
    """Spearman's. None where either side is flat, as there is then no order to compare."""
    sides = [side.detach().cpu().double().flatten().round(decimals=6) for side in (first, second)]
    ranks = []
    for side in sides:
        _, place, ties = side.unique(return_inverse=True, return_counts=True)
        if len(ties) < 2:
            return None
        ranks.append((ties.cumsum(0) - ties / 2)[place])
    return round(float(torch.corrcoef(torch.stack(ranks))[0, 1]), 4)


def attention_of(inquiry: Inquiry) -> dict[str, Tensor]:
    """The model's own weight for each clip, region and unmasked word, where it has one."""
    trace, weights = inquiry.trace, {}
    if trace.selection is not None:
        weights["clips"] = inquiry.shown(trace.selection.scores[0])
    for maps in trace.whole.coattention[-1:]:
        if maps.word_to_region is not None:
            by_clip = maps.word_to_region[0].mean((0, 1)).view(inquiry.features.motion.shape[1], -1)
            weights["regions"] = inquiry.shown(by_clip).flatten()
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
