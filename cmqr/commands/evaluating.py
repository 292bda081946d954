"""What `cmqr evaluate` does."""

from pathlib import Path
from typing import Any

from cmqr.adapters.loading import load
from cmqr.data.folder import VideoFolder
from cmqr.data.reading import read_questions
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.causes import Causes
from cmqr.evaluation.marks import Marks, default_path
from cmqr.evaluation.run import evaluate
from cmqr.support.errors import CmqrError
from cmqr.support.files import check_free
from cmqr.support.progress import progress_bars


def evaluate_files(
    questions: Path,
    videos: list[Path],
    checkpoint: str,
    *,
    out: Path | None = None,
    against: str | None = None,
    causes: bool = False,
) -> dict[str, Any]:
    """The run is saved as soon as it exists, so that nothing that comes after can lose it."""
    if out:
        check_free(out)
    data = read_questions(questions), VideoFolder(videos), questions.name
    model, other = load(checkpoint), load(against) if against else None
    with progress_bars() as progress:
        run, sheet = evaluate(model, *data, progress)
        if out:
            run = run.save(out, sheet.pack)
        analysis = Analysis(run)
        try:
            summary = analysis.with_tags(Marks(default_path(), keys=run.keys).by_case("tag"))
        except CmqrError as error:
            summary = analysis.with_tags({}, trouble=str(error))
        if causes:
            found = Causes(run)
            found.find(
                model, lambda case: sheet.sources[sheet.questions[case.Index].excerpt], progress
            )
            summary["causes"] = found.summary()
        if other:
            summary["comparison"] = analysis.compare(Analysis(evaluate(other, *data, progress)[0]))
    return summary
