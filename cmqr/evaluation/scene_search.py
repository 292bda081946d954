"""Whether some other choice of clips would have given a right answer, as plain values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from cmqr.explain.explainer import Explainer
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.trust import as_masks, scenes_of
from cmqr.text import normalise_answer
from cmqr.video import Source

MOST_SCENES = 512
"""Of each size."""


@dataclass(frozen=True)
class Search:
    pinned: bool
    """Whether each choice was pinned as the causal scene. If not, the other clips were removed."""
    clips: list[int] | None
    """Of the choices that give a right answer, the one that makes it likeliest."""
    by_luck: bool | None
    """Whether some choice gives a wrong answer that was as likely as a right one."""


def search_case(
    model: Explainer, source: Source, question: str, options: Sequence[str], answers: Sequence[str]
) -> Search | None:
    """None if the model cannot give any of the accepted `answers`."""
    return search_scenes(model.ask(source, question, options).inquiry, answers)


def search_scenes(inquiry: Inquiry, answers: Sequence[str]) -> Search | None:
    config = inquiry.network.config
    most = min(config.k, inquiry.clips)
    sizes = range(1 if config.scene_share else most, most + 1)
    scenes = [each for size in sizes for each in scenes_of(inquiry.present, size, MOST_SCENES)]
    masks = as_masks(scenes, inquiry.clips)
    found = inquiry.answers_from(masks) if config.selection else inquiry.answers_with(masks)
    best = [normalise_answer(each) for each in found.best]
    working = [row for row, answer in enumerate(best) if answer in answers]
    offered = [each for each in answers if inquiry.prediction.answers.shown_as(each)]
    if not working and not offered:
        return None
    decoys, confidence = _decoys(inquiry, offered), found.confidence.tolist()
    return Search(
        pinned=bool(config.selection),
        clips=list(scenes[max(working, key=confidence.__getitem__)]) if working else None,
        by_luck=not decoys.isdisjoint(best) if offered and len(decoys) == len(offered) else None,
    )


def _decoys(inquiry: Inquiry, right: list[str]) -> set[str]:
    """For each right answer, the wrong one that is nearest to it in probability."""
    usual = inquiry.prediction.answers[:1]
    taken = {usual.shown_as(each) for each in (*right, inquiry.best)}
    wrong = {text: p for text, p in usual.top(0, usual.columns.shape[1]) if text not in taken}
    decoys: set[str] = set()
    for answer in right[: len(wrong)]:
        wanted = float(usual.log_prob(answer))
        nearest = min(wrong, key=lambda text: abs(math.log(wrong[text] + 1e-300) - wanted))
        decoys.add(normalise_answer(nearest))
        del wrong[nearest]
    return decoys
