"""The Errors page: how a checkpoint fails on a data set."""

from collections import defaultdict
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from cmqr import CmqrError
from cmqr.evaluation import marks
from cmqr.evaluation.analysis import grouped
from cmqr.evaluation.browsing import CaseFilter
from cmqr.evaluation.slices import Members
from cmqr.evaluation.spreadsheet import cases_csv, to_csv
from cmqr.evaluation.tables import SLICE_NOTES, comparison_note, luck_note, summary_notes
from viz.pages.shell import State, Visitor, page
from viz.server.state import AppState

PAGE = 25

router = APIRouter()


class View(CaseFilter):
    """What the page is looking at. Explain gets it too, to step through the same cases."""

    dataset: str
    checkpoint: str
    against: str | None = None
    page: int = Field(default=0, ge=0)


class CaseList:
    """A view, with what it names opened."""

    def __init__(self, view: View, state: AppState, visitor: str) -> None:
        self.view, dataset = view, state.datasets(view.dataset)
        self.opened = dataset.require(view.checkpoint)
        self.other = dataset.require(view.against) if view.against else None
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
        described = self.opened.run.cases.loc[rows].drop(columns="squared_error").to_dict("records")
        for case, other in zip(described, self._others(described), strict=True):
            cause = causes.get(key := case["case"])
            case |= {
                "tags": self.tags.get(key, []),
                "notes": notes.get(key, []),
                "cause": cause and asdict(cause) | {"pinned": cause.pinned},
                "other": other,
            }
        return described

    def _others(self, cases: list[dict[str, Any]]) -> list[dict[str, Any] | None]:
        """What the other checkpoint said to each, if it was asked."""
        if self.other is None:
            return [None] * len(cases)
        rows = [self.other.row(case["case"]) for case in cases]
        theirs = self.other.run.cases.iloc[[row for row in rows if row is not None]]
        said = iter(theirs[["prediction", "correct", "cautions", "trained_on"]].to_dict("records"))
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
        both = self.analysis.against(self.other.analysis)
        return table.join(both[["other_prediction", "other_correct"]]).assign(
            other_checkpoint=self.view.against, compared=rows.isin(both.index)
        )


@router.get("/errors")
def show(request: Request, state: State) -> HTMLResponse:
    datasets = [
        {"name": name, "title": each.title, "checkpoints": each.checkpoints}
        for name, each in state.datasets.offered.items()
    ]
    return page(request, "errors", {"datasets": datasets})


@router.get("/compare")
def compare(request: Request) -> HTMLResponse:
    return page(request, "compare", {})


@router.post("/api/errors/work/{kind}")
def work(
    kind: Literal["evaluate", "causes"],
    dataset: Annotated[str, Body()],
    checkpoint: Annotated[str, Body()],
    action: Annotated[Literal["start", "poll", "cancel"], Body()],
    state: State,
    visitor: Visitor,
) -> dict[str, Any]:
    """`progress` is None once nothing is running, and `ready` says whether the work is done."""
    chosen, key = state.datasets(dataset), (kind, dataset, checkpoint)

    def ready() -> bool:
        opened = chosen.open(checkpoint)
        return opened is not None and (kind == "evaluate" or not opened.causes.untested)

    if (kind, action) == ("evaluate", "start"):
        chosen.refresh()
    if action == "cancel":
        state.lanes.evaluations.cancel(key, visitor)
    job = partial(chosen.evaluate if kind == "evaluate" else chosen.diagnose, checkpoint)
    progress = state.lanes.evaluations.status(
        key, visitor, job if action == "start" and not ready() else None
    )
    return {"ready": ready(), "progress": progress}


@router.post("/api/errors/summary")
def summary(view: View, state: State, visitor: Visitor) -> dict[str, Any]:
    looking = CaseList(view, state, visitor)
    analysis, causes = looking.analysis, looking.opened.causes.summary()
    figures = analysis.with_tags(looking.tags, looking.trouble)
    other = analysis.compare(looking.other.analysis) if looking.other else None
    return figures | {
        "notes": summary_notes(figures),
        "slice_notes": SLICE_NOTES,
        "causes": causes and causes | {"luck": luck_note(causes)},
        "comparison": other and other | {"note": comparison_note(other)},
    }


@router.post("/api/errors/cases")
def cases(view: View, state: State, visitor: Visitor) -> dict[str, Any]:
    looking = CaseList(view, state, visitor)
    rows = looking.found()
    pages = max(-(-len(rows) // PAGE), 1)
    number = min(view.page, pages - 1)
    return {
        "count": len(rows),
        "page": number,
        "pages": pages,
        "cases": looking.describe(rows[number * PAGE :][:PAGE]),
    }


@router.post("/api/errors/case")
def case(view: View, key: Annotated[str, Body()], state: State, visitor: Visitor) -> dict[str, Any]:
    """One case, and its neighbours among those that the view finds."""
    looking = CaseList(view, state, visitor)
    chosen = looking.opened.case(key)
    row, key = chosen.Index, chosen.case
    keys = looking.opened.run.cases.case.loc[looking.found()].tolist()
    place = keys.index(key) if key in keys else -1
    return looking.describe(pd.Index([row]))[0] | {
        "known_tags": sorted({tag for tags in looking.tags.values() for tag in tags}),
        "tags_trouble": looking.trouble,
        "place": place,
        "count": len(keys),
        "previous": keys[place - 1] if place > 0 else None,
        "next": keys[place + 1] if place + 1 < len(keys) else None,
    }


class Mark(BaseModel):
    key: str
    kind: marks.Kind
    text: str = Field(default="", max_length=2 * marks.LONGEST["note"])
    name: str = Field(default="", max_length=64)
    """Which of the case's notes this is. The page names a new one."""
    remove: bool = False


@router.post("/api/errors/mark")
def mark(view: View, mark: Mark, state: State, visitor: Visitor) -> list[str]:
    """Returns the case's tags."""
    looking = CaseList(view, state, visitor)
    case = looking.opened.case(mark.key)
    if mark.remove:
        looking.store.remove(case.case, mark.kind, mark.name or mark.text)
    else:
        looking.store.add(case, mark.kind, mark.text, mark.name)
    return looking.store.by_case("tag").get(case.case, [])


@router.post("/api/errors/export/{what}")
def export(
    what: Literal["cases", "tags", "report"], view: View, state: State, visitor: Visitor
) -> Response:
    looking = CaseList(view, state, visitor)
    if what == "report":
        from viz.figures.reports import evaluation_report

        content = evaluation_report(summary(view, state, visitor)).encode()
    elif what == "tags":
        content = to_csv(looking.store.table())
    else:
        content = cases_csv(looking.table())
    return Response(content, media_type="application/octet-stream")
