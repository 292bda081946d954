from dataclasses import replace
from types import SimpleNamespace

import pytest

from cmqr.evaluation import causes
from cmqr.evaluation.causes import Causes, find_cause
from cmqr.evaluation.run import load_run
from cmqr.evaluation.scene_search import SceneSearch, search_scenes
from cmqr.evaluation.tables import luck_note
from tests.known_cause import CLIP, probe
from tests.runs import run_of


def error(answers=("yes",), prediction="no", blind="?"):
    return SimpleNamespace(answers=answers, prediction=prediction, no_video_prediction=blind)


@pytest.mark.parametrize(
    ("case", "looks_at", "name"),
    [
        (error(["maybe"]), 0, causes.OUTSIDE),
        (error(["dog", "man"], "guy"), 0, causes.SYNONYM),
        (error(), 0, causes.OTHER_SCENE),
        (error(["maybe", "yes"]), 0, causes.OTHER_SCENE),
        (error(blind="no"), 0, causes.OTHER_SCENE),
        (error(["no"], "yes"), CLIP, causes.EVERY_SCENE),
        (error(["no"], "yes", blind="yes"), CLIP, causes.SAME_BLIND),
    ],
)
def test_each_cause_comes_from_its_test_on_a_network_whose_truth_is_known(case, looks_at, name):
    found = find_cause(case, lambda case: search_scenes(probe(looks_at), case.answers))
    assert (found.name, found.clips) == (name, [CLIP] if name == causes.OTHER_SCENE else None)


@pytest.mark.parametrize("clips", [[1, 2], None])
def test_a_model_with_no_selector_is_told_nothing_about_scenes(clips):
    found = find_cause(error(), lambda _: SceneSearch(pinned=False, clips=clips, by_luck=False))
    assert (found.clips, found.pinned) == (clips, False)
    assert "scene" not in found.name + causes.MEANINGS[found.name]


@pytest.fixture
def searched(monkeypatch, tmp_path):
    """The videos searched so far. Here a video is its own search result, and needs no model."""
    done = []
    monkeypatch.setenv("CMQR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(causes, "search_case", lambda _, found, *__: done.append(found) or found)
    return done


def errors(count):
    return run_of(count, correct=0.0, prediction="blue")


def mended(case):
    return SceneSearch(pinned=True, clips=[case.Index], by_luck=False)


def test_causes_are_found_once_even_if_interrupted_and_travel_with_the_run(searched, tmp_path):
    def interrupt(_, done, __):
        if done == 4:
            raise KeyboardInterrupt

    run = errors(10).save(tmp_path / "run")
    with pytest.raises(KeyboardInterrupt):
        Causes(run).find(None, mended, interrupt)
    rest = Causes(load_run(run.folder))
    assert (rest.untested, rest.summary()) == (6, None)
    rest.find(None, mended)
    moved = Causes(load_run(run.folder.rename(tmp_path / "laptop")))
    assert (len(searched), moved.untested, moved.found["v7"].clips) == (10, 0, [7])
    assert not (tmp_path / "cache").exists()


def test_stored_causes_that_are_damaged_or_another_runs_are_not_believed(searched, tmp_path):
    run = errors(3).save(tmp_path / "run")
    Causes(run).find(None, mended)
    assert Causes(replace(run, cases=run.cases.assign(prediction="pink"))).untested == 3
    assert Causes(run.scored("lenient")).untested == 3
    path = run.folder / "causes.json"
    path.write_text(path.read_text().replace("[2]", "[5]"))
    assert Causes(run).untested == 3


def test_a_run_that_cannot_be_written_to_keeps_its_causes_in_the_cache(searched, tmp_path):
    run = errors(3).save(tmp_path / "run")
    (run.folder / "causes.json").mkdir()
    Causes(run).find(None, mended)
    assert Causes(run).untested == 0


@pytest.mark.parametrize(
    ("count", "right", "lucky", "said"),
    [
        (60, 30, 3, "+45.0 points"),
        (60, 3, 30, "does not show"),
        (60, 5, 3, "does not show"),
        (4, 4, 0, "too few videos"),
    ],
)
def test_only_a_clear_gain_is_called_more_than_luck(searched, count, right, lucky, said):
    found = Causes(errors(count))
    found.find(None, lambda c: SceneSearch(True, [0] if c.Index < right else None, c.Index < lucky))
    note = luck_note(found.summary())
    assert said in note
    assert ("is more than luck" in note) == ("points" in said)
