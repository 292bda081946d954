"""From a question's forward pass to its `Explanation`."""

from collections.abc import Mapping, Sequence

from cmqr.cautions import doubts
from cmqr.explain import views, wording
from cmqr.explain.asked import Asked
from cmqr.explain.explanation import (
    Answer,
    Caution,
    Change,
    Clip,
    CloseReading,
    Compared,
    Explanation,
)
from cmqr.explain.inquiry import Inquiry
from cmqr.text import normalise_answer


def describe(
    asked: Asked, checkpoint: str, key_frame: int, entry_names: Mapping[str, Sequence[str]]
) -> Explanation:
    inquiry, footage = asked.inquiry, asked.footage
    trace, both, causal = inquiry.trace, inquiry.prediction.answers, inquiry.prediction.causal
    answers, no_video = views.best_answers(both, 0), views.best_answers(both, 1)
    compared = [
        Compared(
            text=each.text,
            causal=None if causal is None else views.listed(causal.log_prob(each.text)[0].exp()),
            no_video=views.listed(both.log_prob(each.text)[1].exp()),
        )
        for each in answers
    ]
    best, *others = [(answer.text, answer.probability) for answer in answers]
    doubt = doubts(both[:1], both[1:], trace)[0]
    words = [inquiry.words[i] for i in inquiry.kept_words]
    blind = None if doubt.same_without_video else no_video[0].text
    return Explanation(
        checkpoint=checkpoint,
        video=asked.source.name,
        duration=footage.duration,
        question=asked.question,
        options=list(asked.options),
        words=list(inquiry.words),
        answer=best[0],
        answers=answers,
        no_video=no_video,
        causal=None if causal is None else views.best_answers(causal, 0),
        compared=compared,
        summary=wording.summarise(best, next(iter(others), None), blind, compared[0].no_video),
        cautions=[
            Caution(kind=kind, sentence=wording.caution(kind, doubt, best[0], words, footage.still))
            for kind in doubt.kinds
        ],
        clips=_clips(asked, key_frame),
        scene_stands_out=views.stands_out(inquiry),
        reading=_reading(inquiry),
        lgcam=views.lgcam_view(inquiry, entry_names),
        coattention=views.coattention_view(inquiry, asked.grid),
        depths=None if trace.depths is None else views.listed(trace.depths[0]),
        grid=asked.grid,
        change=_change(asked),
        pictures=list(footage.pictures[: inquiry.clips]),
    )


def _clips(asked: Asked, key_frame: int) -> list[Clip]:
    inquiry, by_hand = asked.inquiry, asked.intervention.select or ()
    selection, scene = inquiry.trace.selection, inquiry.scene
    scores = views.listed(inquiry.shown(selection.scores[0])) if selection else None
    return [
        Clip(
            start=start,
            end=end,
            key_time=float(asked.footage.times[clip, key_frame]),
            score=scores and scores[clip],
            selected=clip in by_hand if scene is None else bool(scene[clip]),
            dropped=not inquiry.present[clip],
            replaced=clip in asked.replaced,
        )
        for clip, (start, end) in enumerate(asked.footage.spans[: inquiry.clips])
    ]


def _reading(inquiry: Inquiry) -> CloseReading | None:
    shares = inquiry.trace.shares
    if inquiry.reader is None or inquiry.prompt is None or shares is None:
        return None
    (response,) = inquiry.reader.read([inquiry.prompt])
    found = zip(response.answers, views.listed(response.log_probs.exp()), strict=True)
    return CloseReading(
        answers=[
            Answer(text=text if inquiry.prompt.options else normalise_answer(text), probability=p)
            for text, p in sorted(found, key=lambda pair: -pair[1])[: views.BEST]
            if text
        ],
        glance=views.best_answers(inquiry.prediction.whole, 0),
        causal_share=views.listed(shares[0, 1] / shares[0].sum()),
    )


def _change(asked: Asked) -> Change | None:
    if asked.before is None:
        return None
    old, new = asked.before.inquiry, asked.inquiry
    was, now = old.prediction.answers, new.prediction.answers
    # Another form of the same answer is no change of answer.
    name = old.best if now.gives(old.best)[0] else new.best
    pinned, kept = new.controls.selection, new.masks(new.present[None])
    return Change(
        do=asked.intervention.notation(old.words),
        before=views.best_answers(was, 0),
        sentence=wording.describe_change(
            (old.best, float(was.confidence[0])),
            float(now.log_prob(old.best)[0].exp()),
            (name, float(now.confidence[0])),
        ),
        scene_pinned=pinned is not None and bool((pinned * kept).any()),
        masked_words=sorted(new.masked),
    )
