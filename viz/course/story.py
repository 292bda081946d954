"""Lessons 2 to 4: one exact causal model, and each way to estimate the effect of speeding."""

from collections.abc import Callable, Sequence
from functools import partial

from cmqr.causal.story import BREAKS, INTO, Story
from viz.course import story_sums
from viz.course.lesson import STEP, Lesson, Outcome, Prediction, Reply, Setting, Settings, steps
from viz.course.working import Working, points

USUAL = Story()
STRENGTHS = steps(0, 1, 0.05)
LABELS = {
    "z_v": "rush hour → speeding",
    "z_a": "rush hour → near miss",
    "v_m": "speeding → brakes late",
    "m_a": "brakes late → near miss",
    "v_a": "speeding → near miss",
    "z_m": "rush hour → brakes late",
    "recorded": "Quality of the record",
}
NAMES = {
    "naive": "Seeing",
    "back_door": "The back-door estimate",
    "front_door": "The front-door estimate",
    "truth": "Doing, which is the truth",
}
SHORT = {"naive": "seeing", "back_door": "back door", "front_door": "front door", "truth": "truth"}
BACK = ("naive", "back_door", "truth")
ARROWS = {name: getattr(USUAL, name) for name in ("z_v", "z_a", "v_m", "m_a")}
HARMLESS, BLURRED = {"m_a": 0.0}, {"recorded": 0.5}


def _result(
    shown: Sequence[str], sums: Callable[[story_sums.Terms], Working], _: object, settings: Settings
) -> Reply:
    story = Story(**settings)
    chances, effects = story.estimates(), story.effects()
    return {
        "estimates": [
            {"kind": k, "name": NAMES[k], "chances": chances[k], "effect": points(effects[k])}
            for k in shown
        ],
        "working": sums(story.terms()).reply(),
        "summary": "The effect of speeding: "
        f"{'; '.join(f'{SHORT[k]} {points(effects[k])}' for k in shown)}.",
    }


def _defined(story: Story) -> dict[str, float]:
    return {name: effect for name, effect in story.effects().items() if effect is not None}


def _harmless(_: object) -> Outcome:
    found = _defined(Story(**HARMLESS))
    return Outcome(
        0 if found["naive"] > 0 else 1,
        f"Seeing gives {points(found['naive'])}, and doing {points(found['truth'])}. "
        "Now find a cut that makes the two agree.",
    )


def _blurred(_: object) -> Outcome:
    naive, adjusted, truth = map(_defined(Story(**BLURRED)).__getitem__, BACK)
    removed = (naive - adjusted) / (naive - truth)
    return Outcome(
        0 if removed > 0.5 else 1,
        f"It removes {removed:.0%}: the estimate is {points(adjusted)}, between seeing's "
        f"{points(naive)} and the true {points(truth)}.",
    )


def _direct(_: object) -> Outcome:
    found = _defined(Story(**BREAKS["direct"]))
    estimate, truth = found["front_door"], found["truth"]
    return Outcome(
        0 if estimate == truth else 1 if estimate < truth else 2,
        f"It gives {points(estimate)}, and the truth is {points(truth)}. It counts only what "
        "passes through the mediator, and nothing in the data warns you.",
    )


def _arrow(name: str, *coarse: float) -> Setting:
    return Setting(
        LABELS[name], STRENGTHS[STRENGTHS.index(getattr(USUAL, name))], STRENGTHS, coarse
    )


SEEING_AND_DOING = Lesson(
    "seeing-and-doing",
    "Seeing and doing",
    {name: Setting(LABELS[name], whole, (0, whole)) for name, whole in ARROWS.items()}
    | {"step": STEP},
    partial(_result, ("naive", "truth"), story_sums.seeing_and_doing),
    Prediction(
        "Cut the arrow from braking late to near miss, so that speeding does no harm at all. "
        "Do speeding vans still have more near misses?",
        ("They still do", "They no longer do"),
        _harmless,
        HARMLESS,
    ),
)
BACK_DOOR = Lesson(
    "back-door",
    "The back door",
    {"recorded": _arrow("recorded"), "step": STEP},
    partial(_result, BACK, story_sums.back_door),
    Prediction(
        "The record of rush hour is right three times in four (0.5 on the slider). "
        "How much of the bias does adjusting for it remove?",
        ("More than half", "Less than half"),
        _blurred,
        BLURRED,
    ),
    lambda _: {"arrows": ARROWS},
)
FRONT_DOOR = Lesson(
    "front-door",
    "The front door",
    {
        "z_v": _arrow("z_v", 0, 0.7, 0.9),
        "z_a": _arrow("z_a", 0, 0.3, 0.5, 0.7),
        "v_m": _arrow("v_m", 0, 0.3, 0.7, 1),
        "m_a": _arrow("m_a", 0, 0.3, 0.5, 0.7),
        "v_a": _arrow("v_a", 0, 0.2),
        "z_m": _arrow("z_m", 0, 0.2),
        "step": STEP,
    },
    partial(_result, ("naive", "front_door", "truth"), story_sums.front_door),
    Prediction(
        "Let speeding also cause near misses directly (0.2 on its slider). "
        "What does the front-door estimate do?",
        ("It stays right", "It comes out too low", "It comes out too high"),
        _direct,
        BREAKS["direct"],
    ),
    totals=list(INTO.values()),
)
