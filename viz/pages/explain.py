"""The Explain page: one question about one video."""

import base64
import gzip
import hashlib
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, FiniteFloat

from cmqr import CmqrError, Explainer, Explanation, Intervention
from cmqr.adapters.network.draws import Draws, draw_scenes
from cmqr.crossroads import Crossing, World
from cmqr.data.question import question_words
from cmqr.explain import what_if
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.explanation import Attribution
from cmqr.inference.checkpoint import DEFAULT
from cmqr.support import limits
from cmqr.support.printable import encodable
from cmqr.support.progress import reporting_to, stop_if_abandoned
from cmqr.video import Source
from viz.examples import examples
from viz.figures.exports import FORMS, write_export
from viz.figures.words import focus_word
from viz.pages.shell import State, Visitor, page
from viz.pages.videos import saved_explanation
from viz.server.state import AppState
from viz.server.workers import Lane

GENERATED = 3
"""How many crossroads videos are offered from before the shift, and from after it."""

Result = TypeVar("Result")
router = APIRouter()


class InterventionRequest(BaseModel, extra="forbid"):
    """An `Intervention`, with the other videos named as a visitor names them."""

    drop_clips: list[int] = []
    select: list[int] | None = None
    k: int | None = None
    replace_rest: str | None = None
    replace_scene: str | None = None
    blank: list[tuple[int, int, int]] = []
    mask_words: list[int] = []
    edit_words: dict[int, str] = {}
    global_branch: bool = True
    local_branch: bool = True


class ExplainRequest(BaseModel):
    video: str
    checkpoint: str = DEFAULT
    question: str = ""
    options: list[str] = []
    span: tuple[FiniteFloat, FiniteFloat] | None = None
    do: InterventionRequest = InterventionRequest()

    def sources(self, state: AppState, visitor: str) -> dict[str, Source]:
        donors = {"replace_rest": self.do.replace_rest, "replace_scene": self.do.replace_scene}
        others = {part: state.source(video, visitor) for part, video in donors.items() if video}
        return {"video": state.source(self.video, visitor, self.span), **others}

    async def then(
        self,
        state: AppState,
        visitor: str,
        lane: Lane,
        use: Callable[[Explainer, Datapoint], Result],
    ) -> Result:
        """A new video is encoded in its own lane, so that other questions go past it."""
        question_words(self.question)
        model, sources = (
            await state.lanes.browsing(state.models, self.checkpoint),
            self.sources(state, visitor),
        )
        for source in sources.values():
            if not await state.lanes.browsing(model.has_seen, source):
                await state.lanes.encoding(model.watch, source)
        video = sources.pop("video")
        parts: dict[str, Any] = self.do.model_dump() | sources
        do = Intervention(**parts)
        lane = state.lanes.encoding if do.blank and lane is state.lanes.asking else lane

        def report(stage: str, done: int, total: int) -> None:
            about = {"checkpoint": self.checkpoint, "stage": stage, "done": done, "total": total}
            state.progress[visitor] = about

        def work() -> Result:
            point = model.ask(video, self.question, self.options, do)
            stop_if_abandoned()
            try:
                with reporting_to(report):
                    return use(model, point)
            finally:
                state.progress.pop(visitor, None)

        return await lane(work)

    async def saved(self, state: AppState, visitor: str) -> Explanation | None:
        kind, _, token = self.video.partition(":")
        if kind != "saved":
            return None
        return await saved_explanation(state, state.uploads.find(token, visitor))


def _generated(crossing: Crossing) -> dict[str, Any]:
    red = " and ".join(str(clip + 1) for clip in crossing.causal_clips())
    when = "after" if crossing.split == "shifted" else "before"
    return {
        "video": f"crossroads:{crossing.key}",
        "title": f"Crossroads {crossing.number + 1}, {when} the shift",
        "credit": f"Generated, {when} the shift. The light is red in clips {red}.",
        "questions": [
            {"text": q.text, "options": q.options, "truth": q.answer} for q in crossing.questions
        ],
    }


@router.get("/")
def show(request: Request, state: State) -> HTMLResponse:
    generated = [
        Crossing(World(), split, n) for split in ("test", "shifted") for n in range(GENERATED)
    ]
    data = {
        "checkpoints": [
            {"name": name, "generated": state.models.is_generated(name)}
            for name in state.models.offered
        ],
        "examples": [
            {"video": f"example:{name}", **each.model_dump()} for name, each in examples().items()
        ],
        "generated": [_generated(crossing) for crossing in generated],
        "uploadLimit": limits.UPLOAD_BYTES,
        "savedLimit": limits.SAVED_EXPLANATION_BYTES,
        "shared": state.shared,
    }
    return page(request, "explain", data, forms=FORMS)


