"""Joining a class, and leaving its pages."""

from playwright.sync_api import expect

from cmqr.support import limits
from tests.browser.explaining import CROSSROADS
from tests.proxy import FRAME, shared
from tests.serving import serving, until
from tests.test_workers import Endless
from viz.server.state import AppState

OTHER_SITE = "127.0.0.1", "localhost"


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


def test_a_public_link_works_under_a_prefix_inside_another_sites_frame(page, monkeypatch):
    with shared(monkeypatch, "crossroads-causal", prefix="/tools/cmqr") as (app, link, proxy):
        page.goto(
            f"http://127.0.0.1:{proxy.server_port}{FRAME}{link}/learn".replace(*OTHER_SITE, 1)
        )
        frame = page.frame_locator("iframe")
        frame.get_by_label("Password").fill("guess")
        frame.get_by_role("button", name="Join").click()
        expect(frame.get_by_role("alert")).to_contain_text("not the password")
        frame.get_by_label("Password").fill(app.password)
        frame.get_by_role("button", name="Join").click()
        expect(frame.get_by_role("link", name="Learn", exact=True)).to_have_attribute(
            "aria-current", "page"
        )
        frame.get_by_role("link", name="Errors", exact=True).click()
        expect(frame.locator(".barlayer .point").first).to_be_visible()
        frame.locator("#cases a").first.click()
        expect(frame.locator("#answer")).to_be_visible()
        assert page.frames[1].url.startswith(f"{link}/?")
        page.goto("about:blank")
    assert set(proxy.strays) <= {"/favicon.ico"}


def test_a_wrong_address_gets_a_page_that_leads_back(page):
    for path, sentence in (
        ("/model?checkpoint=<b>", "does not offer the checkpoint “<b>”"),
        ("/api/explain", "no such page"),
        ("/files/none.css", "no such page"),
        ("/no/such/page", "no such page"),
    ):
        assert not page.goto(path).ok
        expect(page.get_by_role("alert")).to_contain_text(sentence)
    page.get_by_role("link", name="Learn").click()
    expect(page).to_have_url("/learn")


def test_an_export_is_made_once_and_stops_when_its_page_is_left(page, monkeypatch):
    monkeypatch.setattr("viz.pages.sharing.write_export", endless := Endless())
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
