"""Says no in one sentence: as a page to someone in a browser, and as JSON to a program."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from cmqr import CmqrError
from viz import web

NO_SUCH_PAGE = "There is no such page."
STOPPED = "The app stopped before this was done."
TITLES = {403: "Not allowed", 404: "Page not found", 500: "Something went wrong"}


class Refusal(BaseModel):
    """What was wrong with a request, in one sentence."""

    error: str


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def notice(request: Request, template: str, status: int, **values: Any) -> Response:
    """It carries its own style, as its reader may not be let in to fetch any."""
    root = web.way_to_root(request.scope["path"])
    return HTMLResponse(web.render(template, style=web.styles("base"), root=root, **values), status)


def refuse(request: Request, status: int, sentence: str) -> Response:
    if not wants_page(request):
        return JSONResponse({"error": sentence}, status)
    title = TITLES.get(status, "This cannot be opened")
    return notice(request, "refusal.html", status, title=title, sentence=sentence, code=status)


def not_valid(error: ValidationError | RequestValidationError) -> str:
    first = error.errors()[0]
    # The rest of the place is positions in lists, and the names of a union's types.
    names = [each for each in first["loc"] if isinstance(each, str) and each.isidentifier()]
    name = next((each for each in reversed(names) if each not in ("bool", "str")), "body")
    return f"The request's {name} is not valid: {first['msg'].lower()}."


def refuse_in_sentences(app: FastAPI) -> None:
    @app.exception_handler(CmqrError)
    def say_why(request: Request, error: CmqrError) -> Response:
        return refuse(request, 400, str(error))

    @app.exception_handler(RequestValidationError)
    def say_what(request: Request, error: RequestValidationError) -> Response:
        return refuse(request, 400, not_valid(error))

    @app.exception_handler(HTTPException)
    def say_where(request: Request, error: HTTPException) -> Response:
        missing = error.status_code in (404, 405)
        return refuse(request, error.status_code, NO_SUCH_PAGE if missing else str(error.detail))

    @app.exception_handler(Exception)
    def own_up(request: Request, _: Exception) -> Response:
        sentence = "Something went wrong; the terminal that runs the app says what."
        return refuse(request, 500, sentence)
