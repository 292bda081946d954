"""What a small model learns of the planted rule from counts, several answers and time ranges."""

from dataclasses import replace

import pytest

import cmqr
from cmqr.evaluation.run import evaluate
from cmqr.training.presets import Preset
from cmqr.training.run import Splits, train
from tests.planted import COLOUR, PRESET, data, facts, train_on


@pytest.mark.parametrize(
    ("selector", "least"),
    [
        (("model.selector=ordered", "training.order=0", "training.part_epochs=3"), 0.9),
        # It learns from the count head, which learns from its picks, so it must explore for longer.
        # Four seeds score from 0.88 to 1.
        (("model.selector=joint", "training.settled=0.6"), 0.78),
    ],
    ids=["ordered", "joint"],
)
def test_counting_is_learnt_with_selection_and_the_front_door_on(
    planted, tmp_path, selector, least
):
    model = train_on(planted, tmp_path, *selector, "training.epochs=30").config.model
    assert model.selection and model.front_door
    by_task = evaluate(cmqr.load(tmp_path), *data(planted))[0].cases.groupby("task")
    assert set(by_task.groups) == {"open", "choice", "count"}
    assert by_task.correct.mean().min() > least
    assert by_task.no_video_correct.mean().max() < 0.65


def test_a_range_is_what_is_watched_and_any_accepted_answer_is_learnt(planted, tmp_path):
    def halves(split):
        """The squares are in one half of each video. Its first answer is one that nobody shares."""
        questions, library = data(planted, split)
        return [
            replace(q, span=(half, half + 1.0), answer=f"only {q.video}", also_right=(seen,))
            for q in questions[:144]
            for half in (0.0, 1.0)
            for seen in [q.answer if facts(q.video)[2] // 4 == half else "nothing"]
            if q.text == COLOUR
        ], library

    plain = ["model.selection=false", "training.answers=4", "training.epochs=10"]
    preset = Preset.model_validate(PRESET).changed(plain)
    train(preset, Splits(halves("train")[0], *halves("val")), tmp_path)
    model = cmqr.load(tmp_path)
    assert evaluate(model, *halves("test"))[0].cases.correct.mean() > 0.9
    questions, library = data(planted, "train")
    other_range = [replace(questions[0], span=(0.5, 1.5))]
    assert evaluate(model, other_range, library)[0].cases.trained_on.all()
