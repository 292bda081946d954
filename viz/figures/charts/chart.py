"""What a chart is made of. It is plain data, which `pages/charts/plot.js` gives to Plotly."""

import html
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from cmqr.evaluation.intervals import Estimate
from cmqr.support.printable import printable
from viz import palette

LABEL_LETTERS = 20
HOVER_LETTERS = 56
LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}

Trace = dict[str, Any]


@dataclass(frozen=True)
class Chart:
    title: str
    reading: str
    """How to read it."""
    data: list[Trace]
    layout: dict[str, Any]
    steps: list[str] = field(default_factory=list)
    """A sentence for each point of the first line, which a slider moves along."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def figure(self) -> Any:
        """As a `plotly.graph_objects.Figure`."""
        from plotly.graph_objects import Figure

        figure = Figure(self.data, self.layout)
        title = {"text": plain(self.title), "y": 0.98}
        return figure.update_layout(title=title, margin_t=70, height=self.layout["height"] + 40)


def plain(text: str) -> str:
    """Plotly reads some tags in its labels."""
    return html.escape(printable(text), quote=False)


def _lines(text: str, letters: int, most: int) -> str:
    # Only so much can show, and an answer may be of any length.
    lines = textwrap.wrap(text[: letters * (most + 2)], letters)
    return "<br>".join(map(plain, lines[:most])) + "…" * (len(lines) > most)


def hover(first: str, *others: str) -> str:
    title, *lines = (_lines(each, HOVER_LETTERS, 5) for each in (first, *filter(None, others)))
    return "<br>".join([f"<b>{title}</b>", *lines])


def pick(row: str | None, filters: Mapping[str, str] | None = None) -> dict[str, Any]:
    """What a click on a point selects: the first cell of its `row` in a report, or its cases."""
    return {"row": row, "filters": filters}


def trace(kind: str, name: str, hovers: list[str], picks: list[Any], **parts: Any) -> Trace:
    return {
        "type": kind,
        "name": plain(name),
        "hovertext": hovers,
        "hoverinfo": "text",
        "customdata": picks,
        **parts,
    }


def whiskers(estimates: Sequence[Estimate | None]) -> dict[str, Any]:
    ends = [
        (max(e.value - e.low, 0), max(e.high - e.value, 0))
        if e and e.low is not None and e.high is not None
        else (None, None)
        for e in estimates
    ]
    return {
        "arrayminus": [below for below, _ in ends],
        "array": [above for _, above in ends],
        "thickness": 1.2,
        "width": 0,
        "color": palette.INK,
    }


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 8, "font": {"size": 12}},
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
        "gridcolor": palette.WELL,
    } | more


def percent_axis(title: str, **more: Any) -> dict[str, Any]:
    """From 0 to 100%, with room for a mark at either end."""
    return axis(title, tickformat=".0%", range=[-0.02, 1.03]) | more


def row_axis(names: Sequence[str], after: Sequence[str] | None = None) -> dict[str, Any]:
    """For rows at 0, 1, 2… from the top. A long name is cut to two lines, and whole on hover."""
    ends = after or [""] * len(names)
    return axis(
        "",
        tickvals=list(range(len(names))),
        ticktext=[_lines(n, LABEL_LETTERS, 2) + end for n, end in zip(names, ends, strict=True)],
        range=[len(names) - 0.5, -0.5],
        showgrid=False,
        ticklabelstandoff=6,
    )


def layout(height: int, **parts: Any) -> dict[str, Any]:
    return {
        "height": height,
        "margin": {"l": 8, "r": 16, "t": 28, "b": 40},
        "font": {"size": 12},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "showlegend": True,
        "legend": LEGEND,
        "dragmode": False,
        "hovermode": "closest",
        "hoverlabel": {"align": "left", "bgcolor": palette.INK, "font": {"color": "#fff"}},
    } | parts
