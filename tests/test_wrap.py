import re
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import cmqr
import viz
from cmqr import CmqrError, Intervention
from cmqr.audit import audit
from cmqr.evaluation.causes import FEWER_CLIPS, OUTSIDE, find_cause
from cmqr.evaluation.run import evaluate
from cmqr.evaluation.scene_search import search_case
from cmqr.support.progress import reporting_to
from cmqr.video import VideoFile
from tests.black_boxes import (
    CLIP,
    COLUMN,
    QUESTION,
    ROW,
    WORD,
    Counted,
    names_colours,
    sees_red,
    write_video,
)
from tests.planted import COLOUR, data, facts, write_photo
from viz.figures.text import print_explanation

YES_NO = ["yes", "no"]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("wrap") / "patch.mp4")


@pytest.fixture
def mine():
    return cmqr.wrap(sees_red, name="mine", answers=YES_NO)


def hottest(why):
    evidence = np.array(why.attribution.evidence)
    return np.unravel_index(evidence.argmax(), evidence.shape)


def test_every_method_finds_the_planted_cause(mine, video):
    why = mine.explain(video, QUESTION, attribution=True)
    found = why.attribution
    assert (why.checkpoint, why.answer, why.no_video[0].text) == ("mine", "yes", "no")
    assert found.shapley == pytest.approx(np.log(9.5) * np.eye(8)[CLIP], abs=1e-5)
    assert hottest(why) == (CLIP, ROW, COLUMN)
    assert found.occlusion.words == pytest.approx(np.log(9.5) * np.eye(5)[WORD], abs=1e-5)
    assert (found.occlusion.scene, found.trust.level) == ([CLIP], "holds")
    change = mine.smallest_change(video, QUESTION)
    assert (change.clips.removed, change.words.removed) == ([CLIP], [WORD])


def test_the_views_that_a_function_lacks_are_null(mine, video, tmp_path, capsys):
    why = mine.explain(video, QUESTION, attribution=True)
    shown = why.to_dict()
    assert [shown[view] for view in ("causal", "lgcam", "coattention", "reading")] == [None] * 4
    assert shown["attribution"]["integrated_gradients"] is None
    for form in ("json", "html", "svg", "mp4"):
        viz.save(why, tmp_path / f"why.{form}", video)
    assert cmqr.Explanation.load(tmp_path / "why.json") == why
    assert "Occlusion map" in (tmp_path / "why.svg").read_text()
    print_explanation(why)
    assert "without the best scene" in capsys.readouterr().out


def test_each_intervention_flips_the_answer_only_on_the_cause(mine, video, tmp_path):
    plain = write_video(tmp_path / "plain.mp4", clips=())
    cells = [(CLIP, row, column) for row in (0, 1) for column in (5, 6)]
    for expected, do in [
        ("no", Intervention(drop_clips=[CLIP])),
        ("yes", Intervention(drop_clips=[0, 1])),
        ("no", Intervention(blank=cells)),
        ("yes", Intervention(blank=[(CLIP, 5, 1)])),
        ("no", Intervention(mask_words=[WORD])),
        ("no", Intervention(edit_words={WORD: "blue"})),
        ("yes", Intervention(mask_words=[0])),
        ("no", Intervention(select=[CLIP], replace_scene=plain)),
        (
            "yes",
            Intervention(select=[CLIP], replace_rest=write_photo(tmp_path / "a.png", "red", 0)),
        ),
    ]:
        assert mine.explain(video, QUESTION, intervention=do).answer == expected, do
    with pytest.raises(CmqrError, match="no k"):
        mine.explain(video, QUESTION, intervention=Intervention(k=2))


def test_a_cause_that_many_clips_show_is_still_mapped(mine, tmp_path):
    why = mine.explain(write_video(tmp_path / "all.mp4", range(8)), QUESTION, attribution=True)
    assert (hottest(why)[1:], why.attribution.trust.level) == ((ROW, COLUMN), "any-moment")


def test_the_best_scene_holds_no_clip_that_counts_against_the_answer(video):
    def predict(frames, question, answers):
        """Red is for "yes" and the first clip against it, but together they are surest."""
        red, first = (frames[..., 0] > 170).any(), (frames[:, -1, 0, 0] < 14).any()
        return [[[-2, -12], [0, 1]][int(red)][int(first)], 0]

    found = cmqr.wrap(predict).explain(video, QUESTION, YES_NO, attribution=True).attribution
    assert (found.shapley[0] < 0, found.occlusion.scene) == (True, [CLIP])


def test_a_model_that_ignores_the_video_gets_no_map(video):
    blind = cmqr.wrap(lambda frames, question, answers: [0, -2])
    found = blind.explain(video, QUESTION, YES_NO, attribution=True).attribution
    assert (found.evidence, found.trust.level, found.shapley) == (None, "no-effect", [0] * 8)


