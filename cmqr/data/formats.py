"""What each benchmark's published file means beyond its columns' usual names.

A file counts as a benchmark's only if it has all of that benchmark's marks.
"""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from cmqr.data.cells import code_of, list_of
from cmqr.data.columns import Columns
from cmqr.data.question import Question
from cmqr.data.table import Row, columns_of, read_json, read_text
from cmqr.data.vqa import normalise_vote
from cmqr.support.errors import CmqrError


class Format:
    """A user's own file, which means no more than it says."""

    name = ""
    marks: tuple[str, ...] = ()
    """Columns that the published file has."""
    also: tuple[str, ...] = ()
    """Columns that it may have too, and that need no notice."""
    first_option: int | None = None
    spelt_out = False
    """Whether an answer is always its own text, however much it looks like an option's number."""

    def __init__(self, path: Path, rows: list[Row], columns: Columns) -> None:
        self.path, self.rows, self.columns = path, rows, columns

    def fits(self) -> bool:
        """What the name and the values must show, besides the columns."""
        return True

    def amend(self, question: Question, row: Row) -> Question:
        return question

    def beside(self, name: str) -> Path | None:
        places = (self.path.parent / name, self.path.absolute().parent.parent / name)
        return next((place for place in places if place.is_file()), None)

    def table_beside(self, name: str) -> dict[str, Any]:
        found = self.beside(name)
        table = read_json(found) if found else {}
        if not isinstance(table, dict):
            raise CmqrError(f"{name} is not as the benchmark publishes it.")
        return table

    def all_match(self, column: str, pattern: str) -> bool:
        """An empty cell says nothing, and is reported later with its row."""
        cells = (row.cells.get(column) for row in self.rows)
        return all(
            isinstance(cell, str | int | float) and re.fullmatch(pattern, code_of(str(cell)))
            for cell in cells
            if cell not in (None, "")
        )


class Msrvtt(Format):
    name, spelt_out = "msrvtt-qa", True
    marks: tuple[str, ...] = ("video_id", "category_id", "id")

    def fits(self) -> bool:
        return self.columns["video"] == "video_id" and self.all_match("video_id", r"\d+")

    def video(self, number: str) -> str:
        return f"video{number}"

    def amend(self, question: Question, row: Row) -> Question:
        """The papers report by the question's first word."""
        video = self.video(code_of(question.video))
        return replace(question, video=video, type=question.words[0])


class Msvd(Msrvtt):
    name, marks = "msvd-qa", ("video_id", "id")

    def fits(self) -> bool:
        """Anyone's file may have these columns."""
        named = re.search(r"(train|val|test)_qa.*\.json|msvd", self.path.name.casefold())
        return bool(named or self.beside("youtube_mapping.txt")) and super().fits()

    @cached_property
    def youtube_names(self) -> dict[str, str]:
        found = self.beside("youtube_mapping.txt")
        pairs = (line.split() for line in read_text(found).splitlines()) if found else ()
        return {pair[1]: pair[0] for pair in pairs if len(pair) == 2}

    def video(self, number: str) -> str:
        return self.youtube_names.get(f"vid{number}", f"vid{number}")


class Tgif(Format):
    name, marks, also, first_option = "tgif-qa", ("gif_name", "vid_id"), ("key", "description"), 0
    TYPES = {"0": "object", "1": "number", "2": "colour", "3": "location"}

    def __init__(self, path: Path, rows: list[Row], columns: Columns) -> None:
        super().__init__(path, rows, columns)
        self.spelt_out = not columns.option_columns and "options" not in columns.roles

    def amend(self, question: Question, row: Row) -> Question:
        if question.options:
            kind = "transition" if row["vid_id"].upper().startswith("TRANS") else "action"
        elif "type" in row.cells:
            kind = f"frame: {self.TYPES.get(question.type, question.type)}"
        elif question.answer.isdecimal():
            kind = "count"
        else:
            raise CmqrError(f"the count “{question.answer}” is not a whole number.")
        return replace(question, id=row["vid_id"], type=kind, counting=kind == "count")


class Traffic(Format):
    name, marks = "sutd-trafficqa", ("vid_filename", "q_body", "option0", "answer")
    also, first_option = ("vid_id", "perspective"), 0
    TYPES = {
        "u": "basic",
        "a": "attribution",
        "i": "introspection",
        "c": "counterfactual",
        "f": "forecasting",
        "r": "reverse",
    }

    def amend(self, question: Question, row: Row) -> Question:
        return replace(question, type=self.TYPES.get(question.type, ""))


class NextQa(Format):
    name = "next-qa"
    marks: tuple[str, ...] = ("qid", "type", "a0", "a1", "a2", "a3", "a4")
    also = ("frame_count", "width", "height")
    first_option: int | None = 0
    TYPES = {"c": "causal", "t": "temporal", "d": "descriptive"}

    def fits(self) -> bool:
        return self.all_match("type", "c[wh]|t[ncp]|d[lcob]")

    @cached_property
    def vidor_names(self) -> dict[str, str]:
        return self.table_beside("map_vid_vidorID.json")

    def place(self, question: Question, row: Row) -> tuple[str, str]:
        """The video's id, and the question's number among that video's."""
        number = code_of(question.video)
        return number if number.isdecimal() else question.video, code_of(row["qid"])

    def amend(self, question: Question, row: Row) -> Question:
        video, number = self.place(question, row)
        return replace(
            question,
            id=f"{video}_{number}",
            video=str(self.vidor_names.get(video, video)),
            type=self.TYPES.get(question.type[:1], ""),
        )


class NextGqa(NextQa):
    """It spells out NExT-QA's answers, and adds the evidence."""

    name, marks, first_option, spelt_out = "next-gqa", (*NextQa.marks, "video_id"), None, True

    def fits(self) -> bool:
        return super().fits() and bool(self.evidence or not self.all_match("answer", r"\d+"))

    @cached_property
    def evidence(self) -> dict[str, Any]:
        return self.table_beside(f"gsub_{self.path.stem}.json")

    def amend(self, question: Question, row: Row) -> Question:
        """A span may end after the video does. The benchmark's own script scores it as it is."""
        video, number = self.place(question, row)
        try:
            spans = self.evidence.get(video, {}).get("location", {}).get(number, [])
            evidence = tuple((float(start), float(end)) for start, end in spans)
        except (AttributeError, TypeError, ValueError, OverflowError) as error:
            raise CmqrError("its evidence is not a list of start and end times.") from error
        return replace(super().amend(question, row), spans=evidence)


class Vqa(Format):
    name, marks = "vqa-v2", ("image_id", "question_id", "multiple_choice_answer", "answers")
    also, spelt_out = ("answer_type",), True

    def amend(self, question: Question, row: Row) -> Question:
        split = re.search(r"mscoco_(.+?)_(questions|annotations)", self.path.name)
        return replace(
            question,
            video=f"COCO_{split[1]}_{row['image_id']:0>12}.jpg" if split else question.video,
            answer=normalise_vote(row["multiple_choice_answer"]),
            type=row["answer_type"],
            votes=tuple(map(normalise_vote, list_of(row.cells.get("answers"), "answers"))),
            counting=False,
            also_right=(),
            written=(),
        )


def format_of(path: Path, rows: list[Row], columns: Columns) -> Format:
    names = set(columns_of(rows))
    kinds = (Tgif, Traffic, NextGqa, NextQa, Vqa, Msrvtt, Msvd, Format)
    candidates = (kind(path, rows, columns) for kind in kinds if names.issuperset(kind.marks))
    return next(candidate for candidate in candidates if candidate.fits())
