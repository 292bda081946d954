"""Uploading a video, and its thumbnail and playable preview."""

import os
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from cmqr import CmqrError, Explanation, limits
from cmqr.data.table import read_text
from cmqr.recent import Recent
from cmqr.video import Sampling, Source, VideoFile
from cmqr.video.container import open_video
from cmqr.video.playback import plays_in_browsers, write_mp4
from viz.figures.thumbnail import thumbnail_of
from viz.pages.shell import TheStudio, Visitor
from viz.server.studio import Studio

PREVIEW_SIZE = 720
PREVIEWS_KEPT = 64

router = APIRouter(prefix="/api")
_thumbnails = Recent[bytes](2048)


def saved_explanation(path: Path) -> Explanation:
    if path.stat().st_size > limits.SAVED_EXPLANATION_BYTES:
        raise CmqrError(f"{path.name} is too large to be an explanation that cmqr saved.")
    return Explanation.parse(read_text(path), path.name)


def _kind_of(path: Path) -> str:
    if path.suffix.lower() == ".json":
        saved_explanation(path)
        return "saved"
    with open_video(path):
        return "upload"


@router.post("/upload")
async def upload(
    request: Request, name: str, studio: TheStudio, visitor: Visitor
) -> dict[str, Any]:
    """The body is the file: a video, an image, or an explanation that was saved as JSON."""
    size = int(request.headers.get("content-length", 0))
    token = await studio.uploads.receive(visitor, name, size, request.stream())
    try:
        kind = await studio.browsing(_kind_of, studio.uploads.find(token, visitor))
    except CmqrError:
        studio.uploads.discard(token)
        raise
    return {"video": f"{kind}:{token}"}


@router.get("/thumbnail")
async def thumbnail(
    video: str, studio: TheStudio, visitor: Visitor, checkpoint: str = ""
) -> Response:
    """With a `checkpoint`, it comes from that model's stored key frames, and needs no video."""

    def draw(source: Source) -> bytes:
        if checkpoint and source.worth_storing:
            pictures = studio.model(checkpoint).backbone.footage(source).pictures
        else:
            pictures = source.read(Sampling(4, 1, 16)).pictures
        return thumbnail_of(pictures)

    def find() -> bytes:
        source = studio.source(video, visitor)
        return _thumbnails.get(source.key, lambda: draw(source))

    return Response(await studio.browsing(find), media_type="image/jpeg")


def _as_it_is(source: Source) -> Path | None:
    return source.path if isinstance(source, VideoFile) and plays_in_browsers(source.path) else None


def _preview(studio: Studio, source: Source) -> Path:
    """An upload's preview lies beside it, and goes when it does."""
    folder = studio.uploads.folder
    if isinstance(source, VideoFile) and source.path.is_relative_to(folder):
        folder = source.path.parent
    path = folder / f"preview-{source.key}.mp4"
    if not path.exists():
        for old in sorted(folder.glob("preview-*.mp4"), key=os.path.getmtime)[:-PREVIEWS_KEPT]:
            old.unlink()
        write_mp4(path, source.shown_frames(PREVIEW_SIZE))
    return path


@router.get("/play")
async def play(video: str, studio: TheStudio, visitor: Visitor) -> FileResponse:
    source = studio.source(video, visitor)
    path = await studio.browsing(_as_it_is, source) or await studio.rendering(
        _preview, studio, source
    )
    return FileResponse(path, media_type="video/mp4")
