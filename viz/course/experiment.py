"""Lesson 8: train the plain and the causal model in a world with a shortcut, and shift it."""

from typing import Any

from cmqr.support.text import counted
from viz.course.lesson import Lesson, Outcome, Prediction, Reply, Setting, Settings

Tested = dict[str, dict[str, Any]]

LOSS_THAT_COUNTS, GAIN_THAT_COUNTS = 0.1, 0.05


def lost(model: Tested) -> float:
    return model["test"]["accuracy"] - model["shifted"]["accuracy"]


def _points(model: Tested) -> int:
    """Between the whole percentages that are shown, so that they add up."""
    return round(100 * model["test"]["accuracy"]) - round(100 * model["shifted"]["accuracy"])


def _conclusion(plain: Tested, causal: Tested) -> str:
    if lost(plain) < LOSS_THAT_COUNTS:
        return "The plain model did not lean on the shortcut here, so there was little to fix."
    gain = causal["shifted"]["accuracy"] - plain["shifted"]["accuracy"]
    if gain < -GAIN_THAT_COUNTS:
        return "The causal parts did not help here: they made it worse."
    if gain < GAIN_THAT_COUNTS:
        return "The causal parts did not help here."
    if lost(causal) <= lost(plain) / 2:
        return "The causal model kept at least half of what the plain one lost."
    return "The causal parts helped, but most of the loss remains."


def _change(kind: str, model: Tested) -> str:
    points = _points(model)
    size = counted(abs(points), "point")
    return f"The {kind} model {'gains' if points < 0 else 'loses'} {size}"


def _changes(run: dict[str, Tested]) -> str:
    return " ".join(f"{_change(kind, model)}." for kind, model in run.items())


def _result(run: dict[str, Tested], _: Settings) -> Reply:
    return {
        "models": [
            {"kind": kind, "change": _change(kind, model), **model} for kind, model in run.items()
        ],
        "conclusion": _conclusion(**run),
        "summary": f"{_changes(run)} {_conclusion(**run)}",
    }


def _escapes(run: dict[str, Tested]) -> Outcome:
    return Outcome(0 if lost(run["causal"]) < LOSS_THAT_COUNTS else 1, _changes(run))


# Few settings, so that a class shares its runs.
LESSON = Lesson(
    "experiment",
    "Your own experiment",
    {
        "shortcut": Setting("Shortcut", "motorbike", ("motorbike", "weather")),
        "strength": Setting("Confounding", 98, (0, 50, 80, 98, 100), (98,)),
        "seed": Setting("Seed", 0, (0, 1, 2), (0,)),
    },
    _result,
    Prediction(
        "When the shortcut is the weather, at 98% confounding, does the causal model escape it?",
        ("It escapes it", "It loses to the shift too"),
        _escapes,
        {"shortcut": "weather"},
    ),
    trains=True,
)
