"""The data sets that the Errors page offers, and their kept evaluations."""

import hashlib
import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from cmqr import CmqrError, Explainer, __version__
from cmqr.data.examples import locate
from cmqr.data.folder import Library
from cmqr.data.question import Question
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.browsing import Browser
from cmqr.evaluation.causes import Cause, find_causes
from cmqr.evaluation.run import Run, evaluate, load_run
from cmqr.files import cache_dir, replacing
from cmqr.progress import Progress
from cmqr.video import Source, Stored, VideoFile


class Opened:
    """A run, with what browsing it needs."""

    def __init__(self, run: Run) -> None:
        self.analysis = Analysis(run)
        self.browser = Browser(self.analysis)
        self.rows = {case: row for row, case in enumerate(run.cases.case.tolist())}
        # Kept by content, and in the cache: a run's own folder may be read-only.
        text = run.cases[["case", "content", "prediction", "confidence"]].to_csv()
        self._causes_file = cache_dir() / "causes" / f"{_hash(text, __version__)}.json"
        try:
            self.causes = {
                case: Cause(**each)
                for case, each in json.loads(self._causes_file.read_bytes()).items()
            }
        except (OSError, ValueError):
            self.causes = None  # type: ignore[assignment]

    def case(self, key: str) -> Any:
        if key not in self.rows:
            raise CmqrError("That case is not in this data set.")
        return next(self.analysis.run.cases.iloc[[self.rows[key]]].itertuples())

    def keep_causes(self, causes: dict[str, Cause]) -> None:
        with replacing(self._causes_file) as draft:
            draft.write_text(json.dumps({case: asdict(cause) for case, cause in causes.items()}))
        self.causes = causes


@dataclass
class Dataset:
    """Questions with their videos, or saved runs of one question file, which need no videos."""

    title: str
    checkpoints: list[str]
    model: Callable[[str], Explainer]
    library: Library | None = None
    questions: Sequence[Question] = ()
    opened: dict[str, Opened] = field(default_factory=dict)

    def open(self, checkpoint: str) -> Opened | None:
        """None until that checkpoint has been evaluated."""
        if checkpoint not in self.checkpoints:
            raise CmqrError(f"{self.title} cannot be opened with the checkpoint “{checkpoint}”.")
        if checkpoint not in self.opened and (folder := self._folder(checkpoint)).exists():
            try:
                self.opened[checkpoint] = Opened(load_run(folder))
            except CmqrError:
                shutil.rmtree(folder)
        return self.opened.get(checkpoint)

    def require(self, checkpoint: str) -> Opened:
        if (opened := self.open(checkpoint)) is None:
            raise CmqrError(f"Evaluate {checkpoint} on the Errors page first.")
        return opened

    def evaluate(self, checkpoint: str, progress: Progress) -> None:
        assert self.library is not None
        run, _ = evaluate(
            self.model(checkpoint), self.questions, self.library, self.title, progress
        )
        if not self._folder(checkpoint).exists():
            run.save(self._folder(checkpoint))
        self.opened[checkpoint] = Opened(run)

    def diagnose(self, checkpoint: str, progress: Progress) -> None:
        opened = self.require(checkpoint)
        opened.keep_causes(
            find_causes(self.model(checkpoint), opened.analysis.cases, self.source, progress)
        )

    def source(self, case: Any) -> Source:
        if self.library is None or (not self.questions and not self._has_file(case)):
            return Stored(case.content, case.video)
        return self.library(case.video)

    def source_of(self, key: str) -> Source:
        if key in self._asked:
            assert self.library is not None
            return self.library(self._asked[key].video)
        holding = [opened for opened in self.opened.values() if key in opened.rows]
        if not holding:
            raise CmqrError("That case is not in this data set.")
        return self.source(holding[0].case(key))

    def _has_file(self, case: Any) -> bool:
        try:
            return self.library is not None and self.library(case.video).key == case.content
        except CmqrError:
            return False

    @cached_property
    def _asked(self) -> dict[str, Question]:
        return {question.key: question for question in self.questions}

    @cached_property
    def _state(self) -> str:
        """Changes when a question or a file does, without reading the videos."""
        assert self.library is not None
        found, missing = locate(self.questions, self.library)
        files = [_version(source) for source in found.values()]
        return _hash(repr(list(self.questions)), files, list(missing), self.title, __version__)

    def _folder(self, checkpoint: str) -> Path:
        return (
            cache_dir()
            / "runs"
            / _hash(self._state, self.model(checkpoint).checkpoint.fingerprint, checkpoint)
        )


def _version(source: Source) -> object:
    if isinstance(source, VideoFile) and source.path.exists():
        return str(source.path), source.path.stat().st_size, source.path.stat().st_mtime_ns
    return source.name


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]
