"""`cmqr.evaluate`, which is also what `cmqr evaluate` does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from cmqr.adapters.function import Predict, wrap
from cmqr.adapters.loading import load
from cmqr.data.folder import VideoFolder
from cmqr.data.predictions import SUFFIXES
from cmqr.data.question import Question
from cmqr.data.reading import read_questions
from cmqr.evaluation import run as runs
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.causes import Causes
from cmqr.evaluation.marks import Marks, default_path
from cmqr.evaluation.predictions import predictions_run
from cmqr.evaluation.result import Entrant, Result
from cmqr.evaluation.scoring import RULES, Scoring
from cmqr.explain.explainer import Explainer
from cmqr.explain.replies import pack_nothing
from cmqr.inference.checkpoint import DEFAULT
from cmqr.support.errors import CmqrError
from cmqr.support.files import check_free
from cmqr.support.progress import Progress, progress_bars
from cmqr.video import Source

FileName = str | PathLike[str]
Model = Explainer | Predict | FileName


def evaluate(
    questions: FileName | Sequence[Question],
    videos: FileName | Sequence[FileName] | None = None,
    model: Model | None = None,
    *,
    predictions: FileName | None = None,
    against: Model | None = None,
    scoring: Scoring = "exact",
    causes: bool = False,
    out: FileName | None = None,
) -> Result:
    """Scores a model, by default the shipped one, or a file of `predictions`.

    `model` and `against` are each a model, a function for `wrap`, a name for `load`, or a file of
    predictions. The run is saved in `out` as soon as it exists, so nothing after can lose it.
    """
    if model is not None and predictions is not None:
        raise CmqrError("Give a model or predictions; to compare them, give one as --against.")
    if scoring not in RULES:
        raise CmqrError(f"The scoring must be {' or '.join(RULES)}.")
    if out:
        check_free(Path(out))
    data = Data.of(questions, videos or ())
    first = data.read(Path(predictions)) if predictions else data.open(model or DEFAULT)
    second = None if against is None else data.open(against)
    with progress_bars() as progress:
        own = data.enter(first, scoring, progress, Path(out) if out else None)
        more: dict[str, Any] = {}
        if causes and own.model:
            (found := Causes(own.run)).find(own.model, data.source_of, progress)
            more["causes"] = found.summary()
        elif causes:
            more["remarks"] = ["There are no causes, as testing an error needs the model."]
        other = None if second is None else _apart(data.enter(second, scoring, progress), own.name)
    try:
        tags, trouble = Marks(default_path(), keys=own.run.keys).by_case("tag"), ""
    except CmqrError as error:
        tags, trouble = {}, str(error)
    summary = Analysis(own.run).figures(tags, trouble, Analysis(other.run) if other else None)
    return Result(
        summary | more,
        [own, other] if other else [own],
        lambda case: data.source_of(case) if data.folders else None,
    )


@dataclass
class Data:
    name: str
    questions: Sequence[Question]
    folders: list[Path]

    @classmethod
    def of(
        cls, questions: FileName | Sequence[Question], videos: FileName | Sequence[FileName]
    ) -> Data:
        folders = list(map(Path, [videos] if isinstance(videos, str | PathLike) else videos))
        if isinstance(questions, str | PathLike):
            return cls(Path(questions).name, read_questions(Path(questions)), folders)
        if not questions:
            raise CmqrError("There are no questions.")
        return cls("the questions", questions, folders)

    @cached_property
    def library(self) -> VideoFolder:
        return VideoFolder(self.folders)

    def source_of(self, case: Any) -> Source:
        return runs.with_span(self.library(case.video), case.span)

    def read(self, path: Path) -> runs.Run:
        return predictions_run(path, self.questions, self.name, path.name)

    def open(self, model: Model) -> Explainer | runs.Run:
        """Everything that is named is opened before any work, so that a mistake shows at once."""
        if isinstance(model, str | PathLike):
            path = Path(model)
            if path.is_file() or (path.suffix.lower() in SUFFIXES and not path.is_dir()):
                return self.read(path)
        if not self.folders:
            raise CmqrError("A model needs --videos, the folder that the videos are in.")
        if isinstance(model, str | PathLike):
            model = load(model if isinstance(model, str) else Path(model))
        found = model if isinstance(model, Explainer) else wrap(model)
        return found.for_questions(self.questions)

    def enter(
        self,
        opened: Explainer | runs.Run,
        scoring: Scoring,
        progress: Progress,
        out: Path | None = None,
    ) -> Entrant:
        model = None
        pack: Callable[[Path], None] = pack_nothing
        if isinstance(opened, Explainer):
            model = opened
            opened, sheet = runs.evaluate(model, self.questions, self.library, self.name, progress)
            pack = sheet.pack
        run = opened.scored(scoring)
        return Entrant(run.checkpoint, run.save(out, pack) if out else run, model)


def _apart(entrant: Entrant, taken: str) -> Entrant:
    """Two models of one name must still be told apart in a table."""
    name = f"{taken} 2" if entrant.name == taken else entrant.name
    return Entrant(name, replace(entrant.run, checkpoint=name), entrant.model)
