"""What users stored with each released format must open, whole. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import pytest

import cmqr
from cmqr import CmqrError
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.data.table import read_json
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.marks import Marks
from cmqr.evaluation.run import load_run
from cmqr.video import Stored
from tests.runs import run_of

FORMATS = Path(__file__).parent / "formats"


@pytest.fixture
def stored(request, tmp_path):
    """Version 1 of every format. Later versions have samples of only those that moved on."""
    return shutil.copytree(FORMATS / getattr(request, "param", "v1"), tmp_path / "stored")


def test_a_run_its_checkpoint_and_its_features_give_the_predictions_that_were_saved(stored):
    run = load_run(stored / "run")
    checkpoint = cmqr.load(stored / "run/checkpoint" / run.checkpoint).checkpoint
    model = NetworkExplainer(checkpoint, root=stored / "cache", run=stored / "run")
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


@pytest.mark.parametrize(
    ("stored", "cautions"), [("v1", ["none"]), ("v2", ["guess", "none"])], indirect=["stored"]
)
def test_a_run_keeps_every_stored_value_and_can_be_analysed_and_saved_again(stored, cautions):
    run = load_run(stored / "run")
    lines = (stored / "run/predictions.jsonl").read_text().splitlines()
    now = json.loads(run.cases.to_json(orient="records"))
    assert all(
        json.loads(line).items() <= row.items() for line, row in zip(lines, now, strict=True)
    )
    assert [row["name"] for row in Analysis(run).summary["slices"]["caution"]] == cautions
    assert (run.scoring, run.unreadable) == (
        "exact",
        read_json(stored / "run/run.json")["unreadable"],
    )
    assert Analysis(load_run(run.save(stored / "again").folder)).summary == Analysis(run).summary


def test_adding_a_tag_keeps_those_that_were_stored(stored):
    case, marks = next(load_run(stored / "run").cases.itertuples()), Marks(stored / "tags.sqlite")
    before = marks.table()
    marks.add(case, "tag", "dark")
    assert marks.table()[:-1].equals(before)
    assert marks.by_case("tag") == {case.case: ["blurry", "dark"]}


@pytest.mark.parametrize("stored", ["v1", "v2"], indirect=True)
@pytest.mark.parametrize("lines", [0, 1, 2])
def test_a_released_run_that_lost_lines_is_refused(stored, lines):
    path = stored / "run/predictions.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:lines]))
    with pytest.raises(CmqrError, match="damaged or cut short"):
        load_run(stored / "run")


def test_a_released_run_with_no_spreadsheet_is_checked_against_its_features(stored):
    (stored / "run/predictions.csv").unlink()
    assert len(load_run(stored / "run").cases) == 3
    (timeline,) = (stored / "run").glob("features-v1/*/timeline/*")
    shutil.copy(timeline, timeline.with_stem("a video whose lines were lost"))
    with pytest.raises(CmqrError, match="damaged or cut short"):
        load_run(stored / "run")


def test_a_released_run_opens_after_a_spreadsheet_has_saved_its_csv(stored):
    path = stored / "run/predictions.csv"
    text = path.read_text("utf-8-sig")
    for saved in (text + ",,,\n" * 5, text.replace(",", ";"), text + "my own é remark\n"):
        for encoding in ("cp1252", "utf-16"):
            path.write_text(saved, encoding)
            assert len(load_run(stored / "run").cases) == 3


def test_a_changed_letter_in_released_tags_is_noticed(stored):
    path = stored / "tags.sqlite"
    path.write_bytes(path.read_bytes().replace(b"blurry", b"blorry", 1))
    with pytest.raises(CmqrError, match="damaged"):
        Marks(path).read()


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("predictions.jsonl", lambda text: "".join(text.splitlines(keepends=True)[:5])),
        ("predictions.jsonl", lambda text: text.replace('"correct":1.0', '"correct":0.0', 1)),
        ("predictions.jsonl", lambda text: text + text),
        ("predictions.jsonl", lambda text: text[:-30]),
        ("run.json", lambda text: text.replace('"unreadable": []', '"unreadable": [{}]')),
    ],
)
def test_a_run_whose_content_changed_is_refused(tmp_path, name, damage):
    path = run_of(10).save(tmp_path / "run").folder / name
    path.write_text(damage(path.read_text()))
    with pytest.raises(CmqrError, match="damaged or cut short"):
        load_run(tmp_path / "run")


def test_a_run_opens_with_another_systems_line_ends(tmp_path):
    path = run_of(10).save(tmp_path / "run").folder / "predictions.jsonl"
    path.write_text(path.read_text(), newline="\r\n")
    assert len(load_run(tmp_path / "run").cases) == 10
