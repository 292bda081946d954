"""Sorts errors by what a few tests find, and keeps the findings, as the tests are slow."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cmqr.evaluation import intervals
from cmqr.evaluation.run import Run
from cmqr.evaluation.scene_search import SceneSearch, search_case
from cmqr.evaluation.synonyms import near_synonyms
from cmqr.explain.explainer import Explainer
from cmqr.support.checksum import checksum
from cmqr.support.errors import CmqrError
from cmqr.support.files import cache_dir, replacing
from cmqr.support.progress import Progress, silent
from cmqr.support.version import __version__
from cmqr.video import Source

FORMAT = 1
KEEP_EVERY = 100

SYNONYM = "near-synonym"
OUTSIDE = "outside the vocabulary"
OTHER_SCENE = "right with another scene"
FEWER_CLIPS = "right with fewer clips"
SAME_BLIND = "same with no video"
EVERY_SCENE = "wrong with every scene"
FEWER_CLIPS_TOO = "wrong with fewer clips too"
MEANINGS = {
    SYNONYM: "The prediction is another word for a right answer.",
    OUTSIDE: "No right answer is among those that the model can give.",
    OTHER_SCENE: "Pinning other clips as the causal scene gives a right answer.",
    FEWER_CLIPS: "Shown only some of the clips, it gives a right answer.",
    SAME_BLIND: "It says the same with no video, and no clips that were tried make it right.",
    EVERY_SCENE: "The video changes the answer, but no scene that was tried makes it right.",
    FEWER_CLIPS_TOO: "The video changes the answer, but no clips that were tried make it right.",
}


@dataclass(frozen=True)
class Cause:
    name: str
    clips: list[int] | None = None
    """The clips that give a right answer, if any do."""
    by_luck: bool | None = None
    """Whether some clips give a wrong answer that was as likely as a right one."""

    @property
    def pinned(self) -> bool:
        """Whether `clips` are a causal scene to pin, and not the only clips to show."""
        return self.name == OTHER_SCENE


def find_cause(case: Any, search: Callable[[Any], SceneSearch | None]) -> Cause:
    if any(near_synonyms(case.prediction, answer) for answer in case.answers):
        return Cause(SYNONYM)
    if (found := search(case)) is None:
        return Cause(OUTSIDE)
    if found.clips:
        name = OTHER_SCENE if found.pinned else FEWER_CLIPS
    elif case.prediction == case.no_video_prediction:
        name = SAME_BLIND
    else:
        name = EVERY_SCENE if found.pinned else FEWER_CLIPS_TOO
    return Cause(name, found.clips, found.by_luck)


class Causes:
    """A run's causes. They are kept in its folder, or in the cache if that cannot be written."""

    def __init__(self, run: Run) -> None:
        cases, self.scoring = run.cases, run.scoring
        self.errors = cases[(cases.correct == 0) & ~cases.trained_on]
        columns = "case", "content", "answers", "prediction", "confidence"
        tested = [self.errors[column].tolist() for column in columns]
        self._of = checksum(FORMAT, tested if self.scoring == "exact" else [self.scoring, tested])
        self._files = [cache_dir() / "causes" / f"{checksum(self._of, __version__)}.json"]
        if run.folder is not None:
            self._files.insert(0, run.folder / "causes.json")
        self.found = {key: cause for file in self._files for key, cause in self._read(file).items()}

    @property
    def untested(self) -> int:
        return len(self.errors) - len(self.found)

    def find(
        self, model: Explainer, source_of: Callable[[Any], Source], progress: Progress = silent
    ) -> None:
        """Tests the errors that are left. What is found before an interruption is kept."""

        def search(case: Any) -> SceneSearch | None:
            return search_case(model, source_of(case), case, self.scoring)

        try:
            for case in self.errors.sort_values("content").itertuples():
                if case.case not in self.found:
                    self.found[case.case] = find_cause(case, search)
                    progress("Testing errors", len(self.found), len(self.errors))
                    if len(self.found) % KEEP_EVERY == 0:
                        self._keep()
        finally:
            self._keep()

    def summary(self) -> dict[str, Any] | None:
        """Each cause's count, and how often the search beats luck. None until all are tested."""
        if self.untested:
            return None
        found = [self.found[key] for key in self.errors.case]
        counts = Counter(cause.name for cause in found)
        matched = [cause.by_luck is not None for cause in found]
        right = [bool(cause.clips) for cause in found if cause.by_luck is not None]
        lucky = [cause.by_luck for cause in found if cause.by_luck is not None]
        gaps = [mended - luck for mended, luck in zip(right, lucky, strict=True)]
        return {
            "counts": [
                {"name": name, "meaning": meaning, "count": counts[name]}
                for name, meaning in MEANINGS.items()
                if counts[name]
            ],
            "searched": len(gaps),
            "right_answer_rate": sum(right) / len(gaps) if gaps else None,
            "matched_wrong_answer_rate": sum(lucky) / len(gaps) if gaps else None,
            "gap": asdict(intervals.mean(gaps, self.errors.whole_video[matched])) if gaps else None,
        }

    def _read(self, file: Path) -> dict[str, Cause]:
        """Causes can be found again, so a damaged file, or another run's, counts as none."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(file.read_bytes())
            if stored["checksum"] == checksum(self._of, stored["causes"]):
                return {key: Cause(**each) for key, each in stored["causes"].items()}
        return {}

    def _keep(self) -> None:
        causes = {key: asdict(cause) for key, cause in self.found.copy().items()}
        stored = {"format": FORMAT, "checksum": checksum(self._of, causes), "causes": causes}
        for file in self._files:
            with suppress(CmqrError):
                with replacing(file) as draft:
                    draft.write_text(json.dumps(stored))
                return
