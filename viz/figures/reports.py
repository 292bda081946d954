"""Evaluations and audits as pages of tables and charts, which need no server and no network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cmqr.audit.findings import Audit, audit_table
from cmqr.evaluation.tables import TERMINAL_ROWS, evaluation_tables
from cmqr.support.tables import Table, unreadable_table
from viz import web
from viz.figures.charts import audit as audit_charts
from viz.figures.charts.chart import Chart
from viz.figures.charts.evaluation import COVERAGE, calibration, evaluation_charts

SCRIPTS = ("pages/charts/plot", "pages/charts/report")


@dataclass(frozen=True)
class Section:
    """A click on its chart leaves only the matching rows of its table."""

    table: Table
    chart: Chart | None = None
    hints: Mapping[str, str] = field(default_factory=dict)
    """What a row means, by its first cell."""


def _alone(chart: Chart) -> Section:
    return Section(Table(chart.title, (), []), chart)


def result_charts(summary: dict[str, Any]) -> dict[str, Chart]:
    """A table of one slice only repeats the headline, so it gets none."""
    single = {f"By {name}" for name, rows in summary["slices"].items() if len(rows) < 2}
    charts = evaluation_charts(summary, TERMINAL_ROWS)
    return {title: chart for title, chart in charts.items() if title not in single}


def evaluation_sections(summary: dict[str, Any], most_rows: int | None) -> list[Section]:
    charts, sections = result_charts(summary), []
    for table in evaluation_tables(summary, most_rows):
        sections.append(Section(table, charts.get(table.title)))
        if table.title == "Calibration" and COVERAGE in charts:
            sections.append(_alone(charts[COVERAGE]))
    return sections


def audit_sections(audit: Audit) -> list[Section]:
    whole, methods = audit_table(audit), {each.name: each.method for each in audit.findings}
    curved = set(map(audit_charts.finding_of, audit.curves))
    shares = [
        each
        for each in audit.findings
        if audit_charts.is_compared_share(each) and each.name not in curved
    ]

    def section(title: str, names: set[str], chart: Chart | None = None) -> Section:
        rows = [row for row in whole.rows if row[0] in names]
        return Section(Table(title, whole.columns, rows), chart, methods)

    sections, compared = [Section(replace(whole, rows=[]))], {each.name for each in shares}
    if shares:
        chart = audit_charts.beside_controls(shares)
        sections.append(section(chart.title, compared, chart))
    if audit.curves:
        chart = audit_charts.deletion_and_insertion(audit.curves)
        sections.append(section(chart.title, curved, chart))
    if audit.calibration:
        sections.append(_alone(calibration(audit.about["checkpoint"], audit.calibration)))
    if others := set(methods) - compared - curved:
        sections.append(section("Other tests", others))
    if audit.about["unreadable"]:
        sections.append(Section(unreadable_table(audit.about["unreadable"])))
    return sections


def _page(sections: Sequence[Section], theme: str = "") -> str:
    drawn = any(each.chart for each in sections)
    return web.render(
        "report.html",
        sections=sections,
        theme=theme,
        style=web.styles("base", "charts"),
        plotly=web.plotly_script() if drawn else None,
        imports=web.inlined(SCRIPTS),
    )


def audit_report(audit: Audit) -> str:
    return _page(audit_sections(audit))


def evaluation_report(summary: dict[str, Any]) -> str:
    return _page(evaluation_sections(summary, most_rows=None))


def notebook_report(summary: dict[str, Any]) -> str:
    return _page(evaluation_sections(summary, TERMINAL_ROWS), theme="light")
