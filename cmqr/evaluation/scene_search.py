"""Whether some other choice of clips would have given a right answer, as plain values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import torch

from cmqr.errors import CmqrError
from cmqr.explain.explainer import Explainer
from cmqr.explain.inquiry import Inquiry
from cmqr.video import Source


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
    right = []
    for answer in answers:
        with suppress(CmqrError):
            right.append(inquiry.candidate(answer))
    if not right:
        return None
    config = inquiry.network.config
    scenes = list(combinations(range(inquiry.clips), min(config.k, inquiry.clips)))
    masks = (
        torch.zeros(len(scenes), inquiry.clips)
        .scatter(1, torch.tensor(scenes), 1)
        .to(inquiry.device)
    )
    trace = inquiry.run(selection=masks) if config.selection else inquiry.run(clips=masks)
    likeliest, winners = (each.tolist() for each in trace.log_probs.max(-1))
    working = [scene for scene, winner in enumerate(winners) if winner in right]
    decoys = _decoys(inquiry, right)
    return Search(
        pinned=bool(config.selection),
        clips=list(scenes[max(working, key=likeliest.__getitem__)]) if working else None,
        by_luck=not decoys.isdisjoint(winners) if len(decoys) == len(right) else None,
    )


def _decoys(inquiry: Inquiry, right: list[int]) -> set[int]:
    """For each right answer, the wrong one that is nearest to it in probability."""
    usual = inquiry.trace.log_probs[0].tolist()
    wrong = {i for i, label in enumerate(inquiry.labels) if label} - {*right, inquiry.best}
    decoys: set[int] = set()
    for answer in right[: len(wrong)]:
        decoys.add(min((abs(usual[i] - usual[answer]), i) for i in wrong - decoys)[1])
    return decoys
