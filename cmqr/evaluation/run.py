"""A model's predictions on a data set, and the folder that carries them to another machine."""

import json
import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.data.reading import COUNT_DIGITS
from cmqr.data.table import read_json
from cmqr.evaluation import run_v1
from cmqr.evaluation.keys import Keys, keys_of
from cmqr.evaluation.scoring import Scoring, is_right
from cmqr.evaluation.spreadsheet import cases_csv
from cmqr.explain.explainer import Explainer
from cmqr.explain.replies import AnswerSheet
from cmqr.support.checksum import checksum
from cmqr.support.errors import CmqrError
from cmqr.support.files import filling
from cmqr.support.progress import Progress, silent
from cmqr.support.text import normalise_answer
from cmqr.video import Source, VideoFile

FORMAT = 3
"""Version 3 added the scoring, remarks and matching, and let some columns be empty."""
ADDED = ("scoring", "remarks", "matching")
NUMBERS = ("confidence", "no_video_correct", "squared_error", "answer_rank", "duration")
JUDGED = {"correct": "prediction", "no_video_correct": "no_video_prediction"}


@dataclass(frozen=True, eq=False)
class Run:
    checkpoint: str
    dataset: str
    cases: pd.DataFrame
    """A row for each question that could be asked. `docs/evaluation.md` lists the columns."""
    unreadable: list[dict[str, Any]]
    """Each missing or unreadable video, with its cause and its number of questions."""
    folder: Path | None = None
    scoring: Scoring = "exact"
    remarks: Sequence[str] = ()
    matching: dict[str, Any] | None = None
    """For a file of predictions: how its rows were paired with the questions, and which not."""

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.cases.case.tolist())

    def case(self, key: str) -> Any:
        """The row with this key, as a named tuple, or None."""
        row = self.keys.rows.get(self.keys.find(key))
        return None if row is None else next(self.cases.iloc[[row]].itertuples())

    def scored(self, scoring: Scoring) -> Run:
        """Lenient scoring keeps the exact credit beside its own, in columns that begin `exact_`."""
        if scoring == self.scoring:
            return self
        cases = self.cases.copy()
        for column, said in JUDGED.items():
            if scoring == "exact":
                cases[column] = cases.pop(f"exact_{column}")
                continue
            cases[f"exact_{column}"] = cases[column]
            wrong = cases[cases[column] == 0]
            rows = zip(
                *(wrong[name].tolist() for name in (said, "answers", "options")), strict=True
            )
            cases.loc[wrong.index, column] = [
                float(is_right(text, right, options, scoring)) for text, right, options in rows
            ]
        return replace(self, cases=cases, scoring=scoring, folder=None)

    def save(self, folder: Path, pack: Callable[[Path], None] | None = None) -> Run:
        """With an answer sheet's `pack` the folder is for people, and for other machines."""
        about = {
            "format": FORMAT,
            "checkpoint": self.checkpoint,
            "dataset": self.dataset,
            "unreadable": self.unreadable,
        } | {name: getattr(self, name) for name in ADDED}
        lines = self.cases.to_json(orient="records", lines=True)
        with filling(folder) as draft:
            (draft / "predictions.jsonl").write_text(lines, "utf-8")
            sealed = about | {"checksum": _checksum(about, lines)}
            (draft / "run.json").write_text(json.dumps(sealed, indent=1))
            if pack is not None:
                (draft / "predictions.csv").write_bytes(cases_csv(self.cases))
                pack(draft)
        return replace(self, folder=folder)


def _checksum(about: dict[str, Any], lines: str) -> str:
    """Renaming the data set in `run.json`, to compare two runs, does no harm and is left out."""
    added = [about[name] for name in ADDED] if about["format"] > 2 else []
    return checksum(about["checkpoint"], about["unreadable"], lines, *added)


