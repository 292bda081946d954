"""What the answer depends on, measured apart from the model's own attention."""

import torch
from torch import Tensor

from cmqr.explain.describing import listed
from cmqr.explain.explanation import Attribution, IntegratedGradients
from cmqr.explain.occlusion import Paint, best_scene, occlude
from cmqr.explain.probe import Probe
from cmqr.explain.shapley import shapley_values
from cmqr.explain.trust import assess


def judge(probe: Probe, answer: str | None = None, paint: Paint | None = None) -> Attribution:
    """The verdict on any candidate answer, or on the best, with its evidence and Shapley values.

    A model with no gradients gets its evidence, and its words' shares, from occlusion.
    """
    answer = probe.candidate(answer)
    shapley, errors = shapley_values(probe, answer)
    occlusion, marked, best = None, probe.evidence(answer), None
    if not probe.has_gradients:
        best = best_scene(probe, answer, shapley)
        occlusion, marked = occlude(probe, answer, best, paint)
    return Attribution(
        answer=answer,
        integrated_gradients=None,
        occlusion=occlusion,
        shapley=listed(shapley),
        shapley_error=None if errors is None else listed(errors),
        evidence=None if marked is None else listed(marked),
        trust=assess(probe, answer, best),
    )


def attribute(probe: Probe, judged: Attribution) -> Attribution:
    """Adds Integrated Gradients, and how far the model's attention agrees with them."""
    if not probe.has_gradients:
        return judged
    gradients = probe.gradients(judged.answer)
    shares = attribution_of(probe, gradients, torch.tensor(judged.shapley, dtype=torch.float64))
    agreement = {
        unit: rank_correlation(each, shares[unit]) for unit, each in probe.attention().items()
    }
    trust = judged.trust.model_copy(update={"agreement": agreement})
    return judged.model_copy(update={"integrated_gradients": gradients, "trust": trust})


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


def attribution_of(
    probe: Probe, gradients: IntegratedGradients, shapley: Tensor
) -> dict[str, Tensor]:
    shares = {"clips": shapley, "words": torch.tensor(gradients.words)[probe.kept_words]}
    return shares | (
        {"regions": torch.tensor(gradients.regions).flatten()} if gradients.regions else {}
    )
