"""How a row of each known format becomes a `Question`. A format is known by its columns."""

import json
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from cmqr.data.question import Question
from cmqr.data.table import Row, read_json, read_text
from cmqr.data.vqa import normalise_vote
from cmqr.errors import CmqrError
from cmqr.text import normalise_answer, split_words

FRAME_QA_TYPES = {"0": "object", "1": "number", "2": "colour", "3": "location"}
TRAFFIC_TYPES = {
    "U": "basic",
    "A": "attribution",
    "I": "introspection",
    "C": "counterfactual",
    "F": "forecasting",
    "R": "reverse",
}
NEXT_TYPES = {"C": "causal", "T": "temporal", "D": "descriptive"}


class Companions:
    """The files that a benchmark publishes beside its questions, each read once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def find(self, name: str) -> Path | None:
        places = (self.path.parent / name, self.path.absolute().parent.parent / name)
        return next((place for place in places if place.is_file()), None)

    def require(self, name: str) -> Path:
        if (found := self.find(name)) is None:
            raise CmqrError(f"this benchmark also needs {name}, in the same folder.")
        return found

    @cached_property
    def youtube_names(self) -> dict[str, str]:
        found = self.find("youtube_mapping.txt")
        pairs = (line.split() for line in read_text(found).splitlines()) if found else ()
        return {pair[1]: pair[0] for pair in pairs if len(pair) == 2}

    @cached_property
    def vidor_names(self) -> dict[str, str]:
        found = self.find("map_vid_vidorID.json")
        return dict(read_json(found)) if found else {}

    @cached_property
    def evidence(self) -> dict[str, Any]:
        found = self.find(f"gsub_{self.path.stem}.json")
        return dict(read_json(found)) if found else {}

    @cached_property
    def vqa(self) -> tuple[str, dict[int, dict[str, Any]]]:
        """The split's name, and each question joined with its answers, from either file."""
        split = re.search(r"mscoco_(.+?)_(questions|annotations)", self.path.name)
        if split is None:
            raise CmqrError("VQA's two files must keep their published names.")
        asked = read_json(self.require(f"v2_OpenEnded_mscoco_{split[1]}_questions.json"))
        answered = read_json(self.require(f"v2_mscoco_{split[1]}_annotations.json"))
        answers = {entry["question_id"]: entry for entry in answered["annotations"]}
        return split[1], {
            entry["question_id"]: entry | answers[entry["question_id"]]
            for entry in asked["questions"]
            if entry["question_id"] in answers
        }


def own(row: Row, _: Companions) -> Question:
    answer, options = normalise_answer(row.required("answer")), _own_options(row)
    accepted = dict.fromkeys(normalise_answer(str(each)) for each in _listed(row, "answers"))
    return Question(
        row["id"],
        row.required("video"),
        row["question"],
        answer,
        options,
        row["type"].casefold(),
        counting=row["type"].casefold() == "count" and answer.isdecimal() and not options,
        also_right=tuple(each for each in accepted if each != answer),
        quarters=tuple(int(each) for each in _listed(row, "quarters")),
    )


def _listed(row: Row, column: str) -> list[Any]:
    cell = row.cells.get(column)
    return cell if isinstance(cell, list) else []


def _own_options(row: Row) -> tuple[str, ...]:
    """A JSON list, or one cell that separates them with bars, semicolons, lines or commas."""
    options = row.cells.get("options")
    if not isinstance(options, list):
        cell = row["options"]
        if cell.startswith("[") and cell.endswith("]"):
            try:
                options = json.loads(cell)
            except json.JSONDecodeError as error:
                raise CmqrError(
                    "the options are not a JSON list; separate them with “|”."
                ) from error
        else:
            separator = next((mark for mark in "|\n;" if mark in cell), ",")
            options = cell.split(separator) if cell else []
    return tuple(Row(row.place, {"options": option})["options"] for option in options)


def msrvtt(row: Row, _: Companions) -> Question:
    return _captioned(row, f"video{row.required('video_id')}", "msrvtt-qa")


def msvd(row: Row, beside: Companions) -> Question:
    name = f"vid{row.required('video_id')}"
    return _captioned(row, beside.youtube_names.get(name, name), "msvd-qa")


