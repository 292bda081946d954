"""The Errors page: how a checkpoint fails on a data set."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from cmqr.evaluation import marks
from cmqr.evaluation.analysis import grouped
from cmqr.evaluation.browsing import Query
from cmqr.evaluation.causes import count_causes
from cmqr.evaluation.slices import Members
from cmqr.evaluation.spreadsheet import to_csv
from cmqr.evaluation.tables import luck_note, set_apart
from viz.pages.shell import TheStudio, Visitor, page
from viz.server.studio import Studio

PAGE = 25

router = APIRouter()


class View(Query):
    """What the page is looking at. Explain gets it too, to step through the same cases."""

    dataset: str
    checkpoint: str
    against: str | None = None
    page: int = Field(default=0, ge=0)


class Looking:
    """A view, with what it names opened."""

    def __init__(self, view: View, studio: Studio, visitor: str) -> None:
        self.view, dataset = view, studio.dataset(view.dataset)
        self.opened = dataset.require(view.checkpoint)
        self.other = dataset.require(view.against) if view.against else None
        self.analysis = self.opened.analysis
        # On one's own machine the tags are the same in every browser; in a class, each has its own.
        self.marks = marks.Marks(marks.default_path(), visitor if studio.shared else "")
        self.tags = self.marks.by_case("tag")

    def found(self) -> pd.Index:
        more: dict[str, Members] = {}
        cases, causes, filters = self.analysis.cases, self.opened.causes, self.view.filters
        if "tag" in filters:
            more["tag"] = self.analysis.tagged(self.tags)
        if "cause" in filters and causes is not None:
            more["cause"] = grouped(
                [causes[key].name] if key in causes else [] for key in cases.case.tolist()
            )
        if "change" in filters and self.other is not None:
            both = self.analysis.against(self.other.analysis)
            gain = (both.other_correct - both.correct).reindex(cases.index).to_numpy()
            more["change"] = {"fixed": np.flatnonzero(gain > 0), "broken": np.flatnonzero(gain < 0)}
        return self.opened.browser.find(self.view, more)

    def describe(self, rows: pd.Index) -> list[dict[str, Any]]:
        notes, causes = self.marks.by_case("note"), self.opened.causes or {}
        described = (
            self.analysis.run.cases.loc[rows].drop(columns="squared_error").to_dict("records")
        )
        for case in described:
            key = case["case"]
            other = self.other.case(key) if self.other and key in self.other.rows else None
            case |= {
                "tags": self.tags.get(key, []),
                "notes": notes.get(key, []),
                "cause": asdict(causes[key]) if key in causes else None,
                "other": other and {"prediction": other.prediction, "correct": other.correct},
            }
        return described


@router.get("/errors")
def show(request: Request, studio: TheStudio) -> HTMLResponse:
    datasets = [
        {"name": name, "title": each.title, "checkpoints": each.checkpoints}
        for name, each in studio.datasets.items()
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
    studio: TheStudio,
    visitor: Visitor,
) -> dict[str, Any]:
    """`progress` is None once nothing is running, and `ready` says whether the work is done."""
    chosen, key = studio.dataset(dataset), (kind, dataset, checkpoint)

    def ready() -> bool:
        opened = chosen.open(checkpoint)
        return opened is not None and (kind == "evaluate" or opened.causes is not None)

    if action == "cancel":
        studio.evaluations.cancel(key, visitor)
    job = partial(chosen.evaluate if kind == "evaluate" else chosen.diagnose, checkpoint)
    progress = studio.evaluations.status(
        key, visitor, job if action == "start" and not ready() else None
    )
    return {"ready": ready(), "progress": progress}


@router.post("/api/errors/summary")
def summary(view: View, studio: TheStudio, visitor: Visitor) -> dict[str, Any]:
    looking = Looking(view, studio, visitor)
    analysis, found = looking.analysis, looking.opened.causes
    causes = None if found is None else count_causes(analysis.cases, found)
    return analysis.summary | {
        "slices": analysis.summary["slices"]
        | {"tag": analysis.table(analysis.tagged(looking.tags))},
        "notes": set_apart(analysis.summary),
        "causes": causes and causes | {"luck": luck_note(causes)},
        "comparison": looking.other and analysis.compare(looking.other.analysis),
    }


@router.post("/api/errors/cases")
def cases(view: View, studio: TheStudio, visitor: Visitor) -> dict[str, Any]:
    looking = Looking(view, studio, visitor)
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
def case(
    view: View, key: Annotated[str, Body()], studio: TheStudio, visitor: Visitor
) -> dict[str, Any]:
    """One case, and its neighbours among those that the view finds."""
    looking = Looking(view, studio, visitor)
    row = looking.opened.case(key).Index
    keys = looking.analysis.run.cases.case.loc[looking.found()].drop_duplicates().tolist()
    place = keys.index(key) if key in keys else -1
    return looking.describe(pd.Index([row]))[0] | {
        "place": place,
        "count": len(keys),
        "previous": keys[place - 1] if place > 0 else None,
        "next": keys[place + 1] if place + 1 < len(keys) else None,
    }


class Mark(BaseModel):
    key: str
    kind: marks.Kind
    text: str
    remove: bool = False


@router.post("/api/errors/mark")
def mark(view: View, mark: Mark, studio: TheStudio, visitor: Visitor) -> None:
    looking = Looking(view, studio, visitor)
    if mark.remove:
        looking.marks.remove(mark.key, mark.kind, mark.text)
    else:
        looking.marks.add(looking.opened.case(mark.key), mark.kind, mark.text)


@router.post("/api/errors/export/{what}")
def export(
    what: Literal["cases", "tags", "report"], view: View, studio: TheStudio, visitor: Visitor
) -> Response:
    looking = Looking(view, studio, visitor)
    if what == "report":
        from viz.figures.reports import evaluation_report

        content = evaluation_report(summary(view, studio, visitor)).encode()
    elif what == "tags":
        content = to_csv(looking.marks.table())
    else:
        table = pd.DataFrame(
            looking.describe(looking.found()),
            columns=[*looking.analysis.cases.columns, "tags", "notes", "cause"],
        )
        content = to_csv(
            table.assign(cause=[each and each["name"] for each in table.cause]).drop(
                columns="squared_error"
            )
        )
    return Response(content, media_type="application/octet-stream")
