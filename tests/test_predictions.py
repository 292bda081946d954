import json
import re
import subprocess
import sys

import pandas as pd
import pytest

import cmqr
from cmqr import CmqrError
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.run import load_run
from cmqr.evaluation.scoring import is_right

ANIMALS = ["dog", "cat", "bird"]
COUNT = 60


def question(n):
    kind = "who" if n % 2 else "what"
    return {
        "id": f"q{n}",
        "video": f"clip{n // 3}.mp4",
        "question": f"{kind.title()} is in corner {n}?",
        "answer": ANIMALS[n % 3],
        "type": kind,
    }


def said(n):
    """Right on every "who", and on no "what"."""
    return ANIMALS[n % 3].upper() if n % 2 else "fish"


def write(path, rows, **options):
    table = pd.DataFrame(rows)
    if path.suffix == ".csv":
        table.to_csv(path, index=False, **options)
    else:
        table.to_json(path, orient="records", lines=path.suffix == ".jsonl")
    return path


@pytest.fixture
def asked(tmp_path):
    return write(tmp_path / "test.csv", [question(n) for n in range(COUNT)])


def by_id(count=COUNT, **more):
    return [
        {"id": f"q{n}", "prediction": said(n)} | {name: make(n) for name, make in more.items()}
        for n in reversed(range(count))
    ]


def score(asked, rows, name="mine.csv", **options):
    return cmqr.evaluate(asked, predictions=write(asked.parent / name, rows), **options)


def test_every_way_of_saving_the_same_predictions_scores_the_same(asked, tmp_path):
    rows = by_id()
    by_text = [
        {"Video ID": f"data/CLIP{n // 3}", "Question": f"{question(n)['question'][:-1].lower()} "}
        | {"answer": question(n)["answer"], "Pred": said(n), "id": n + 7}
        for n in range(COUNT)
    ]
    mapping = {row["id"]: row["prediction"] for row in rows}
    (tmp_path / "map.json").write_text(json.dumps(mapping))
    nested = {name: {"prediction": text, "answer": "dog"} for name, text in mapping.items()}
    (tmp_path / "nested.json").write_text(json.dumps(nested, indent=1))
    (tmp_path / "inside.json").write_text(json.dumps({"model": "mine", "results": rows}))
    vqa = [{"question_id": name, "answer": text} for name, text in mapping.items()]
    batches = [
        {"id": n, "question_id": name, "pred": [text]}
        for n, (name, text) in enumerate(mapping.items())
    ]
    files = [
        *(write(tmp_path / f"a.{form}", rows) for form in ("csv", "json", "jsonl")),
        write(tmp_path / "text.csv", by_text, sep=";", encoding="utf-8-sig"),
        write(tmp_path / "vqa.json", vqa),
        *(write(tmp_path / f"batches.{form}", batches) for form in ("csv", "jsonl")),
        *(tmp_path / name for name in ("map.json", "nested.json", "inside.json")),
    ]
    for file in files:
        result = cmqr.evaluate(asked, predictions=file)
        assert result.cases.correct.tolist() == [n % 2 for n in range(COUNT)], file.name
        assert result.accuracy == 0.5


def test_a_file_gets_the_tables_that_its_columns_allow(asked):
    bare = score(asked, by_id())
    assert (bare.no_video_accuracy, bare.summary["calibration_error"]) == (None, None)
    assert list(bare.summary["slices"]) == ["type", "first word", "answer frequency", "tag"]
    assert all("no video" not in table.columns for table in bare.tables)
    assert bare.summary["worst_slices"][0]["slice"]["name"] == "what"
    json.dumps(bare.summary, allow_nan=False)
    rows = by_id(confidence=lambda n: "75%" if n < 40 else "", no_video=lambda n: "dog")
    full = score(asked, rows)
    assert full.no_video_accuracy == pytest.approx(1 / 3)
    assert full.summary["calibration_error"]["value"] == pytest.approx(0.25)
    assert "Calibration counts only the 40 rows" in full.tables[0].note


