"""Intervals against simulated data sets whose true figures are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cmqr.evaluation import intervals
from cmqr.evaluation.calibration import calibration_error

TRIALS = 400
SIZES = {
    "one question": lambda rng, videos: np.ones(videos, int),
    "ten questions": lambda rng, videos: np.full(videos, 10),
    "uneven": lambda rng, videos: rng.geometric(0.1, videos),
}


def rates(rng, videos, rate, alike):
    """Each video's own rate. `alike` is the correlation between two of its questions."""
    weight = 1 / alike - 1
    return rng.beta(rate * weight, (1 - rate) * weight, videos)


def outcomes(rng, owner, rate, alike):
    return 1.0 * (rng.random(len(owner)) < rates(rng, owner[-1] + 1, rate, alike)[owner])


def accuracy(estimator, rate, alike):
    return lambda rng, owner: (estimator(outcomes(rng, owner, rate, alike), owner), rate)


def difference(fixed, broken, alike, scale=1):
    def draw(rng, owner):
        changed = outcomes(rng, owner, fixed + broken, alike)
        sign = 2 * outcomes(rng, owner, fixed / (fixed + broken), alike) - 1
        return intervals.mean(scale * changed * sign, owner), scale * (fixed - broken)

    return draw


def noise(rng, owner):
    return rng.normal(size=owner[-1] + 1)[owner] + rng.normal(size=len(owner))


def seconds(rng, owner):
    return intervals.mean(rng.exponential(30, owner[-1] + 1)[owner], owner), 30


def squared_errors(rng, owner):
    return intervals.mean(noise(rng, owner) ** 2, owner), 2


def times(rng, owner):
    bottom = 4 + 0.3 * noise(rng, owner)
    return intervals.ratio(3 * bottom + noise(rng, owner), bottom, owner), 3


def calibration(least, most, too_sure):
    def draw(rng, owner):
        stated = rng.uniform(least, most, len(owner))
        luck = stats.norm.cdf(noise(rng, owner) / 2**0.5)
        return calibration_error(stated, luck < stated - too_sure, owner), too_sure

    return draw


FIGURES = {
    **{
        f"{estimator.__name__} of {rate}, alike {alike}": accuracy(estimator, rate, alike)
        for estimator in (intervals.share, intervals.mean)
        for rate, alike in ((0.5, 0.05), (0.35, 0.3), (0.9, 0.5), (0.97, 0.1), (0.6, 0.99))
    },
    "no difference": difference(0.1, 0.1, 0.2),
    "a rare loss": difference(0.02, 0.06, 0.1),
    "whole videos change": difference(0.3, 0.05, 0.99),
    "a difference in points": difference(0.4, 0.2, 0.2, scale=100),
    "normal": lambda rng, owner: (intervals.mean(50 + noise(rng, owner), owner), 50),
    "seconds": seconds,
    "squared errors": squared_errors,
    "ratio": times,
    "median": lambda rng, owner: (intervals.resampled_median(np.exp(noise(rng, owner)), owner), 1),
    "calibrated": calibration(0.1, 1, 0),
    "calibrated and sure": calibration(0.9, 1, 0),
    "too sure": calibration(0.3, 1, 0.25),
}


def coverage(figure, videos, sizes, trials=TRIALS):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(trials):
        found, truth = FIGURES[figure](rng, np.arange(videos).repeat(SIZES[sizes](rng, videos)))
        # Only a ratio may go without an interval, which then rules nothing out.
        covered += (figure == "ratio" and found.low is None) or found.low <= truth <= found.high
    return covered / trials


@pytest.mark.parametrize("figure", FIGURES)
def test_intervals_cover_the_truth_nine_times_in_ten_from_five_videos_up(figure):
    designs = [*((5, sizes) for sizes in SIZES), (8, "uneven"), (30, "ten questions")]
    found = {design: coverage(figure, *design) for design in designs}
    assert min(found.values()) >= 0.9, found


def test_fewer_than_five_videos_get_no_interval_however_many_questions_they_have():
    values, videos = np.random.default_rng(0).random(400), np.arange(400) % 4
    for found in (
        intervals.share(values, videos),
        intervals.mean(values, videos),
        intervals.ratio(values, values + 1, videos),
        intervals.resampled_median(values, videos),
        calibration_error(values, values > 0.5, videos),
    ):
        assert (found.low, found.high, found.text()) == (None, None, f"{found.value:.1%}")
    assert intervals.paired_p_value(values, videos) is None


@pytest.mark.parametrize("estimator", [intervals.share, intervals.mean])
def test_five_videos_that_are_all_right_do_not_prove_perfection(estimator):
    found = estimator(np.ones(50), np.arange(50) % 5)
    assert found.low < 0.6 < found.value == found.high == 1


@pytest.mark.parametrize("estimator", [intervals.share, intervals.mean])
def test_with_many_videos_an_interval_has_the_textbook_width_for_videos_not_questions(estimator):
    correct = np.repeat([0.0, 1.0] * 100, 10)
    for videos in (200, 2000):
        found = estimator(correct, np.arange(2000) // (2000 // videos))
        assert found.high - found.low == pytest.approx(2 * 1.96 * 0.5 / videos**0.5, rel=0.07)


def test_resampling_in_blocks_is_still_one_bootstrap():
    draws = intervals.resampled(1.0 * (np.arange(6000) < 3000)[:, None]) / 6000
    assert draws.std() == pytest.approx(0.5 / 6000**0.5, rel=0.1)


@given(
    st.lists(st.tuples(st.sampled_from([-1, 0, 0.3, 1]), st.integers(0, 12)), max_size=60),
    st.lists(st.sampled_from([0, 1]), min_size=5, max_size=12),
    st.sampled_from([-1, 1]),
)
def test_a_difference_is_significant_just_when_its_interval_leaves_out_zero(rows, firsts, sign):
    gains, videos = np.array([*rows, *((gain, video) for video, gain in enumerate(firsts))]).T
    found = intervals.mean(sign * gains, videos)
    p = intervals.paired_p_value(sign * gains, videos)
    assert (p < 0.05) == (not found.low <= 0 <= found.high)


def test_a_real_gain_is_found_and_one_lucky_video_or_question_is_not():
    videos = np.arange(200) // 10
    assert intervals.paired_p_value(np.arange(200) % 10 == 0, videos) < 0.001
    for lucky in (videos == 0, np.arange(200) == 0, np.zeros(200)):
        assert intervals.paired_p_value(lucky, videos) > 0.5
        assert intervals.mean(1.0 * lucky, videos).low < 0


def test_a_ratio_has_no_interval_when_its_bottom_could_be_zero():
    top = [1, 2, 1, 3, 2, 1]
    assert intervals.ratio(top, [0.1, -0.1, 0.2, -0.1, 0.1, 0], range(6)).low is None
    assert 0 < intervals.ratio(top, [1, 1.1, 0.9, 1, 1, 1], range(6)).low < 10 / 6


def test_calibration_error_on_paper():
    found = calibration_error([0.95, 0.95, 0.25, 0.25], [1, 0, 0, 1], range(4))
    assert found.value == pytest.approx(0.35)


def test_the_calibration_interval_tells_noise_from_overconfidence():
    rng, owner = np.random.default_rng(0), np.arange(2000) // 4
    honest, _ = calibration(0.1, 1, 0)(rng, owner)
    boastful, _ = calibration(0.3, 1, 0.25)(rng, owner)
    assert honest.low == 0 < honest.value < honest.high < 0.08
    assert 0.19 < boastful.low < boastful.value < boastful.high < 0.31
