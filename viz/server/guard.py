"""Who may reach the app, and what a page of it may load.

Nothing here goes by a visitor's network address: through a tunnel or a proxy, all are loopback.
"""

import re
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from viz.server.access import Access
from viz.server.door import LOGIN, ask_for_secret, log_in
from viz.server.refusals import NO_SUCH_PAGE, refuse

LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
OURS = re.compile(r"/(|errors|compare|model|learn(/[\w-]+)?|api/.+|files/.+)")
FOR_CLIENTS = {
    ("GET", "/config"),
    ("GET", "/gradio_api/info"),
    ("POST", "/gradio_api/upload"),
    ("POST", "/gradio_api/queue/join"),
    ("GET", "/gradio_api/queue/data"),
    ("POST", "/gradio_api/cancel"),
}
"""What `gradio_client` needs. Gradio's other routes, its proxy among them, are not let through."""
OWN_UPLOAD = re.compile(r"/gradio_api/file=upload:[\w-]+")
STARTUP = "/gradio_api/startup-events"
UPLOADS = ("/api/upload", "/api/v1/upload", "/gradio_api/upload")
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
        request = Request(scope, receive)
        known = request.cookies.get(COOKIE, "")
        visitor = known if re.fullmatch(r"[0-9a-f]{32}", known) else secrets.token_hex(16)
        request.state.visitor, request.state.nonce = visitor, secrets.token_urlsafe(12)
        request.state.admitted = self.access.has_key_in_address(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                cookies = [f"{COOKIE}={visitor}"] * (visitor != known)
                cookies += [self.access.cookie(request)] * request.state.admitted
                _add_headers(MutableHeaders(scope=message), request, cookies)
            await send(message)

        await (await self._own_reply(request) or self.app)(scope, receive, send_guarded)

    async def _own_reply(self, request: Request) -> Response | None:
        """None lets the request through."""
        method, path, headers = request.method, request.scope["path"], request.headers
        # With these two, Gradio starts its queue and sees that the app is up.
        if path == STARTUP:
            return None
        if (method, path) == ("HEAD", "/"):
            return Response()
        # Another site can point its own name at this machine, or post a form to it.
        hosts = [headers.get("host", ""), *_forwarded(request, "host")]
        if not self.shared and not all(map(LOOPBACK.fullmatch, hosts)):
            sentence = "This app answers only at localhost; start it with --classroom or --share."
            return refuse(request, 403, sentence)
        if "origin" in headers and urlsplit(headers["origin"]).netloc not in hosts:
            return refuse(request, 403, "Other sites may not use this app.")
        if "transfer-encoding" in headers:
            return refuse(request, 411, "A request must say how long it is.")
        if path not in UPLOADS and int(headers.get("content-length", 0)) > LARGEST_REQUEST:
            return refuse(request, 413, "That request is far too long.")
        if path == LOGIN:
            return await log_in(request, self.access)
        if not self.access.admits(request):
            return ask_for_secret(request, self.access)
        own_upload = method == "GET" and OWN_UPLOAD.fullmatch(path)
        if not (OURS.fullmatch(path) or (method, path) in FOR_CLIENTS or own_upload):
            return refuse(request, 404, NO_SUCH_PAGE)
        return None


def _forwarded(request: Request, what: str) -> list[str]:
    """Each proxy on the way adds one."""
    return request.headers.get(f"x-forwarded-{what}", "").replace(",", " ").split()


def _is_https(request: Request) -> bool:
    """Not every tunnel says so, but beyond loopback only HTTPS carries `sec-fetch-site`."""
    remote = not LOOPBACK.fullmatch(request.headers.get("host", ""))
    said = _forwarded(request, "proto")[:1] == ["https"]
    return said or (remote and "sec-fetch-site" in request.headers)


def _add_headers(headers: MutableHeaders, request: Request, cookies: list[str]) -> None:
    headers["content-security-policy"] = (
        f"default-src 'self'; script-src 'self' 'nonce-{request.state.nonce}'; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; media-src 'self' blob:"
    )
    headers["x-content-type-options"] = "nosniff"
    headers.setdefault("cache-control", "private, no-cache")
    # A Space or a notebook shows the app in another site's frame, where no Lax cookie is sent.
    site = "SameSite=None; Secure; Partitioned" if _is_https(request) else "SameSite=Lax"
    for cookie in cookies:
        headers.append("set-cookie", f"{cookie}; Path=/; Max-Age=31536000; HttpOnly; {site}")