def _captioned(row: Row, video: str, benchmark: str) -> Question:
    """The papers report these two by the question's first word."""
    kind = next(iter(split_words(row["question"])), "")
    answer = normalise_answer(row.required("answer"))
    return Question(row["id"], video, row["question"], answer, type=kind, benchmark=benchmark)


def tgif(row: Row, beside: Companions) -> Question:
    options: tuple[str, ...] = ()
    answer = normalise_answer(row.required("answer"))
    if "a1" in row.cells:
        options, answer = _choice(row, "a", 1, 5)
        kind = "transition" if row["vid_id"].upper().startswith("TRANS") else "action"
    elif "type" in row.cells:
        kind = f"frame: {FRAME_QA_TYPES.get(row['type'], row['type'])}"
    elif answer.isdecimal():
        kind = "count"
    else:
        raise CmqrError(f"the count “{answer}” is not a whole number.")
    video, counting = row.required("gif_name"), kind == "count"
    return Question(
        row["vid_id"], video, row["question"], answer, options, kind, counting, benchmark="tgif-qa"
    )


def traffic(row: Row, _: Companions) -> Question:
    options, answer = _choice(row, "option", 0, 4)
    video, kind = row.required("vid_filename"), TRAFFIC_TYPES.get(row["q_type"].upper(), "")
    return Question(
        row["record_id"], video, row["q_body"], answer, options, kind, benchmark="sutd-trafficqa"
    )


def next_qa(row: Row, beside: Companions) -> Question:
    """NExT-QA numbers its answer. NExT-GQA spells it out, and adds the evidence."""
    grounded = "video_id" in row.cells
    video = row.required("video_id" if grounded else "video")
    options, answer = _choice(row, "a", 0, 5, numbered=not grounded)
    about = beside.evidence.get(video, {}) if grounded else {}
    spans = about.get("location", {}).get(row["qid"], [])
    return Question(
        f"{video}_{row['qid']}",
        beside.vidor_names.get(video, video),
        row["question"],
        answer,
        options,
        NEXT_TYPES.get(row["type"][:1].upper(), ""),
        spans=tuple((start, min(end, about["duration"])) for start, end in spans),
        benchmark="next-gqa" if grounded else "next-qa",
    )


def vqa(row: Row, beside: Companions) -> Question:
    split, joined = beside.vqa
    if (entry := joined.get(row.cells["question_id"])) is None:
        raise CmqrError(f"question {row['question_id']} is in only one of VQA's two files.")
    return Question(
        row["question_id"],
        f"COCO_{split}_{entry['image_id']:012d}.jpg",
        entry["question"],
        normalise_vote(entry["multiple_choice_answer"]),
        type=entry["answer_type"],
        votes=tuple(normalise_vote(vote["answer"]) for vote in entry["answers"]),
        benchmark="vqa-v2",
    )


def _choice(
    row: Row, prefix: str, first: int, count: int, numbered: bool = True
) -> tuple[tuple[str, ...], str]:
    options, answer = (
        tuple(row[f"{prefix}{first + i}"] for i in range(count)),
        row.required("answer"),
    )
    if numbered:
        if not answer.isdecimal() or int(answer) >= count or not options[int(answer)]:
            raise CmqrError(f"the answer “{answer}” must number one of the options, from 0.")
        answer = options[int(answer)]
    return options, normalise_answer(answer)


Reader = Callable[[Row, Companions], Question]

FORMATS: tuple[tuple[set[str], Reader], ...] = (
    ({"gif_name", "question", "answer"}, tgif),
    ({"vid_filename", "q_body", "option0", "answer"}, traffic),
    ({"qid", "question", "answer", "a0"}, next_qa),
    ({"video", "question", "answer"}, own),
    ({"video_id", "category_id", "question", "answer"}, msrvtt),
    ({"video_id", "id", "question", "answer"}, msvd),
    ({"image_id", "question_id"}, vqa),
)


def reader_for(columns: set[str]) -> Reader | None:
    return next((reader for needed, reader in FORMATS if needed <= columns), None)
