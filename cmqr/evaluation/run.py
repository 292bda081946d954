"""A checkpoint's predictions on a data set, and the folder that carries them to another machine."""

import json
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from cmqr.evaluation.answering import answer_all
from cmqr.evaluation.spreadsheet import to_csv
from cmqr.explain.explainer import Explainer
from cmqr.files import check_free
from cmqr.progress import Progress, silent

FORMAT = 1


@dataclass(frozen=True, eq=False)
class Run:
    checkpoint: str
    dataset: str
    cases: pd.DataFrame
    """A row for each question that could be asked. `docs/evaluation.md` lists the columns."""
    unreadable: list[dict[str, Any]]
    """Each missing or unreadable video, with its cause and its number of questions."""
    folder: Path | None = None

    def save(self, folder: Path, features: tuple[Explainer, Examples] | None = None) -> "Run":
        """With `features` the folder is portable: it gets the checkpoint, features and pictures."""
        check_free(folder)
        about = {
            "checkpoint": self.checkpoint,
            "dataset": self.dataset,
            "unreadable": self.unreadable,
        }
        try:
            folder.absolute().parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(
                dir=folder.absolute().parent, prefix=".writing-"
            ) as scratch:
                draft = Path(scratch) / "run"
                draft.mkdir()
                self.cases.to_json(draft / "predictions.jsonl", orient="records", lines=True)
                (draft / "run.json").write_text(json.dumps({"format": FORMAT} | about, indent=1))
                if features is not None:
                    (draft / "predictions.csv").write_bytes(to_csv(self.cases))
                    _make_portable(draft, *features)
                draft.replace(folder)
        except OSError as error:
            raise CmqrError(f"Could not write {folder}: {error.strerror}.") from error
        return replace(self, folder=folder)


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
        with (folder / "predictions.jsonl").open(encoding="utf-8") as lines:
            cases = pd.DataFrame([json.loads(line) for line in lines]).astype(
                {"squared_error": float}
            )
        return Run(about["checkpoint"], about["dataset"], cases, about["unreadable"], folder)
    except (OSError, ValueError, KeyError, TypeError) as error:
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
    ranks = {answer: rank for rank, answer in enumerate(model.checkpoint.answers, 1)}
    durations = [model.backbone.duration(source) for source in examples.videos]
    rows = []
    for i, (question, reply) in enumerate(zip(examples.questions, replies, strict=True)):
        source, task = examples.sources[question.video], reply.task
        numeric = question.counting and reply.prediction.isdecimal()
        rows.append(
            {
                "id": question.id,
                "video": question.video,
                "question": question.text,
                "options": list(question.options),
                "answer": question.answer,
                "prediction": reply.prediction,
                "confidence": round(reply.confidence, 6),
                "correct": question.credit(reply.prediction),
                "no_video_prediction": reply.no_video_prediction,
                "no_video_correct": question.credit(reply.no_video_prediction),
                "squared_error": (int(reply.prediction) - int(question.answer)) ** 2
                if numeric
                else np.nan,
                "type": question.type,
                "task": task,
                "answer_rank": ranks.get(question.answer, 0) if task == "open" else 0,
                "duration": round(durations[examples.video_of[i]], 3),
                "trained_on": model.checkpoint.config.trained_on.includes(question, source),
                "content": source.key,
                "case": question.key,
            }
        )
    lost = Counter(question.video for question in examples.set_aside)
    unreadable = [
        {"video": name, "cause": cause, "questions": lost[name]}
        for name, cause in examples.unreadable.items()
    ]
    return Run(model.checkpoint.name, dataset, pd.DataFrame(rows), unreadable)
