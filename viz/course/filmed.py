"""Lesson 9: train on the story of lessons 2 to 4, filmed, and compare four effects of speeding."""

from itertools import product
from typing import Any

from cmqr.causal.story import BREAKS
from cmqr.crossroads.film import FILMS, Film
from cmqr.crossroads.script import SHOT_SECONDS
from viz.course.lesson import STEP, Lesson, Models, Outcome, Prediction, Reply, Setting, Settings
from viz.course.pictures import inline
from viz.course.story import ARROWS
from viz.course.story_sums import front_door
from viz.course.working import Working, points

Run = dict[str, Any]

CLOSE = 0.05
STILL = 240
ESTIMATES = {
    "truth": "The truth, from the generator",
    "plain": "A plain network",
    "lgcam": "The same with LGCAM",
    "front_door": "The front door, done literally on the plain network",
}
EITHER = (False, True)


def _by_hand(run: Run) -> Working:
    """Eq. 5 from the table of pairs: the training videos' frequencies and the network's chances."""
    pairs = {(pair["speeding"], pair["late"]): pair for pair in run["pairs"]}
    counts = [[pairs[v, m]["videos"] for m in EITHER] for v in EITHER]
    terms = {
        "v": [sum(row) / sum(map(sum, counts)) for row in counts],
        "m_v": [[count / sum(row) for count in row] for row in counts],
        "a_vm": [[pairs[v, m]["plain"] for m in EITHER] for v in EITHER],
    }
    return front_door(terms, "The plain network's chance")


def _conclusion(run: Run) -> str:
    estimate, algebra = run["front_door"], run["algebra"]["front_door"]
    gap = f"{100 * abs(estimate - run['truth']):.1f} points from the truth"
    if algebra is None:
        return (
            f"Estimate 4 is {gap}, and is a guess: it asks the network about pairs of speeding "
            "and braking that no training video has. The algebra gives no number at all."
        )
    if algebra == run["truth"]:
        return f"Estimate 4 is {gap}; the algebra says that it should equal it."
    return (
        f"Estimate 4 is {gap}, and {100 * abs(estimate - algebra):.1f} from the wrong answer "
        "that the algebra predicts."
    )


def _effects(run: Run) -> str:
    return (
        f"The truth is {points(run['truth'])}. The plain network gives {points(run['plain'])}, "
        f"LGCAM {points(run['lgcam'])}, and the literal front door {points(run['front_door'])}."
    )


def _result(run: Run, _: Settings) -> Reply:
    seen, adjusted = run["algebra"]["seen"], run["algebra"]["front_door"]
    predicted = {"truth": run["truth"], "plain": seen, "lgcam": seen, "front_door": adjusted}
    return {
        "effects": [
            {
                "kind": kind,
                "name": name,
                "effect": run[kind],
                "text": points(run[kind]),
                "algebra": predicted[kind],
                "algebraText": points(predicted[kind]),
            }
            for kind, name in ESTIMATES.items()
        ],
        "pairs": run["pairs"],
        "working": _by_hand(run).reply(),
        "conclusion": _conclusion(run),
        "summary": f"{_effects(run)} {_conclusion(run)}",
    }


def _given(_: Models) -> Reply:
    def still(hasty: bool, seconds: float) -> str:
        return inline(Film(hasty, hasty).draw(seconds, STILL))

    return {
        "films": [[f"film:{Film(v, m).key}" for m in EITHER] for v in EITHER],
        "passing": [still(each, 0.5 * SHOT_SECONDS) for each in EITHER],
        "braking": [still(each, 1.9 * SHOT_SECONDS) for each in EITHER],
        "arrows": {name: ARROWS | arrows for name, arrows in BREAKS.items()},
    }


def _recovers(run: Run) -> Outcome:
    found = tuple(abs(run[kind] - run["truth"]) < CLOSE for kind in ("lgcam", "front_door"))
    return Outcome(list(product(EITHER, EITHER)).index(found), _effects(run))


LESSON = Lesson(
    "filmed",
    "The front door on film",
    {
        "break": Setting("Broken assumption", "none", tuple(BREAKS)),
        "seed": Setting("Seed", 0, (0, 1, 2, 3, 4), (0,)),
        "speeding": Setting("The van speeds", True, EITHER, sent=False),
        "late": Setting("It brakes late", True, EITHER, sent=False),
        "step": STEP,
    },
    _result,
    Prediction(
        "With no assumption broken, which comes within 5 points of the true effect: the network "
        "with LGCAM, or the front door done literally?",
        ("Neither", "Only the literal front door", "Only LGCAM", "Both"),
        _recovers,
    ),
    _given,
    [f"film:{key}" for key in FILMS],
    trains=True,
)
