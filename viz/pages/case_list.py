"""The cases that the Errors page is looking at, with their tags, causes and the other model."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from cmqr import CmqrError
from cmqr.evaluation import marks
from cmqr.evaluation.analysis import COMPARED, grouped
from cmqr.evaluation.browsing import CaseFilter
from cmqr.evaluation.result import Entrant, explained_case
from cmqr.evaluation.scoring import Scoring
from cmqr.evaluation.slices import Members
from cmqr.explain.case import Case
from viz.server.datasets import RANGE
from viz.server.state import AppState


class View(CaseFilter):
    """What the page is looking at. Explain gets it too, to step through the same cases."""

    dataset: str
    checkpoint: str
    against: str | None = None
    scoring: Scoring | None = None
    """By default, the first run's own."""
    page: int = Field(default=0, ge=0)


class CaseList:
    """A view, with what it names opened."""

    def __init__(self, view: View, state: AppState, visitor: str) -> None:
        self.view, dataset = view, state.datasets(view.dataset)
        self.dataset = dataset
        self.opened = dataset.require(view.checkpoint).scored(view.scoring)
        scoring = self.opened.run.scoring
        self.other = dataset.require(view.against).scored(scoring) if view.against else None
        self.analysis = self.opened.analysis
        # On one's own machine the tags are the same in every browser; in a class, each has its own.
        owner = visitor if state.shared else ""
        self.store = marks.Marks(marks.default_path(), owner, self.opened.run.keys)
        self.marks: list[marks.Mark] = []
        self.trouble = ""
        try:
            self.marks = self.store.read()
        except CmqrError as error:
            self.trouble = str(error)
        self.tags = marks.texts_by_case(self.marks, "tag")

    def found(self) -> pd.Index:
        more: dict[str, Members] = {}
        cases, causes, filters = self.analysis.cases, self.opened.causes.found, self.view.filters
        if "tag" in filters:
            more["tag"] = self.analysis.tagged(self.tags)
        if "cause" in filters:
            more["cause"] = grouped(
                [causes[key].name] if key in causes else [] for key in cases.case.tolist()
            )
        if "sure" in filters:
            least = {
                str(e["confidence"]): e["confidence"] for e in self.analysis.summary["coverage"]
            }
            surer = cases.confidence.to_numpy(float) >= least.get(filters["sure"], np.inf)
            more["sure"] = {filters["sure"]: np.flatnonzero(surer)}
        if "change" in filters and self.other is not None:
            both = self.analysis.against(self.other.analysis)
            gain = (both.other_correct - both.correct).reindex(cases.index).to_numpy()
            more["change"] = {
                "compared": np.flatnonzero(~np.isnan(gain)),
                "fixed": np.flatnonzero(gain > 0),
                "broken": np.flatnonzero(gain < 0),
            }
        return self.opened.browser.find(self.view, more, self.marks)

    def describe(self, rows: pd.Index) -> list[dict[str, Any]]:
        causes, notes = self.opened.causes.found, defaultdict(list)
        for mark in self.marks:
            if mark.kind == "note":
                notes[mark.case_key].append({"name": mark.id, "text": mark.text})
        described = _records(self.opened.run.cases.loc[rows])
        for case, other in zip(described, self._others(described), strict=True):
            cause = causes.get(key := case["case"])
            case |= {
                "tags": self.tags.get(key, []),
                "notes": notes.get(key, []),
                "cause": cause and asdict(cause) | {"pinned": cause.pinned},
                "explained": self.view.checkpoint not in self.dataset.unexplained,
                "other": other,
            }
        return described

    def _others(self, cases: list[dict[str, Any]]) -> list[dict[str, Any] | None]:
        """What the other checkpoint said to each, if it was asked."""
        if self.other is None:
            return [None] * len(cases)
        rows = [self.other.row(case["case"]) for case in cases]
        theirs = self.other.run.cases.iloc[[row for row in rows if row is not None]]
        explained = self.view.against not in self.dataset.unexplained
        said = iter(
            _records(theirs[[*COMPARED, "cautions", "trained_on"]].assign(explained=explained))
        )
        return [None if row is None else next(said) for row in rows]

    def table(self) -> pd.DataFrame:
        """The cases that the view finds, flat for a spreadsheet."""
        rows = self.found()
        described = self.describe(rows)
        causes = [case["cause"] or {} for case in described]
        table = self.opened.run.cases.loc[rows].assign(
            tags=[case["tags"] for case in described],
            notes=[[note["text"] for note in case["notes"]] for case in described],
            cause=[cause.get("name") for cause in causes],
            cause_clips=[[str(clip + 1) for clip in cause.get("clips") or ()] for cause in causes],
        )
        if self.other is None:
            return table
        return self.analysis.beside(self.other.analysis, table).assign(
            other_checkpoint=self.view.against
        )

    def explained(self, key: str) -> Case:
        """One case, as a figure's row. Without its video it still has the answers."""
        sides = (self.view.checkpoint, self.opened), (self.view.against, self.other)
        entrants = [
            Entrant(name, opened.run, self.dataset.explainer(name))
            for name, opened in sides
            if name and opened
        ]
        try:
            source = self.dataset.source_of(self.opened.case(key).case + RANGE)
        except CmqrError:
            source = None
        return explained_case(entrants, key, source)


def _records(cases: pd.DataFrame) -> list[dict[str, Any]]:
    """What a run lacks is null."""
    return cases.astype(object).where(cases.notna(), None).to_dict("records")
