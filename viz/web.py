"""The templates and scripts that pages and exported files share."""

import base64
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cmqr.support.printable import printable_lines
from viz import palette

STATIC = Path(__file__).parent / "static"
_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    # Markup is a subclass of str, and must stay markup.
    finalize=lambda value: printable_lines(value) if type(value) is str else value,
)


def modules() -> dict[str, Path]:
    """Each script by the name that others import it as, so that it can be served or inlined."""
    folder = STATIC / "js"
    return {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for path in sorted(folder.rglob("*.js"))
    }


def styles(*names: str) -> str:
    """These style sheets, for a page that carries its own."""
    return "".join((STATIC / f"{name}.css").read_text("utf-8") for name in names)


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def inlined(names: Iterable[str]) -> dict[str, str]:
    """An import map that holds these scripts themselves."""
    paths = modules()
    return {name: data_url("text/javascript", paths[name].read_bytes()) for name in names}


def plotly_script() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")


def way_to_root(path: str) -> str:
    """From the page at `path`. Links are relative, so the app works under any proxy's prefix."""
    return "../" * (path.count("/") - 1) or "./"


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(heat_scale=palette.SCALES, **values)