def _reply(why: Explanation, have: frozenset[str], source: Source | None, zipped: bool) -> Response:
    """A picture goes by its digest, and is sent only to a page that does not have it yet."""
    names = [hashlib.sha256(picture).hexdigest()[:12] for picture in why.pictures]
    fresh = {
        name: base64.b64encode(each).decode()
        for name, each in zip(names, why.pictures, strict=True)
        if name not in have
    }
    rest = {
        "pictures": names,
        "fresh": fresh,
        "word": focus_word(why),
        "generated": _generated(source) if isinstance(source, Crossing) else None,
    }
    why = why.model_copy(
        update={"video": encodable(why.video), "checkpoint": encodable(why.checkpoint)}
    )
    body = f'{{"why":{why.model_dump_json(exclude={"pictures"})},{json.dumps(rest)[1:]}'.encode()
    # Naming an encoding keeps Gradio from compressing the reply itself, on the event loop.
    return Response(
        gzip.compress(body, 2) if zipped else body,
        media_type="application/json",
        headers={"content-encoding": "gzip" if zipped else "identity"},
    )


@router.post("/api/explain")
async def explain(
    request: Request,
    ask: ExplainRequest,
    state: State,
    visitor: Visitor,
    have: Annotated[frozenset[str], Body()] = frozenset(),
) -> Response:
    # Compressing takes longer than loopback does; on a shared network it is worth it.
    zipped = state.shared and "gzip" in request.headers.get("accept-encoding", "")
    if saved := await ask.saved(state, visitor):
        return await state.lanes.parsing(_reply, saved, have, None, zipped)
    source = state.source(ask.video, visitor)

    def answer(model: Explainer, point: Datapoint) -> Response:
        return _reply(model.describe(point), have, source, zipped)

    reply = await ask.then(state, visitor, state.lanes.asking, answer)
    state.first_answer.set()
    return reply


@router.post("/api/attribution")
async def attribution(
    ask: ExplainRequest,
    state: State,
    visitor: Visitor,
    answer: Annotated[str | None, Body()] = None,
) -> Attribution:
    return await ask.then(
        state, visitor, state.lanes.testing, lambda model, point: model.attribute(point, answer)
    )


@router.post("/api/progress")
async def progress(state: State, visitor: Visitor) -> dict[str, object] | None:
    return state.progress.get(visitor)


@router.post("/api/draws")
async def draws(
    ask: ExplainRequest,
    noise: Annotated[float, Body(ge=0, le=10)],
    seed: Annotated[int, Body(ge=0, lt=2**31)],
    state: State,
    visitor: Visitor,
) -> Draws:
    return await ask.then(
        state,
        visitor,
        state.lanes.asking,
        lambda _, point: draw_scenes(point.probe, noise, seed),
    )


@router.post("/api/smallest-change")
async def smallest_change(
    ask: Annotated[ExplainRequest, Body(embed=True)], state: State, visitor: Visitor
) -> what_if.SmallestChange:
    return await ask.then(
        state,
        visitor,
        state.lanes.testing,
        lambda model, point: what_if.smallest_change(point, model.intervene),
    )


@router.post("/api/export/{form}")
async def export(
    form: str,
    ask: ExplainRequest,
    state: State,
    visitor: Visitor,
    word: Annotated[int | None, Body()] = None,
) -> Response:
    if form not in FORMS:
        raise CmqrError(f"An explanation can be saved as {', '.join(FORMS)}.")

    def describe(model: Explainer, point: Datapoint) -> Explanation:
        found = model.attribute(point) if form in ("html", "json") else None
        return model.describe(point).model_copy(update={"attribution": found})

    saved = await ask.saved(state, visitor)
    why = saved or await ask.then(state, visitor, state.lanes.testing, describe)

    def write() -> bytes:
        with tempfile.TemporaryDirectory(dir=state.scratch.folder) as scratch:
            path = Path(scratch) / f"explanation.{form}"
            write_export(why, path, None if saved else state.source(ask.video, visitor), word)
            return path.read_bytes()

    return Response(await state.lanes.rendering(write), media_type="application/octet-stream")
