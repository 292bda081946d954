"""Evaluations and audits as self-contained HTML reports."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from cmqr.audit.findings import Audit, audit_table
from cmqr.evaluation.tables import Table, evaluation_tables, unreadable_table
from viz import palette, web
from viz.figures.drawing import draw
from viz.figures.standalone import data_url

ORDERS = {"attention": palette.ORANGE, "attribution": palette.BLUE, "random": palette.GREY}

Plot = tuple[str, str]
"""A caption, and the picture's address."""


def _plot(caption: str, paint: Callable[[Figure], None], inches: tuple[float, float]) -> Plot:
    return caption, data_url("image/svg+xml", draw(paint, inches, "svg"))


def _calibration(bins: Sequence[dict[str, float]], figure: Figure) -> None:
    axes, most = figure.subplots(), max(each["count"] for each in bins)
    axes.plot([0, 1], [0, 1], ":", color=palette.GREY)
    stated, right = [[each[key] for each in bins] for key in ("confidence", "accuracy")]
    axes.scatter(
        stated, right, s=[6 + 90 * each["count"] / most for each in bins], color=palette.BLUE
    )
    axes.set(xlabel="probability of the best answer", ylabel="accuracy", aspect=1)


def _calibration_plots(bins: Sequence[dict[str, float]]) -> list[Plot]:
    caption = (
        "Calibration. A larger dot holds more questions; on the dotted line, "
        "probabilities mean what they say."
    )
    return [_plot(caption, partial(_calibration, bins), (6, 2.2))] if bins else []


def _rates(audit: Audit, figure: Figure) -> None:
    axes = figure.subplots()
    labels: list[str] = []
    for finding in (
        each for each in audit.findings if each.name in ("accuracy", "needle", "pointing")
    ):
        for name, each in {"": finding.figure, **finding.controls}.items():
            spread = (
                None
                if each.low is None or each.high is None
                else [[max(each.value - each.low, 0)], [max(each.high - each.value, 0)]]
            )
            axes.barh(
                len(labels),
                each.value,
                xerr=spread,
                color=palette.GREY if name else palette.BLUE,
                error_kw={"lw": 0.7},
            )
            if finding.chance:
                axes.vlines(finding.chance, len(labels) - 0.5, len(labels) + 0.5, palette.ORANGE)
            labels.append(f"{finding.name}: {name}" if name else finding.name)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, 1))
    axes.invert_yaxis()


def _curves(audit: Audit, figure: Figure) -> None:
    units = list(dict.fromkeys(curve.unit for curve in audit.curves))
    grid = figure.subplots(2, len(units), sharey=True, squeeze=False)
    for curve in audit.curves:
        axes = grid[int(curve.direction == "insertion"), units.index(curve.unit)]
        axes.plot(
            curve.fractions,
            curve.probabilities,
            "o-",
            ms=2.5,
            lw=1,
            color=ORDERS[curve.order],
            label=curve.order,
        )
        moved = "removed" if curve.direction == "deletion" else "put back"
        axes.set(title=f"{curve.direction} of {curve.unit}", xlabel=f"share {moved}")
    for axes in grid[:, 0]:
        axes.set(ylabel="p(answer)", ylim=(0, None))
    grid[0, 0].legend()


def audit_parts(audit: Audit) -> dict[str, Any]:
    plots = [
        _plot(
            "The main figures, with 95% intervals, beside their controls. Orange is chance.",
            partial(_rates, audit),
            (6, 2),
        ),
        _plot(
            "A faithful order falls faster than random in deletion, and rises faster in insertion.",
            partial(_curves, audit),
            (6, 3.4),
        ),
        *_calibration_plots(audit.calibration),
    ]
    methods = Table(
        "Methods",
        ("test", "what it measures"),
        [(each.name, each.method) for each in audit.findings],
    )
    tables = [audit_table(audit), methods, unreadable_table(audit.about["unreadable"])]
    return {"tables": [table for table in tables if table.rows], "plots": plots}


def _report(**parts: Any) -> str:
    return web.render("report.html", style=(web.STATIC / "base.css").read_text("utf-8"), **parts)


def audit_report(audit: Audit) -> str:
    return _report(**audit_parts(audit))


def evaluation_report(summary: dict[str, Any]) -> str:
    return _report(
        tables=evaluation_tables(summary, most_rows=None),
        plots=_calibration_plots(summary["calibration"]),
    )
