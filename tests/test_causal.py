import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmqr.causal import CausalModel, Story

SIZES = st.tuples(*[st.integers(2, 4)] * 4)
SEEDS = st.integers(0, 2**32 - 1)


def random_model(seed, sizes, direct=False, leak=False):
    """Every probability is positive. `direct` lets V act on A, and `leak` lets Z act on M."""
    rng, (z, v, m, a) = np.random.default_rng(seed), sizes

    def table(*shape):
        weights = 0.02 + rng.random(shape) ** 3
        return weights / weights.sum(-1, keepdims=True)

    to_m, to_a = table(z if leak else 1, v, m), table(z, v if direct else 1, m, a)
    return CausalModel(
        table(z), table(z, v), np.broadcast_to(to_m, (z, v, m)), np.broadcast_to(to_a, sizes)
    )


@given(SEEDS, SIZES)
def test_the_front_door_equals_the_truth_whenever_its_assumptions_hold(seed, sizes):
    model = random_model(seed, sizes)
    assert (model.joint.sum((0, 3)) > 0).all()
    assert model.front_door() == pytest.approx(model.truth(), abs=1e-12)
    assert model.naive() != pytest.approx(model.truth(), abs=1e-9)


@given(SEEDS, SIZES, st.sampled_from(["direct", "leak"]))
def test_a_broken_assumption_breaks_the_front_door_but_not_the_back_door(seed, sizes, broken):
    model = random_model(seed, sizes, **{broken: True})
    assert model.front_door() != pytest.approx(model.truth(), abs=1e-9)
    assert model.back_door(np.eye(sizes[0])) == pytest.approx(model.truth(), abs=1e-12)


def test_the_truth_is_what_forcing_v_gives():
    model = random_model(0, (3, 2, 2, 2), direct=True)
    forced = CausalModel(model.z, np.tile([0.0, 1.0], (3, 1)), model.m, model.a)
    assert forced.naive()[1] == pytest.approx(model.truth()[1])


def test_the_story_on_paper():
    found = Story().estimates()
    assert np.diff(found["truth"]) == pytest.approx(0.7 * 0.3)
    assert np.diff(found["naive"]) == pytest.approx(0.7 * 0.3 + 0.7 * 0.5)


def test_a_deterministic_mediator_leaves_the_front_door_undefined():
    assert Story(v_m=1).estimates()["front_door"] is None


def test_a_record_that_is_a_coin_toss_adjusts_for_nothing():
    found = Story(recorded=0).estimates()
    assert found["back_door"] == pytest.approx(found["naive"])
