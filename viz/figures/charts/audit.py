"""The charts of an audit."""

from collections.abc import Sequence
from typing import Any

from cmqr.audit.findings import Curve, Finding
from viz import palette
from viz.figures.charts.chart import (
    LEGEND,
    Chart,
    Trace,
    hover,
    layout,
    percent_axis,
    pick,
    row_axis,
    trace,
    whiskers,
)

ORDERS = {"attention": palette.ORANGE, "attribution": palette.BLUE, "random": palette.GREY}
MOVED = {"deletion": "removed", "insertion": "put back"}


def is_compared_share(finding: Finding) -> bool:
    return finding.form.endswith("%") and bool(finding.controls or finding.chance)


def finding_of(curve: Curve) -> str:
    return f"{curve.direction}, {curve.unit}"


def beside_controls(findings: Sequence[Finding]) -> Chart:
    def marks(name: str, points: list[tuple[int, str, float]], **parts: Any) -> Trace:
        return trace(
            "scatter",
            name,
            [hover(findings[n].name, said, findings[n].method) for n, said, _ in points],
            [pick(findings[n].name) for n, _, _ in points],
            x=[value for *_, value in points],
            y=[n for n, _, _ in points],
            mode="markers",
            **parts,
        )

    rows = list(enumerate(findings))
    own = [(n, f"the model: {f.figure.text(f.form)}", f.figure.value) for n, f in rows]
    controls = [
        (n, f"{name}: {each.text(f.form)}", each.value)
        for n, f in rows
        for name, each in f.controls.items()
    ]
    chances = [(n, f"chance: {f.chance:{f.form}}", f.chance) for n, f in rows if f.chance]
    tick = {"symbol": "line-ns", "size": 13, "line": {"color": palette.ORANGE, "width": 2.5}}
    spread = whiskers([each.figure for each in findings]) | {"color": palette.BLUE}
    traces = [
        marks("a control", controls, marker={"color": palette.GREY, "size": 8}),
        marks("chance", chances, marker=tick),
        marks("the model", own, marker={"color": palette.BLUE, "size": 10}, error_x=spread),
    ]
    least = min(0, *(value for *_, value in own + controls))
    return Chart(
        "Beside its controls",
        "A control is the same test on something simpler, such as no video; hover to see which. "
        "Lines are 95% intervals.",
        [each for each in traces if each["x"]],
        layout(
            70 + 32 * len(findings),
            xaxis=percent_axis("", range=[least - 0.02, 1.03]),
            yaxis=row_axis([each.name for each in findings]) | {"showgrid": True},
            legend=LEGEND | {"traceorder": "reversed"},
        ),
    )


def deletion_and_insertion(curves: Sequence[Curve]) -> Chart:
    """A column for each unit, with its deletion above its insertion."""
    units = list(dict.fromkeys(curve.unit for curve in curves))
    top = 1.1 * max(max(curve.probabilities) for curve in curves)
    lines: list[Trace] = []
    axes = {}
    for curve in curves:
        row = list(MOVED).index(curve.direction)
        panel = row * len(units) + units.index(curve.unit)
        number, moved = str(panel + 1) * bool(panel), f"{curve.unit} {MOVED[curve.direction]}"
        title = "" if units.index(curve.unit) else "probability of the answer"
        axes[f"xaxis{number}"] = percent_axis(moved)
        axes[f"yaxis{number}"] = percent_axis(title, range=[0, top])
        points = list(zip(curve.fractions, curve.probabilities, strict=True))
        lines.append(
            trace(
                "scatter",
                curve.order,
                [
                    hover(curve.order, f"{x:.0%} of {moved}", f"probability {y:.1%}")
                    for x, y in points
                ],
                [pick(finding_of(curve))] * len(points),
                x=curve.fractions,
                y=curve.probabilities,
                xaxis=f"x{number}",
                yaxis=f"y{number}",
                mode="lines+markers",
                line={"color": ORDERS[curve.order], "width": 1.8},
                marker={"size": 5},
                legendgroup=curve.order,
                showlegend=all(each["name"] != curve.order for each in lines),
            )
        )
    grid = {"rows": 2, "columns": len(units), "pattern": "independent", "ygap": 0.3, "xgap": 0.16}
    return Chart(
        "Deletion and insertion",
        "Clips and words are removed, or put back, from the most important down. An order that "
        "can be believed falls faster than random at the top, and rises faster at the bottom.",
        lines,
        layout(480, grid=grid, **axes),
    )
