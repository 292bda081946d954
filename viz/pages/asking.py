"""A question as a visitor puts it, and its way through the lanes to a model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, FiniteFloat

from cmqr import Explainer, Explanation, Intervention
from cmqr.adapters.network.draws import another_scene
from cmqr.data.question import question_words
from cmqr.explain.datapoint import Datapoint
from cmqr.explain.searching import LONG
from cmqr.inference.checkpoint import DEFAULT
from cmqr.support.progress import reporting_to, stop_if_abandoned
from cmqr.support.recent import Recent
from cmqr.video import Source, VideoFile
from viz.figures.look import Viewed
from viz.pages.videos import saved_explanation
from viz.server.state import AppState
from viz.server.workers import Lane

Noise = Annotated[float, Field(ge=0, le=10)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
Span = tuple[FiniteFloat, FiniteFloat]
_seconds = Recent[float](256)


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
    draw: tuple[Noise, Seed] | None = None
    """Pins another scene, which Gumbel noise of that size picks."""


class ExplainRequest(BaseModel):
    video: str
    checkpoint: str = DEFAULT
    question: str = ""
    options: list[str] = []
    span: Span | None = None
    do: InterventionRequest = InterventionRequest()
    find: bool = False
    """Searches a long video, and with no `span` explains the stretch that fits best."""

    def sources(self, state: AppState, visitor: str, span: Span | None) -> dict[str, Source]:
        donors = {"replace_rest": self.do.replace_rest, "replace_scene": self.do.replace_scene}
        others = {part: state.source(video, visitor) for part, video in donors.items() if video}
        return {"video": state.source(self.video, visitor, span), **others}

    async def then[Result](
        self,
        state: AppState,
        visitor: str,
        lane: Lane,
        use: Callable[[Explainer, Datapoint], Result],
    ) -> Result:
        """A new video is encoded in its own lane, so that other questions go past it."""
        question_words(self.question)
        model = await state.lanes.browsing(state.models, self.checkpoint)
        sources = self.sources(state, visitor, self.span or await self._peak(state, visitor, model))
        for source in sources.values():
            if not await state.lanes.browsing(model.has_seen, source):
                await state.lanes.encoding(model.watch, source)
        video = sources.pop("video")
        parts: dict[str, Any] = self.do.model_dump(exclude={"draw"}) | sources
        do = Intervention(**parts)
        lane = state.lanes.encoding if do.blank and lane is state.lanes.asking else lane

        def work() -> Result:
            point = model.ask(video, self.question, self.options, do)
            if self.do.draw:
                drawn = replace(do, select=another_scene(point.probe, *self.do.draw))
                point = model.ask(video, self.question, self.options, drawn)
            stop_if_abandoned()
            with self._reporting(state, visitor):
                return use(model, point)

        return await lane(work)

    def described(self, model: Explainer, point: Datapoint) -> Explanation:
        """A range does not wait for a search, but is shown beside one that has begun."""
        why, whole = model.describe(point), point.source.whole
        if self.find and point.source != whole and model.has_skimmed(whole):
            return why.with_search(model.find(whole, self.question))
        return why

    async def _peak(self, state: AppState, visitor: str, model: Explainer) -> Span | None:
        whole = state.source(self.video, visitor)
        if not (self.find and model.can_find and isinstance(whole, VideoFile)):
            return None

        def skim() -> None:
            with self._reporting(state, visitor):
                model.skim(whole)

        if await state.lanes.browsing(_seconds.get, whole.key, whole.seconds) <= LONG:
            return None
        if not model.has_skimmed(whole):
            await state.lanes.encoding(skim)
        found = await state.lanes.asking(model.find, whole, self.question)
        return found.peaks[0].span if found else None

    @contextmanager
    def _reporting(self, state: AppState, visitor: str) -> Iterator[None]:
        def report(stage: str, done: int, total: int) -> None:
            about = {"checkpoint": self.checkpoint, "stage": stage, "done": done, "total": total}
            state.progress[visitor] = about

        try:
            with reporting_to(report):
                yield
        finally:
            state.progress.pop(visitor, None)

    async def saved(self, state: AppState, visitor: str) -> Viewed | None:
        kind, _, token = self.video.partition(":")
        if kind != "saved":
            return None
        return await saved_explanation(state, state.uploads.find(token, visitor))
