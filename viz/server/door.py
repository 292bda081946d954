"""Asks for the password or the key, and takes the answer.

It is a form and a cookie, as a browser's own password box does not open inside another site's
frame. `gradio_client` posts the same form.
"""

from urllib.parse import parse_qsl, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from viz.server.access import Access
from viz.server.refusals import notice, refuse, wants_page

LOGIN = "/login"


def ask_for_secret(request: Request, access: Access) -> Response:
    others = urlencode([each for each in request.query_params.multi_items() if each[0] != "key"])
    wanted = request.scope["path"][1:] + f"?{others}" * bool(others)
    return _ask(request, access, wanted, wrong=bool(access.key) and "key" in request.query_params)


async def log_in(request: Request, access: Access) -> Response:
    """Sets `state.admitted`, for the guard to hand out the cookie."""
    form = dict(parse_qsl((await request.body()).decode(errors="replace")))
    wanted = form.get("next", "")
    request.state.admitted = access.accepts(form.get("password", ""))
    if not (request.state.admitted or access.admits(request)):
        return _ask(request, access, wanted, wrong="password" in form)
    # After "./", whatever was posted is a path on this same site.
    return RedirectResponse(f"./{wanted}", 303) if wants_page(request) else Response()


def _ask(request: Request, access: Access, wanted: str, wrong: bool) -> Response:
    secret = "key" if access.key else "password"
    if wants_page(request):
        return notice(request, "join.html", 401, secret=secret, wanted=wanted, wrong=wrong)
    refusal = refuse(request, 401, f"This app needs its {secret}; reload the page to type it.")
    # A browser would answer this by opening its own box over the page.
    if not request.headers.get("user-agent", "").startswith("Mozilla/"):
        refusal.headers["www-authenticate"] = 'Basic realm="cmqr", charset="UTF-8"'
    return refusal
