from dataclasses import replace
from math import log

import numpy as np
import pytest
import torch
from captum.attr import ShapleyValues

from cmqr.evaluation.audit.faithfulness import kept_units, probabilities_with
from cmqr.explain.attribution import attribute, shapley_values
from cmqr.explain.inquiry import Inquiry
from cmqr.explain.trust import attention_of
from cmqr.explain.what_if import draw_scenes, smallest_change
from cmqr.model import Controls
from tests.known_cause import CLIP, REGION, WORD, inquiry
from tests.networks import inputs, mask, network

YES, BLIND = (float(torch.tensor(margin).sigmoid()) for margin in (3.0, -1.0))
GAIN = log(YES / BLIND)


def test_shapley_gives_the_whole_gain_to_the_one_clip_that_matters():
    assert attribute(inquiry()).shapley == pytest.approx(
        [GAIN * (clip == CLIP) for clip in range(8)], abs=1e-5
    )


def test_integrated_gradients_halves_the_gain_between_the_word_and_the_region():
    found = attribute(inquiry()).integrated_gradients
    expected = np.zeros((8, 4))
    expected[CLIP, REGION] = GAIN / 2
    assert np.reshape(found.regions, (8, 4)) == pytest.approx(expected, abs=1e-4)
    assert found.clips == pytest.approx(expected.sum(1), abs=1e-4)
    assert found.words == pytest.approx([0, 0, GAIN / 2, 0], abs=1e-4)
    assert found.score_difference == pytest.approx(GAIN, abs=1e-5)
    assert found.convergence_error < 1e-4


def test_any_candidate_can_be_attributed():
    found = attribute(inquiry(), "No")
    assert (found.answer, found.trust.level) == ("no", "no-effect")
    assert found.shapley[CLIP] == pytest.approx(log((1 - YES) / (1 - BLIND)), abs=1e-5)


def test_the_removal_tests_have_their_values_on_paper():
    trust = attribute(inquiry()).trust
    found = (
        trust.probability,
        trust.scene_only,
        trust.scene_removed,
        trust.no_video,
        trust.random_removed,
    )
    assert found == pytest.approx((YES, YES, BLIND, BLIND, (7 * YES + BLIND) / 8), abs=1e-5)
    assert trust.level == "holds"
    assert trust.agreement == {"clips": 1, "regions": 1, "words": 1}


def test_a_selector_that_points_at_the_wrong_clip_is_not_trusted():
    trust = attribute(inquiry(looks_at=0), "yes").trust
    assert trust.level != "holds"
    assert trust.agreement["clips"] < 0


@pytest.mark.parametrize("unit", ["clips", "regions", "words"])
def test_deleting_by_attention_loses_the_answer_at_once_and_in_reverse_order_last(unit):
    asked = inquiry()
    order = attention_of(asked)[unit]
    by_attention, reversed_ = (
        probabilities_with(asked, unit, kept_units(each, 1))[:4] for each in (order, -order)
    )
    assert by_attention.tolist() == pytest.approx([YES, BLIND, BLIND, BLIND], abs=1e-5)
    assert reversed_.tolist() == pytest.approx([YES] * 4, abs=1e-5)


def test_the_smallest_change_is_the_cause():
    found = smallest_change(inquiry())
    assert (found.clips.removed, found.words.removed, found.clips.answer.text) == (
        [CLIP],
        [WORD],
        "no",
    )


def test_noise_spreads_the_picks_and_none_leaves_them():
    quiet, loud = (draw_scenes(inquiry(), noise, seed=0) for noise in (0, 10))
    assert quiet.picks == [float(clip == CLIP) for clip in range(8)]
    assert 0.1 < loud.picks[CLIP] < 0.4
    assert sum(loud.picks) == pytest.approx(1)


def test_shapley_values_equal_captums_and_sum_to_the_gain_over_no_video():
    model, (features, text) = network(), inputs(batch=1)
    asked = Inquiry(
        model, None, features, (), frozenset(), model.head.vocabulary(), "abcdefg", Controls()
    )
    asked = replace(asked, controls=Controls(clips=mask(0, 1, 2, 3)))
    vars(asked)["text"] = text
    ours = shapley_values(asked, 2)

    def score(first_four):
        return asked.run(clips=torch.nn.functional.pad(first_four, (0, 4))).log_probs[:, 2]

    theirs = ShapleyValues(score).attribute(torch.ones(1, 4))[0]
    assert ours.tolist() == pytest.approx([*theirs.tolist(), 0, 0, 0, 0], abs=1e-4)
    assert float(ours.sum()) == pytest.approx(
        float(asked.trace.log_probs[:, 2].diff().neg()), abs=1e-4
    )
