"""The Explain page's exports. Each shows what the page does."""

import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response
from pydantic import BaseModel

from cmqr import CmqrError, Explainer
from cmqr.explain.datapoint import Datapoint
from viz.figures.exports import FORMS, write_export
from viz.figures.look import Look, Viewed
from viz.pages.adjust import USUAL, adjust
from viz.pages.asking import ExplainRequest
from viz.pages.explain import without_global
from viz.pages.shell import State, Visitor

INTERACTIVE = ("html", "json")
"""These hold every view, and the others only the one on screen."""

router = APIRouter()


class Averaging(BaseModel):
    over: str = USUAL
    keep: list[int] | None = None


@router.post("/api/export/{form}")
async def export(
    form: str,
    ask: ExplainRequest,
    state: State,
    visitor: Visitor,
    look: Look | None = None,
    answer: Annotated[str | None, Body()] = None,
    average: Averaging | None = None,
) -> Response:
    if form not in FORMS:
        raise CmqrError(f"An explanation can be saved as {', '.join(FORMS)}.")

    def describe(model: Explainer, point: Datapoint) -> Viewed:
        why = ask.described(model, point)
        on_screen = answer or not why.coattention or (look and look.map != "attention")
        found = model.attribute(point, answer) if form in INTERACTIVE or on_screen else None
        return Viewed.of(why, attribution=found)

    saved = await ask.saved(state, visitor)
    why = saved or await ask.then(state, visitor, state.lanes.testing, describe)
    more: dict[str, object] = {"look": look or why.look}
    if form in INTERACTIVE and not saved:
        if why.lgcam and ask.do.global_branch:
            more["without_global"] = await without_global(ask, state, visitor)
        if average:
            more["adjustment"] = await adjust(ask, state, visitor, average.over, average.keep)

    def write() -> bytes:
        with tempfile.TemporaryDirectory(dir=state.scratch.folder) as scratch:
            path = Path(scratch) / f"explanation.{form}"
            source = None if saved else state.source(ask.video, visitor)
            write_export(why.model_copy(update=more), path, source)
            return path.read_bytes()

    return Response(await state.lanes.rendering(write), media_type="application/octet-stream")
