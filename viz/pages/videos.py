"""Uploading a video, and its thumbnail and playable preview."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from cmqr.support.progress import while_wanted
from cmqr.support.recent import Recent
from cmqr.video import Sampling, Source, VideoFile
from cmqr.video.container import open_video
from cmqr.video.playback import plays_in_browsers, write_mp4
from viz.figures.look import Viewed
from viz.figures.thumbnail import thumbnail_of
from viz.pages.shell import State, Visitor
from viz.server.state import AppState
from viz.server.uploads import is_saved_explanation

PREVIEW_SIZE = 720
PREVIEWS_KEPT = 64

router = APIRouter(prefix="/api")
_thumbnails = Recent[bytes](2048)
_saved = Recent[Viewed](8)


async def saved_explanation(state: AppState, path: Path) -> Viewed:
    """Parsed once, as it arrives, in a lane that no question waits for."""
    return await state.lanes.parsing(_saved.get, path, lambda: Viewed.load(path))


def listed_upload(token: str, path: Path) -> dict[str, Any]:
    """As the page's list of videos has it."""
    return {
        "video": f"{'saved' if is_saved_explanation(path.name) else 'upload'}:{token}",
        "title": path.name,
        "credit": f"{path.name}: yours alone, and deleted when the app stops.",
        "questions": [],
    }


async def check_video(state: AppState, path: Path) -> None:
    def open_and_close() -> None:
        with open_video(path):
            pass

    await state.lanes.browsing(open_and_close)


async def receive(
    request: Request,
    name: str,
    chunks: AsyncIterator[bytes],
    state: AppState,
    visitor: str,
    check: Callable[[AppState, Path], Awaitable[object]],
) -> tuple[str, Path]:
    """An upload's token and its place. `check` refuses it by raising."""
    size = int(request.headers.get("content-length", 0))
    return await state.uploads.receive(visitor, name, size, chunks, partial(check, state))


async def _check_any(state: AppState, path: Path) -> None:
    await (saved_explanation if is_saved_explanation(path.name) else check_video)(state, path)


@router.post("/upload")
async def upload(request: Request, name: str, state: State, visitor: Visitor) -> dict[str, Any]:
    """The body is the file: a video, an image, or an explanation that was saved as JSON."""
    token, path = await receive(request, name, request.stream(), state, visitor, _check_any)
    return listed_upload(token, path)


@router.get("/thumbnail")
async def thumbnail(video: str, state: State, visitor: Visitor, checkpoint: str = "") -> Response:
    """With a `checkpoint`, it comes from that model's stored key frames, and needs no video."""

    def draw(source: Source) -> bytes:
        if checkpoint and source.worth_storing:
            pictures = state.models(checkpoint).watch(source).pictures
        else:
            pictures = source.read(Sampling(4, 1, 16)).pictures
        return thumbnail_of(pictures)

    def find() -> bytes:
        source = state.source(video, visitor)
        return _thumbnails.get(source.key, lambda: draw(source))

    return Response(await state.lanes.browsing(find), media_type="image/jpeg")


def _as_it_is(source: Source) -> Path | None:
    return source.path if isinstance(source, VideoFile) and plays_in_browsers(source.path) else None


def _preview(state: AppState, source: Source) -> Path:
    """An upload's preview lies beside it, and goes when it does."""
    folder = state.scratch.folder
    if isinstance(source, VideoFile) and source.path.is_relative_to(folder):
        folder = source.path.parent
    path = folder / f"preview-{source.key}.mp4"
    if not path.exists():
        for old in sorted(folder.glob("preview-*.mp4"), key=os.path.getmtime)[:-PREVIEWS_KEPT]:
            old.unlink()
        write_mp4(path, while_wanted(source.shown_frames(PREVIEW_SIZE)))
    return path


@router.get("/play")
async def play(video: str, state: State, visitor: Visitor) -> FileResponse:
    source = state.source(video, visitor)
    path = await state.lanes.browsing(_as_it_is, source) or await state.lanes.rendering(
        _preview, state, source
    )
    return FileResponse(path, media_type="video/mp4")
