"""Joining a class, and leaving its pages."""

from playwright.sync_api import expect

from cmqr.support import limits
from tests.serving import serving, until
from tests.test_workers import Endless
from viz.server.state import AppState

CROSSROADS = "/?checkpoint=crossroads-causal"


def test_one_scan_joins_the_class(page):
    with serving(AppState(["crossroads-causal"], shared=True), key="abc234") as address:
        page.goto(f"{address}/?key=abc234")
        expect(page.locator("#answer")).to_be_visible()
        page.reload()
        expect(page.locator("#answer")).to_be_visible()
        assert "abc234" not in page.url


def test_a_link_without_the_key_asks_for_it_and_then_opens(page):
    with serving(AppState(shared=True), key="abc234") as address:
        page.goto(address + CROSSROADS)
        page.get_by_label("Key").fill("abc")
        page.get_by_role("button", name="Join").click()
        expect(page.get_by_role("alert")).to_contain_text("not this class's key")
        page.get_by_label("Key").fill("ABC234 ")
        page.get_by_role("button", name="Join").click()
        expect(page.locator("#answer")).to_be_visible()
        expect(page.locator("#checkpoint")).to_have_value("crossroads-causal")


def test_an_export_is_made_once_and_stops_when_its_page_is_left(page, monkeypatch):
    monkeypatch.setattr("viz.pages.explain.write_export", endless := Endless())
    asked = []
    page.on("request", lambda request: "/api/export/" in request.url and asked.append(request))
    page.goto(CROSSROADS)
    expect(page.locator("#answer")).to_be_visible()
    for _ in range(2):
        page.locator("[data-form=svg]").dispatch_event("click")
    until(lambda: endless.started)
    page.get_by_role("link", name="Learn", exact=True).click()
    until(lambda: endless.stopped)
    page.go_back()
    expect(page.locator("#answer")).to_be_visible()
    expect(page.locator("#alert")).to_be_hidden()
    assert len(asked) == 1


def test_a_large_saved_explanation_is_refused_on_the_page(page, tmp_path):
    (tmp_path / "why.json").write_bytes(bytes(limits.SAVED_EXPLANATION_BYTES + 1))
    page.goto(CROSSROADS)
    expect(page.locator("#answer")).to_be_visible()
    page.locator("#file").set_input_files(tmp_path / "why.json")
    expect(page.locator("#alert")).to_contain_text("why.json is larger than 16 MB")
