"""A checkpoint's predictions on a data set, and the folder that carries them to another machine."""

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
from cmqr.data.table import read_json
from cmqr.evaluation import run_v1
from cmqr.evaluation.keys import Keys, keys_of
from cmqr.evaluation.spreadsheet import cases_csv
from cmqr.explain.explainer import Explainer
from cmqr.explain.replies import AnswerSheet
from cmqr.support.checksum import checksum
from cmqr.support.errors import CmqrError
from cmqr.support.files import check_free, scratch_beside
from cmqr.support.progress import Progress, silent
from cmqr.video import Source, VideoFile

FORMAT = 2


@dataclass(frozen=True, eq=False)
class Run:
    checkpoint: str
    dataset: str
    cases: pd.DataFrame
    """A row for each question that could be asked. `docs/evaluation.md` lists the columns."""
    unreadable: list[dict[str, Any]]
    """Each missing or unreadable video, with its cause and its number of questions."""
    folder: Path | None = None

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.cases.case.tolist())

    def save(self, folder: Path, pack: Callable[[Path], None] | None = None) -> "Run":
        """With an answer sheet's `pack` the folder is for people, and for other machines."""
        check_free(folder)
        about = {
            "format": FORMAT,
            "checkpoint": self.checkpoint,
            "dataset": self.dataset,
            "unreadable": self.unreadable,
        }
        lines = self.cases.to_json(orient="records", lines=True)
        with scratch_beside(folder.absolute()) as scratch:
            draft = scratch / "run"
            draft.mkdir()
            (draft / "predictions.jsonl").write_text(lines, "utf-8")
            sealed = about | {"checksum": _checksum(about, lines)}
            (draft / "run.json").write_text(json.dumps(sealed, indent=1))
            if pack is not None:
                (draft / "predictions.csv").write_bytes(cases_csv(self.cases))
                pack(draft)
            draft.replace(folder)
        return replace(self, folder=folder)


def _checksum(about: dict[str, Any], lines: str) -> str:
    """Renaming the data set in `run.json`, to compare two runs, does no harm and is left out."""
    return checksum(about["checkpoint"], about["unreadable"], lines)


def load_run(folder: Path) -> Run:
    if not (folder / "run.json").is_file():
        raise CmqrError(f"{folder} is not a run; `cmqr evaluate --out` makes one.")
    try:
        about = read_json(folder / "run.json")
        if about["format"] > FORMAT:
            raise CmqrError(f"The run {folder} comes from a newer cmqr; upgrade cmqr to open it.")
        lines = (folder / "predictions.jsonl").read_text("utf-8")
        rows = [json.loads(line) for line in lines.split("\n") if line]
        cases = pd.DataFrame(rows).astype({"squared_error": float})
        if about["format"] == 1:
            whole, cases = run_v1.is_whole(folder, cases), run_v1.upgraded(cases)
        else:
            whole = about["checksum"] == _checksum(about, lines)
        if not whole:
            raise ValueError("the predictions are not those that were saved")
        return Run(about["checkpoint"], about["dataset"], cases, about["unreadable"], folder)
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
    places, rows = {answer: place for place, answer in enumerate(sheet.listed or (), 1)}, []
    for question, key, reply in zip(
        sheet.questions, keys_of(sheet.questions), sheet.replies, strict=True
    ):
        source = sheet.sources[question.excerpt]
        listed = [places[answer] for answer in question.answers if answer in places]
        rows.append(
            {
                "id": question.id,
                "video": question.video,
                "span": question.span and [None if math.isinf(t) else t for t in question.span],
                "question": question.text,
                "options": list(question.options),
                "answer": question.answer,
                "answers": list(question.answers),
                "prediction": reply.prediction,
                "confidence": round(reply.confidence, 6),
                "cautions": list(reply.cautions),
                "correct": question.credit(reply.prediction),
                "no_video_prediction": reply.no_video_prediction,
                "no_video_correct": question.credit(reply.no_video_prediction),
                "squared_error": _squared_error(question, reply.prediction),
                "type": question.type,
                "task": reply.task,
                "answer_rank": min(listed, default=0) if reply.task == "open" else 0,
                "duration": round(reply.duration, 3),
                "trained_on": reply.trained_on,
                "content": source.key,
                "whole_video": source.whole.key,
                "case": key,
            }
        )
    lost = Counter(question.video for question in sheet.set_aside)
    unreadable = [
        {"video": name, "cause": cause, "questions": lost[name]}
        for name, cause in sheet.unreadable.items()
    ]
    return Run(name, dataset, pd.DataFrame(rows), unreadable)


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
    if not (question.counting and prediction.isdecimal()):
        return np.nan
    counts = [int(answer) for answer in question.answers if answer.isdecimal()]
    return min((int(prediction) - count) ** 2 for count in counts)
