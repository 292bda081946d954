"""Takes in a request's body, and abandons the request's work when its visitor leaves."""

import asyncio
import threading

from pydantic_core import from_json
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cmqr.support.progress import Abandoned, abandoned_when
from viz.server.guard import STARTUP, UPLOADS
from viz.server.refusals import STOPPED, refuse
from viz.server.workers import current_visitor


class Attendant:
    """Stands behind the `Guard`, which has named the visitor and bounded the body."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Gradio's queue starts inside that request, and must not be abandoned when it ends.
        if scope["type"] != "http" or scope["path"] == STARTUP:
            await self.app(scope, receive, send)
            return
        request = Request(scope, receive)
        token = current_visitor.set(request.state.visitor)
        try:
            if scope["path"] in UPLOADS:
                await self.app(scope, receive, send)
            else:
                await self._attend(request, send)
        except Abandoned, ClientDisconnect:
            # Only if the app is stopping is anyone there to read this.
            await refuse(request, 503, STOPPED)(scope, receive, send)
        finally:
            current_visitor.reset(token)

    async def _attend(self, request: Request, send: Send) -> None:
        body, gone = await request.body(), threading.Event()
        if fault := _fault_in(body):
            await refuse(request, 400, fault)(request.scope, request.receive, send)
            return
        unread: list[Message] = [{"type": "http.request", "body": body}]
        # After the body, the only message that can come is that the visitor has gone.
        leaving = asyncio.ensure_future(request.receive())
        leaving.add_done_callback(lambda _: gone.set())

        async def replay() -> Message:
            return unread.pop() if unread else await asyncio.shield(leaving)

        try:
            with abandoned_when(gone.is_set):
                await self.app(request.scope, replay, send)
        finally:
            leaving.cancel()


def _fault_in(body: bytes) -> str | None:
    """Python's own parser lets a lone surrogate through, to fail wherever the text goes next."""
    try:
        from_json(body or b"null")
    except ValueError as error:
        if "recursion" in str(error):
            return "The request is nested too deeply to be read."
        return (
            "The request has a broken character, or is not JSON; retype any text that you pasted."
        )
    return None
