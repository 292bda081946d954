"""Suggests a cause for each error, from tests that run in a fixed order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cmqr.evaluation.scene_search import Search, search_case
from cmqr.evaluation.synonyms import near_synonyms
from cmqr.explain.explainer import Explainer
from cmqr.progress import Progress, silent
from cmqr.video import Source

OUTSIDE = "outside the vocabulary"
SYNONYM = "near-synonym"
IGNORED = "video ignored"
WRONG_SCENE = "wrong scene"
RIGHT_SCENE = "right scene, wrong answer"
MEANINGS = {
    OUTSIDE: "The right answer is not in the model's list.",
    SYNONYM: "The prediction is another word for the right answer.",
    IGNORED: "It gives the same wrong answer with no video.",
    WRONG_SCENE: "Another choice of clips gives the right answer.",
    RIGHT_SCENE: "No choice of clips gives the right answer.",
}


@dataclass(frozen=True)
class Cause:
    name: str
    clips: list[int] | None = None
    """For a wrong scene, the choice that makes the right answer likeliest."""
    by_luck: bool | None = None
    """Whether some scene gives a wrong answer that was as likely as the right one."""


def find_cause(case: Any, search: Callable[[Any], Search | None]) -> Cause:
    if case.task == "open" and case.answer_rank == 0:
        return Cause(OUTSIDE)
    if near_synonyms(case.prediction, case.answer):
        return Cause(SYNONYM)
    if case.prediction == case.no_video_prediction:
        return Cause(IGNORED)
    found = search(case)
    if found is None:
        return Cause(OUTSIDE)
    return Cause(WRONG_SCENE if found.clips else RIGHT_SCENE, found.clips, found.by_luck)


def find_causes(
    model: Explainer,
    cases: pd.DataFrame,
    source_of: Callable[[Any], Source],
    progress: Progress = silent,
) -> dict[str, Cause]:
    """The cause of each error, by its case's key."""
    errors, causes = cases[cases.correct == 0].sort_values("content"), {}

    def search(case: Any) -> Search | None:
        return search_case(model, source_of(case), case.question, case.options, [case.answer])

    for done, case in enumerate(errors.itertuples(), 1):
        causes[case.case] = find_cause(case, search)
        progress("Testing errors", done, len(errors))
    return causes


def count_causes(cases: pd.DataFrame, causes: dict[str, Cause]) -> dict[str, Any]:
    """Each cause's count, and the scene search's rate for the right and for a matched answer."""
    found = [causes[case] for case in cases.case[cases.correct == 0] if case in causes]
    matched = [cause for cause in found if cause.by_luck is not None]
    return {
        "counts": [
            {"name": name, "meaning": meaning, "count": sum(cause.name == name for cause in found)}
            for name, meaning in MEANINGS.items()
        ],
        "searched": len(matched),
        "right_answer_rate": sum(c.name == WRONG_SCENE for c in matched) / len(matched)
        if matched
        else None,
        "matched_wrong_answer_rate": sum(bool(c.by_luck) for c in matched) / len(matched)
        if matched
        else None,
    }
