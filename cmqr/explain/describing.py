"""From a model's answers to its `Explanation`."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from cmqr.answers.distribution import Answers
from cmqr.explain import wording
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.explanation import Answer, Caution, Change, Clip, Compared, Explanation
from cmqr.explain.probe import Probe

BEST = 5
STANDS_OUT = 2.0
"""How many times the mean score of the worse half of the clips the best clip's must be."""


NO_VIEWS = dict.fromkeys(("reading", "lgcam", "coattention", "depths"))


def listed(values: Tensor) -> Any:
    return values.detach().cpu().double().round(decimals=6).tolist()


def best_answers(answers: Answers, row: int) -> list[Answer]:
    return [Answer(text=text, probability=round(p, 6)) for text, p in answers.top(row, BEST)]


def describe(point: Datapoint, name: str, views: Mapping[str, Any] = NO_VIEWS) -> Explanation:
    """`views` are the fields that show a model's inner workings."""
    probe, video = point.probe, point.video
    causal, doubt = probe.causal, probe.doubts
    answers, no_video = best_answers(probe.answers, 0), best_answers(probe.answers, 1)
    compared = [
        Compared(
            text=each.text,
            causal=None if causal is None else listed(causal.log_prob(each.text)[0].exp()),
            no_video=listed(probe.log_prob(each.text)[1].exp()),
        )
        for each in answers
    ]
    best, *others = [(answer.text, answer.probability) for answer in answers]
    words = [probe.words[i] for i in probe.kept_words]
    blind = None if doubt.same_without_video else no_video[0].text
    return Explanation(
        checkpoint=name,
        video=point.source.name,
        duration=video.duration,
        question=point.question,
        options=list(point.options),
        words=list(probe.words),
        answer=best[0],
        answers=answers,
        no_video=no_video,
        causal=None if causal is None else best_answers(causal, 0),
        compared=compared,
        summary=wording.summarise(best, next(iter(others), None), blind, compared[0].no_video),
        cautions=[
            Caution(kind=kind, sentence=wording.caution(kind, doubt, best[0], words, video.still))
            for kind in doubt.kinds
        ],
        clips=describe_clips(point),
        scene_stands_out=_stands_out(probe),
        grid=point.grid,
        change=_change(point),
        pictures=list(video.pictures[: probe.clips]),
        **views,
    )


def _stands_out(probe: Probe) -> bool | None:
    """Whether the scores favour some clips. It is about the scores, whichever clips were picked."""
    if probe.scores is None:
        return None
    scores = probe.scores[probe.present > 0].sort()[0]
    return len(scores) > 1 and bool(scores[-1] > STANDS_OUT * scores[: len(scores) // 2].mean())


def describe_clips(point: Datapoint) -> list[Clip]:
    probe, by_hand = point.probe, point.intervention.select or ()
    scores, scene = None if probe.scores is None else listed(probe.scores), probe.scene
    return [
        Clip(
            start=start,
            end=end,
            key_time=point.video.key_times[clip],
            score=scores and scores[clip],
            selected=clip in by_hand if scene is None else bool(scene[clip]),
            dropped=not probe.present[clip],
            replaced=clip in point.borrowed,
        )
        for clip, (start, end) in enumerate(point.video.spans[: probe.clips])
    ]


def _change(point: Datapoint) -> Change | None:
    if point.before is None:
        return None
    old, new = point.before.probe, point.probe
    was, now = old.answers, new.answers
    # Another form of the same answer is no change of answer.
    name = old.best if now.gives(old.best)[0] else new.best
    return Change(
        do=point.intervention.notation(old.words),
        before=best_answers(was, 0),
        sentence=wording.describe_change(
            (old.best, float(was.confidence[0])),
            float(new.log_prob(old.best)[0].exp()),
            (name, float(now.confidence[0])),
        ),
        scene_pinned=new.scene_pinned,
        masked_words=sorted(new.masked),
    )
