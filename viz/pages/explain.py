"""The Explain page: one question about one video."""

import base64
import gzip
import hashlib
import json
from contextvars import Context
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse

from cmqr import Explainer, Explanation
from cmqr.adapters.network.draws import Draws, draw_scenes
from cmqr.crossroads import Crossing, World
from cmqr.explain import what_if
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.describing import best_answers, describe_clips
from cmqr.explain.explanation import Answer, Attribution, Clip, Record
from cmqr.support import limits
from cmqr.support.printable import encodable
from cmqr.video import Source
from viz.figures.words import focus_word
from viz.pages.asking import ExplainRequest, Noise, Seed
from viz.pages.shell import State, Visitor, page
from viz.pages.videos import listed_upload

GENERATED = 3
"""How many crossroads videos are offered from before the shift, and from after it."""

router = APIRouter()


class Glance(Record):
    """The clips, their key frames and their scores, which are known before the answer is."""

    clips: list[Clip]
    pictures: list[str]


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
def show(request: Request, state: State, visitor: Visitor) -> HTMLResponse:
    generated = [
        Crossing(World(), split, n) for split in ("test", "shifted") for n in range(GENERATED)
    ]
    data = {
        "checkpoints": [
            {"name": name, "generated": state.models.is_generated(name)}
            for name in state.models.offered
        ],
        "examples": [
            {"video": f"example:{name}", **each.model_dump()}
            for name, each in state.examples.items()
        ],
        "generated": [_generated(crossing) for crossing in generated],
        "uploads": [listed_upload(*each) for each in state.uploads.owned_by(visitor)],
        "uploadLimit": limits.UPLOAD_BYTES,
        "savedLimit": limits.SAVED_EXPLANATION_BYTES,
        "shared": state.shared,
    }
    return page(request, "explain", data)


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
        return _reply(ask.described(model, point), have, source, zipped)

    reply = await ask.then(state, visitor, state.lanes.asking, answer)
    state.first_answer.set()
    return reply


@router.post("/api/glance")
async def glance(
    ask: Annotated[ExplainRequest, Body(embed=True)], state: State, visitor: Visitor
) -> Glance:
    def look(_: Explainer, point: Datapoint) -> Glance:
        clips = describe_clips(point)
        pictures = [base64.b64encode(each).decode() for each in point.video.pictures[: len(clips)]]
        return Glance(clips=clips, pictures=pictures)

    return await ask.then(state, visitor, state.lanes.asking, look)


@router.post("/api/without-global")
async def without_global(
    ask: Annotated[ExplainRequest, Body(embed=True)], state: State, visitor: Visitor
) -> list[Answer]:
    def answer(model: Explainer, point: Datapoint) -> list[Answer]:
        without = replace(point.intervention, global_branch=False)
        return best_answers(model.intervene(point.before or point, without).probe.answers, 0)

    return await ask.then(state, visitor, state.lanes.testing, answer)


@router.post("/api/verdict")
async def verdict(
    ask: ExplainRequest,
    state: State,
    visitor: Visitor,
    answer: Annotated[str | None, Body()] = None,
) -> Attribution:
    def read_ahead(model: Explainer, point: Datapoint) -> None:
        """It outlives this request, which the visitor's next click gives up."""
        state.lanes.testing.submit(partial(model.read_ahead, point.source), visitor, Context())

    await ask.then(state, visitor, state.lanes.testing, read_ahead)
    return await ask.then(
        state, visitor, state.lanes.testing, lambda model, point: model.judge(point, answer)
    )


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
    noise: Annotated[Noise, Body()],
    seed: Annotated[Seed, Body()],
    state: State,
    visitor: Visitor,
) -> Draws:
    return await ask.then(
        state,
        visitor,
        state.lanes.testing,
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
