"""Makes Gradio's queue as private as the pages, and stops a call whose caller has gone."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cmqr.support.progress import abandoned_when
from viz.server.refusals import refuse
from viz.server.workers import current_visitor

POSTED = {
    "/gradio_api/queue/join": ("data", "fn_index"),
    "/gradio_api/cancel": ("event_id", "fn_index"),
}
"""What Gradio is shown of each body, besides the session's name."""
STREAM = "/gradio_api/queue/data"
DESCRIPTIONS = ("/config", "/gradio_api/info")


class Calls:
    """Those under way. It is used only from the event loop."""

    def __init__(self) -> None:
        self._sessions: dict[threading.Event, str] = {}

    @contextmanager
    def of(self, visitor: str, session: str) -> Iterator[None]:
        """Work begun in the block takes that visitor's turn, and ends with it or the session."""
        ended, token = threading.Event(), current_visitor.set(visitor)
        self._sessions[ended] = session
        try:
            with abandoned_when(ended.is_set):
                yield
        finally:
            ended.set()
            del self._sessions[ended]
            current_visitor.reset(token)

    def abandon(self, session: str) -> None:
        for ended, its in self._sessions.items():
            if its == session:
                ended.set()


class Sessions:
    """Stands between the `Attendant` and Gradio's own routes.

    Gradio hands a result to whoever names its session, so each name is given its visitor's as a
    prefix. It also copies or downloads any file that a call mentions, so it is shown only the
    file's name, as text.
    """

    def __init__(self, app: ASGIApp, calls: Calls) -> None:
        self.app, self.calls = app, calls

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path")
        if path in POSTED:
            await self._post(Request(scope, receive), send)
        elif path == STREAM:
            await self._stream(Request(scope, receive), send)
        elif path in DESCRIPTIONS:
            # Their options would read the saved states of other Gradio apps on this machine.
            await self.app({**scope, "query_string": b""}, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _post(self, request: Request, send: Send) -> None:
        given = json.loads(await request.body() or b"null", object_hook=_file_as_name)
        if not isinstance(given, dict):
            refusal = refuse(request, 400, "The request must be a JSON object.")
            await refusal(request.scope, request.receive, send)
            return
        shown = {name: given.get(name) for name in POSTED[request.scope["path"]]}
        shown["session_hash"] = _session(request, given.get("session_hash"))
        unread: list[Message] = [{"type": "http.request", "body": json.dumps(shown).encode()}]

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        await self.app(request.scope, replay, send)

    async def _stream(self, request: Request, send: Send) -> None:
        session, finished = _session(request, request.query_params.get("session_hash")), False

        async def watch(message: Message) -> None:
            nonlocal finished
            finished |= b'"msg":"close_stream"' in message.get("body", b"")
            await send(message)

        query = urlencode({"session_hash": session}).encode()
        try:
            await self.app({**request.scope, "query_string": query}, request.receive, watch)
        finally:
            if not finished:
                self.calls.abandon(session)


def _session(request: Request, name: object) -> str:
    return f"{request.state.visitor}-{name}"


def _file_as_name(found: dict[str, Any]) -> Any:
    return found.get("path", found)