def test_unmatched_missing_and_empty_rows_are_counted_shown_and_saved(asked, tmp_path):
    rows = [*by_id(COUNT - 3), {"id": "stranger", "prediction": "dog"}, by_id(1)[0]]
    rows[1]["prediction"] = ""
    result = score(asked, rows, out=tmp_path / "run")
    assert (result.summary["count"], result.cases.correct.sum()) == (57, 27)
    assert re.search("57 of 60 .* 3 questions.* 1 row.* 1 prediction", result.tables[0].note)
    assert [table.rows[0] for table in result.tables[-2:]] == [
        ("“q57”, “clip19.mp4”, “Who is in corner 57?”",),
        ("row 59: “stranger”",),
    ]
    assert Analysis(load_run(tmp_path / "run")).figures({}) == result.summary


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"id": "q1", "guess": "dog"}], "needs rows with a column named prediction"),
        ([{"id": "z", "prediction": "dog"}], "No row of mine.csv matches"),
        ([{"id": "q1", "prediction": p} for p in ANIMALS], "row 3: .* same question as row 2"),
        ([{"id": "q1", "prediction": "a", "confidence": 85}], "row 2: .* from 0 to 1"),
        ([{"id": "q1", "prediction": "", "blip": "dog"}], "empty in every row"),
        ([{"id": "q1", "question": "Other?", "prediction": "dog"}], "No row"),
        ([question(n) | {"blip": "fish"} for n in range(3)], "repeats the right answers.*“blip”"),
        ([{"id": "q0", "text": question(0)["question"], "answer": "a"}], "repeats the questions"),
        (
            [{"id": f"q{n}", "qid": f"q{1 - n}", "prediction": "dog"} for n in range(2)],
            "both “id” and “qid”",
        ),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(asked, rows, cause):
    with pytest.raises(CmqrError, match=cause):
        score(asked, rows)


@pytest.mark.parametrize("more", [[], ["video"]])
@pytest.mark.parametrize("first", [0, 1])
def test_row_numbers_that_count_from_another_start_are_not_matched_one_off(tmp_path, first, more):
    table = pd.DataFrame(map(question, range(9)))
    asked = table.assign(id=range(9)) if first else table.drop(columns="id")
    rows = table[more].assign(id=range(first, first + 9), prediction="dog")
    with pytest.raises(CmqrError, match=f"mine.csv count from {first}"):
        score(write(tmp_path / "test.csv", asked), rows)


