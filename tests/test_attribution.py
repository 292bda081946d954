from dataclasses import replace
from math import log

import numpy as np
import pytest
import torch
from captum.attr import ShapleyValues

from cmqr.adapters.network.draws import draw_scenes
from cmqr.adapters.network.probe import NetworkProbe
from cmqr.audit.deletion import kept_units, probabilities_with
from cmqr.explain.attribution import attribute, judge
from cmqr.explain.describing import _stands_out
from cmqr.explain.shapley import shapley_values
from cmqr.inference.predictor import Predictor
from cmqr.model import Overrides
from cmqr.support.progress import Abandoned, abandoned_when
from tests.known_cause import CLIP, REGION, probe
from tests.networks import inputs, mask, network

YES, BLIND = (float(torch.tensor(margin).sigmoid()) for margin in (3.0, -1.0))
GAIN = log(YES / BLIND)


def test_shapley_gives_the_whole_gain_to_the_one_clip_that_matters():
    assert judge(probe()).shapley == pytest.approx(
        [GAIN * (clip == CLIP) for clip in range(8)], abs=1e-5
    )


def test_integrated_gradients_halves_the_gain_between_the_word_and_the_region():
    asked = probe()
    found = attribute(asked, judge(asked)).integrated_gradients
    expected = np.zeros((8, 4))
    expected[CLIP, REGION] = GAIN / 2
    assert np.reshape(found.regions, (8, 4)) == pytest.approx(expected, abs=1e-4)
    assert found.clips == pytest.approx(expected.sum(1), abs=1e-4)
    assert found.words == pytest.approx([0, 0, GAIN / 2, 0], abs=1e-4)
    assert found.score_difference == pytest.approx(GAIN, abs=1e-5)
    assert found.convergence_error < 1e-4


def test_any_candidate_can_be_attributed():
    found = judge(probe(), "No")
    assert (found.answer, found.trust.level) == ("no", "against")
    assert found.shapley[CLIP] == pytest.approx(log((1 - YES) / (1 - BLIND)), abs=1e-5)


def test_the_removal_tests_have_their_values_on_paper():
    asked = probe()
    trust = attribute(asked, judge(asked)).trust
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


EVERYWHERE = dict.fromkeys(range(8), 1.0)


@pytest.mark.parametrize(
    ("truth", "level", "said"),
    [
        ({}, "holds", "lies in the causal scene"),
        ({"shown": EVERYWHERE, "enough": 1}, "any-moment", "any moment would do"),
        ({"shown": EVERYWHERE, "enough": 1, "pinned": 2}, "any-moment", "any moment would do"),
        ({"shown": {CLIP: 1, 0: 1}, "enough": 1}, "partly", "so is the rest"),
        ({"shown": {CLIP: 0.2, 2: 0.5}}, "partly", "not enough alone"),
        ({"looks_at": 0, "shown": {1: 1}}, "fails", "works against"),
        ({"pinned": 0}, "fails", "works against"),
        ({"looks_at": 0}, "fails", "lies outside"),
        ({"shown": {}}, "no-effect", "makes no difference"),
        ({"shown": {CLIP: -1}}, "against", "counts against"),
        ({"shown": {0: 1}, "looks_at": 0, "clips": 1}, "untested", "no other to compare"),
        ({"clips": 16}, "holds", "lies in the causal scene"),
    ],
)
def test_each_verdict_is_reached_where_it_is_true(truth, level, said):
    trust = judge(probe(**truth), "yes").trust
    assert (trust.level, said in trust.verdict) == (level, True), trust.verdict


def test_an_answer_that_is_never_likely_gets_no_verdict_on_the_scene():
    asked = probe(shown={CLIP: 0.25})
    forward = asked.network.forward

    def rarer(*inputs):
        trace = forward(*inputs)
        return replace(trace, log_probs=(trace.log_probs - torch.tensor([0, 4])).log_softmax(-1))

    asked.network.forward = rarer
    trust = judge(asked, "yes").trust
    assert trust.probability > 2 * trust.no_video
    assert trust.level == "unlikely"


def test_past_twelve_clips_shapley_values_are_sampled_and_lie_within_their_error():
    shown = {CLIP: 0.5, 2: 0.3, 7: 0.4}
    exact, none = shapley_values(probe(shown=shown), "yes")
    sampled, errors = shapley_values(probe(shown=shown, clips=16), "yes")
    assert none is None
    assert 0 < errors.max() < 0.1
    assert ((sampled[:8] - exact).abs() <= 3 * errors[:8] + 0.03).all()
    assert float(sampled.sum()) == pytest.approx(float(exact.sum()), abs=1e-5)


@pytest.mark.parametrize("unit", ["clips", "words"])
def test_deleting_by_attention_loses_the_answer_at_once_and_in_reverse_order_last(unit):
    asked = probe()
    order = asked.attention()[unit]
    by_attention, reversed_ = (
        probabilities_with(asked, unit, kept_units(each, 1))[:4] for each in (order, -order)
    )
    assert by_attention.tolist() == pytest.approx([YES, BLIND, BLIND, BLIND], abs=1e-5)
    assert reversed_.tolist() == pytest.approx([YES] * 4, abs=1e-5)


@pytest.mark.parametrize(("best", "stands_out"), [((0.5, 0.47), True), ((0.13, 0.13), False)])
def test_whether_clips_stand_out_goes_by_their_scores_even_if_all_are_picked(best, stands_out):
    asked = replace(probe(), overrides=Overrides(k=8))
    asked.network.prior = torch.tensor([[*best, *[(1 - sum(best)) / 6] * 6]]).log()
    assert (asked.scene.sum(), _stands_out(asked)) == (8, stands_out)


def test_a_search_that_nobody_waits_for_stops():
    with abandoned_when(lambda: True), pytest.raises(Abandoned):
        probe().answers_with(mask(0, 1))


def test_noise_spreads_the_picks_and_none_leaves_them():
    quiet, loud = (draw_scenes(probe(), noise, seed=0) for noise in (0, 10))
    assert quiet.picks == [float(clip == CLIP) for clip in range(8)]
    assert 0.1 < loud.picks[CLIP] < 0.4
    assert sum(loud.picks) == pytest.approx(1)


def test_shapley_values_equal_captums_and_sum_to_the_gain_over_no_video():
    model, (features, text) = network(), inputs(batch=1)
    predictor, kept = Predictor(model, "abcdefg"), Overrides(clips=mask(0, 1, 2, 3))
    asked = NetworkProbe(
        predictor, None, features, (), predictor.vocabulary, predictor.listed, kept
    )
    vars(asked)["text"] = text
    ours, _ = shapley_values(asked, "c")

    def score(first_four):
        return asked.run(clips=torch.nn.functional.pad(first_four, (0, 4))).trace.log_probs[:, 2]

    theirs = ShapleyValues(score).attribute(torch.ones(1, 4))[0]
    assert ours.tolist() == pytest.approx([*theirs.tolist(), 0, 0, 0, 0], abs=1e-4)
    assert float(ours.sum()) == pytest.approx(
        float(asked.trace.log_probs[:, 2].diff().neg()), abs=1e-4
    )
