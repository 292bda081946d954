"""Case keys, and the tags and notes that hang on them."""

import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from cmqr import CmqrError, evaluate
from cmqr.data.question import Question
from cmqr.evaluation.keys import Keys, keys_of
from cmqr.evaluation.marks import Marks, default_path
from cmqr.evaluation.run import load_run
from cmqr.evaluation.tables import evaluation_tables


def asked(*videos):
    return [Question(str(n), video, "what is it?", "dog") for n, video in enumerate(videos)]


def case(key):
    return SimpleNamespace(case=key, video="walk", question="what is it?", answer="dog")


def test_every_row_has_its_own_key_in_any_order():
    questions = asked("walk.mp4", "walk.mov", "walk.mp4", "walk", "run", "walk.mp4")
    questions += [replace(questions[0], span=span) for span in ((0, 1), (1, 2))]
    keys = keys_of(questions)
    assert len(set(keys)) == 8
    assert keys_of(questions[::-1]) == keys[::-1]
    assert keys_of(questions[:1]) == keys[:1]


@pytest.mark.parametrize(
    ("then", "now", "kept"),
    [
        ("walk", "Walk.MP4", True),
        ("walk.mp4", "walk", True),
        ("walk.mp4", "walk.mov", False),
        ("walk", "run", False),
    ],
)
def test_a_tag_follows_its_video_through_another_spelling(tmp_path, then, now, kept):
    Marks(tmp_path / "tags").add(case(*keys_of(asked(then))), "tag", "dark")
    (key,) = keys_of(asked(now))
    marks = Marks(tmp_path / "tags", keys=Keys([key]))
    assert (key in marks.by_case("tag")) == kept
    marks.remove(key, "tag", "dark")
    assert (not marks.read()) == kept


def test_released_tags_go_to_the_video_that_they_were_put_on(tmp_path):
    mp4, mov, ranged = asked("walk.mp4", "walk.mov", "run")
    with closing(sqlite3.connect(tmp_path / "tags")) as database, database:
        database.execute(
            "CREATE TABLE marks (owner, case_key, kind, text, video, question, answer, created)"
        )
        database.execute("PRAGMA user_version = 1")
        for question, kind, text in (
            (mov, "tag", "Dark"),
            (mov, "tag", "dark"),
            (mp4, "note", "one"),
            (mp4, "note", "two"),
            (ranged, "tag", "dark"),
        ):
            row = question.key, kind, text, question.video
            database.execute("INSERT INTO marks VALUES ('', ?, ?, ?, ?, '', '', '')", row)
    keys = keys_of([mp4, mov, replace(ranged, span=(1, 2))])
    marks = Marks(tmp_path / "tags", keys=Keys(keys))
    for _ in ("as released", "after a change has upgraded the file"):
        assert marks.by_case("tag") == {keys[1]: ["Dark"], keys[2]: ["Dark"]}
        assert marks.by_case("note") == {keys[0]: ["one", "two"]}
        marks.remove("no such case", "tag", "dark")
    marks.remove(keys[1], "tag", "DARK")
    assert marks.by_case("tag") == {keys[2]: ["dark"]}


def test_writers_at_once_lose_nothing_and_owners_are_apart(tmp_path):
    tabs = [
        threading.Thread(target=Marks(tmp_path / "tags").add, args=(case("a"), "tag", f"t{n}"))
        for n in range(8)
    ]
    for tab in tabs:
        tab.start()
    for tab in tabs:
        tab.join()
    other = Marks(tmp_path / "tags", owner="someone else")
    other.remove("a", "tag", "t1")
    Marks(tmp_path / "tags").remove("a", "tag", "t0")
    assert sorted(Marks(tmp_path / "tags").by_case("tag")["a"]) == [f"t{n}" for n in range(1, 8)]
    assert other.table().empty


def test_a_note_is_edited_in_place_and_kept_to_the_letter(tmp_path):
    marks = Marks(tmp_path / "tags")
    for name, text in (("first", "a"), ("second", "007"), ("first", "  a\n\nb ")):
        marks.add(case("a"), "note", text, name)
    assert marks.by_case("note") == {"a": ["  a\n\nb ", "007"]}


def test_damaged_tags_are_read_whole_or_refused_and_are_never_written_over(tmp_path):
    marks = Marks(tmp_path / "tags")
    for number in range(12):
        marks.add(case(str(number)), "note", f"{number} " * 300)
    good, whole, refused = marks.path.read_bytes(), marks.read(), []
    spoilt = [good[:at] + bytes(16) + good[at + 16 :] for at in range(0, len(good), 97)]
    for content in (*spoilt, good[: len(good) // 2], good.replace(b"7 7", b"7 8", 1)):
        marks.path.write_bytes(content)
        try:
            assert marks.read() == whole
        except CmqrError:
            refused.append(content)
    assert len(refused) > 50
    with pytest.raises(CmqrError, match="damaged"):
        marks.add(case("a"), "tag", "dark")
    assert marks.path.read_bytes() == refused[-1]


def test_damaged_tags_cost_an_evaluation_only_its_table_of_tags(
    tiny, planted, tmp_path, monkeypatch
):
    monkeypatch.setenv("CMQR_DATA", str(tmp_path))
    files = planted / "test.csv", [planted / "videos"], str(planted / "tiny")
    default_path().write_text("not a database " * 100)
    summary = evaluate(*files, out=tmp_path / "run").summary
    run = load_run(tmp_path / "run")
    assert len(run.cases) == summary["count"] == 72
    assert "tags.sqlite are damaged" in evaluation_tables(summary)[0].note

    default_path().unlink()
    Marks(default_path()).add(next(run.cases.itertuples()), "tag", "dark")
    (row,) = evaluate(*files).summary["slices"]["tag"]
    assert (row["name"], row["count"]) == ("dark", 1)
