"""A result as Plotly charts and tables, for a notebook."""

import html
from collections.abc import Iterator
from typing import Any

import plotly.graph_objects as go

from cmqr.evaluation.tables import TERMINAL_ROWS, evaluation_tables
from cmqr.support.printable import printable
from viz import palette, web

STYLE = {"template": "simple_white", "margin": {"l": 10, "r": 10, "t": 70, "b": 40}}
LEGEND = {"orientation": "h", "y": 1, "yanchor": "bottom"}


def charts(summary: dict[str, Any]) -> dict[str, go.Figure]:
    """One for each table of slices that has more than one row, and one for calibration."""
    found = {
        f"By {name}": _slices(summary, rows[:TERMINAL_ROWS])
        for name, rows in summary["slices"].items()
        if len(rows) > 1
    }
    if summary["calibration"]:
        found["Calibration"] = _calibration(summary["calibration"])
    for title, chart in found.items():
        chart.update_layout(title={"text": title, "y": 0.98}, legend=LEGEND, **STYLE)
    return found


def charts_html(summary: dict[str, Any]) -> str:
    """Plotly's script is inside it, so that it needs no network."""
    drawn = [
        chart.to_html(full_html=False, include_plotlyjs=not n, config={"displaylogo": False})
        for n, chart in enumerate(charts(summary).values())
    ]
    style = (web.STATIC / "base.css").read_text("utf-8")
    return web.render("result.html", tables=evaluation_tables(summary), charts=drawn, style=style)


def _plain(text: str) -> str:
    """Plotly reads some tags in its labels."""
    return html.escape(printable(text), quote=False)


def _series(summary: dict[str, Any], rows: list[dict[str, Any]]) -> Iterator[tuple[str, str, list]]:
    if other := summary.get("comparison"):
        pairs = [row["comparison"] for row in rows]
        yield summary["checkpoint"], palette.BLUE, [each["accuracy"] for each in pairs]
        yield other["checkpoint"], palette.GREEN, [each["other_accuracy"] for each in pairs]
        return
    yield summary["checkpoint"], palette.BLUE, [row["accuracy"] for row in rows]
    if summary["with_no_video"]:
        yield "no video", palette.GREY, [{"value": row["no_video_accuracy"]} for row in rows]


def _slices(summary: dict[str, Any], rows: list[dict[str, Any]]) -> go.Figure:
    chart = go.Figure()
    labels = [f"{_plain(row['name'])} ({row.get('comparison', row)['count']:,})" for row in rows]
    for name, colour, estimates in _series(summary, rows):
        values = [each and each["value"] for each in estimates]
        below, above = (
            [abs(e[end] - e["value"]) if e and e.get(end) is not None else None for e in estimates]
            for end in ("low", "high")
        )
        spread = {"array": above, "arrayminus": below, "thickness": 1}
        chart.add_bar(
            x=values,
            y=labels,
            name=_plain(name),
            orientation="h",
            marker_color=colour,
            error_x=spread,
        )
    chart.update_xaxes(range=[0, 1], tickformat=".0%", title="accuracy, with its 95% interval")
    chart.update_yaxes(autorange="reversed", type="category")
    return chart.update_layout(height=150 + 34 * len(rows), showlegend=True)


def _calibration(bins: list[dict[str, Any]]) -> go.Figure:
    stated, right, counts = ([b[key] for b in bins] for key in ("confidence", "accuracy", "count"))
    chart, dotted = go.Figure(), {"dash": "dot", "color": palette.GREY}
    chart.add_scatter(x=[0, 1], y=[0, 1], mode="lines", name="honest", line=dotted)
    chart.add_scatter(
        x=stated,
        y=right,
        mode="markers",
        name="measured",
        text=[f"{count:,} questions" for count in counts],
        marker={"color": palette.BLUE, "size": [6 + 18 * (n / max(counts)) ** 0.5 for n in counts]},
    )
    chart.update_xaxes(tickformat=".0%", title="probability of the best answer")
    return chart.update_yaxes(tickformat=".0%", title="accuracy").update_layout(height=360)
