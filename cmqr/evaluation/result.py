"""What `cmqr.evaluate` returns: the figures, the cases, and the way to a paper's section."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from cmqr.evaluation.analysis import Analysis
from cmqr.evaluation.latex import to_latex
from cmqr.evaluation.run import Run
from cmqr.evaluation.tables import evaluation_tables, summary_notes
from cmqr.explain.case import Case, ModelAnswer
from cmqr.explain.explainer import Explainer
from cmqr.support.display import notebook_html
from cmqr.support.errors import CmqrError
from cmqr.support.tables import Table
from cmqr.video import Sampling, Source


@dataclass(frozen=True, eq=False)
class Entrant:
    """A run, with its model if that is here too."""

    name: str
    run: Run
    model: Explainer | None


def explained_case(entrants: Sequence[Entrant], key: str, source: Source | None) -> Case:
    """Each model's answer to one case. An explanation is only ever the answering model's own."""
    rows = [(each, row) for each in entrants if (row := each.run.case(key)) is not None]
    if not rows:
        raise CmqrError("That case is not in this data set.")
    answers = []
    for each, row in rows:
        sure = None if math.isnan(row.confidence) else row.confidence
        answer = ModelAnswer(each.name, row.prediction, sure, row.correct > 0)
        if each.model and source:
            why = each.model.explain(source, row.question, row.options, attribution=row.prediction)
            answer = replace(answer, why=why)
        answers.append(answer)
    frames: Sequence[tuple[float, bytes]] = ()
    if source and not any(each.why for each in answers):
        video = source.read(Sampling(8, 1, 16))
        frames = list(zip(video.times[:, 0].tolist(), video.pictures, strict=True))
    return Case(rows[0][1].question, rows[0][1].answers, answers, frames)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    summary: dict[str, Any]
    """What `cmqr evaluate --json` prints."""
    entrants: Sequence[Entrant]
    source_of: Callable[[Any], Source | None]

    @property
    def accuracy(self) -> float | None:
        return self.summary["accuracy"]

    @property
    def no_video_accuracy(self) -> float | None:
        return self.summary["no_video_accuracy"]

    @cached_property
    def cases(self) -> pd.DataFrame:
        """The questions that `accuracy` counts. A second model's columns begin with `other_`."""
        first, *others = (Analysis(each.run) for each in self.entrants)
        return first.beside(others[0], first.cases) if others else first.cases.copy()

    @property
    def tables(self) -> list[Table]:
        return evaluation_tables(self.summary)

    def to_dict(self) -> dict[str, Any]:
        return self.summary

    def to_latex(self, title: str | None = None) -> str:
        """Every table, or those whose title holds this text, such as "by type"."""
        chosen = [each for each in self.tables if (title or "").casefold() in each.title.casefold()]
        if not chosen:
            titles = "; ".join(each.title for each in self.tables)
            raise CmqrError(f"No table's title holds “{title}”; they are: {titles}.")
        return to_latex(chosen)

    def case(self, row: int) -> Case:
        """The case with this label in `cases`, explained by each model, for `viz.save`."""
        if row not in self.cases.index:
            raise CmqrError(f"There is no row {row!r} in `cases`.")
        found = self.cases.loc[row]
        return explained_case(self.entrants, found.case, self.source_of(found))

    def __repr__(self) -> str:
        about = self.summary
        accuracy = "nothing to score" if self.accuracy is None else f"{self.accuracy:.1%}"
        said = f"{about['checkpoint']} on {about['count']:,} questions: {accuracy}."
        return f"<Result of {' '.join([said, *summary_notes(about)])}>"

    def _repr_html_(self) -> str:
        return notebook_html(self)
