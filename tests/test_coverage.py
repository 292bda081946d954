import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmqr.evaluation.coverage import STEPS, coverage


@given(st.lists(st.tuples(st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1), st.booleans())))
def test_each_step_counts_just_the_cases_that_are_at_least_that_sure(rows):
    cases = pd.DataFrame(rows, columns=["confidence", "correct"]).astype(float)
    steps = coverage(cases.assign(whole_video=np.arange(len(cases)) // 2))
    for step in steps:
        kept = cases[cases.confidence >= step["confidence"]]
        assert (step["count"], step["share"]) == (len(kept), len(kept) / len(cases))
        assert step["accuracy"]["value"] == pytest.approx(kept.correct.mean())
    assert [step["share"] for step in steps[-1:]] == [1] * bool(rows)


def test_a_large_run_has_even_steps():
    count = 40 * STEPS
    cases = pd.DataFrame({"confidence": np.linspace(0, 1, count), "correct": 1.0, "whole_video": 0})
    assert [step["count"] for step in coverage(cases)] == list(range(40, count + 1, 40))
