"""The front door's averaging (CMQR eq. 5), carried out literally on any model's answers."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import torch
from jaxtyping import Float
from torch import Tensor

from cmqr.explain.datapoint import Datapoint
from cmqr.explain.editing import as_source
from cmqr.explain.explanation import Answer, Record
from cmqr.explain.intervention import Intervention, VideoLike
from cmqr.explain.probe import Probe
from cmqr.support.errors import CmqrError
from cmqr.support.progress import tracked
from cmqr.support.text import counted
from cmqr.video import Source

DONORS = 12
MOST_DONORS = 200
SHOWN = 3
"""How many of the best answers are compared, from before the averaging and from after it."""
ASSUMPTIONS = (
    "The video acts on the answer only through the kept clips.",
    "No hidden cause acts on the kept clips, except through the video.",
    "These clips could occur with the rest of any other video, and the model answers such a "
    "splice as the world would.",
    "The other videos are a fair sample of those that the model learned from.",
)

Intervene = Callable[[Datapoint, Intervention], Datapoint]


class Adjusted(Record):
    """One answer's probability: P(A | V), and its mean and range over the donors."""

    text: str
    seen: float
    adjusted: float
    lowest: float
    highest: float


class Donor(Record):
    """A video that gave the other clips, and the best answer with them."""

    video: str
    answer: Answer


class Adjustment(Record):
    """It estimates P(A | do(V)) only if all of `assumptions` hold, and nothing here tests them."""

    kept: list[int]
    answers: list[Adjusted]
    """The best after the averaging is first."""
    donors: list[Donor]
    unreadable: dict[str, str]
    """The videos that were drawn and passed over, each with the cause."""
    sentence: str
    assumptions: tuple[str, ...] = ASSUMPTIONS


def adjust(
    point: Datapoint,
    intervene: Intervene,
    over: Sequence[VideoLike],
    keep: Sequence[int] | None = None,
    donors: int = DONORS,
) -> Adjustment:
    """Keeps the mediator, takes the other clips from each donor in turn, and averages.

    The mediator is `keep`, or the causal scene. It is pinned as the scene, so a reader reads no
    clip of a donor. The donors are a seeded draw from `over`, less the video itself.
    """
    if isinstance(over, VideoLike):
        raise CmqrError("`over` must be a list of videos, and not one video or folder.")
    if not 1 <= donors <= MOST_DONORS:
        raise CmqrError(f"Average over 1 to {MOST_DONORS} other videos.")
    kept, do = _mediator(point.probe, keep), point.intervention
    pinned = replace(do, select=kept, blank=[cell for cell in do.blank if cell[0] in kept])
    unreadable: dict[str, str] = {}

    def splices() -> Iterator[tuple[Source, Probe]]:
        for video in random.Random(0).sample(list(over), len(over)):
            donor = as_source(video)
            try:
                if donor.whole.key != point.source.whole.key:
                    spliced = intervene(point.before or point, replace(pinned, replace_rest=donor))
                    yield donor, spliced.probe
            except CmqrError as error:
                unreadable[donor.name] = str(error)

    steps = tracked("Splicing in other videos", range(min(donors, len(over))))
    found = [splice for _, splice in zip(steps, splices(), strict=False)]
    if not found:
        raise CmqrError(next(iter(unreadable.values()), "There is no other video to average over."))
    answers = _compared(point.probe, [probe for _, probe in found])
    return Adjustment(
        kept=kept,
        answers=answers,
        donors=[Donor(video=donor.name, answer=_best(probe)) for donor, probe in found],
        unreadable=unreadable,
        sentence=_sentence(answers, len(found)),
    )


def _mediator(probe: Probe, keep: Sequence[int] | None) -> list[int]:
    if probe.clips == 1:
        raise CmqrError("One picture has no other clips to take from other videos.")
    if keep is None:
        if (scene := probe.scene) is None:
            raise CmqrError("This model selects no causal scene; choose the clips to keep by hand.")
        keep = scene.nonzero()[:, 0].tolist()
    Intervention(drop_clips=keep).check(probe.clips, 0, 0, ())
    present = set(probe.present.nonzero()[:, 0].tolist())
    if not set() < (kept := present & set(keep)) < present:
        raise CmqrError("Keep at least one clip, and leave at least one to come from other videos.")
    return sorted(kept)


def _best(probe: Probe) -> Answer:
    ((text, probability),) = probe.answers.top(0, 1)
    return Answer(text=text, probability=probability)


def _compared(own: Probe, spliced: Sequence[Probe]) -> list[Adjusted]:
    key = own.answer_list.family_key
    names, totals = dict[str, str](), defaultdict[str, float](float)
    for probe in spliced:
        for text, probability in probe.answers.top(0, 10 * SHOWN):
            totals[names.setdefault(key(text), text)] += probability
    before = [text for text, _ in own.answers.top(0, SHOWN)]
    after = sorted(totals, key=lambda text: -totals[text])[:SHOWN]
    texts = list({key(text): text for text in (*after, *before)}.values())
    seen, *rows = (_chances(probe, texts) for probe in (own, *spliced))
    answers = [
        Adjusted(
            text=text,
            seen=float(chance),
            adjusted=float(column.mean()),
            lowest=float(column.min()),
            highest=float(column.max()),
        )
        for text, chance, column in zip(texts, seen, torch.stack(rows).T, strict=True)
    ]
    return sorted(answers, key=lambda each: -each.adjusted)


def _chances(probe: Probe, texts: Sequence[str]) -> Float[Tensor, " answer"]:
    return torch.tensor(
        [float(probe.log_prob(text)[0].exp()) if probe.offered(text) else 0.0 for text in texts]
    )


def _sentence(answers: Sequence[Adjusted], donors: int) -> str:
    before, after = max(answers, key=lambda each: each.seen), answers[0]
    start = f"Averaged over {counted(donors, 'other video')}, “{before.text}”"
    seen, adjusted = f"{before.seen:.0%}", f"{before.adjusted:.0%}"
    move = f"stays at {seen}" if seen == adjusted else f"goes from {seen} to {adjusted}"
    if after is before:
        return f"{start} {move}, and is still the answer."
    return f"{start} {move}, and the answer becomes “{after.text}”, at {after.adjusted:.0%}."
