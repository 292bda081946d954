import csv
import io
import shutil
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cmqr
from cmqr import CmqrError
from cmqr.data.folder import VideoFolder
from cmqr.evaluation import causes, intervals
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.browsing import Browser, Query
from cmqr.evaluation.calibration import calibration_error
from cmqr.evaluation.marks import Marks
from cmqr.evaluation.run import evaluate, load_run
from cmqr.evaluation.scene_search import search_scenes
from cmqr.evaluation.slices import worst_slices
from cmqr.evaluation.spreadsheet import to_csv
from cmqr.evaluation.synonyms import near_synonyms
from cmqr.video import Stored
from tests.known_cause import CLIP, inquiry
from tests.planted import COLOUR, data


@pytest.fixture(scope="module")
def noisy(tiny, planted):
    """The planted test set with every fourth open answer made wrong."""
    questions, library = data(planted)
    questions = [
        replace(q, answer="mauve") if q.text == COLOUR and n % 4 == 0 else q
        for n, q in enumerate(questions)
    ]
    return questions, library, *evaluate(tiny, questions, library, "noisy")


def test_the_figures_equal_a_count_made_one_explanation_at_a_time(tiny, noisy):
    questions, library, run, _ = noisy
    whys = [tiny.explain(library(q.video), q.text, q.options) for q in questions]
    right = np.array([why.answer == q.answer for why, q in zip(whys, questions, strict=True)])
    blind = [why.no_video[0].text == q.answer for why, q in zip(whys, questions, strict=True)]
    summary = Analysis(run).summary
    assert (summary["count"], summary["accuracy"], summary["no_video_accuracy"]) == (
        72,
        right.mean(),
        np.mean(blind),
    )
    by_type = {row["name"]: row["accuracy"]["value"] for row in summary["slices"]["type"]}
    assert by_type["colour"] == right[::3].mean() == 0.75
    assert sum(each["count"] for each in summary["confusions"]) == (~right).sum()


def test_videos_that_were_trained_on_are_counted_apart_even_under_another_name(
    tiny, planted, tmp_path
):
    shutil.copy(planted / "videos/train0.mp4", tmp_path / "renamed.mp4")
    shutil.copy(planted / "videos/test0.mp4", tmp_path / "train1.mp4")
    asked = [replace(data(planted)[0][0], video=name) for name in ("renamed", "train1")]
    figures = Analysis(evaluate(tiny, asked, VideoFolder([tmp_path]))[0]).summary
    assert (figures["count"], figures["trained_on"]["count"]) == (1, 1)


def test_a_benchmarks_video_is_known_by_name_after_re_encoding(shipped, planted):
    seen = shipped.checkpoint.config.trained_on
    name = min(each for each in seen.names if each.startswith("msrvtt:")).removeprefix("msrvtt:")
    question, other = replace(data(planted)[0][0], video=name), Stored("other bytes", name)
    assert seen.includes(replace(question, benchmark="msrvtt-qa"), other)
    assert not seen.includes(question, other)


def test_missing_and_unreadable_videos_are_listed_and_never_scored(tiny, planted, tmp_path):
    (tmp_path / "broken.mp4").write_text("no")
    first = data(planted)[0][0]
    asked = [first, *(replace(first, video=name) for name in ("broken", "broken", "gone"))]
    figures = Analysis(
        evaluate(tiny, asked, VideoFolder([planted / "videos", tmp_path]))[0]
    ).summary
    assert (figures["count"], figures["accuracy"], figures["unreadable_questions"]) == (1, 1, 3)
    assert {each["video"]: each["questions"] for each in figures["unreadable"]} == {
        "broken": 2,
        "gone": 1,
    }


def test_a_portable_run_reproduces_its_predictions_without_the_videos(tiny, noisy, tmp_path):
    *_, run, examples = noisy
    run.save(tmp_path / "run", (tiny, examples))
    moved = (tmp_path / "run").rename(tmp_path / "laptop")
    again = load_run(moved)
    model = cmqr.Explainer(
        cmqr.load(moved / "checkpoint/tiny").checkpoint, root=tmp_path / "cache", run=moved
    )
    assert Analysis(again).summary == Analysis(run).summary
    for case in again.cases.itertuples():
        why = model.explain(Stored(case.content, case.video), case.question, case.options)
        assert (why.answer, len(why.pictures)) == (case.prediction, 8)
    with pytest.raises(CmqrError, match="nothing is overwritten"):
        run.save(moved)


def test_filters_search_and_order_combine(noisy):
    browser = Browser(Analysis(noisy[2]))
    query = Query(
        filters={"type": "colour", "outcome": "wrong"},
        search="MAUVE test1",
        sort="video",
        descending=True,
    )
    assert browser.cases.video[browser.find(query, {})].tolist() == ["test16", "test12"]


