"""Plotly's script, from the installed package. Only a page that has a chart to draw asks for it."""

import gzip
import hashlib
from functools import cache

from fastapi import APIRouter, Request, Response

from viz import web

router = APIRouter()


@cache
def _packed() -> tuple[bytes, str]:
    """Once, since Gradio would compress these megabytes for each visitor, on the event loop."""
    packed = gzip.compress(web.plotly_script().encode(), 6, mtime=0)
    return packed, f'"{hashlib.sha256(packed).hexdigest()[:16]}"'


@router.get("/files/plotly.min.js")
def script(request: Request) -> Response:
    packed, tag = _packed()
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304)
    if "gzip" not in request.headers.get("accept-encoding", ""):
        return Response(web.plotly_script(), media_type="text/javascript")
    headers = {"content-encoding": "gzip", "etag": tag}
    return Response(packed, media_type="text/javascript", headers=headers)
