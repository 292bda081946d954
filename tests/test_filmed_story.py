import json

import numpy as np
import pytest
import torch

from cmqr.causal.story import BREAKS, Story
from cmqr.commands import cli
from cmqr.crossroads import World, filmed_story
from cmqr.crossroads.experiment import rescue_test
from cmqr.crossroads.film import Film
from cmqr.crossroads.filmed_story import BRAKING, NEW_VIDEOS, RECIPE, TRAINING_VIDEOS, Studio
from cmqr.features.backbone import Backbone
from cmqr.video import Sampling
from tests.course import models, trained


@pytest.fixture(scope="module")
def studio():
    return Studio(seed=1)


def test_each_shot_shows_its_own_event_and_nothing_of_the_other():
    usual, speeding, late = (
        Film(*each, take=3).frames(Sampling(4, 2, 64))
        for each in ((False, False), (True, False), (False, True))
    )
    assert (usual != speeding).any((1, 2, 3, 4)).tolist() == (~BRAKING).tolist()
    assert (usual != late).any((1, 2, 3, 4)).tolist() == BRAKING.tolist()


def test_a_video_put_together_from_the_pool_is_what_filming_it_gives(studio):
    first = studio.films[0]
    rows = torch.where(BRAKING, 0, len(BRAKING)) + torch.arange(len(BRAKING))
    whole = Backbone(RECIPE.backbone, torch.device("cpu")).features(Film(True, False, first.take))
    for name, part in whole.parts().items():
        assert torch.equal(studio.clips[rows].parts()[name], part.float())


def test_the_videos_follow_the_exact_model_and_new_ones_share_no_shot_with_them(studio):
    training, new = (studio.film(Story(), 20_000, held_out) for held_out in (False, True))
    assert training.effect(training.near_miss.float()) == pytest.approx(0.56, abs=0.02)
    assert not np.intersect1d(training.clips, new.clips).size


def test_networks_learn_what_is_seen_and_the_literal_front_door_recovers_the_truth():
    found = trained("filmed")
    assert found["truth"] == pytest.approx(0.21)
    assert [found["plain"], found["lgcam"]] == pytest.approx([0.56, 0.56], abs=0.05)
    assert found["front_door"] == pytest.approx(found["truth"], abs=0.05)


@pytest.mark.parametrize("broken", ["direct", "leak"])
def test_with_an_assumption_broken_it_fails_as_the_algebra_does(studio, broken):
    story = Story(**BREAKS[broken])
    training, new = studio.film(story, TRAINING_VIDEOS), studio.film(story, NEW_VIDEOS, True)
    estimate = new.effect(studio.adjusted(studio.train(training, lgcam=False), new, training))
    assert estimate == pytest.approx(story.effects()["front_door"], abs=0.05)
    assert estimate != pytest.approx(story.effects()["truth"], abs=0.1)


def test_the_command_prints_the_four_effects_and_says_what_is_undefined(monkeypatch, capsys):
    for name, small in {"TAKES": 6, "TRAINING_VIDEOS": 250, "NEW_VIDEOS": 50, "EPOCHS": 6}.items():
        monkeypatch.setattr(filmed_story, name, small)
    cli.story(seed=2, as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert all(-1 <= found[name] <= 1 for name in ("truth", "plain", "lgcam", "front_door"))
    cli.story(broken="fixed")
    assert "undefined" in capsys.readouterr().out


def test_averaging_cannot_rescue_a_model_that_never_learned_to_read_the_scene():
    found = rescue_test(models("crossroads-plain").checkpoint, World())
    assert found["adjusted"] == pytest.approx(0.25, abs=0.07)
    assert found["scene_alone"] < 0.25