def test_the_function_gets_true_frames_and_the_question_as_typed(video, tmp_path):
    counted = Counted(sees_red)
    model = cmqr.wrap(counted, frames=2)
    model.explain(video, QUESTION, ["yes", "", "no"], intervention=Intervention(mask_words=[2, 4]))
    assert {call[0].shape for call in counted.calls} == {(16, 64, 96, 3), (0, 64, 96, 3)}
    assert {call[1] for call in counted.calls} == {QUESTION, "Is there red,?"}
    assert all(call[0].dtype == np.uint8 and call[2] == YES_NO for call in counted.calls)
    why = model.explain(write_photo(tmp_path / "a.png", "red", 1), "red?", YES_NO, attribution=True)
    assert (len(why.clips), counted.calls[-1][0].shape) == (1, (1, 48, 48, 3))


@pytest.mark.parametrize(("clips", "budget"), [(8, 400), (8, 60), (16, 200)])
def test_calls_stay_within_the_budget_are_reported_and_are_never_repeated(video, clips, budget):
    counted, stages = Counted(sees_red), set()
    model = cmqr.wrap(counted, answers=YES_NO, clips=clips, budget=budget)
    with reporting_to(lambda stage, *_: stages.add(stage)):
        found = model.explain(video, QUESTION, attribution=True).attribution
    made = len(counted.calls)
    assert made <= budget
    assert "Removing clips" in stages
    assert (found.shapley_error is None) == (budget == 400)
    assert np.argmax(found.shapley) * 8 // clips == CLIP
    assert sum(found.shapley) == pytest.approx(np.log(9.5), abs=1e-4)
    model.explain(video, QUESTION, attribution="no")
    model.explain(video, QUESTION, attribution=True)
    assert len({(f.tobytes(), q) for f, q, _ in counted.calls}) == len(counted.calls)


@pytest.mark.parametrize(
    ("given", "cause"),
    [([0.0], "returned 1"), ("yes", "returned a str"), ([np.nan, 0], "nan"), (None, "None")],
)
def test_a_wrong_return_value_is_named(video, given, cause):
    with pytest.raises(CmqrError, match=f"one log-probability for each of 2 answers.*{cause}"):
        cmqr.wrap(lambda *_: given).explain(video, QUESTION, YES_NO)


def test_tensors_and_impossible_answers_are_taken(video):
    scores = torch.tensor([[-torch.inf, 0.0]], dtype=torch.bfloat16, requires_grad=True)
    why = cmqr.wrap(lambda *_: scores).explain(video, QUESTION, YES_NO, attribution="yes")
    assert (why.answer, why.answers[0].probability) == ("no", 1)
    with pytest.raises(CmqrError, match="give options"):
        cmqr.wrap(sees_red).explain(video, QUESTION)


def test_an_errors_cause_is_the_clip_that_misleads(mine, video):
    def cause(*answers):
        case = type("Case", (), {"prediction": "yes", "answers": answers})
        case.question, case.options = QUESTION, ()
        return find_cause(case, lambda _: search_case(mine, VideoFile(video), case))

    assert (cause("no").name, cause("perhaps").name) == (FEWER_CLIPS, OUTSIDE)
    assert CLIP not in cause("no").clips


def test_a_function_is_evaluated_and_audited(planted):
    questions, library = data(planted)
    asked = [each for each in questions if each.text == COLOUR]
    model = cmqr.wrap(names_colours, answers=["red", "green", "blue"])
    cases = evaluate(model, asked, library)[0].cases
    assert cases.correct.tolist() == [facts(name)[0] != "blue" for name in cases.video]
    assert set(cases.no_video_prediction) == {"red"}
    found = {each.name: each for each in audit(model, asked, library, sample=8).findings}
    assert found["needle"].figure.value > found["needle"].chance
    assert found["deletion, clips"].differences["random"].value < 0
    assert found["best scene removal"].differences["as many random clips"].value > 0.2


def test_a_function_is_found_by_its_name(video, tmp_path, monkeypatch):
    (tmp_path / "their_model.py").write_text("from tests.black_boxes import sees_red as predict")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name in ("their_model:predict", f"{tmp_path}/their_model.py:predict"):
        why = cmqr.load(name).explain(video, QUESTION, YES_NO)
        assert (why.checkpoint, why.answer) == ("their_model:predict", "yes")
    for name, cause in (("nobody:predict", "no module"), ("their_model:other", "has no")):
        with pytest.raises(CmqrError, match=cause):
            cmqr.load(name)


def test_a_file_never_stands_in_for_another_of_the_same_name(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for folder in ("old", "new"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "namesake.py").write_text("def predict(): ...")
    cmqr.load(f"{tmp_path}/old/namesake.py:predict")
    with pytest.raises(CmqrError, match="already has a module named “namesake”"):
        cmqr.load(f"{tmp_path}/new/namesake.py:predict")


def test_one_text_is_not_taken_for_a_list_of_its_letters(mine, video):
    with pytest.raises(CmqrError, match="list of options"):
        mine.explain(video, QUESTION, "yes")
    with pytest.raises(CmqrError, match="list of videos"):
        mine.adjust(video, QUESTION, over=str(video), keep=[CLIP])


def test_the_docs_explain_a_new_model_in_under_15_lines(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs/other-models.md").read_text("utf-8")
    lines = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    write_video(tmp_path / "walk.mp4")
    monkeypatch.chdir(tmp_path)
    exec(lines, names := {})
    assert len(lines.splitlines()) < 15
    assert (names["why"].answer, hottest(names["why"])) == ("yes", (CLIP, ROW, COLUMN))
    assert (tmp_path / "why.html").exists()
