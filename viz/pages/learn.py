"""The Learn page: a course of short lessons that run on the real models, and its homework."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, HTTPException, Request
from fastapi.responses import HTMLResponse

from cmqr import CmqrError
from cmqr.support.progress import Progress, silent
from cmqr.support.recent import Recent
from viz.course import LESSONS, replies
from viz.course.homework import sheet
from viz.course.lesson import Lesson, Reply, Settings
from viz.course.runs import Run
from viz.pages.shell import State, Visitor, page
from viz.server.state import AppState
from viz.server.workers import Lane

router = APIRouter()
_fixed = Recent[Any](2 * len(LESSONS))


async def _lesson(name: str) -> Lesson:
    if name not in LESSONS:
        raise HTTPException(404, "There is no such lesson.")
    return LESSONS[name]


Named = Annotated[Lesson, Depends(_lesson)]


async def _settings(lesson: Named, asked: Annotated[dict[str, Any], Body()]) -> Settings:
    return lesson.checked(asked)


Chosen = Annotated[Settings, Depends(_settings)]


async def _run(lesson: Named, settings: Chosen) -> Run:
    if not lesson.trains:
        raise CmqrError("This lesson trains nothing.")
    return Run(lesson.name, settings)


def _page(request: Request, lesson: Lesson | None) -> HTMLResponse:
    data = {"lesson": lesson and lesson.declared(), "sheet": sheet(LESSONS.values())}
    return page(request, "learn", data, lessons=list(LESSONS.values()), lesson=lesson)


@router.get("/learn")
def show_first(request: Request) -> HTMLResponse:
    return _page(request, next(iter(LESSONS.values())))


@router.get("/learn/homework")
def show_homework(request: Request) -> HTMLResponse:
    return _page(request, None)


@router.get("/learn/{name}")
def show(request: Request, lesson: Named) -> HTMLResponse:
    return _page(request, lesson)


@router.post("/api/learn/{name}")
async def result(lesson: Named, settings: Chosen, state: State, visitor: Visitor) -> Reply:
    """Without a result, it says how far the training is, or why it failed."""
    # Before the result, or a training that ends between the two would seem never to have run.
    status = _status(Run(lesson.name, settings), state, visitor) if lesson.trains else {}
    found = await _lane(lesson, state)(replies.result, lesson, state.models, settings)
    return {"result": found} if found else {"result": None, **status}


@router.post("/api/learn/{name}/given")
async def given(lesson: Named, state: State) -> Reply:
    if lesson.given is None:
        return {}
    work = partial(lesson.given, state.models)
    return await _lane(lesson, state)(_fixed.get, (lesson.name, "given"), work)


@router.post("/api/learn/{name}/outcome")
async def outcome(lesson: Named, state: State) -> Reply | None:
    work = partial(replies.outcome, lesson, state.models)
    if lesson.runs_models:
        return await state.lanes.testing(_fixed.get, (lesson.name, "outcome"), work)
    return await state.lanes.browsing(work)


@router.post("/api/learn/{name}/train")
def train(run: Annotated[Run, Depends(_run)], state: State, visitor: Visitor) -> None:
    def work(progress: Progress) -> None:
        try:
            run.train(state.scratch.folder, progress)
        except (CmqrError, OSError) as error:
            _failure(run, state).write_text(str(error), "utf-8")

    _failure(run, state).unlink(missing_ok=True)
    state.lanes.trainings.status(run.name, visitor, work)


@router.post("/api/learn/{name}/cancel")
def cancel(run: Annotated[Run, Depends(_run)], state: State, visitor: Visitor) -> None:
    state.lanes.trainings.cancel(run.name, visitor)


def requests_ahead(progress: Progress = silent) -> Iterator[tuple[str, Settings]]:
    """The path under /api/ and the body of all that the lessons post at their coarse values.

    It first trains whatever a request needs and is not kept yet.
    """
    for lesson in LESSONS.values():
        path = f"learn/{lesson.name}"
        for settings in lesson.coarse_settings():
            if lesson.trains:
                Run(lesson.name, settings).train(progress=progress)
            yield path, settings
        yield f"{path}/given", {}
        yield f"{path}/outcome", {}


def videos_ahead() -> list[str]:
    """All that they then play."""
    return [video for lesson in LESSONS.values() for video in lesson.coarse_videos]


def _lane(lesson: Lesson, state: AppState) -> Lane:
    """The algebra waits for nobody's question."""
    return state.lanes.asking if lesson.runs_models else state.lanes.browsing


def _failure(run: Run, state: AppState) -> Path:
    """It stays until someone trains again, so that everyone who watches is told."""
    return state.scratch.folder / f"{run.name}.failed"


def _status(run: Run, state: AppState, visitor: str) -> Reply:
    progress = state.lanes.trainings.status(run.name, visitor, None)
    try:
        return {"progress": None, "failure": _failure(run, state).read_text("utf-8")}
    except FileNotFoundError:
        return {"progress": progress, "failure": None}
