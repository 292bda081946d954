"""One question with its truth and each model's answer: a row of a figure."""

from collections.abc import Sequence
from dataclasses import dataclass

from cmqr.explain.explanation import Explanation
from cmqr.support.errors import CmqrError
from cmqr.support.text import normalise_answer


@dataclass(frozen=True)
class ModelAnswer:
    model: str
    answer: str
    probability: float | None = None
    right: bool | None = None
    why: Explanation | None = None
    """None for a model of which only the predictions are here."""


@dataclass(frozen=True)
class Case:
    question: str
    truth: Sequence[str]
    """Every accepted answer. Empty if that is not known."""
    answers: Sequence[ModelAnswer]
    frames: Sequence[tuple[float, bytes]] = ()
    """Times and JPEGs, to show when no model has an explanation."""

    @classmethod
    def of(cls, *explanations: Explanation, truth: str | Sequence[str] | None = None) -> Case:
        """From one or more models' explanations of the same question."""
        if len({(why.video, why.question) for why in explanations}) != 1:
            raise CmqrError("The explanations in one row must be of one video and question.")
        accepted = [truth] if isinstance(truth, str) else list(truth or ())
        right = set(map(normalise_answer, accepted))
        answers = [
            ModelAnswer(
                why.checkpoint,
                why.answer,
                why.answers[0].probability,
                normalise_answer(why.answer) in right if right else None,
                why,
            )
            for why in explanations
        ]
        return cls(explanations[0].question, accepted, answers)
