import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cmqr import CmqrError
from cmqr.causal import Story
from tests.course import models, result
from viz.course import LESSONS, story_sums
from viz.course.gumbel import Draws
from viz.course.homework import sheet
from viz.course.story_sums import ESTIMATE, SEEN, TRUE

ARROWS = st.fixed_dictionaries(
    {name: st.integers(0, 20).map(lambda n: n / 20) for name in ("z_v", "v_m", "m_a", "recorded")}
).flatmap(
    lambda chosen: st.builds(
        lambda a, b, c: chosen | {"z_a": a * b, "v_a": a * (1 - b), "z_m": c},
        st.just(1 - chosen["m_a"]),
        st.sampled_from([0, 0.5, 1]),
        st.sampled_from([0, (1 - chosen["v_m"]) / 2]),
    )
)


@given(ARROWS)
def test_the_sums_that_a_student_steps_through_end_at_the_estimates_beside_them(arrows):
    story = Story(**arrows)
    terms = story.terms()
    seeing, front = story_sums.seeing_and_doing(terms).values, story_sums.front_door(terms).values
    worked = {
        "naive": seeing[SEEN],
        "truth": seeing[TRUE],
        "back_door": story_sums.back_door(terms).values[ESTIMATE],
        "front_door": front[ESTIMATE],
    }
    assert worked == pytest.approx(story.effects(), abs=1e-8)
    assert front[r"\text{chain}"] == pytest.approx(front[ESTIMATE], abs=1e-8)


@given(ARROWS)
def test_the_true_effect_is_the_taught_product_whatever_the_confounder(arrows):
    taught = arrows["v_m"] * arrows["m_a"] + arrows["v_a"]
    assert Story(**arrows).effects()["truth"] == pytest.approx(taught)


def test_equal_estimates_are_equal_to_the_last_bit_so_that_they_round_alike():
    for settings in LESSONS["front-door"].coarse_settings():
        found = Story(**settings).estimates()
        if not (settings["v_a"] or settings["z_m"]) and found["front_door"]:
            assert found["front_door"] == found["truth"]


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"m_a": 0.7}, "add up to 1 at most"),
        ({"m_a": 0.33}, "cannot be 0.33"),
        ({"m_a": [1]}, r"cannot be \[1\]"),
        ({"speed": 1}, "no setting “speed”"),
    ],
)
def test_settings_that_a_lesson_does_not_offer_are_refused_and_never_rescaled(settings, fault):
    with pytest.raises(CmqrError, match=fault):
        result("front-door", **settings)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=list(LESSONS))
def test_a_lessons_start_and_prediction_are_among_the_settings_that_are_computed_ahead(lesson):
    ahead = [json.dumps(each) for each in lesson.coarse_settings()]
    assert {json.dumps(lesson.checked(each)) for each in ({}, lesson.prediction.settings)} <= {
        *ahead
    }
    assert ahead == [json.dumps(lesson.checked(json.loads(each))) for each in ahead]
    assert len(ahead) < (5 if lesson.trains else 1000)


def test_lesson_6s_gradient_is_the_one_that_training_would_follow():
    found = result("gumbel", temperature=2, draw=3)
    logits = Draws.of(models).noisy(1)[2].requires_grad_()
    (gradient,) = torch.autograd.grad((logits / 2).softmax(0)[found["top"]], logits)
    assert [clip["gradient"] for clip in found["clips"]] == pytest.approx(gradient.tolist())
    assert found == result("gumbel", temperature=2, draw=3)


def test_every_lesson_has_homework():
    assert all(len(part["exercises"]) >= 2 for part in sheet(LESSONS.values()))