def test_intervals_resample_videos_and_not_questions():
    correct = np.repeat([0, 1] * 10, 50)
    by_video, by_question = (
        intervals.mean(correct, each) for each in (np.arange(1000) // 50, np.arange(1000))
    )
    assert by_video.high - by_video.low == pytest.approx(2 * 1.96 * 0.5 / 20**0.5, abs=0.07)
    assert by_question.high - by_question.low == pytest.approx(2 * 1.96 * 0.5 / 1000**0.5, abs=0.01)


def test_resampling_in_blocks_is_still_one_bootstrap():
    many = intervals.mean(np.arange(6000) < 3000, np.arange(6000))
    assert many.high - many.low == pytest.approx(2 * 1.96 * 0.5 / 6000**0.5, rel=0.15)


def test_the_paired_test_finds_a_real_gain_and_not_one_lucky_video():
    videos = np.arange(200) // 10
    assert intervals.paired_p_value(np.arange(200) % 10 == 0, videos) < 0.01
    assert intervals.paired_p_value(videos == 0, videos) == 1


def test_calibration_error_on_paper():
    assert calibration_error(
        [0.95, 0.95, 0.25, 0.25], [1, 0, 0, 1], range(4)
    ).value == pytest.approx(0.35)


def test_the_slice_search_finds_a_planted_weakness_and_nothing_in_noise():
    rng = np.random.default_rng(0)
    members = {str(n): np.flatnonzero(rng.random(3000) < 0.03) for n in range(200)}
    cases = pd.DataFrame(
        {
            "correct": rng.random(3000) < 0.5,
            "no_video_correct": 0.0,
            "content": np.arange(3000) // 5,
        }
    )
    assert worst_slices(cases.astype({"correct": float}), {"word": members}) == ([], 200)
    cases.loc[members["7"][10:], "correct"] = False
    assert [
        each.slice.name
        for each in worst_slices(cases.astype({"correct": float}), {"word": members})[0]
    ] == ["7"]


@pytest.mark.parametrize(
    ("changes", "looks_at", "cause"),
    [
        ({"answer_rank": 0}, 0, causes.OUTSIDE),
        ({"answer": "man", "prediction": "guy"}, 0, causes.SYNONYM),
        ({"no_video_prediction": "no"}, 0, causes.IGNORED),
        ({}, 0, causes.WRONG_SCENE),
    ],
)
def test_each_cause_comes_from_its_test(changes, looks_at, cause):
    case = {
        "task": "open",
        "answer_rank": 1,
        "answer": "yes",
        "prediction": "no",
        "no_video_prediction": "?",
    }
    found = causes.find_cause(
        pd.Series(case | changes), lambda c: search_scenes(inquiry(looks_at), [c.answer])
    )
    assert (found.name, found.clips) == (cause, [CLIP] if cause == causes.WRONG_SCENE else None)


def test_an_answer_that_no_scene_gives_is_right_scene_wrong_answer():
    case = pd.Series(
        {
            "task": "open",
            "answer_rank": 1,
            "answer": "no",
            "prediction": "yes",
            "no_video_prediction": "?",
        }
    )
    assert (
        causes.find_cause(case, lambda c: search_scenes(inquiry(), [c.answer])).name
        == causes.RIGHT_SCENE
    )


def test_near_synonyms_are_not_opposites():
    assert near_synonyms("wrestle", "Wrestling")
    assert not any(
        near_synonyms(*pair)
        for pair in (("man", "woman"), ("2", "3"), ("red", "bed"), ("car", "care"))
    )


def test_marks_survive_two_writers_a_restart_and_a_reordered_file(tiny, noisy, tmp_path):
    questions, library, run, _ = noisy
    case = next(run.cases.itertuples())
    tabs = [
        threading.Thread(target=Marks(tmp_path / "tags").add, args=(case, "tag", f"t{n}"))
        for n in range(8)
    ]
    for tab in tabs:
        tab.start()
    for tab in tabs:
        tab.join()
    Marks(tmp_path / "tags").remove(case.case, "tag", "t0")
    reordered = Analysis(evaluate(tiny, questions[::-1], library)[0])
    tagged = reordered.tagged(Marks(tmp_path / "tags").by_case("tag"))
    assert {name: rows.tolist() for name, rows in tagged.items()} == {
        f"t{n}": [71] for n in range(1, 8)
    }
    assert Marks(tmp_path / "tags", owner="someone else").table().empty


def test_a_spreadsheet_never_runs_anyones_text():
    table = pd.DataFrame({"text": ["=1+1", " @x", "-2", "a=b", ["+a", "b"]], "number": -1.5})
    rows = list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"))))[1:]
    assert rows == [[text, "-1.5"] for text in ("'=1+1", "' @x", "'-2", "a=b", "'+a | b")]
