"""Lesson 6: noise, temperature and the straight-through gradient, on the selector's real scores."""

from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.inference.checkpoint import DEFAULT
from cmqr.model.selector import gumbel_noise, top_k
from viz.course.lesson import (
    STEP,
    Lesson,
    Models,
    Outcome,
    Prediction,
    Reply,
    Setting,
    Settings,
    steps,
)
from viz.course.pictures import shrunk
from viz.course.reel import QUESTION, ask_reel
from viz.course.working import Working, factor, number

DRAWS = 2000
HOT = 5


@dataclass(frozen=True, eq=False)
class Draws:
    """The same seeded noise serves every setting, so that only the setting makes a difference."""

    logits: Float[Tensor, " clip"]
    gumbel: Float[Tensor, "draw clip"]

    @classmethod
    def of(cls, models: Models) -> Draws:
        logits = ask_reel(models).probe.logits.cpu().double().log_softmax(0)
        return cls(logits, gumbel_noise((DRAWS, len(logits)), torch.Generator().manual_seed(0)))

    def noisy(self, noise: float) -> Float[Tensor, "draw clip"]:
        return self.logits + noise * self.gumbel

    def picks(self, noise: float, temperature: float, k: int) -> Float[Tensor, "draw clip"]:
        return top_k(self.noisy(noise) / temperature, torch.ones(len(self.logits)), k)


def _working(draws: Draws, settings: Settings, soft: list[float], gradient: float) -> Working:
    noise, temperature, k, draw = settings.values()
    work, noisy = Working(), draws.noisy(noise)[draw - 1]
    order = noisy.argsort(descending=True, stable=True).tolist()
    top, i = order[0], order[0] + 1
    logit, gumbel = float(draws.logits[top]), float(draws.gumbel[draw - 1, top])
    work.step(
        f"Add this draw's noise to each logit. For clip {i}:",
        rf"x_{i} = \ell_{i} + n\,g_{i}",
        rf"= {number(logit)} + {noise} \times {factor(gumbel)}"
        rf" = \mathbf{{{number(float(noisy[top]))}}}",
    )
    work.step(
        f"Sort the clips, and pick the first {k}, in bold. The temperature takes no part.",
        r" \ge ".join(
            rf"\boldsymbol{{x_{clip + 1}}}" if place < k else f"x_{clip + 1}"
            for place, clip in enumerate(order)
        ),
    )
    parts = ((noisy - noisy[top]) / temperature).exp()
    work.step(
        f"For the soft weights, divide each gap to clip {i} by the temperature, raise e to it, "
        "and add.",
        rf"T = \textstyle\sum_j e^{{(x_j - x_{i})/{temperature}}}",
        f"= {' + '.join(map(number, parts.tolist()))} = \\mathbf{{{number(float(parts.sum()))}}}",
    )
    work.step(
        f"Clip {i}'s soft weight is its share of that total.",
        rf"y_{i} = 1 / {number(float(parts.sum()))} = \mathbf{{{number(soft[top])}}}",
    )
    work.step(
        "Its pick borrows the gradient of that soft weight.",
        rf"\partial y_{i} / \partial \ell_{i} = y_{i}\,(1 - y_{i}) / \tau",
        rf"= {number(soft[top])} \times {number(1 - soft[top])} / {temperature}"
        rf" = \mathbf{{{number(gradient)}}}",
    )
    return work


def _result(models: Models, settings: Settings) -> Reply:
    noise, temperature, k, draw = settings.values()
    draws = Draws.of(models)
    picks, noisy = draws.picks(noise, temperature, k), draws.noisy(noise)[draw - 1]
    soft, top = (noisy / temperature).softmax(0), int(noisy.argmax())
    gradient = soft[top] * (torch.eye(len(soft))[top] - soft) / temperature
    columns = {
        "score": draws.logits.exp(),
        "logit": draws.logits,
        "noisy": noisy,
        "picked": picks[draw - 1].bool(),
        "soft": soft,
        "often": picks.mean(0),
        "gradient": gradient,
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    picked = ", ".join(str(clip + 1) for clip in picks[draw - 1].nonzero()[:, 0].tolist())
    return {
        "clips": [dict(zip(columns, row, strict=True)) for row in rows],
        "top": top,
        "working": _working(draws, settings, soft.tolist(), float(gradient[top])).reply(),
        "summary": f"This draw picks clip{'s' * (k > 1)} {picked}, and its largest soft weight is "
        f"{soft[top]:.0%}. In {DRAWS} draws, the clips are picked from {picks.mean(0).min():.0%} "
        f"to {picks.mean(0).max():.0%} of the time.",
    }


def _given(models: Models) -> Reply:
    pictures = models(DEFAULT).watch(ask_reel(models).source).pictures
    return {"question": QUESTION, "draws": DRAWS, "pictures": list(map(shrunk, pictures))}


def _heated(models: Models) -> Outcome:
    draws = Draws.of(models)
    changed = int((draws.picks(1, 1, 3) != draws.picks(1, HOT, 3)).any(1).sum())
    before, after = ((draws.noisy(1)[0] / each).softmax(0).max() for each in (1, HOT))
    return Outcome(
        0 if changed else 1,
        f"They changed in {changed} of {DRAWS} draws, since dividing keeps the order. Only the "
        f"soft weights flatten: in the first draw, the largest goes from {before:.0%} to "
        f"{after:.0%}.",
    )


LESSON = Lesson(
    "gumbel",
    "Gumbel-softmax",
    {
        "noise": Setting("Noise n", 1, steps(0, 4, 0.1), (0, 0.5, 1, 2, 4)),
        "temperature": Setting("Temperature τ", 1, steps(0.1, HOT, 0.1), (0.2, 1, HOT)),
        "k": Setting("Clips to pick, k", 3, steps(1, 8), (1, 2, 3)),
        "draw": Setting("Draw", 1, steps(1, 100), steps(1, 4)),
        "step": STEP,
    },
    _result,
    Prediction(
        f"Keep the noise as it is, and raise the temperature from 1 to {HOT}. "
        "What happens to the picks?",
        ("They get more random", "They stay the same"),
        _heated,
        {"temperature": HOT},
    ),
    _given,
    runs_models=True,
)
