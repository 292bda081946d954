"""Whether some other choice of clips would have given a right answer, as plain values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cmqr.evaluation.scoring import Scoring, is_right
from cmqr.explain.explainer import Explainer
from cmqr.explain.probe import Probe
from cmqr.explain.trust import as_masks, scenes_of
from cmqr.support.text import normalise_answer
from cmqr.video import Source


@dataclass(frozen=True)
class SceneSearch:
    pinned: bool
    """Whether each choice was pinned as the causal scene. If not, the other clips were removed."""
    clips: list[int] | None
    """Of the choices that give a right answer, the one that makes it likeliest."""
    by_luck: bool | None
    """Whether some choice gives a wrong answer that was as likely as a right one."""


def search_case(
    model: Explainer, source: Source, case: Any, scoring: Scoring = "exact"
) -> SceneSearch | None:
    """None if the model cannot give any of the case's accepted answers."""
    probe = model.ask(source, case.question, case.options).probe
    return search_scenes(probe, case.answers, case.options, scoring)


def search_scenes(
    probe: Probe, answers: Sequence[str], options: Sequence[str] = (), scoring: Scoring = "exact"
) -> SceneSearch | None:
    most, pinned = probe.budget.scenes, probe.scene is not None
    scenes = [each for size in probe.scene_sizes for each in scenes_of(probe.present, size, most)]
    masks = as_masks(scenes, probe.clips)
    found = probe.answers_from(masks) if pinned else probe.answers_with(masks)
    best = [normalise_answer(each) for each in found.best]
    working = [
        row for row, answer in enumerate(best) if is_right(answer, answers, options, scoring)
    ]
    offered = [each for each in answers if probe.answers.shown_as(each)]
    if not working and not any(map(probe.offered, answers)):
        return None
    decoys, confidence = _decoys(probe, offered), found.confidence.tolist()
    return SceneSearch(
        pinned=pinned,
        clips=list(scenes[max(working, key=confidence.__getitem__)]) if working else None,
        by_luck=not decoys.isdisjoint(best) if offered and len(decoys) == len(offered) else None,
    )


def _decoys(probe: Probe, right: list[str]) -> set[str]:
    """For each right answer, the wrong one that is nearest to it in probability."""
    usual = probe.answers[:1]
    taken = {usual.shown_as(each) for each in (*right, probe.best)}
    wrong = {text: p for text, p in usual.top(0, usual.columns.shape[1]) if text not in taken}
    decoys: set[str] = set()
    for answer in right[: len(wrong)]:
        wanted = float(usual.log_prob(answer))
        nearest = min(wrong, key=lambda text: abs(math.log(wrong[text] + 1e-300) - wanted))
        decoys.add(normalise_answer(nearest))
        del wrong[nearest]
    return decoys
