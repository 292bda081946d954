"""Lesson 7: a table of affinities small enough to work by hand, and the shipped model's own."""

import numpy as np
from scipy.special import softmax

from cmqr.inference.checkpoint import DEFAULT
from cmqr.support.text import split_words
from viz.course.lesson import (
    STEP,
    Lesson,
    Models,
    Outcome,
    Prediction,
    Reply,
    Setting,
    Settings,
    steps,
)
from viz.course.pictures import shrunk
from viz.course.reel import QUESTION, ask_reel
from viz.course.working import Working, number

WORDS, REGIONS = ("the", "dog", "floor"), ("fur", "tiles", "wall")
START = ((-1, -1, -1), (3, 0, -1), (0, 3, 1))
ALSO = {"the_fur": (3,), "dog_fur": (0, 6), "dog_tiles": (3,), "floor_tiles": (0,)}
"""What a cell can be set to, besides its start, where results are computed ahead."""
NOWHERE = 1


def _working(word: str, affinities: list[float]) -> Working:
    work, raised = Working(), np.exp(affinities)
    total, names = number(raised.sum()), [rf"\text{{{name}}}" for name in (*REGIONS, "nowhere")]
    work.step(
        f"Take the row of “{word}”, with the slot at its end. Raise e to each affinity.",
        *(
            rf"{name}\colon e^{{{affinity}}} = {number(each)}"
            for name, affinity, each in zip(names, affinities, raised, strict=True)
        ),
    )
    work.step("Add them.", rf"{' + '.join(map(number, raised))} = \mathbf{{{total}}}")
    work.step(
        "Divide each by the total. A region's column is worked in the same way.",
        *(
            rf"{name}\colon {number(each)} / {total} = \mathbf{{{number(each / raised.sum())}}}"
            for name, each in zip(names, raised, strict=True)
        ),
    )
    return work


def _result(_: Models, settings: Settings) -> Reply:
    table = [[settings[f"{word}_{region}"] for region in REGIONS] for word in WORDS]
    rows = [[*row, settings["nowhere"]] for row in table]
    looks = softmax(rows, 1)
    reads = softmax([*table, [settings["nowhere"]] * len(REGIONS)], 0)
    lost = ", ".join(f"“{word}” {row[-1]:.0%}" for word, row in zip(WORDS, looks, strict=True))
    return {
        "looks": looks.tolist(),
        "reads": reads.tolist(),
        "workings": {w: _working(w, row).reply() for w, row in zip(WORDS, rows, strict=True)},
        "summary": f"The share of attention that goes nowhere: {lost}.",
    }


def _given(models: Models) -> Reply:
    why = models(DEFAULT).describe(ask_reel(models))
    assert why.coattention, "The shipped model has co-attention."
    return {
        "words": WORDS,
        "regions": REGIONS,
        "question": why.words,
        "maps": why.coattention.word_to_region,
        "nowhere": why.coattention.nowhere,
        "pictures": [shrunk(picture, 256) for picture in why.pictures],
    }


def _without_a_slot(_: Models) -> Outcome:
    bare, slotted = softmax(START[0]), softmax([*START[0], NOWHERE])
    return Outcome(
        1 if bare.sum() > 0.5 else 0,
        f"Each gets {bare[0]:.0%}: a softmax sees only differences. With the slot, "
        f"{slotted[-1]:.0%} goes nowhere.",
    )


def _cell(name: str, start: int) -> Setting:
    return Setting(
        name.replace("_", " with "), start, steps(-9, 9), sorted({start, *ALSO.get(name, ())})
    )


LESSON = Lesson(
    "co-attention",
    "Co-attention",
    {
        **{
            f"{word}_{region}": _cell(f"{word}_{region}", start)
            for word, row in zip(WORDS, START, strict=True)
            for region, start in zip(REGIONS, row, strict=True)
        },
        "nowhere": Setting(
            "Affinity of the nowhere slot", NOWHERE, steps(-6, 6, 0.5), (-6, -1, 1, 3, 3.5, 6)
        ),
        "row": Setting("Row to work", "dog", WORDS, sent=False),
        "word": Setting("Word", "floor", tuple(split_words(QUESTION)), sent=False),
        "step": STEP,
    },
    _result,
    Prediction(
        "“the” has the same low affinity, −1, with every region. If there were no nowhere slot, "
        "how much of its attention would the regions get?",
        ("Hardly any", "All of it"),
        _without_a_slot,
    ),
    _given,
    runs_models=True,
)
