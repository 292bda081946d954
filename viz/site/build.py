"""Puts the site together: the replies, the videos, the pages and the scripts."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from cmqr import CmqrError
from cmqr.adapters.loading import is_checkpoint
from cmqr.inference.checkpoint import DEFAULT
from cmqr.support.progress import Progress, silent
from viz import web
from viz.course import LESSONS
from viz.examples import examples
from viz.pages.learn import requests_ahead, videos_ahead
from viz.server.state import AppState
from viz.site.client import Client
from viz.site.folder import Draft, writing_site
from viz.site.keeping import kept
from viz.site.own import OwnExample, own_examples, write_copy
from viz.site.packs import Body, listing, packed
from viz.site.questions import NOISES, SEEDS, question_packs


def build_site(
    folder: Path,
    checkpoint: str = DEFAULT,
    questions: Path | None = None,
    videos: Sequence[Path] = (),
    *,
    shipped_examples: bool = True,
    exact: bool = True,
    source: str | None = None,
    progress: Progress = silent,
) -> None:
    """`source` is the address at which visitors can get the app."""
    if bool(questions) != bool(videos):
        raise CmqrError("--questions and --videos go together: your questions, and their videos.")
    if not (questions or shipped_examples):
        raise CmqrError(
            "--no-examples needs --questions and --videos, or there is nothing to show."
        )
    if source and not source.startswith(("https://", "http://")):
        raise CmqrError("--source must be a web address, which begins with https://.")
    if not is_checkpoint(checkpoint):
        raise CmqrError("A site needs a checkpoint: any other model is too slow to ask so often.")
    own = own_examples(questions, videos) if questions else {}
    with closing(AppState([checkpoint])) as state, writing_site(folder) as draft:
        if state.models.is_generated(state.models.first) and shipped_examples:
            raise CmqrError(f"{state.models.first} cannot see the examples; add --no-examples.")
        state.examples = own | (examples() if shipped_examples else {})
        asyncio.run(Builder(state, draft, progress).build(exact, source))


class Builder:
    def __init__(self, state: AppState, draft: Draft, progress: Progress) -> None:
        self.state, self.draft, self.progress = state, draft, progress
        self.client, self.checkpoint = Client(state), state.models.first

    async def build(self, exact: bool, source: str | None) -> None:
        shared: dict[str, Any] = {"source": source, "media": {}, "topics": []}
        draws = {"step": NOISES.step, "seeds": len(SEEDS)}
        explain = {"topics": await self._questions(exact), "media": await self._examples()}
        learn = {"topics": await self._lessons(), "media": {"/api/play": await self._films()}}
        await self._page("", shared | explain | {"draws": draws})
        for path in ("learn", "learn/homework", *(f"learn/{name}" for name in LESSONS)):
            await self._page(path, shared | learn)
        await self._page("model", shared, checkpoint=self.checkpoint)
        for path in ("errors", "app"):
            page = web.render("get-the-app.html", name=path, root="../", data={"site": shared})
            self.draft.write(f"{path}/index.html", page.encode())
        shutil.copytree(web.STATIC, self.draft.folder / "files", copy_function=shutil.copyfile)
        self.draft.write("files/plotly.min.js", web.plotly_script().encode())

    async def _page(self, path: str, site: dict[str, Any], **query: str) -> None:
        models = [{"name": self.checkpoint, "generated": False}]
        self.state.site = {"site": site, "checkpoints": models, "generated": []}
        self.draft.write(f"./{path}/index.html", await self.client.get(f"/{path}", **query))

    async def _questions(self, exact: bool) -> list[Any]:
        choices = await self.client.post("adjust/choices", {"checkpoint": self.checkpoint})
        topics = [self._topic(packed([choices]))]
        model = self.state.models(self.checkpoint)
        donors = [each.source.key for each in examples().values()]
        asked = [(each, q) for each in self.state.examples.values() for q in each.questions]
        for done, (example, question) in enumerate(asked):
            self.progress("Explaining questions", done, len(asked))
            ask = {
                "checkpoint": self.checkpoint,
                "video": f"example:{example.name}",
                "question": question.text,
                "options": question.options,
                "find": True,
            }
            about = ask, exact, model.fingerprint, example.source.key, example.source.name, donors
            try:
                packs = await kept(about, partial(question_packs, self.client, ask, exact))
            except CmqrError as error:
                raise CmqrError(f"{example.title}, “{question.text}”: {error}") from error
            topics.append(self._topic(packs))
        self.progress("Explaining questions", len(asked), len(asked))
        return topics

    async def _lessons(self) -> list[Any]:
        by_lesson: dict[str, list[tuple[str, Body]]] = defaultdict(list)

        def training(_: str, done: int, total: int) -> None:
            self.progress("Training the lessons' models", done, total)

        for path, body in requests_ahead(training):
            by_lesson[path.split("/")[1]].append((path, body))
        topics = []
        for done, requests in enumerate(by_lesson.values(), 1):
            topics.append(self._topic(packed([await self.client.post(*r) for r in requests])))
            self.progress("Working the lessons", done, len(by_lesson))
        return topics

    def _topic(self, packs: list[bytes]) -> list[Any]:
        return [{"file": self.draft.store(pack, "pack"), **listing(pack)} for pack in packs]

    async def _examples(self) -> dict[str, dict[str, str]]:
        played, thumbnails = {}, {}
        for name, example in self.state.examples.items():
            video = f"example:{name}"
            thumbnail = await self.client.get("/api/thumbnail", video=video)
            thumbnails[video] = self.draft.store(thumbnail, "jpg")
            if not isinstance(example, OwnExample):
                played[video] = await self._played(video)
            elif example.source.seconds():
                path = self.state.scratch.folder / f"{name}.mp4"
                write_copy(example.source, path)
                played[video] = self.draft.store(path.read_bytes(), "mp4")
        return {"/api/play": played, "/api/thumbnail": thumbnails}

    async def _films(self) -> dict[str, str]:
        return {video: await self._played(video) for video in videos_ahead()}

    async def _played(self, video: str) -> str:
        return self.draft.store(await self.client.get("/api/play", video=video), "mp4")
