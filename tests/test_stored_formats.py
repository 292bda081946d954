"""What users stored with each released format must open, whole. Never regenerate these files."""

import shutil
from pathlib import Path

import pytest

import cmqr
from cmqr.evaluation.marks import Marks
from cmqr.evaluation.run import load_run
from cmqr.video import Stored

RELEASED = sorted((Path(__file__).parent / "formats").iterdir())


@pytest.fixture(params=RELEASED, ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_a_run_its_checkpoint_and_its_features_give_the_predictions_that_were_saved(stored):
    run = load_run(stored / "run")
    checkpoint = cmqr.load(stored / "run/checkpoint" / run.checkpoint).checkpoint
    model = cmqr.Explainer(checkpoint, root=stored / "cache", run=stored / "run")
    assert set(run.cases.task) == {"open", "choice", "count"}
    for case in run.cases.itertuples():
        why = model.explain(Stored(case.content, case.video), case.question, case.options)
        assert (why.answer, why.answers[0].probability) == (
            case.prediction,
            pytest.approx(case.confidence, abs=1e-3),
        )


def test_a_saved_explanation_opens_with_its_views(stored):
    why = cmqr.Explanation.load(stored / "explanation.json")
    assert (why.answer, len(why.pictures), len(why.attribution.shapley)) == ("dog", 8, 8)
    assert len(why.coattention.layers[0].heads[3].word_to_region) == len(why.words)
    assert why.change.do == "do(V{8} = ∅)"


def test_tags_and_notes_open_and_still_belong_to_their_question(stored):
    (question,), marks = cmqr.read_questions(stored / "tagged.csv"), Marks(stored / "tags.sqlite")
    assert marks.by_case("tag") == {question.key: ["blurry"]}
    assert marks.by_case("note") == {question.key: ["See clip 3."]}
