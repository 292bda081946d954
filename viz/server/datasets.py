"""The data sets that the Errors page offers, and their kept evaluations."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from cmqr import CmqrError, Explainer, __version__
from cmqr.data.folder import Library, VideoFolder
from cmqr.data.locating import locate
from cmqr.data.question import Question
from cmqr.data.reading import read_questions
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.browsing import Browser
from cmqr.evaluation.causes import Causes
from cmqr.evaluation.keys import Keys, keys_of
from cmqr.evaluation.predictions import predictions_run
from cmqr.evaluation.run import FORMAT, Run, evaluate, load_run, with_span
from cmqr.evaluation.scoring import Scoring
from cmqr.support.checksum import checksum
from cmqr.support.files import cache_dir
from cmqr.support.progress import Progress
from cmqr.video import Source, Stored, VideoFile

RANGE = "/range"
"""After a case's key, it names only the range that the case asks about."""
NOT_HERE = "That case is not in this data set."
NO_VIDEOS = "The videos are not here; start the app with --videos to see them."


class OpenRun:
    """A run, with what browsing it needs."""

    def __init__(self, run: Run) -> None:
        self.run, self.analysis, self.causes = run, Analysis(run), Causes(run)
        self.browser = Browser(self.analysis)

    def scored(self, scoring: Scoring | None) -> OpenRun:
        """None stands for the run's own scoring."""
        return self if scoring in (None, self.run.scoring) else self._rescored

    @cached_property
    def _rescored(self) -> OpenRun:
        return OpenRun(self.run.scored("exact" if self.run.scoring == "lenient" else "lenient"))

    def row(self, key: str) -> int | None:
        return self.run.keys.rows.get(self.run.keys.find(key))

    def case(self, key: str) -> Any:
        if (found := self.run.case(key)) is None:
            raise CmqrError(NOT_HERE)
        return found


class QuestionSet:
    """A data set's questions, with what is worked out from them once."""

    def __init__(self, questions: Sequence[Question]) -> None:
        self.questions = questions

    @cached_property
    def keys(self) -> Keys:
        return Keys(keys_of(self.questions))

    @cached_property
    def checksum(self) -> str:
        return checksum(repr(list(self.questions)))

    def find(self, key: str) -> Question | None:
        row = self.keys.rows.get(self.keys.find(key))
        return None if row is None else self.questions[row]


