import numpy as np
import pytest

import cmqr
from cmqr.crossroads import World, find_crossing
from cmqr.crossroads.export import write_world
from cmqr.crossroads.script import COLOURS, WEATHERS
from cmqr.data.folder import VideoFolder
from cmqr.evaluation.run import evaluate
from cmqr.support.progress import silent
from cmqr.video import Sampling
from tests.course import shipped_shift, trained


def tied(world, split):
    scripts = [crossing.script for crossing in world.crossings(split)]
    cues = [s.motorbike or COLOURS[WEATHERS.index(s.weather)] for s in scripts]
    return np.mean([cue == s.offender.colour for cue, s in zip(cues, scripts, strict=True)])


@pytest.mark.parametrize("shortcut", ["motorbike", "weather"])
@pytest.mark.parametrize("strength", [0, 50, 100])
def test_the_shortcut_goes_with_the_answer_as_set_until_the_shift(shortcut, strength):
    world = World(shortcut, strength)
    assert tied(world, "train") == pytest.approx(0.25 + 0.0075 * strength, abs=0.07)
    assert tied(world, "shifted") == pytest.approx(0.25, abs=0.08)


def test_a_name_gives_the_same_video_again():
    crossing = World(seed=3).crossings("val")[5]
    assert np.array_equal(
        find_crossing(crossing.key).frames(Sampling()), crossing.frames(Sampling())
    )


def test_the_motorbike_is_in_every_clip_but_the_causal_ones():
    blue, orange = (
        find_crossing(f"motorbike-95-s0-test-1-{colour}") for colour in ("blue", "orange")
    )
    same = (blue.frames(Sampling()) == orange.frames(Sampling())).all((1, 2, 3, 4))
    assert np.flatnonzero(same).tolist() == blue.causal_clips()
    assert [q.answer for q in blue.questions] == [q.answer for q in orange.questions]


def test_the_shipped_plain_model_loses_20_points_to_the_shift_and_the_causal_one_less():
    plain, causal = shipped_shift().values()
    assert plain["test"]["accuracy"] - plain["shifted"]["accuracy"] >= 0.2
    assert causal["shifted"]["accuracy"] > plain["shifted"]["accuracy"]


def test_both_models_can_count_in_the_weather_world_before_the_shift():
    for model in trained("experiment", shortcut="weather").values():
        assert model["test"]["count"] > 0.9


def test_the_world_written_as_files_gets_the_same_answers(tmp_path):
    write_world(World(), tmp_path / "world", 6, silent)
    questions, model = (
        cmqr.read_questions(tmp_path / "world/test.csv"),
        cmqr.load("crossroads-plain"),
    )
    from_files, generated = (
        evaluate(model, questions, each)[0].cases
        for each in (VideoFolder([tmp_path]), find_crossing)
    )
    assert (from_files.prediction == generated.prediction).mean() > 0.8
