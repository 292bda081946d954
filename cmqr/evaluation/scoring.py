"""When a prediction counts as right: exactly, or leniently for models that write sentences."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from cmqr.answers.forms import base_form
from cmqr.support.text import normalise_answer, split_words

Scoring = Literal["exact", "lenient"]

RULES: dict[Scoring, str] = {
    "exact": "Scoring is exact: a prediction must be an accepted answer, "
    "but for its letter case and a full stop.",
    "lenient": "Scoring is lenient: a prediction may hold an accepted answer, in any of its forms, "
    "among other words.",
}
ARTICLES = {"a", "an", "the"}
DENIALS = re.compile(r"not?|never|neither|nor|without|cannot|\w+n't")
DENIES_WITHIN = 2
LETTER = re.compile(
    r"(?i:\b(?:answer|option|choice)(?: is)?):? \(?([A-T])\b(?! [a-z])|^\(([A-T])\)"
)


def is_right(
    prediction: str, answers: Sequence[str], options: Sequence[str], scoring: Scoring
) -> bool:
    if normalise_answer(prediction) in answers:
        return True
    if scoring == "exact":
        return False
    if options:
        return (chosen := _option_in(prediction, options)) is not None and chosen in answers
    return any(_says(prediction, answer) for answer in answers)


@lru_cache(maxsize=2**16)
def _stems(text: str) -> tuple[str, ...]:
    words = split_words(text)
    return tuple(map(base_form, [word for word in words if word not in ARTICLES] or words))


def _says(prediction: str, answer: str) -> bool:
    """Whether it holds the answer's words in a row, and neither denies them nor hedges."""
    said, wanted = _stems(prediction), _stems(answer)
    if wanted in (("yes",), ("no",)):
        return next((word for word in said if word in ("yes", "no")), None) == wanted[0]
    if answer.isdecimal():
        return {word for word in said if word.isdecimal()} == {answer}
    return bool(wanted) and any(
        said[start:end] == wanted
        and not any(map(DENIALS.fullmatch, said[max(start - DENIES_WITHIN, 0) : start]))
        and "or" not in (*said[max(start - 1, 0) : start], *said[end : end + 1])
        for start, end in enumerate(range(len(wanted), len(said) + 1))
    )


def _option_in(prediction: str, options: Sequence[str]) -> str | None:
    """The one option that it names, by letter or by text. Naming several chooses none."""
    if letter := LETTER.search(prediction):
        place = ord(letter[1] or letter[2]) - ord("A")
        return normalise_answer(options[place]) if place < len(options) else None
    named = {each for each in map(normalise_answer, options) if _says(prediction, each)}
    longest = [each for each in named if not any(_says(other, each) for other in named - {each})]
    return longest[0] if len(longest) == 1 else None
