"""Question files as people and data sets write them."""

import datetime
import hashlib
import json
import math
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmqr import CmqrError, read_questions
from cmqr.data.question import check_options, question_words
from cmqr.data.table import read_json
from cmqr.support.text import normalise_answer
from tests.test_questions import read

THINGS = ["ball", "stick", "shoe"]
ASKED = {"video": "walk", "question": "What is it?"}
WRITERS = {
    "q.csv": lambda table, path: table.to_csv(path),
    "q.tsv": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "q.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
    "q.xlsx": lambda table, path: table.to_excel(path, startrow=2),
    "q.parquet": lambda table, path: table.to_parquet(path),
    **{
        f"{orient}.json": lambda table, path, orient=orient: table.to_json(path, orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
}


def saved(folder, rows, name="q.csv"):
    WRITERS[name](pd.DataFrame(rows), folder / name)
    return read_questions(folder / name)


def series(*names):
    return dict(zip(names, THINGS, strict=True))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(
    "cells",
    [
        {"options": THINGS, "answer": "Stick."},
        {"Choices": "ball|stick|shoe", "Correct Answer": "B"},
        {"candidates": "['ball' 'stick'\n 'shoe']", "label": "(b)"},
        {"options": ["A. ball", "B. stick", "C. shoe"], "answer": "B"},
        {"options": ["(A) ball", "(B) stick", "(C) shoe"], "answer": "B. stick"},
        {"options": {"A": "ball", "B": "stick", "C": "shoe"}, "answer": "b"},
        {"options": THINGS, "answer_from_1": 2},
        {"option": THINGS, "answer": "B", "question_idx": "00001"},
        series("a0", "a1", "a2") | {"answer": 1},
        series("Option 1", "Option 2", "Option 3") | {"answer": 2},
        series("option_a", "option_b", "option_c") | {"answer": "stick"},
        series("A", "B", "C") | {"answer": "B"},
        series("choice0", "choice1", "choice2") | {"answer_idx": 1.0},
    ],
    ids=" ".join,
)
def test_options_and_their_answer_are_found_in_every_format(tmp_path, caplog, name, cells):
    for q in saved(tmp_path, [ASKED | cells] * 2, name):
        assert (q.video, q.options, q.answers) == ("walk", tuple(THINGS), ("stick",))
    assert name == "table.json" or not caplog.messages


@pytest.mark.parametrize(
    ("video", "numbers", "answers"),
    [
        ("video", [0, 1], ["ball", "stick"]),
        ("video", [3, 1], ["shoe", "ball"]),
        ("gif_name", [2, 1], ["shoe", "stick"]),
    ],
)
def test_the_whole_file_settles_where_numbers_start(tmp_path, video, numbers, answers):
    rows = [{video: "v", "question": "what?", "options": THINGS, "answer": n} for n in numbers]
    assert [q.answer for q in saved(tmp_path, rows, "q.jsonl")] == answers


@pytest.mark.parametrize(
    ("cells", "numbers", "cause"),
    [
        ({"options": THINGS}, [1, 2], "counted from 0 or from 1"),
        (series("a1", "a2", "a3"), [1, 2], "counted from 0 or from 1"),
        ({"options": THINGS}, [0, 0, 3], "row 4: .*must number one of the options, from 0"),
        ({"options": [1, 2, 4]}, [1, 3], "row 3: .*text of one of the options"),
        ({"a0": 2, "a1": 0, "a2": 1}, [1], "an option's text, or its number"),
        (series("x", "y", "z"), [1, 2], "no options were found in “x”, “y”, “z”"),
        ({}, ["B", "A"], "no options were found"),
        ({}, ["Option B", "option_2"], "no options were found"),
        ({}, ["dog", "cat", "man", "B"], "row 5: .*no options were found"),
        ({"question": "Which? (A) ball (B) stick. Give the letter."}, ["B"], "no options were"),
    ],
)
def test_an_unclear_letter_or_number_is_never_guessed(tmp_path, cells, numbers, cause):
    with pytest.raises(CmqrError, match=cause):
        saved(tmp_path, [ASKED | cells | {"answer": number} for number in numbers])


@pytest.mark.parametrize(
    "table",
    [
        "answer\nv,How many dogs?,2",
        "answer\nv,Which letter is on it?,B",
        "answer_text\nv,What is shown?,2",
        "answer\nv,What is shown?,2\nv,Who?,man\nv,Where?,park",
        "answer,options\nv,What is shown?,2,4|3|2",
        "answer\nv,What is on the shirt?,B" + "\nv,Who?,man" * 60,
    ],
)
def test_a_letter_or_number_that_is_the_answer_stays(tmp_path, table):
    assert read(tmp_path, f"video,question,{table}")[0].answer in ("2", "b")


def test_a_row_that_lost_its_options_is_named_where_the_others_are_numbered(tmp_path):
    numbered = ASKED | {"options": THINGS, "answer": 0}
    rows = [numbered, *[ASKED | {"answer": "dog"}] * 5, ASKED | {"answer": 2}]
    with pytest.raises(CmqrError, match=r"line 7: .*no options were found"):
        saved(tmp_path, rows, "q.jsonl")


@pytest.mark.parametrize("name", ["q.csv", "q.jsonl", "q.xlsx", "q.parquet"])
@pytest.mark.parametrize(
    "cells",
    [
        {"answer": "Sofa|couch"},
        {"answer": "sofa; couch."},
        {"answer": ["sofa", "couch"]},
        {"answers": "sofa, couch"},
        {"answer": "sofa", "answers": ["couch", "sofa"]},
    ],
    ids=str,
)
def test_any_of_several_answers_is_right(tmp_path, name, cells):
    (q,) = saved(tmp_path, [ASKED | cells], name)
    assert (q.answers, q.credit("Couch"), q.credit("bed")) == (("sofa", "couch"), 1, 0)


def test_a_separator_that_is_part_of_the_answer_stays(tmp_path):
    rows = [ASKED | {"answer": "sit; then run", "options": ["sit; then run", "sit"]}]
    assert saved(tmp_path, rows)[0].answers == ("sit; then run",)
    rows = [ASKED | {"answer": answer} for answer in ["apple; kiwi", *["pear"] * 200]]
    assert saved(tmp_path, rows, "q.jsonl")[0].answers == ("apple; kiwi",)


def test_full_stops_and_a_spreadsheets_truths_do_not_make_new_answers(tmp_path):
    typed = ["Yes.", "Two.", "TRUE", "False", "man’s", "1.5", "3E+00"]
    questions = saved(tmp_path, [ASKED | {"answer": each, "type": "Count"} for each in typed])
    assert [q.answer for q in questions] == ["yes", "2", "yes", "no", "man's", "1.5", "3"]
    assert questions[1].counting


@given(st.text("2.0! tTrue’Two", max_size=8))
def test_normalising_twice_changes_nothing(text):
    assert normalise_answer(normalise_answer(text)) == normalise_answer(text)


@pytest.mark.parametrize(
    ("video", "cells", "stored"),
    [
        ("Walk.MP4", {"answer": "Yes."}, "walk\nwhat is it\nyes."),
        ("walk", {"answer": "TRUE"}, "walk\nwhat is it\ntrue"),
        ("walk", {"answer": "Sofa|couch"}, "walk\nwhat is it\nsofa|couch"),
        ("cam.h264", {"answer": "Two"}, "cam.h264\nwhat is it\n2"),
        ("v", {"answer": "b. y", "options": "A. x|B. y"}, "v\nwhat is it\nb. y\nA. x\nB. y"),
    ],
)
def test_a_case_keeps_the_key_that_its_tags_are_stored_under(tmp_path, video, cells, stored):
    (q,) = saved(tmp_path, [ASKED | cells | {"video": video}])
    assert q.key == hashlib.sha256(stored.encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("cells", "span"),
    [
        ({"start": 2, "end": 4.5}, (2, 4.5)),
        ({"Start Time": "0:02", "End Time": "1:01:04.5"}, (2, 3664.5)),
        ({"Start (s)": "2,5", "End (s)": "4 s"}, (2.5, 4)),
        ({"start": 2, "end": None}, (2, math.inf)),
        ({"start": None, "end": None}, None),
        ({"span": [2, 4]}, (2, 4)),
        ({"time range": "0:02 - 0:04"}, (2, 4)),
    ],
)
def test_a_time_range_is_read_and_tells_cases_apart(tmp_path, cells, span):
    row = ASKED | {"answer": "left"}
    ranged, whole = saved(tmp_path, [row | cells, row])
    assert (ranged.span, whole.span) == (span, None)
    assert (ranged.key == whole.key) == (span is None)


@pytest.mark.parametrize(
    ("start", "cause"), [(5, "end after it starts"), ("soon", "be a time"), ("1,500", "be a time")]
)
def test_a_bad_time_range_is_named(tmp_path, start, cause):
    with pytest.raises(CmqrError, match=f"row 2: .*{cause}"):
        saved(tmp_path, [ASKED | {"answer": "left", "start": start, "end": 4}])


@pytest.mark.parametrize("column", ["question", "option 2", "answer", "start"])
def test_a_formulas_error_in_a_workbook_is_neither_text_nor_an_empty_cell(tmp_path, column):
    row = ASKED | {"option 1": "left", "option 2": "right", "answer": "left", "start": 1, "end": 4}
    with pytest.raises(CmqrError, match=r"row \d: .*#DIV/0!"):
        saved(tmp_path, [row | {column: "#DIV/0!"}], "q.xlsx")


@pytest.mark.parametrize("name", ["q.csv", "records.json"])
@pytest.mark.parametrize("column", ["video_id", "videoID", "Video Name", "gif_name", "filename"])
@pytest.mark.parametrize("videos", [["walk", "video7"], [7, 8]])
def test_a_videos_name_stays_as_written(tmp_path, name, column, videos):
    rows = [{"id": 1, column: video, "question": "who?", "answer": "man"} for video in videos]
    assert [(q.video, q.benchmark) for q in saved(tmp_path, rows, name)] == [
        (str(video), "") for video in videos
    ]


def test_a_sheet_that_resembles_a_benchmark_keeps_its_own_types(tmp_path):
    row = ASKED | series("a0", "a1", "a2") | {"a3": "hat", "a4": "bone", "qid": 1, "answer": 0}
    questions = saved(tmp_path, [row | {"type": kind} for kind in ("colour", "count")])
    assert [(q.type, q.benchmark) for q in questions] == [("colour", ""), ("count", "")]


def test_a_column_that_is_not_understood_is_named_in_one_plain_sentence(tmp_path):
    saved(tmp_path, [ASKED | {"answer": "dog", "Start frame": 3, "notes": "x"}])
    code = "import cmqr, sys; cmqr.read_questions(sys.argv[1])"
    run = subprocess.run([sys.executable, "-c", code, tmp_path / "q.csv"], capture_output=True)
    notice = run.stderr.decode(errors="replace").strip()
    assert notice.startswith("q.csv: the columns") and notice.endswith("and left out.")
    assert "start_frame" in notice and "notes" in notice


@pytest.mark.parametrize("names", [("t_q.json", "t_a.json"), ("questions.json", "answers.json")])
def test_questions_and_answers_in_two_files_are_joined_by_id(tmp_path, names):
    asked = [{"video_name": name, "question": "what?", "question_id": name} for name in "xy"]
    answered = [{"question_id": "y", "answer": "cat"}, {"question_id": "x", "answer": "dog"}]
    with pytest.raises(CmqrError, match="has no answers"):
        read(tmp_path, json.dumps(asked), names[0])
    for found in (
        read(tmp_path, json.dumps(answered), names[1]),
        read_questions(tmp_path / names[0]),
    ):
        assert {q.video: q.answer for q in found} == {"x": "dog", "y": "cat"}
    for wrong, cause in (answered[:1], "Question x is in only one"), (answered * 2, "there twice"):
        with pytest.raises(CmqrError, match=cause):
            read(tmp_path, json.dumps(wrong), names[1])


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About these questions"])
    sheet = book.create_sheet("Test")
    sheet.append(["video", "question", "answer", "start"])
    sheet.append([7, "Is it wet?", True, datetime.time(1, 5)])
    sheet.append([None, "How full is it?", 0.5, datetime.time(0, 1, 5)])
    sheet["D2"].number_format, sheet["C3"].number_format = "h:mm", "0%"
    sheet.merge_cells("A2:A3")
    book.save(tmp_path / "q.xlsx")
    found = [(q.video, q.answer, q.span[0]) for q in read_questions(tmp_path / "q.xlsx")]
    assert found == [("7", "yes", 65), ("7", "50%", 65)]
    book.copy_worksheet(sheet).title = "Train"
    book.save(tmp_path / "q.xlsx")
    with pytest.raises(CmqrError, match="both “Test” and “Train”"):
        read_questions(tmp_path / "q.xlsx")


def test_a_hub_export_names_the_videos_that_it_holds(tmp_path):
    row = ASKED | {"video": {"bytes": b"\0", "path": "walk.mp4"}, "answer": "dog"}
    assert saved(tmp_path, [row], "q.parquet")[0].video == "walk.mp4"


@pytest.mark.parametrize("name", ["q.xlsx", "q.parquet"])
def test_a_binary_file_that_is_cut_short_says_so(tmp_path, name):
    saved(tmp_path, [ASKED | {"answer": "dog"}], name)
    with pytest.raises(CmqrError, match=f"^{name} is .*damaged"):
        read(tmp_path, (tmp_path / name).read_bytes()[:300], name)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ('"answer": ' + "[" * 100_000 + "]" * 100_000, "too deeply"),
        ('"answer": "x", "options": "' + "[" * 100_000 + ']"', "not a well-formed list"),
        ('"type": "count", "answer": ' + "9" * 400, "400 digits"),
        ('"answer": "' + "9" * 5000 + '"', "5,000 digits"),
        ('"answer": ' + "9" * 5000, "thousands of digits"),
        ('"answer": "\\ud800"', "broken character"),
        ('"answer": "x", "options": ["x", "\\udc00"]', "broken character"),
        ('"answer": "x", "quarters": ["late"]', "from 0 to 3"),
    ],
    ids=lambda text: text[:24],
)
def test_an_outlandish_value_gets_a_sentence(tmp_path, fields, cause):
    with pytest.raises(CmqrError, match=f"^q.json.*{cause}") as caught:
        read(tmp_path, f'[{{"video": "v", "question": "how many?", {fields}}}]', "q.json")
    assert len(str(caught.value).encode()) < 200


def test_typed_text_and_other_json_get_the_same_sentences(tmp_path):
    (tmp_path / "deep.json").write_text("[" * 100_000)
    with pytest.raises(CmqrError, match="too deeply"):
        read_json(tmp_path / "deep.json")
    with pytest.raises(CmqrError, match="The question holds a broken character"):
        question_words("what is caf\udce9?")
    with pytest.raises(CmqrError, match="An option holds a broken character"):
        check_options(["tea", "caf\udce9"])
