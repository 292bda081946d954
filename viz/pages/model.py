"""A checkpoint's own page: its model card and its audit."""

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse
from markdown_it import MarkdownIt

from cmqr import CmqrError
from cmqr.data.table import read_json
from cmqr.inference.checkpoint import DEFAULT
from viz.pages.shell import State, page

router = APIRouter()


@router.get("/model")
def show(request: Request, state: State, checkpoint: str = DEFAULT) -> HTMLResponse:
    from cmqr.audit import Audit
    from viz.figures.reports import audit_sections

    # This preset escapes any HTML in the card, which anyone may have written.
    card = MarkdownIt("js-default").render(state.models(checkpoint).card)
    stored = (folder := state.models.folder(checkpoint)) and folder / "audit.json"
    try:
        audit = (
            audit_sections(Audit.from_dict(read_json(stored))) if stored and stored.exists() else []
        )
    except (ValueError, KeyError, TypeError) as error:
        raise CmqrError(
            "This checkpoint's audit.json is not what `cmqr audit --json` prints."
        ) from error
    return page(request, "model", {}, card=card, audit=audit)
