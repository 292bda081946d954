import csv
import io
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cmqr
from cmqr import CmqrError
from cmqr.adapters.network.explainer import NetworkExplainer
from cmqr.commands.terminal import print_tables
from cmqr.data.folder import VideoFolder
from cmqr.data.question import Question
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.browsing import Browser, CaseFilter
from cmqr.evaluation.run import evaluate, load_run
from cmqr.evaluation.slices import worst_slices
from cmqr.evaluation.spreadsheet import cases_csv, to_csv
from cmqr.evaluation.synonyms import near_synonyms
from cmqr.evaluation.tables import evaluation_tables, p_text
from cmqr.video import Stored
from tests.black_boxes import QUESTION, sees_red, write_video
from tests.planted import COLOUR, data
from tests.runs import run_of
from viz.figures.reports import evaluation_report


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
    *_, run, sheet = noisy
    run.save(tmp_path / "run", sheet.pack)
    moved = (tmp_path / "run").rename(tmp_path / "laptop")
    again = load_run(moved)
    model = NetworkExplainer(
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
    query = CaseFilter(
        filters={"type": "colour", "outcome": "wrong"},
        search="MAUVE test1",
        sort="video",
        descending=True,
    )
    assert browser.cases.video[browser.find(query, {})].tolist() == ["test16", "test12"]


def test_the_slice_search_finds_a_planted_weakness_and_nothing_in_noise():
    rng = np.random.default_rng(0)
    members = {str(n): np.flatnonzero(rng.random(3000) < 0.03) for n in range(200)}
    cases = pd.DataFrame(
        {
            "correct": rng.random(3000) < 0.5,
            "no_video_correct": 0.0,
            "whole_video": np.arange(3000) // 5,
        }
    )
    assert worst_slices(cases.astype({"correct": float}), {"word": members}) == ([], 200)
    cases.loc[members["7"][10:], "correct"] = False
    assert [
        each.slice.name
        for each in worst_slices(cases.astype({"correct": float}), {"word": members})[0]
    ] == ["7"]


def test_near_synonyms_are_not_opposites():
    assert near_synonyms("wrestle", "Wrestling")
    assert not any(
        near_synonyms(*pair)
        for pair in (("man", "woman"), ("2", "3"), ("red", "bed"), ("car", "care"))
    )


def test_a_spreadsheet_never_runs_anyones_text():
    table = pd.DataFrame({"text": ["=1+1", " @x", "-2", "a=b", ["+a", "b"]], "number": -1.5})
    rows = list(csv.reader(io.StringIO(to_csv(table).decode("utf-8-sig"))))[1:]
    assert rows == [[text, "-1.5"] for text in ("'=1+1", "' @x", "'-2", "a=b", "'+a | b")]


def test_a_spreadsheet_keeps_lines_and_gets_no_control_character():
    cells = ["one\r\ntwo", "\x1b[31mred\0", "\t=1", ["a\x07", "caf\udce9"], "café 颜色"]
    content = to_csv(pd.DataFrame({"text": cells})).decode("utf-8-sig")
    found = [text for (text,) in csv.reader(io.StringIO(content))][1:]
    assert found == ["one\ntwo", "�[31mred�", "' =1", "a� | caf�", "café 颜色"]


def tables_of(summary):
    return {table.title: table for table in evaluation_tables(summary)}


def counts_by(dimension, run):
    return {row["name"]: row["count"] for row in Analysis(run).summary["slices"][dimension]}


def test_a_comparison_gives_both_accuracies_on_the_questions_that_neither_trained_on():
    # Over all 40, the second is 10 points better. On the 30 that it did not train on, it is not.
    first = run_of(40, correct=[0.0] * 10 + [1.0] * 24 + [0.0] * 6)
    second = run_of(40, "b", correct=[1.0] * 28 + [0.0] * 12, trained_on=[True] * 10 + [False] * 30)
    found = Analysis(first).compare(Analysis(second))
    assert (found["count"], found["left_out"], found["fixes"], found["breaks"]) == (30, 10, 0, 6)
    assert [found[name]["value"] for name in ("accuracy", "other_accuracy", "difference")] == [
        0.8,
        0.6,
        -0.2,
    ]
    table = tables_of(Analysis(first).figures({}, other=Analysis(second)))["b, compared with a"]
    cells = dict(table.rows)
    assert cells["compared on"] == "30 questions on 30 videos"
    assert [cells[name].split(" (")[0] for name in ("a", "b", "difference")] == [
        "80.0%",
        "60.0%",
        "-20.0 points",
    ]
    assert "10 cannot be compared" in table.note
    assert ("more than chance" in table.note) == (found["difference"]["high"] < 0)


def test_a_comparison_with_nothing_in_common_says_so():
    first = Analysis(run_of(6))
    found = first.compare(Analysis(run_of(6, "b", trained_on=True)))
    table = tables_of(first.summary | {"comparison": found})["b, compared with a"]
    assert table.rows == [("compared on", "0 questions on 0 videos")]
    assert "6 cannot be compared" in table.note


def test_a_p_is_never_shown_as_zero_nor_rounded_across_the_threshold():
    assert list(map(p_text, (1e-9, 0.0499, 0.5))) == ["p < 0.001", "p = 0.049", "p = 0.500"]


def test_three_right_answers_get_no_interval_and_the_table_says_why():
    table = evaluation_tables(Analysis(run_of(3)).summary)[0]
    assert dict(table.rows)["accuracy"] == "100.0%"
    assert "need 5 videos" in table.note


def test_answer_frequency_counts_the_questions_and_ignores_the_models_list():
    answers = ["dog"] * 10 + ["cat"] * 2 + ["eel"]
    run = run_of(13, answer=answers, answer_rank=[500] * 10 + [0, 0, 1])
    assert counts_by("answer frequency", run) == {
        "10 to 99 times": 10,
        "2 to 9 times": 2,
        "once": 1,
    }
    assert counts_by("answer list", run) == {"in the list": 11, "outside the list": 2}


def test_cautions_are_a_slice_that_survives_saving(tmp_path):
    cautions = [[], [], ["unsure"], ["unsure", "guess"]]
    run_of(4, cautions=cautions, correct=[1.0, 1.0, 1.0, 0.0]).save(tmp_path / "run")
    summary = Analysis(load_run(tmp_path / "run")).summary
    assert [row[:3] for row in tables_of(summary)["By caution"].rows] == [
        ("none", "2", "100.0%"),
        ("unsure", "2", "50.0%"),
        ("guess", "1", "0.0%"),
    ]
    assert "<td>guess</td>" in evaluation_report(summary)


def test_the_terminal_says_when_it_shortens_a_table_and_the_report_has_every_row(capsys):
    summary = Analysis(run_of(30, type=[f"kind{n:02}" for n in range(30)])).summary
    table = tables_of(summary)["By type"]
    assert (len(table.rows), len(summary["slices"]["type"])) == (24, 30)
    print_tables(table)
    assert table.note == "These are the 24 largest of 30."
    assert f"{table.note} --json and --report have all." in capsys.readouterr().out
    assert "<td>kind29</td>" in evaluation_report(summary)


def test_any_accepted_answer_is_right_and_all_are_stored_searched_and_exported(tiny, planted):
    questions, library = data(planted)
    colour, _, count = questions[:3]
    asked = [
        replace(colour, answer="mauve", also_right=(colour.answer,)),
        replace(count, answer="9", also_right=(count.answer,)),
    ]
    run, _ = evaluate(tiny, asked, library)
    assert run.cases.answers.tolist() == [["mauve", colour.answer], ["9", count.answer]]
    assert (run.cases.correct[0], run.cases.answer_rank[0] > 0) == (1, True)
    assert run.cases.squared_error[1] == (int(run.cases.prediction[1]) - int(count.answer)) ** 2
    assert f"mauve | {colour.answer}".encode() in cases_csv(run.cases)
    other = Browser(Analysis(run_of(2, answers=[["red"], ["red", "crimson"]])))
    assert other.find(CaseFilter(search="crimson"), {}).tolist() == [1]


def test_ranges_of_one_video_are_separate_cases_but_one_video(tiny, planted, tmp_path):
    questions, library = data(planted)
    asked = [replace(questions[0], span=(n / 4, 1 + n / 8)) for n in range(5)]
    evaluate(tiny, [*asked, questions[0]], library)[0].save(tmp_path / "run")
    run = load_run(tmp_path / "run")
    assert run.cases.span.tolist() == [*(list(each.span) for each in asked), None]
    headline = Analysis(run).headline
    assert (run.cases.case.nunique(), headline["videos"]) == (6, 1)
    assert headline["accuracy_interval"] == [None, None]
    rows = list(csv.DictReader(io.StringIO(cases_csv(run.cases).decode("utf-8-sig"))))
    assert [(row["start"], row["end"]) for row in rows[4:]] == [("1.0", "1.5"), ("", "")]


def test_a_range_with_an_open_end_is_stored_and_sliced_by_its_own_length(tiny, planted, tmp_path):
    questions, library = data(planted)
    run, _ = evaluate(tiny, [replace(questions[0], span=(0.5, np.inf))], library)
    assert run.cases.span[0] == load_run(run.save(tmp_path / "run").folder).cases.span[0]
    assert run.cases.span[0] == [0.5, None]
    long = run_of(3, duration=200.0, span=[None, [188, None], [0, 5]])
    assert counts_by("video length", long) == {"over 2 min": 1, "10 to 15 s": 1, "under 10 s": 1}


def test_questions_about_a_range_of_a_missing_video_are_counted_as_lost(tmp_path):
    write_video(tmp_path / "here.mp4")
    asked = [
        Question(str(number), name, QUESTION, "yes", ("yes", "no"), span=(0, 1))
        for number, name in enumerate(("here", "gone", "gone"))
    ]
    run, _ = evaluate(cmqr.wrap(sees_red), asked, VideoFolder([tmp_path]))
    assert [each["questions"] for each in run.unreadable] == [2]


def test_when_no_video_is_usable_the_cause_spells_its_name_as_it_is(tmp_path):
    (tmp_path / "IMG_1.mp4").touch()
    asked = [Question("1", "IMG_1", QUESTION, "yes", ("yes", "no"))]
    with pytest.raises(CmqrError, match=r"IMG_1\.mp4 is empty"):
        evaluate(cmqr.wrap(sees_red), asked, VideoFolder([tmp_path]))


@pytest.mark.parametrize("name", [".", "../link"])
def test_a_run_is_saved_into_an_empty_folder_that_cannot_be_replaced(tmp_path, monkeypatch, name):
    (folder := tmp_path / "empty").mkdir()
    (tmp_path / "link").symlink_to(folder)
    monkeypatch.chdir(folder)
    run_of(3).save(Path(name))
    assert len(load_run(folder).cases) == 3
    assert sorted(path.name for path in folder.iterdir()) == ["predictions.jsonl", "run.json"]
