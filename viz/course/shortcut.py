"""Lesson 1: repaint the motorbike, and see which model's answer follows it."""

from dataclasses import replace

from cmqr.crossroads import Crossing, World
from cmqr.crossroads.script import COLOURS
from viz.course.lesson import Lesson, Models, Outcome, Prediction, Reply, Setting, Settings, steps

VIDEOS, FEWER = 12, 4
KINDS = ("plain", "causal")
MATCHING = "matching"


def _crossing(video: int, colour: str) -> Crossing:
    crossing = Crossing(World(strength=100), "test", video - 1)
    paint = crossing.script.offender.colour if colour == MATCHING else colour
    return replace(crossing, motorbike=paint)


def _answers(models: Models, kind: str, crossing: Crossing) -> list[tuple[str, float]]:
    point = models(f"crossroads-{kind}").ask(crossing, crossing.questions[0].text)
    return point.probe.answers.top(0, len(COLOURS))


def _result(models: Models, settings: Settings) -> Reply:
    crossing = _crossing(**settings)
    question, found = crossing.questions[0], {k: _answers(models, k, crossing) for k in KINDS}
    said = " and ".join(f"the {kind} model says {each[0][0]}" for kind, each in found.items())
    return {
        "video": f"crossroads:{crossing.key}",
        "question": question.text,
        "truth": question.answer,
        "models": [
            {"kind": kind, "answers": [{"text": text, "probability": p} for text, p in answers]}
            for kind, answers in found.items()
        ],
        "summary": f"The offender is {question.answer} and the motorbike {crossing.motorbike}: "
        f"{said}.",
    }


def _repainted(models: Models) -> Outcome:
    before = after = followed = causal = 0
    for video in range(1, VIDEOS + 1):
        honest = _crossing(video, MATCHING)
        truth = honest.script.offender.colour
        others = [colour for colour in COLOURS if colour != truth]
        repainted = _crossing(video, others[video % len(others)])
        plain, other = (_answers(models, kind, repainted)[0][0] for kind in KINDS)
        before += _answers(models, "plain", honest)[0][0] == truth
        after += plain == truth
        followed += plain == repainted.motorbike
        causal += other == truth
    return Outcome(
        0 if after >= 0.9 * VIDEOS else 1,
        f"It was right in {before} of {VIDEOS} before, and in {after} after; in {followed} it "
        f"named the motorbike's colour. The causal model was right in {causal}.",
    )


LESSON = Lesson(
    "shortcut",
    "A shortcut",
    {
        "video": Setting("Video", 1, steps(1, VIDEOS), steps(1, FEWER)),
        "colour": Setting("Paint the motorbike", MATCHING, (MATCHING, *COLOURS)),
    },
    _result,
    Prediction(
        f"Take {VIDEOS} videos, and paint the motorbike a colour that is not the offender's. "
        "How often does the plain model still name the offender?",
        ("Nearly always", "Much less often"),
        _repainted,
    ),
    coarse_videos=[f"crossroads:{_crossing(n + 1, c).key}" for n in range(FEWER) for c in COLOURS],
    runs_models=True,
)
