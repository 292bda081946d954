"""The least that would flip an answer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from math import comb

from cmqr.answers.distribution import Answers
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.describing import best_answers
from cmqr.explain.explanation import Answer, Record
from cmqr.explain.intervention import Intervention
from cmqr.explain.trust import as_masks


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


def smallest_change(
    point: Datapoint, intervene: Callable[[Datapoint, Intervention], Datapoint]
) -> SmallestChange:
    """Of equally small removals, the one that leaves the old answer least likely.

    Removals are sifted in batches. The one that is offered has then been carried out, on top of
    the interventions already made, and its answer is the one that this gave.
    """
    probe, do = point.probe, point.intervention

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
            for removed in _flipping(probe.best, removals, sift(removals)):
                more = replace(do, **{part: [*getattr(do, part), *removed]})  # type: ignore[arg-type]
                after = intervene(point.before or point, more).probe.answers
                if not after.gives(probe.best)[0]:
                    return Flip(removed=list(removed), answer=best_answers(after, 0)[0]), size
        return None, searched

    present, kept = probe.present.nonzero()[:, 0].tolist(), probe.kept_words
    clips, clips_searched = search(
        "drop_clips",
        present,
        range(1, len(present) + 1),
        probe.budget.removals,
        lambda removals: probe.answers_with(1 - as_masks(removals, probe.clips)),
    )
    words, words_searched = search(
        "mask_words",
        kept,
        range(1, len(kept)),
        probe.budget.rewordings,
        lambda removals: probe.answers_to([[i for i in kept if i not in r] for r in removals]),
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
