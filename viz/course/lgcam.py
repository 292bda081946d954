"""Lesson 5: the shipped model's local and global weights, and how they differ from the formula."""

from scipy.special import expit, logit

from cmqr import Explanation, Intervention
from cmqr.causal import Story
from cmqr.explain.explanation import StreamAttention
from cmqr.inference.checkpoint import DEFAULT
from viz.course.lesson import STEP, Lesson, Models, Outcome, Prediction, Reply, Setting, Settings
from viz.course.pictures import shrunk
from viz.course.story_sums import BOTH, near_miss, share
from viz.course.working import Working, factor, number
from viz.examples import examples

QUESTION = "what is in the video?"
VIDEOS = ("reel", "dog", "city", "rabbit")


def _explain(models: Models, video: str, global_branch: bool = True) -> Explanation:
    do = Intervention(global_branch=global_branch)
    return models(DEFAULT).explain(examples()[video].source, QUESTION, intervention=do)


def _weights(why: Explanation) -> StreamAttention:
    assert why.lgcam, "The shipped model has a front door."
    return why.lgcam.appearance


def moved_inside() -> Working:
    """Lesson 4's inner sum for braking late, as the formula has it and as a network would."""
    work, terms = Working(), Story().terms()
    shares, chances = ([share(V=v) for v in BOTH], [near_miss(V=v, M=1) for v in BOTH])
    work.terms("From lesson 4: how often vans speed", {share(V=v): terms["v"][v] for v in BOTH})
    work.terms(
        "The chance of a near miss after braking late",
        {near_miss(V=v, M=1): terms["a_vm"][v][1] for v in BOTH},
    )
    say = "The formula gets an answer for each speed, and averages the answers."
    work.weighted(say, "S(1)", list(zip(shares, chances, strict=True)))
    chance = {v: terms["a_vm"][v][1] for v in BOTH}
    scores = {v: float(logit(p)) for v, p in chance.items()}
    odds = {v: rf"\dfrac{{{number(p)}}}{{1 - {number(p)}}}" for v, p in chance.items()}
    work.step(
        "Until its last step, a network holds each chance as a score.",
        *(rf"g_{v} = \ln {odds[v]} = \mathbf{{{number(scores[v])}}}" for v in BOTH),
        uses=chances,
    )
    mean = sum(terms["v"][v] * scores[v] for v in BOTH)
    parts = " + ".join(rf"{number(terms['v'][v])} \times {factor(scores[v])}" for v in BOTH)
    work.step("It averages first.", rf"g = {parts} = \mathbf{{{number(mean)}}}", uses=shares)
    work.values["once"] = float(expit(mean))
    work.step(
        "Then it answers once, which does not give the formula's number.",
        rf"\dfrac{{1}}{{1 + e^{{-{factor(mean)}}}}} = \mathbf{{{number(work.values['once'])}}}"
        rf" \ne {number(work.values['S(1)'])}",
    )
    return work


def _result(models: Models, settings: Settings) -> Reply:
    why = _explain(models, settings["video"], settings["global"])
    weights = _weights(why)
    rows = zip(why.pictures, weights.local, weights.global_, weights.entries, strict=True)
    return {
        "clips": [
            {
                "picture": shrunk(picture),
                "local": local,
                "global": global_,
                "entries": [entry.model_dump() for entry in entries[:2] if settings["global"]],
            }
            for picture, local, global_, entries in rows
        ],
        "question": why.question,
        "summary": why.change.sentence if why.change else why.summary,
    }


def _given(_: Models) -> Reply:
    titles = {name: examples()[name].title for name in VIDEOS}
    return {"titles": titles, "working": moved_inside().reply()}


def _shared_entries(models: Models) -> Outcome:
    dog, city = (
        {entry.index for clip in _weights(_explain(models, video)).entries for entry in clip}
        for video in ("dog", "city")
    )
    return Outcome(
        0 if len(dog & city) > len(dog) / 2 else 1,
        f"Of the {len(dog)} entries that the dog's clips draw on most, the city's draw on "
        f"{len(dog & city)}. Choose each video below to see them.",
    )


LESSON = Lesson(
    "lgcam",
    "From the formula to LGCAM",
    {
        "video": Setting("Video", "reel", VIDEOS),
        "global": Setting("Use the global branch", True, (True, False)),
        "step": STEP,
    },
    _result,
    Prediction(
        "The formula weighs the other videos alike, whichever video is asked about. Do a video "
        "of a dog and one of a city draw on the same dictionary entries?",
        ("Mostly the same entries", "Mostly different ones"),
        _shared_entries,
    ),
    _given,
    runs_models=True,
)
