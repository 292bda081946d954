"""A checkpoint's own page: its model card and its audit."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from markdown_it import MarkdownIt

from cmqr import CmqrError
from cmqr.checkpoint import DEFAULT
from cmqr.data.table import read_json
from viz.pages.shell import TheStudio, page

router = APIRouter()


@router.get("/model")
def show(request: Request, studio: TheStudio, checkpoint: str = DEFAULT) -> HTMLResponse:
    from cmqr.evaluation.audit import Audit
    from viz.figures.reports import audit_parts

    # This preset escapes any HTML in the card, which anyone may have written.
    card = MarkdownIt("js-default").render(studio.model(checkpoint).checkpoint.card)
    stored = studio.places[checkpoint][0] / "audit.json"
    try:
        audit = audit_parts(Audit.from_dict(read_json(stored))) if stored.exists() else None
    except (ValueError, KeyError, TypeError) as error:
        raise CmqrError(
            "This checkpoint's audit.json is not what `cmqr audit --json` prints."
        ) from error
    return page(request, "model", {}, card=card, audit=audit)