def load_run(folder: Path) -> Run:
    if not (folder / "run.json").is_file():
        raise CmqrError(f"{folder} is not a run; `cmqr evaluate --out` makes one.")
    try:
        about = read_json(folder / "run.json")
        if about["format"] > FORMAT:
            raise CmqrError(f"The run {folder} comes from a newer cmqr; upgrade cmqr to open it.")
        lines = (folder / "predictions.jsonl").read_text("utf-8")
        rows = [json.loads(line) for line in lines.split("\n") if line]
        cases = pd.DataFrame(rows)
        cases = cases.assign(**{name: pd.to_numeric(cases[name]) for name in NUMBERS})
        if about["format"] == 1:
            whole, cases = run_v1.is_whole(folder, cases), run_v1.upgraded(cases)
        else:
            whole = about["checksum"] == _checksum(about, lines)
        if not whole:
            raise ValueError("the predictions are not those that were saved")
        added = {name: about[name] for name in ADDED if about["format"] > 2}
        name, dataset = about["checkpoint"], about["dataset"]
        return Run(name, dataset, cases, about["unreadable"], folder, **added)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise CmqrError(f"The run {folder} is damaged or cut short; copy it again.") from error


def evaluate(
    model: Explainer,
    questions: Sequence[Question],
    library: Library,
    dataset: str = "",
    progress: Progress = silent,
) -> tuple[Run, AnswerSheet]:
    sheet = model.answer_all(questions, library, progress)
    return run_of(sheet, model.name, dataset), sheet


def run_of(sheet: AnswerSheet, name: str, dataset: str = "") -> Run:
    places = {answer: place for place, answer in enumerate(sheet.listed or (), 1)}
    questions, replies = sheet.questions, sheet.replies
    sources = [sheet.sources[question.excerpt] for question in questions]
    ranks = [
        min((places[a] for a in question.answers if a in places), default=0)
        * (reply.task == "open")
        for question, reply in zip(questions, replies, strict=True)
    ]
    cases = case_table(
        questions,
        [reply.prediction for reply in replies],
        [reply.confidence for reply in replies],
        [reply.no_video_prediction for reply in replies],
        cautions=[list(reply.cautions) for reply in replies],
        task=[reply.task for reply in replies],
        answer_rank=np.nan if sheet.listed is None else ranks,
        duration=[round(reply.duration, 3) for reply in replies],
        trained_on=[reply.trained_on for reply in replies],
        content=[source.key for source in sources],
        whole_video=[source.whole.key for source in sources],
        case=keys_of(questions),
    )
    lost = Counter(question.excerpt for question in sheet.set_aside)
    unreadable = [
        {"video": name, "cause": cause, "questions": lost[name]}
        for name, cause in sheet.unreadable.items()
    ]
    return Run(name, dataset, cases, unreadable, remarks=sheet.remarks)


def case_table(
    questions: Sequence[Question],
    predictions: Sequence[str],
    confidence: Sequence[float],
    blind: Sequence[str | None],
    cautions: Sequence[list[str]] | None,
    **more: Any,
) -> pd.DataFrame:
    """A run's columns, scored exactly. `more` are those that depend on the kind of model."""
    return pd.DataFrame(
        {
            "id": [each.id for each in questions],
            "video": [each.video for each in questions],
            "span": [q.span and [None if math.isinf(t) else t for t in q.span] for q in questions],
            "question": [each.text for each in questions],
            "options": [list(each.options) for each in questions],
            "answer": [each.answer for each in questions],
            "answers": [list(each.answers) for each in questions],
            "prediction": predictions,
            "confidence": np.round(confidence, 6),
            "cautions": cautions,
            "correct": list(map(Question.credit, questions, predictions, strict=True)),
            "no_video_prediction": blind,
            "no_video_correct": [
                np.nan if said is None else question.credit(said)
                for question, said in zip(questions, blind, strict=True)
            ],
            "squared_error": list(map(_squared_error, questions, predictions, strict=True)),
            "type": [each.type for each in questions],
        }
        | more
    )


def with_span(source: Source, span: Sequence[Any] | None) -> Source:
    """That range of a file, or all of it. An end of None is open. Other sources have no ranges."""
    wanted = (span[0], span[1] or math.inf) if span else None
    return (
        replace(source, span=wanted)
        if isinstance(source, VideoFile) and source.span != wanted
        else source
    )


def _squared_error(question: Question, prediction: str) -> float:
    """Of a count, from the nearest accepted answer."""
    said = normalise_answer(prediction) if question.counting else ""
    if not said.isdecimal() or len(said) > COUNT_DIGITS:
        return np.nan
    counts = [int(answer) for answer in question.answers if answer.isdecimal()]
    return min((int(said) - count) ** 2 for count in counts)
