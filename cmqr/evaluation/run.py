"""A checkpoint's predictions on a data set, and the folder that carries them to another machine."""

import json
import math
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cmqr.checkpoint import FILES
from cmqr.data.examples import Examples
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.data.table import read_json
from cmqr.errors import CmqrError
from cmqr.evaluation import run_v1
from cmqr.evaluation.answering import answer_all
from cmqr.evaluation.checksum import checksum
from cmqr.evaluation.keys import Keys, keys_of
from cmqr.evaluation.spreadsheet import cases_csv
from cmqr.explain.explainer import Explainer
from cmqr.files import check_free, scratch_beside
from cmqr.progress import Progress, silent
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

    def save(self, folder: Path, features: tuple[Explainer, Examples] | None = None) -> "Run":
        """With `features` the folder is portable: it gets the checkpoint, features and pictures."""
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
            if features is not None:
                (draft / "predictions.csv").write_bytes(cases_csv(self.cases))
                _make_portable(draft, *features)
            draft.replace(folder)
        return replace(self, folder=folder)


def _checksum(about: dict[str, Any], lines: str) -> str:
    """Renaming the data set in `run.json`, to compare two runs, does no harm and is left out."""
    return checksum(about["checkpoint"], about["unreadable"], lines)


def _make_portable(folder: Path, model: Explainer, examples: Examples) -> None:
    original = model.checkpoint.folder
    assert original is not None
    copy = folder / "checkpoint" / model.checkpoint.name
    copy.mkdir(parents=True)
    for name in FILES:
        if (original / name).exists():
            shutil.copyfile(original / name, copy / name)
    model.backbone.copy_videos(examples.videos, folder)
    options = [option or "none" for question in examples.questions for option in question.options]
    model.backbone.language.copy(
        [question.words for question in examples.questions], options, folder
    )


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
) -> tuple[Run, Examples]:
    examples = Examples(questions, library, model.backbone, progress)
    return predict(model, examples, dataset, progress), examples


def predict(
    model: Explainer, examples: Examples, dataset: str = "", progress: Progress = silent
) -> Run:
    replies = answer_all(model, examples, progress)
    places = {answer: place for place, answer in enumerate(model.checkpoint.answers, 1)}
    durations = [model.backbone.duration(source) for source in examples.videos]
    seen, rows = model.checkpoint.config.trained_on, []
    for question, key, video, reply in zip(
        examples.questions, keys_of(examples.questions), examples.video_of, replies, strict=True
    ):
        source = examples.source_of(question)
        whole = source.whole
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
                "duration": round(durations[video], 3),
                "trained_on": seen.includes(question, whole),
                "content": source.key,
                "whole_video": whole.key,
                "case": key,
            }
        )
    lost = Counter(question.video for question in examples.set_aside)
    unreadable = [
        {"video": name, "cause": cause, "questions": lost[name]}
        for name, cause in examples.unreadable.items()
    ]
    return Run(model.checkpoint.name, dataset, pd.DataFrame(rows), unreadable)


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
