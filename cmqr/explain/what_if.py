"""Two searches around one answer: what noise would pick, and the least that would flip it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb

import torch

from cmqr.answers import Answers
from cmqr.errors import CmqrError
from cmqr.explain.asked import Asked
from cmqr.explain.explanation import Answer, Record
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.intervention import Intervention
from cmqr.explain.shapley import MOST_EXACT
from cmqr.explain.trust import as_masks
from cmqr.explain.views import best_answers, listed
from cmqr.model.selector import gumbel_noise, top_k

DRAWS = 200
MOST_REWORDINGS = 150
MOST_REMOVALS = 2**MOST_EXACT


class Draws(Record):
    """`picks` is how often each clip was picked, and `answers` how often each answer followed."""

    count: int
    picks: list[float]
    answers: list[Answer]
    last: list[int]
    last_answer: str


class Flip(Record):
    removed: list[int]
    answer: Answer


class SmallestChange(Record):
    """None where nothing that was tried flips the answer."""

    clips: Flip | None
    words: Flip | None
    clips_searched: int
    words_searched: int
    """Every removal of up to this many was tried."""


def draw_scenes(inquiry: Inquiry, noise: float, seed: int, count: int = DRAWS) -> Draws:
    """Gumbel top-k, as in training, with the noise scaled: at 1 it samples from the scores."""
    selection, scene = inquiry.trace.selection, inquiry.scene
    if selection is None or scene is None:
        raise CmqrError("This model selects no causal scene, so there is nothing to draw.")
    jitter = noise * gumbel_noise((count, inquiry.clips), torch.Generator().manual_seed(seed))
    logits = inquiry.shown(selection.logits[0], mean=True).cpu()
    masks = top_k(logits + jitter, inquiry.present, int(scene.sum()))
    distinct, which = masks.unique(dim=0, return_inverse=True)
    key, followed = inquiry.answer_list.family_key, inquiry.answers_from(distinct).best
    names = {key(each): each for each in (*followed, inquiry.best)}
    best = [names[key(followed[row])] for row in which.tolist()]
    return Draws(
        count=count,
        picks=listed(masks.mean(0)),
        answers=[
            Answer(text=text, probability=n / count) for text, n in Counter(best).most_common(5)
        ],
        last=masks[-1].nonzero()[:, 0].tolist(),
        last_answer=best[-1],
    )


def smallest_change(
    asked: Asked, intervene: Callable[[Asked, Intervention], Asked]
) -> SmallestChange:
    """Of equally small removals, the one that leaves the old answer least likely.

    Removals are sifted in batches. The one that is offered has then been carried out, on top of
    the interventions already made, and its answer is the one that this gave.
    """
    inquiry, do = asked.inquiry, asked.intervention

    def search(
        part: str,
        units: list[int],
        sizes: range,
        most: int,
        sift: Callable[[list[tuple[int, ...]]], Answers],
    ) -> tuple[Flip | None, int]:
        searched = tried = 0
        for size in sizes:
            if (tried := tried + comb(len(units), size)) > most:
                break
            removals, searched = list(combinations(units, size)), size
            for removed in _flipping(inquiry.best, removals, sift(removals)):
                more = replace(do, **{part: [*getattr(do, part), *removed]})  # type: ignore[arg-type]
                after = intervene(asked.before or asked, more).inquiry.prediction.answers
                if not after.gives(inquiry.best)[0]:
                    return Flip(removed=list(removed), answer=best_answers(after, 0)[0]), size
        return None, searched

    present, kept = inquiry.present.nonzero()[:, 0].tolist(), inquiry.kept_words
    clips, clips_searched = search(
        "drop_clips",
        present,
        range(1, len(present) + 1),
        MOST_REMOVALS,
        lambda removals: inquiry.answers_with(1 - as_masks(removals, inquiry.clips)),
    )
    words, words_searched = search(
        "mask_words",
        kept,
        range(1, len(kept)),
        MOST_REWORDINGS,
        lambda removals: inquiry.run([[i for i in kept if i not in r] for r in removals]).answers,
    )
    return SmallestChange(
        clips=clips, words=words, clips_searched=clips_searched, words_searched=words_searched
    )


def _flipping(
    old: str, removals: Sequence[tuple[int, ...]], answers: Answers
) -> list[tuple[int, ...]]:
    left, same = answers.log_prob(old).tolist(), answers.gives(old)
    return [
        removals[row] for row in sorted(range(len(left)), key=left.__getitem__) if not same[row]
    ]
