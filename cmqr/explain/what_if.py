"""Two searches around one answer: what noise would pick, and the least that would flip it."""

from collections import Counter
from itertools import combinations
from math import comb

import torch

from cmqr.errors import CmqrError
from cmqr.explain.explanation import Answer, Record
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.views import listed
from cmqr.model.selector import gumbel_noise, top_k

DRAWS = 200
MOST_REWORDINGS = 150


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
    words_searched: int
    """Every removal of up to this many words was tried."""


def draw_scenes(inquiry: Inquiry, noise: float, seed: int, count: int = DRAWS) -> Draws:
    """Gumbel top-k, as in training, with the noise scaled: at 1 it samples from the scores."""
    selection = inquiry.trace.selection
    if selection is None:
        raise CmqrError("This model selects no causal scene, so there is nothing to draw.")
    jitter = noise * gumbel_noise((count, inquiry.clips), torch.Generator().manual_seed(seed))
    k = inquiry.controls.k or inquiry.network.config.k
    masks = top_k(selection.logits[:1].cpu() + jitter, inquiry.present.cpu(), k)
    distinct, which = masks.unique(dim=0, return_inverse=True)
    best = (
        inquiry.run(selection=distinct.to(inquiry.device))
        .log_probs.argmax(-1)
        .cpu()[which]
        .tolist()
    )
    return Draws(
        count=count,
        picks=listed(masks.mean(0)),
        answers=[
            Answer(text=inquiry.labels[i], probability=n / count)
            for i, n in Counter(best).most_common(5)
        ],
        last=masks[-1].nonzero()[:, 0].tolist(),
        last_answer=inquiry.labels[best[-1]],
    )


def smallest_change(inquiry: Inquiry) -> SmallestChange:
    """Of equally small removals, the one that leaves the old answer least likely."""
    masks, log_probs = inquiry.subsets
    removals = [((1 - mask) * inquiry.present[0].cpu()).nonzero()[:, 0].tolist() for mask in masks]
    clips = _best_flip(inquiry, removals, log_probs)

    kept, words, searched, tried = inquiry.kept_words, None, 0, 0
    for size in range(1, len(kept)):
        tried += comb(len(kept), size)
        if words is not None or tried > MOST_REWORDINGS:
            break
        removals = [list(each) for each in combinations(kept, size)]
        text = inquiry.encode([[i for i in kept if i not in removal] for removal in removals])
        words, searched = _best_flip(inquiry, removals, inquiry.run(text).log_probs.cpu()), size
    return SmallestChange(clips=clips, words=words, words_searched=searched)


def _best_flip(inquiry: Inquiry, removals: list[list[int]], log_probs: torch.Tensor) -> Flip | None:
    old, winners = inquiry.best, log_probs.argmax(-1).tolist()
    flipped = [row for row, winner in enumerate(winners) if winner != old and removals[row]]
    if not flipped:
        return None
    row = min(flipped, key=lambda row: (len(removals[row]), float(log_probs[row, old])))
    new = Answer(text=inquiry.labels[winners[row]], probability=listed(log_probs[row].max().exp()))
    return Flip(removed=removals[row], answer=new)
