"""The API for programs: one call, over plain HTTP and through Gradio's queue."""

from collections.abc import AsyncIterator
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.openapi.utils import get_openapi
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from cmqr import CmqrError, Explainer, Explanation, __version__
from cmqr.explain.datapoint import Datapoint
from cmqr.support.progress import Abandoned
from viz.pages.asking import ExplainRequest, InterventionRequest
from viz.pages.shell import State, Visitor
from viz.pages.videos import check_video, receive
from viz.server.environment import gradio
from viz.server.multipart import PostedFile
from viz.server.refusals import STOPPED, Refusal, not_valid
from viz.server.sessions import Calls
from viz.server.state import AppState

REFUSED = "refused:"
"""`gradio_client` hides why an upload failed, so the reason stands in for the file's name, and the
call that names it raises it."""

router = APIRouter()
documented = APIRouter(
    prefix="/api/v1", responses={"4XX": {"model": Refusal, "description": "A refusal."}}
)


class Upload(BaseModel):
    video: str = Field(description="Its name in calls, for the caller that uploaded it only.")


class Call(BaseModel, extra="forbid"):
    video: str = Field(description="An upload's name, or one such as `example:dog`.")
    question: str
    options: list[str] = Field(default=[], description="Answers to choose from.")
    span: tuple[FiniteFloat, FiniteFloat] | Literal["auto"] | None = Field(
        default=None, description="The range to read in seconds, or `auto` to search for it."
    )
    intervention: InterventionRequest = InterventionRequest()
    attribution: bool | str = Field(
        default=False, description="Also test what the best answer, or this one, rests on."
    )
    checkpoint: str | None = Field(default=None, description="By default, the app's first model.")

    async def answer(self, state: AppState, visitor: str) -> dict[str, Any]:
        for name in (self.video, self.intervention.replace_rest, self.intervention.replace_scene):
            if name and name.startswith(REFUSED):
                raise CmqrError(name.removeprefix(REFUSED))
            if name and name.startswith(("http://", "https://")):
                raise CmqrError("This app downloads nothing; upload the file itself.")
        checkpoint, found = self.checkpoint or state.models.first, None
        if self.span == "auto":
            model = await state.lanes.browsing(state.models, checkpoint)
            whole = state.source(self.video, visitor)
            found = await state.lanes.encoding(model.find, whole, self.question)
        ask = ExplainRequest(
            **self.model_dump(include={"video", "question", "options"}),
            span=(found.peaks[0].span if found else None) if self.span == "auto" else self.span,
            checkpoint=checkpoint,
            do=self.intervention,
        )

        def describe(model: Explainer, point: Datapoint) -> dict[str, Any]:
            why = model.describe(point).with_search(found)
            tested = model.tested(point, verdict=False, attribution=self.attribution)
            return why.model_copy(update={"attribution": tested}).to_dict()

        lane = state.lanes.asking if self.attribution is False else state.lanes.testing
        return await ask.then(state, visitor, lane, describe)


@documented.post(
    "/upload",
    openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": {}}}},
)
async def upload(request: Request, name: str, state: State, visitor: Visitor) -> Upload:
    """The body is a video or an image, and `name` is its file name. Keep the reply's cookie."""
    return Upload(video=await _keep(request, name, request.stream(), state, visitor))


@documented.post("/explain", response_model=Explanation)
async def explain(call: Call, state: State, visitor: Visitor) -> JSONResponse:
    """Answers a question about a video, and says why. The reply is `Explanation.to_dict()`."""
    return JSONResponse(await call.answer(state, visitor))


@router.get("/api/v1/openapi.json")
def schema() -> dict[str, Any]:
    found = get_openapi(
        title="cmqr", version=__version__, routes=documented.routes, servers=[{"url": "../.."}]
    )
    del found["components"]["schemas"]["Explanation"]["properties"]["pictures"]
    return found


@router.post("/gradio_api/upload")
async def upload_form(request: Request, state: State, visitor: Visitor) -> list[str]:
    """In place of Gradio's own, which keeps every file for good and serves it to anyone."""
    try:
        file = PostedFile(request)
        return [await _keep(request, await file.name(), file.chunks(), state, visitor)]
    except CmqrError as error:
        return [f"{REFUSED}{error}"]


@router.get("/gradio_api/file=upload:{token}")
async def own_upload(token: str, state: State, visitor: Visitor) -> FileResponse:
    path = state.uploads.find(token, visitor)
    return FileResponse(path, media_type="application/octet-stream", filename=path.name)


async def _keep(
    request: Request, name: str, chunks: AsyncIterator[bytes], state: AppState, visitor: str
) -> str:
    token, _ = await receive(request, name, chunks, state, visitor, check_video)
    return f"upload:{token}"


def add_to(server: gradio.Server, state: AppState, calls: Calls) -> None:
    server.include_router(documented)
    server.include_router(router)

    # With no limit, Gradio's queue holds nobody back, and the lanes give each caller a turn.
    @server.api(name="explain", concurrency_limit=None)
    async def explain(
        video: gradio.FileData | str,
        question: str,
        options: list[str] | None = None,
        span: list[float] | str | None = None,
        intervention: dict[str, Any] | None = None,
        attribution: bool | str = False,
        checkpoint: str | None = None,
        request: gradio.Request = None,
    ) -> dict[str, Any]:
        """Answers a question about a video, and says why. Returns `Explanation.to_dict()`.

        Args:
            video: A video or an image, or a name such as "example:dog".
            question: In English.
            options: Answers to choose from.
            span: The range to read: its start and its end in seconds, or "auto" to search.
            intervention: The fields of `cmqr.Intervention`, such as {"drop_clips": [2]}.
            attribution: Also test what the best answer, or this one, rests on.
            checkpoint: A model that the app offers. By default, its first.
        """
        given = {
            "video": video,
            "question": question,
            "options": options,
            "span": span,
            "intervention": intervention,
            "attribution": attribution,
            "checkpoint": checkpoint,
        }
        try:
            call = Call.model_validate({k: v for k, v in given.items() if v is not None})
            with calls.of(visitor := request.state.visitor, request.session_hash):
                return await call.answer(state, visitor)
        except ValidationError as error:
            sentence = not_valid(error)
        except CmqrError as error:
            sentence = str(error)
        except Abandoned:
            sentence = STOPPED
        raise gradio.Error(sentence, print_exception=False)
