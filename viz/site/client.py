"""Asks the app's own routes, in this process and with no socket."""

from typing import Any

import httpx

from cmqr import CmqrError
from viz.launch import build_server
from viz.server.access import Access
from viz.server.state import AppState
from viz.site.packs import Body, Exchange


class Client:
    def __init__(self, state: AppState) -> None:
        self.state = state
        transport = httpx.ASGITransport(build_server(state, Access()))
        self._http = httpx.AsyncClient(transport=transport, base_url="http://localhost")

    async def get(self, path: str, **query: str) -> bytes:
        return _checked(await self._http.get(path, params=query)).content

    async def post(self, path: str, body: Body) -> Exchange:
        reply: Any = _checked(await self._http.post(f"/api/{path}", json=body)).json()
        return Exchange(path, [body], reply)


def _checked(response: httpx.Response) -> httpx.Response:
    if response.is_error:
        raise CmqrError(response.json()["error"])
    return response
