"""When the model does not stand by its answer. One rule serves an explanation and a data set."""

from dataclasses import dataclass
from typing import Literal

from jaxtyping import Float
from torch import Tensor

from cmqr.answers.distribution import Answers

Kind = Literal["absent", "unsure", "guess"]

UNSURE_BELOW = 0.6
"""For a calibrated model, the answers above this are right about five times in six."""
LEAST_GAIN = 0.05
ABSENT_ABOVE = 0.7
"""On the validation videos this cautions 87% of absent things, and 9% of shown ones."""


@dataclass(frozen=True)
class Doubts:
    """The figures behind one answer's cautions."""

    probability: float
    no_video: float
    """The same answer's probability with no video."""
    same_without_video: bool
    absent: float | None
    """The probability that the question presumes something that is not there."""
    absent_word: int | None

    @property
    def kinds(self) -> tuple[Kind, ...]:
        found: dict[Kind, bool] = {
            "absent": (self.absent or 0) > ABSENT_ABOVE,
            "unsure": self.probability < UNSURE_BELOW,
            "guess": self.same_without_video and self.probability - self.no_video < LEAST_GAIN,
        }
        return tuple(kind for kind, raised in found.items() if raised)


def absence(words: Float[Tensor, "batch word"]) -> Float[Tensor, " batch"]:
    """From each word's log-odds of being absent to the question's probability."""
    return words.logsumexp(1).sigmoid()


def doubts(
    seeing: Answers, blind: Answers, missing: Float[Tensor, "batch word"] | None
) -> list[Doubts]:
    """For each row of `seeing`. `blind` answers the same questions with no video, and `missing`
    begins with their words' log-odds of being absent, where the model has them."""
    best = seeing.best
    absent, words = [None] * len(best), [None] * len(best)
    if missing is not None:
        by_word = missing[: len(best)]
        absent, words = absence(by_word).tolist(), by_word.argmax(1).tolist()
    figures = seeing.confidence.tolist(), blind.log_prob(best).exp().tolist(), blind.gives(best)
    return [Doubts(*row) for row in zip(*figures, absent, words, strict=True)]
