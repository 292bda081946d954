"""An explanation as one interactive HTML file that needs no server and no network."""

import html
from dataclasses import dataclass, field

from cmqr import Explanation
from viz import web
from viz.figures.cleaning import cleaned
from viz.figures.look import Viewed

PAGES_OWN = ("pages/", "course/", "lessons/")
"""The scripts that need the app, and that an explanation is drawn without."""


def standalone_html(why: Explanation) -> str:
    why = cleaned(Viewed.of(why))
    return web.render(
        "standalone.html",
        why=why,
        data={
            "why": why.to_dict(),
            "pictures": [web.data_url("image/jpeg", each) for each in why.pictures],
        },
        imports=web.inlined(name for name in web.modules() if not name.startswith(PAGES_OWN)),
        style=web.styles("base", "views", "instrument"),
        font=web.data_url("font/woff2", (web.STATIC / "fonts" / "inter.woff2").read_bytes()),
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
