"""What the answer depends on, measured apart from the model's own attention."""

import math
from dataclasses import replace

import torch
from captum.attr import IntegratedGradients as CaptumGradients
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.explanation import Attribution, IntegratedGradients
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.trust import assess
from cmqr.explain.views import by_word, listed
from cmqr.features.records import Features

BASELINE = "the average training clip and the average training word, with the selection held fixed"
STEPS = (24, 96)
GOOD_ENOUGH = 0.03
STEPS_AT_ONCE = 24


def shapley_values(inquiry: Inquiry, answer: int) -> Float[Tensor, " clip"]:
    """Exact. A subset's value is log p(answer) with the other clips removed."""
    masks, log_probs = inquiry.subsets
    clips, sizes = inquiry.clips, masks.sum(1, keepdim=True).long()
    # The share of orderings in which a clip comes straight after a given set of s others.
    share = torch.tensor(
        [1 / (clips * math.comb(clips - 1, s)) for s in range(clips)] + [0.0], dtype=torch.float64
    )
    weights = torch.where(masks > 0, share[sizes - 1], -share[sizes])
    return log_probs[:, answer].double() @ weights


class Path:
    """The line from the baseline to the input, with a gate for each word, clip and region.

    A gate scales its vectors' distance from the mean, so its attribution is the sum of theirs.
    """

    def __init__(self, inquiry: Inquiry, answer: int) -> None:
        self.inquiry, self.answer = inquiry, answer
        regions = inquiry.features.regions
        self.regions = (
            0 if regions is None or not inquiry.trace.whole.coattention else regions.shape[2]
        )
        self.sizes = [1, len(inquiry.kept_words), inquiry.clips, inquiry.clips * self.regions]
        selection = inquiry.trace.selection
        self.controls = replace(
            inquiry.controls, selection=selection.mask[:1] if selection else None
        )

    def __call__(self, gates: Float[Tensor, "step gate"]) -> Float[Tensor, " step"]:
        inquiry = self.inquiry
        sentence, words, clips, regions = gates.split(self.sizes, dim=1)

        def moved(name: str, part: Tensor, gate: Tensor) -> Tensor:
            mean = inquiry.network.centring(name).mean
            return torch.addcmul(
                mean, part - mean, gate.reshape(*gate.shape, *[1] * (part.ndim - gate.ndim))
            )

        parts = inquiry.features.parts()
        gate_of = dict.fromkeys(parts, clips)
        if self.regions:
            gate_of["regions"] = regions.unflatten(1, (inquiry.clips, -1))
        features = Features(**{name: moved(name, parts[name], gate_of[name]) for name in parts})
        text = replace(
            inquiry.text,
            words=moved("words", inquiry.text.words, words),
            sentence=moved("sentence", inquiry.text.sentence, sentence),
            present=inquiry.text.present.expand(len(gates), -1),
        )
        trace = inquiry.network.forward(features, text, inquiry.candidates, self.controls)
        return trace.log_probs[:, self.answer]


def integrated_gradients(
    inquiry: Inquiry, answer: int, at_once: int = STEPS_AT_ONCE
) -> IntegratedGradients:
    """Takes more steps if the first few leave too large an error."""
    path = Path(inquiry, answer)
    ones = torch.ones(1, sum(path.sizes), device=inquiry.device)
    with torch.no_grad():
        at_input, at_baseline = path(torch.cat([ones, 0 * ones])).tolist()
    difference = at_input - at_baseline
    for steps in STEPS:
        shares = CaptumGradients(path).attribute(
            ones, 0 * ones, n_steps=steps, internal_batch_size=at_once
        )
        error = abs(float(shares.sum()) - difference)
        if error <= GOOD_ENOUGH * abs(difference):
            break
    sentence, words, clips, regions = shares[0].split(path.sizes)
    side = math.isqrt(path.regions)
    regions = regions.view(inquiry.clips, side, side)
    return IntegratedGradients(
        baseline=BASELINE,
        words=listed(by_word(inquiry, words)),
        whole_question=listed(sentence[0]),
        clips=listed(clips + regions.sum((1, 2))),
        regions=listed(regions) if side else None,
        score_difference=difference,
        convergence_error=error,
        steps=steps,
    )


def attribute(inquiry: Inquiry, answer: str | None = None) -> Attribution:
    """Attributes any candidate answer; the best, if none is named."""
    number = inquiry.candidate(answer)
    gradients, shapley = integrated_gradients(inquiry, number), shapley_values(inquiry, number)
    return Attribution(
        answer=inquiry.labels[number],
        integrated_gradients=gradients,
        shapley=listed(shapley),
        trust=assess(inquiry, number, gradients, shapley),
    )
