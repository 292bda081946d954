"""What every page's routes share."""

from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse

from viz import web
from viz.server.state import AppState


async def _state(request: Request) -> AppState:
    return request.app.state.cmqr


async def _visitor(request: Request) -> str:
    return request.state.visitor


State = Annotated[AppState, Depends(_state)]
Visitor = Annotated[str, Depends(_visitor)]


def page(request: Request, name: str, data: dict[str, Any], **values: Any) -> HTMLResponse:
    """Renders `name`.html, which runs pages/`name`.js on `data`."""
    path = request.scope["path"]
    if site := request.app.state.cmqr.site:
        # There, each page is the index of a folder.
        path, data = f"{path.rstrip('/')}/", data | site
    root = web.way_to_root(path)
    imports = {module: f"{root}files/js/{module}.js" for module in web.modules()}
    return HTMLResponse(
        web.render(
            f"{name}.html",
            name=name,
            root=root,
            data=data,
            imports=imports,
            nonce=request.state.nonce,
            **values,
        )
    )