OPTIONS = {f"a{n}": f"{animal}s" for n, animal in enumerate([*ANIMALS, "cow", "hen"])}
PUBLISHED = {
    "msrvtt": lambda n: {"video_id": 7010 + n // 2, "category_id": 1, "id": n, "answer": f"x{n}"},
    "next": lambda n: {"video": 24 + n // 2, "qid": n % 2, "type": "CW", "answer": n} | OPTIONS,
    "tgif": lambda n: {"gif_name": "g", "vid_id": f"TRANS{n}", "answer": n} | OPTIONS | {"a0": n},
}


@pytest.mark.parametrize("left_out", [[], ["question"]])
@pytest.mark.parametrize("benchmark", PUBLISHED)
def test_a_benchmarks_own_rows_with_a_prediction_added_are_matched(tmp_path, benchmark, left_out):
    table = pd.DataFrame(map(PUBLISHED[benchmark], range(4))).assign(question="what next?")
    rows = table.assign(prediction=table.answer[[0, 1, 2, 0]].tolist()).drop(columns=left_out)
    result = score(write(tmp_path / "test.jsonl", table), rows[::-1])
    assert result.cases.correct.tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize("given", [ANIMALS, ["A", "(b)", "C. bird"], [0, 1, 2], [1, 2, 3]])
def test_an_option_may_be_given_as_its_text_letter_or_number(tmp_path, given):
    asked = write(tmp_path / "t.csv", [question(n) | {"options": "dog|cat|bird"} for n in range(3)])
    rows = [{"id": f"q{n}", "prediction": each} for n, each in enumerate(given)]
    assert score(asked, rows).cases.prediction.tolist() == ANIMALS
    if given[0] == 0:
        with pytest.raises(CmqrError, match="from 0 or from 1"):
            score(asked, rows[1:])


@pytest.mark.parametrize(
    ("prediction", "answer", "options", "right"),
    [
        ("A brown dog.", "dog", (), True),
        ("There are two dogs", "2", (), True),
        ("He is dancing on the beach", "dance", (), True),
        ("Yes, there is no doubt", "yes", (), True),
        ("Yes, there is no doubt", "no", (), False),
        ("A woman", "man", (), False),
        ("It is not a dog", "dog", (), False),
        ("A cat or a dog", "dog", (), False),
        ("2, 3, 4", "2", (), False),
        ("", "dog", (), False),
        ("I see a hot dog.", "hot dog", ("dog", "hot dog"), True),
        ("I see a hot dog.", "dog", ("dog", "hot dog"), False),
        ("A dog and a cat", "dog", ("dog", "cat"), False),
        ("The answer is (B).", "cat", ("dog", "cat"), True),
        ("Answer: A cat", "cat", ("dog", "cat"), True),
    ],
)
def test_lenient_scoring_finds_the_answer_in_a_sentence(prediction, answer, options, right):
    assert is_right(prediction, [answer], options, "lenient") == right
    assert not is_right(prediction, [answer], options, "exact")


def test_the_scoring_is_said_and_can_be_changed_on_a_saved_run(asked, tmp_path):
    rows = by_id(prediction=lambda n: f"A brown {said(n)}.")
    exact, lenient = score(asked, rows), score(asked, rows, scoring="lenient", out=tmp_path / "r")
    assert (exact.accuracy, lenient.accuracy) == (0, 0.5)
    assert "is exact" in exact.tables[0].note
    assert "is lenient" in lenient.tables[0].note
    assert load_run(tmp_path / "r").scored("exact").cases.correct.sum() == 0


def test_every_slice_has_both_models_and_their_paired_difference(asked, tmp_path):
    theirs = write(tmp_path / "theirs.jsonl", by_id(30, prediction=lambda n: ANIMALS[n % 3]))
    result = score(asked, by_id(), against=theirs)
    for rows in result.summary["slices"].values():
        assert sum(row["comparison"]["count"] for row in rows) in (0, 30)
    what, who = (row["comparison"] for row in result.summary["slices"]["type"])
    assert [each["difference"]["value"] for each in (what, who)] == [1, 0]
    table = next(each for each in result.tables if each.title == "By type")
    assert table.columns[2:] == ("mine.csv", "theirs.jsonl", "difference")
    assert table.rows[0][:4] == ("what", "15", "0.0%", "100.0%")
    assert (result.cases.other_correct.sum(), result.cases.compared.sum()) == (30, 30)
    assert "Missing, and not scored: 30 questions" in result.tables[-1].note


def test_the_command_scores_and_compares_files_with_no_backbone(asked, tmp_path):
    mine = write(tmp_path / "mine.csv", by_id())
    script = (
        "import sys, atexit; atexit.register(lambda: print('transformers' in sys.modules)); "
        "from viz.cli import main; main()"
    )
    arguments = ["--questions", asked, "--predictions", mine, "--against", mine, "--json"]
    files = ["--latex", tmp_path / "t.tex", "--out", tmp_path / "run"]
    printed = subprocess.check_output(
        [sys.executable, "-c", script, "evaluate", *arguments, *files]
    )
    summary, loaded = printed.decode().splitlines()
    assert (json.loads(summary)["comparison"]["checkpoint"], loaded) == ("mine.csv 2", "False")
    assert "By type" in (tmp_path / "t.tex").read_text()
    assert "By type" in (tmp_path / "run/report.html").read_text()
