"""Who may reach the app, and what a page of it may load."""

import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from viz import web
from viz.server.access import Access

LOOPBACK = ("127.0.0.1", "localhost", "::1")
OURS = re.compile(r"/(|errors|compare|model|learn(/[\w-]+)?|api/.+|files/.+)")
"""Gradio adds routes of its own for uploads, files and proxying. None of them is let through."""
STARTUP = "/gradio_api/startup-events"
UPLOAD = "/api/upload"
LARGEST_REQUEST = 256 * 1024
COOKIE = "cmqr-visitor"


class Guard:
    """Gives each request `state.visitor`, which is private to one browser, and `state.nonce`."""

    def __init__(self, app: ASGIApp, shared: bool, access: Access) -> None:
        self.app, self.shared, self.access = app, shared, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            # The only web sockets are Gradio's own.
            handler = WebSocketClose() if scope["type"] == "websocket" else self.app
            await handler(scope, receive, send)
            return
        request = Request(scope)
        known = request.cookies.get(COOKIE, "")
        visitor = known if re.fullmatch(r"[0-9a-f]{32}", known) else secrets.token_hex(16)
        request.state.visitor, request.state.nonce = visitor, secrets.token_urlsafe(12)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["content-security-policy"] = (
                    f"default-src 'self'; script-src 'self' 'nonce-{request.state.nonce}'; "
                    "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
                    "media-src 'self' blob:"
                )
                headers["x-content-type-options"] = "nosniff"
                headers.setdefault("cache-control", "private, no-cache")
                # A Space is shown in another site's frame, where a Lax cookie is not sent.
                framed = request.headers.get("x-forwarded-proto") == "https"
                site = "SameSite=None; Secure; Partitioned" if framed else "SameSite=Lax"
                named = f"{COOKIE}={visitor}" if visitor != known else None
                for cookie in filter(None, (named, self.access.key_cookie(request))):
                    headers.append(
                        "set-cookie", f"{cookie}; Path=/; Max-Age=31536000; HttpOnly; {site}"
                    )
            await send(message)

        await (self._refusal(request) or self.app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if path == STARTUP:
            return None
        # Another site can point its own name at this machine, or post a form to it.
        if not self.shared and request.url.hostname not in LOOPBACK:
            return refuse(
                403,
                "This app answers only at localhost; start it with --classroom to serve others.",
            )
        hosts = headers.get("host"), headers.get("x-forwarded-host")
        if "origin" in headers and urlsplit(headers["origin"]).netloc not in hosts:
            return refuse(403, "Other sites may not use this app.")
        if self.access.lacks_key(request):
            return _ask_for_key(request)
        if self.access.lacks_password(request):
            refusal = refuse(401, "Give the class's password, with any user name.")
            refusal.headers["www-authenticate"] = 'Basic realm="cmqr", charset="UTF-8"'
            return refusal
        if not OURS.fullmatch(path):
            return refuse(404, "There is no such page.")
        if "transfer-encoding" in headers:
            return refuse(411, "A request must say how long it is.")
        if path != UPLOAD and int(headers.get("content-length", 0)) > LARGEST_REQUEST:
            return refuse(413, "That request is far too long.")
        return None


def _ask_for_key(request: Request) -> Response:
    if request.scope["path"].startswith(("/api/", "/files/")):
        return refuse(
            403, "This class needs its key; scan its QR code, or reload and type the key."
        )
    page = web.render(
        "join.html",
        style=(web.STATIC / "base.css").read_text("utf-8"),
        wrong="key" in request.query_params,
        others=[each for each in request.query_params.multi_items() if each[0] != "key"],
    )
    return HTMLResponse(page, 403)


def refuse(status: int, sentence: str) -> Response:
    return JSONResponse({"error": sentence}, status)