class Dataset:
    """Questions with their videos, or saved runs of one question file, which need no videos."""

    def __init__(
        self,
        title: str,
        checkpoints: list[str],
        model: Callable[[str], Explainer],
        library: Library | None = None,
        questions: Sequence[Question] = (),
    ) -> None:
        self.title, self.checkpoints, self.model = title, checkpoints, model
        self.library, self.asked = library, QuestionSet(questions)
        self.opened: dict[str, OpenRun] = {}
        self.unexplained: set[str] = set()
        """Those of `checkpoints` of which only the answers are here."""
        self._state: str | None = None

    def explainer(self, checkpoint: str) -> Explainer | None:
        return None if checkpoint in self.unexplained else self.model(checkpoint)

    def refresh(self) -> None:
        """Forgets the evaluations if a question or a video has changed since."""
        if self._state is not None and (state := self._look()) != self._state:
            self._state = state
            self.opened = {n: run for n, run in self.opened.items() if n in self.unexplained}

    def open(self, checkpoint: str) -> OpenRun | None:
        """None until that checkpoint has been evaluated."""
        if checkpoint not in self.checkpoints:
            raise CmqrError(f"{self.title} cannot be opened with the checkpoint “{checkpoint}”.")
        if checkpoint not in self.opened and (folder := self._folder(checkpoint)).exists():
            try:
                self.opened[checkpoint] = OpenRun(load_run(folder))
            except CmqrError:
                shutil.rmtree(folder, ignore_errors=True)
        return self.opened.get(checkpoint)

    def require(self, checkpoint: str) -> OpenRun:
        if (opened := self.open(checkpoint)) is None:
            raise CmqrError(f"Evaluate {checkpoint} on the Errors page first.")
        return opened

    def evaluate(self, checkpoint: str, progress: Progress) -> None:
        assert self.library is not None
        # Taken first, so that a run is not filed under files that changed while it was made.
        folder, opened = self._folder(checkpoint), self.opened
        run, _ = evaluate(
            self.model(checkpoint), self.asked.questions, self.library, self.title, progress
        )
        with suppress(CmqrError):  # A full cache costs only the next launch's time.
            run = run.save(folder)
        opened[checkpoint] = OpenRun(run)

    def diagnose(self, checkpoint: str, scoring: Scoring | None, progress: Progress) -> None:
        self.require(checkpoint).scored(scoring).causes.find(
            self.model(checkpoint), lambda case: with_span(self._whole(case), case.span), progress
        )

    def source_of(self, name: str) -> Source:
        """The video of the case with this key, which may be followed by `RANGE`."""
        key = name.removesuffix(RANGE)
        if question := self.asked.find(key):
            if self.library is None:
                raise CmqrError(NO_VIDEOS)
            whole, span = self.library(question.video), question.span
        else:
            cases = [each.case(key) for each in self.opened.values() if each.row(key) is not None]
            if not cases:
                raise CmqrError(NOT_HERE)
            whole, span = self._whole(cases[0]), cases[0].span
        return whole if name == key else with_span(whole, span)

    def _whole(self, case: Any) -> Source:
        """A saved run's own features stand in for a video that is absent, or is another by now."""
        if not case.content:  # A file of predictions knows its videos only by name.
            if self.library is None:
                raise CmqrError(NO_VIDEOS)
            return self.library(case.video)
        with suppress(CmqrError):
            if self.library and (source := self.library(case.video)).key == case.whole_video:
                return source
        return Stored(case.content, case.video)

    def _look(self) -> str:
        """Changes when a question or a file does, without reading the videos."""
        assert self.library is not None
        found, missing = locate(self.asked.questions, self.library)
        files = [
            _version(source.path) if isinstance(source, VideoFile) else source.name
            for source in found.values()
        ]
        return checksum(self.asked.checksum, files, missing, self.title, __version__, FORMAT)

    def _folder(self, checkpoint: str) -> Path:
        if self._state is None:
            self._state = self._look()
        fingerprint = self.model(checkpoint).fingerprint
        return cache_dir() / "runs" / checksum(self._state, fingerprint, checkpoint)


class OwnFiles(Dataset):
    """A question file and folders of videos, which their owner may mend while the app runs."""

    def __init__(
        self,
        questions: Path,
        videos: Sequence[Path],
        checkpoints: list[str],
        model: Callable[[str], Explainer],
    ) -> None:
        super().__init__(questions.name, checkpoints, model)
        self.file, self.videos = questions, videos
        self.predictions: dict[str, Path] = {}
        self._read_at: dict[Path | str, object] = {}
        """The version of the question file, and of each of `predictions`, that was last read."""
        self._read()

    def add_predictions(self, name: str, path: Path) -> None:
        self.predictions[name] = path
        self.unexplained.add(name)
        self.checkpoints.append(name)
        self._read_predictions(name)

    def refresh(self) -> None:
        self._read()
        super().refresh()
        for name in self.predictions:
            self._read_predictions(name)

    def _read(self) -> None:
        self.library = VideoFolder(self.videos) if self.videos else None
        # The files beside it count too, as some benchmarks keep their answers in a second one.
        version = _version(self.file), _version(self.file.parent)
        if version != self._read_at.get(self.file):
            self.asked, self._read_at = QuestionSet(read_questions(self.file)), {self.file: version}

    def _read_predictions(self, name: str) -> None:
        path = self.predictions[name]
        if name not in self._read_at or _version(path) != self._read_at[name]:
            version, run = (
                _version(path),
                predictions_run(path, self.asked.questions, self.title, name),
            )
            self.opened[name], self._read_at[name] = OpenRun(run), version


def _version(path: Path) -> object:
    """Of a file, or of the files in a folder. None if it cannot be looked at."""
    with suppress(OSError):
        files = sorted(filter(Path.is_file, path.iterdir())) if path.is_dir() else [path]
        stats = zip(map(str, files), map(os.stat, files), strict=True)
        return [(name, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for name, each in stats]
    return None
