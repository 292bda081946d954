"""The Errors page: how a checkpoint fails on a data set."""

from functools import partial
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from cmqr.evaluation import marks
from cmqr.evaluation.latex import to_latex
from cmqr.evaluation.scoring import RULES, Scoring
from cmqr.evaluation.spreadsheet import cases_csv, to_csv
from cmqr.evaluation.tables import (
    SLICE_NOTES,
    comparison_note,
    evaluation_tables,
    luck_note,
    summary_notes,
)
from cmqr.support.exporting import sealed
from viz.figures.charts.evaluation import evaluation_charts
from viz.pages.case_list import CaseList, View
from viz.pages.shell import State, Visitor, page

PAGE = 25
MOST_IN_A_FIGURE = 12

router = APIRouter()


@router.get("/errors")
def show(request: Request, state: State) -> HTMLResponse:
    datasets = [
        {"name": name, "title": each.title, "checkpoints": each.checkpoints}
        for name, each in state.datasets.offered.items()
    ]
    return page(
        request, "errors", {"datasets": datasets, "mostTicked": MOST_IN_A_FIGURE}, rules=RULES
    )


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
    scoring: Annotated[Scoring | None, Body()] = None,
) -> dict[str, Any]:
    """`progress` is None once nothing is running, and `ready` says whether the work is done."""
    chosen, key = state.datasets(dataset), (kind, dataset, checkpoint, kind == "causes" and scoring)

    def ready() -> bool:
        opened = chosen.open(checkpoint)
        return opened is not None and (
            kind == "evaluate" or not opened.scored(scoring).causes.untested
        )

    if (kind, action) == ("evaluate", "start"):
        chosen.refresh()
    if action == "cancel":
        state.lanes.evaluations.cancel(key, visitor)
    job = (
        partial(chosen.evaluate, checkpoint)
        if kind == "evaluate"
        else partial(chosen.diagnose, checkpoint, scoring)
    )
    progress = state.lanes.evaluations.status(
        key, visitor, job if action == "start" and not ready() else None
    )
    return {"ready": ready(), "progress": progress}


@router.post("/api/errors/summary")
def summary(view: View, state: State, visitor: Visitor) -> dict[str, Any]:
    figures = _figures(CaseList(view, state, visitor))
    charts = evaluation_charts(figures)
    return figures | {"charts": {title: chart.to_dict() for title, chart in charts.items()}}


def _figures(listing: CaseList) -> dict[str, Any]:
    analysis, causes = listing.analysis, listing.opened.causes.summary()
    figures = analysis.figures(
        listing.tags, listing.trouble, listing.other.analysis if listing.other else None
    )
    other = figures.get("comparison")
    return figures | {
        "notes": summary_notes(figures),
        "explained": listing.view.checkpoint not in listing.dataset.unexplained,
        "slice_notes": SLICE_NOTES,
        "causes": causes and causes | {"luck": luck_note(causes)},
        "comparison": other and other | {"note": comparison_note(other)},
    }


@router.post("/api/errors/cases")
def cases(view: View, state: State, visitor: Visitor) -> dict[str, Any]:
    listing = CaseList(view, state, visitor)
    rows = listing.found()
    pages = max(-(-len(rows) // PAGE), 1)
    number = min(view.page, pages - 1)
    return {
        "count": len(rows),
        "page": number,
        "pages": pages,
        "cases": listing.describe(rows[number * PAGE :][:PAGE]),
    }


@router.post("/api/errors/case")
def case(view: View, key: Annotated[str, Body()], state: State, visitor: Visitor) -> dict[str, Any]:
    """One case, and its neighbours among those that the view finds."""
    listing = CaseList(view, state, visitor)
    chosen = listing.opened.case(key)
    row, key = chosen.Index, chosen.case
    keys = listing.opened.run.cases.case.loc[listing.found()].tolist()
    place = keys.index(key) if key in keys else -1
    return listing.describe(pd.Index([row]))[0] | {
        "known_tags": sorted({tag for tags in listing.tags.values() for tag in tags}),
        "tags_trouble": listing.trouble,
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
    listing = CaseList(view, state, visitor)
    case = listing.opened.case(mark.key)
    if mark.remove:
        listing.store.remove(case.case, mark.kind, mark.name or mark.text)
    else:
        listing.store.add(case, mark.kind, mark.text, mark.name)
    return listing.store.by_case("tag").get(case.case, [])


@router.post("/api/errors/export/{what}")
def export(
    what: Literal["cases", "tags", "report", "latex"], view: View, state: State, visitor: Visitor
) -> Response:
    listing = CaseList(view, state, visitor)
    if what == "report":
        from viz.figures.reports import evaluation_report

        content = evaluation_report(_figures(listing)).encode()
    elif what == "latex":
        content = to_latex(evaluation_tables(_figures(listing))).encode()
    elif what == "tags":
        content = to_csv(listing.store.table())
    else:
        content = cases_csv(listing.table())
    return Response(content, media_type="application/octet-stream")


@router.post("/api/errors/figure/{form}")
async def figure(
    form: Literal["pdf", "svg", "png"],
    view: View,
    keys: Annotated[list[str], Body(min_length=1, max_length=MOST_IN_A_FIGURE)],
    state: State,
    visitor: Visitor,
    columns: Annotated[Literal[1, 2], Body()] = 2,
) -> Response:
    from viz.figures.cases import Layout, cases_figure

    listing = await state.lanes.browsing(CaseList, view, state, visitor)
    rows = [await state.lanes.testing(listing.explained, key) for key in keys]
    content = await state.lanes.rendering(cases_figure, rows, Layout(columns), form)
    return Response(sealed(content, form), media_type="application/octet-stream")
