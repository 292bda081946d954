"""What `cmqr evaluate` does."""

from pathlib import Path
from typing import Any

from cmqr.data.folder import VideoFolder
from cmqr.data.reading import read_questions
from cmqr.evaluation import marks, run
from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.causes import count_causes, find_causes
from cmqr.explain.explainer import load
from cmqr.files import check_free
from cmqr.progress import progress_bars


def evaluate_files(
    questions: Path,
    videos: list[Path],
    checkpoint: str,
    *,
    out: Path | None = None,
    against: str | None = None,
    causes: bool = False,
) -> dict[str, Any]:
    if out:
        check_free(out)
    data = read_questions(questions), VideoFolder(videos), questions.name
    model, other = load(checkpoint), load(against) if against else None
    with progress_bars() as progress:
        result, examples = run.evaluate(model, *data, progress)
        analysis = Analysis(result)
        summary = dict(analysis.summary)
        tags = analysis.tagged(marks.Marks(marks.default_path()).by_case("tag"))
        summary["slices"] = summary["slices"] | {"tag": analysis.table(tags)}
        if out:
            result.save(out, (model, examples))
        if causes:
            found = find_causes(
                model, analysis.cases, lambda case: examples.sources[case.video], progress
            )
            summary["causes"] = count_causes(analysis.cases, found)
        if other:
            summary["comparison"] = analysis.compare(
                Analysis(run.evaluate(other, *data, progress)[0])
            )
    return summary
