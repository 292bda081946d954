"""The front door's averaging, as an intervention of the Explain page."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body

from cmqr import CmqrError, Explainer
from cmqr.crossroads import World
from cmqr.explain import adjustment
from cmqr.explain.datapoint import Datapoint
from cmqr.video import Source
from viz.examples import examples
from viz.pages.asking import ExplainRequest
from viz.pages.shell import State, Visitor
from viz.server.datasets import Dataset
from viz.server.state import AppState

USUAL = "usual"
"""The example videos or, for a model of the crossroads world, its training videos."""

router = APIRouter(prefix="/api/adjust")


def _datasets(state: AppState, checkpoint: str) -> dict[str, Dataset]:
    return {
        name: dataset
        for name, dataset in state.datasets.offered.items()
        if checkpoint in dataset.checkpoints and dataset.library and dataset.asked.questions
    }


def _videos(state: AppState, checkpoint: str, over: str) -> list[Source]:
    if over == USUAL:
        if state.models.is_generated(checkpoint):
            return [*World().crossings("train")]
        return [example.source for example in examples().values()]
    if (dataset := _datasets(state, checkpoint).get(over)) is None or dataset.library is None:
        raise CmqrError(f"This app has no videos of a data set “{over}” for {checkpoint}.")
    found = []
    for name in dict.fromkeys(question.video for question in dataset.asked.questions):
        with suppress(CmqrError):
            found.append(dataset.library(name))
    return found


@router.post("/choices")
def choices(checkpoint: Annotated[str, Body(embed=True)], state: State) -> list[tuple[str, str]]:
    """What this model's answers can be averaged over, as names with their titles."""
    generated = checkpoint in state.models.offered and state.models.is_generated(checkpoint)
    return [
        (USUAL, "the crossroads training videos" if generated else "the example videos"),
        *((name, dataset.title) for name, dataset in _datasets(state, checkpoint).items()),
    ]


@router.post("")
async def adjust(
    ask: ExplainRequest,
    state: State,
    visitor: Visitor,
    over: Annotated[str, Body()] = USUAL,
    keep: Annotated[list[int] | None, Body()] = None,
) -> adjustment.Adjustment:
    def work(model: Explainer, point: Datapoint) -> adjustment.Adjustment:
        videos = _videos(state, ask.checkpoint, over)
        return adjustment.adjust(point, model.intervene, videos, keep)

    return await ask.then(state, visitor, state.lanes.testing, work)
