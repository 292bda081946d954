"""Plotly's charts on the Errors page, on the model's page and in reports."""

import re

import pytest
from playwright.sync_api import expect

from cmqr.support.files import bundled
from tests.browser.conftest import NASTY, save
from tests.serving import serving
from viz.server.state import AppState

COVERAGE = "Accuracy against the share answered"
LINK = '<a href="x">k</a>'


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    """Of 40 answers, the surest 30 are right. The wrong ones have a type of their own."""
    folder = tmp_path_factory.mktemp("marked")
    kinds = ["plain"] * 30 + [LINK.replace('"', '""')] * 10
    asked = [f'v{n},what is it?,dog,"{kind}"' for n, kind in enumerate(kinds)]
    said = [f"v{n},what is it?,{'dog' if n < 30 else NASTY},{1 - n / 50}" for n in range(40)]
    (folder / "test.csv").write_text("\n".join(["video,question,answer,type", *asked]))
    (folder / "mine.csv").write_text("\n".join(["video,question,prediction,confidence", *said]))
    state = AppState(questions=folder / "test.csv", predictions=[folder / "mine.csv"])
    with serving(state) as address:
        yield f"{address}/errors"


def point_at(page, mark):
    """Plotly lays a sheet over its marks, and takes the pointer's place from that."""
    mark.wait_for(state="attached")
    mark.evaluate("mark => mark.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = mark.bounding_box()
    page.mouse.move(box["x"] + max(box["width"] / 2, 3), box["y"] + box["height"] / 2)
    expect(page.locator(".hovertext")).to_have_count(1)


def click(page, mark):
    point_at(page, mark)
    page.mouse.down()
    page.mouse.up()


def test_a_click_on_a_chart_lists_its_cases_even_where_the_bar_is_empty(page, marked):
    page.goto(marked)
    slices = page.get_by_label("Slices", exact=True)
    point_at(page, slices.locator(".barlayer .point").last)
    expect(page.locator(".hovertext")).to_contain_text(f"{LINK}10 questionsmine.csv: 0.0%")
    expect(slices.locator(".ytick").last).to_have_text(f"{LINK} (10)")
    expect(page.locator(".plot a")).to_have_count(0)
    for panel, mark, count in (
        ("Slices", ".barlayer .point >> nth=1", 10),
        ("Slices", ".barlayer .point >> nth=0", 30),
        ("Confusions", ".barlayer .point", 10),
        ("Calibration", ".scatterlayer .point >> nth=-1", 6),
    ):
        click(page, page.get_by_label(panel, exact=True).locator(mark))
        expect(page.locator("#count")).to_have_text(f"{count} cases")
        page.mouse.move(0, 0)
        expect(page.locator(".hovertext")).to_have_count(0)


def test_the_share_answered_follows_its_slider_and_lists_those_cases(page, marked):
    page.goto(marked)
    panel = page.get_by_label(COVERAGE, exact=True)
    for step, sentence in (
        (39, "answers 100% (40 questions) and gets 75.0%"),
        (31, "at least 38.0% sure, it answers 80% (32 questions) and gets 93.8%"),
    ):
        panel.get_by_role("slider").fill(str(step))
        expect(panel.locator("output")).to_contain_text(sentence)
    panel.get_by_role("button", name="List these cases").click()
    expect(page.locator("#count")).to_have_text("32 cases")
    page.reload()
    expect(page.locator("#filters")).to_contain_text("32 casesat least 38.0% sure")
    expect(panel.get_by_role("slider")).to_have_value("31")


def test_a_case_with_no_video_shows_its_name_and_no_broken_picture(page, marked):
    page.goto(marked)
    expect(page.locator("#cases tbody tr").first).to_contain_text(re.compile(r"^v\d+what"))


def test_a_report_draws_the_same_charts_with_no_server(page, marked, tmp_path):
    page.goto(marked)
    page.goto(save(page, "Export", "Report", tmp_path).as_uri())
    section = page.get_by_label("By type", exact=True)
    click(page, section.locator(".barlayer .point").last)
    expect(section.locator("tbody tr:visible td:first-child")).to_have_text([LINK])
    section.get_by_role("button", name="Show all rows").click()
    expect(section.locator("tbody tr:visible")).to_have_count(2)
    expect(page.get_by_label(COVERAGE, exact=True).locator("output")).to_contain_text("100.0%")


def test_the_audit_is_drawn_and_plotly_is_fetched_only_for_charts(page):
    fetched = []
    page.on("request", lambda request: "plotly" in request.url and fetched.append(request.url))
    page.goto("/model?checkpoint=crossroads-plain")
    expect(page.get_by_text("No audit is stored")).to_be_visible()
    page.goto("/?checkpoint=crossroads-plain")
    expect(page.locator("#answer")).to_be_visible()
    assert not fetched

    page.goto("/model")
    findings = (bundled("checkpoints") / "default/audit.json").read_text().count('"method"')
    expect(page.locator(".finding .hint")).to_have_count(findings)
    section = page.get_by_label("Beside its controls", exact=True)
    click(page, section.locator(".scatterlayer .trace").last.locator(".point").first)
    expect(section.locator("tbody tr:visible")).to_have_text([re.compile(r"^accuracy")])
    assert len(fetched) == 1
