"""An explanation as one interactive HTML file that needs no server and no network."""

import base64
import html
from dataclasses import dataclass, field

from cmqr import Explanation
from viz import web
from viz.figures.cleaning import cleaned
from viz.figures.look import Viewed

SHEETS = ("base.css", "views.css", "instrument.css")


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def standalone_html(why: Explanation) -> str:
    why = cleaned(Viewed.of(why))
    shared = {
        name: path
        for name, path in web.modules().items()
        if not name.startswith(("pages/", "lessons/"))
    }
    return web.render(
        "standalone.html",
        why=why,
        data={
            "why": why.to_dict(),
            "pictures": [data_url("image/jpeg", each) for each in why.pictures],
        },
        imports={
            name: data_url("text/javascript", path.read_bytes()) for name, path in shared.items()
        },
        style="".join((web.STATIC / name).read_text("utf-8") for name in SHEETS),
        font=data_url("font/woff2", (web.STATIC / "fonts" / "inter.woff2").read_bytes()),
    )


@dataclass(frozen=True)
class Inline:
    """Displays itself in a notebook."""

    page: str = field(repr=False)
    title: str
    height: int

    def _repr_html_(self) -> str:
        style = f"width:100%;height:{int(self.height)}px;border:0"
        frame = f'title="{self.title}" sandbox="allow-scripts" style="{style}"'
        return f'<iframe {frame} srcdoc="{html.escape(self.page)}"></iframe>'
