"""The Explain page on each screen, in each theme, and by keyboard."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.explaining import hold, open_stage, press, settle

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
ESSENTIALS = (
    ".screen, #answer, #question, .step, .track, .words > button, .tools :is(button, input), "
    ".handles button, #verdict"
)
CUT = """selector => [...document.querySelectorAll(selector)]
    .filter((it) => it.scrollHeight > it.clientHeight + 1 || it.scrollWidth > it.clientWidth + 1)
    .map((it) => it.className || it.textContent)"""
BOXES = (
    "html, .answer, .opened, .where, .desk, .editor, .node, "
    ".node > :not(.shot), .label small, .title > *"
)


def opened_at(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto("/")
    settle(page)


@pytest.mark.parametrize("size", [(1440, 900), (1366, 768)])
def test_on_a_laptop_it_is_one_screen_and_nothing_is_cut(page, size):
    opened_at(page, *size)
    parts = page.locator(ESSENTIALS).all()
    assert len(parts) > 40
    for part in parts:
        expect(part).to_be_in_viewport(ratio=0.99, timeout=2000)
    assert page.evaluate(CUT, BOXES) == []
    with hold(page, "verdict", release=False):
        press(page, "drop 0")
        expect(page.locator("#change")).to_be_in_viewport(ratio=1)
        expect(page.get_by_role("button", name="Undo")).to_be_in_viewport(ratio=1)


def test_on_a_small_laptop_every_stage_fits_under_an_answer_with_a_caution(page):
    page.set_viewport_size({"width": 1366, "height": 768})
    page.goto("/?question=what color is the elephant?")
    expect(page.locator(".cautions")).to_be_visible()
    for stage in ("answer", "input", "selection", "door", "reading", "branches"):
        open_stage(page, stage)
        settle(page)
        assert page.evaluate(CUT, ".answer, .opened") == [], stage


def test_on_a_phone_the_answer_shows_at_once_and_its_change_stays_in_view(page):
    opened_at(page, 390, 720)
    expect(page.locator("#answer")).to_be_in_viewport(ratio=1)
    assert page.evaluate("scrollY") == 0
    with hold(page, "verdict", release=False):
        press(page, "drop 0")
        expect(page.locator("#ticker .moved")).to_be_in_viewport(ratio=1)
        page.goto('/?question=what is this?&options=["counterrevolutionaries","hippopotamuses"]')
        expect(page.locator("#answer")).to_be_visible()
    lines = """answer => {
        const text = document.createRange();
        text.selectNodeContents(answer);
        return text.getClientRects().length;
    }"""
    assert page.locator("#answer").evaluate(lines) == 1


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_axe_finds_nothing_serious(page, theme):
    def findings(part="html"):
        found = page.evaluate("part => axe.run(part, {resultTypes: ['violations']})", part)
        assert found["passes"]
        return [
            (each["id"], node["html"], node["failureSummary"])
            for each in found["violations"]
            if each["impact"] in ("serious", "critical")
            for node in each["nodes"]
        ]

    page.emulate_media(color_scheme=theme, reduced_motion="reduce")
    opened_at(page, 1440, 900)
    page.evaluate(AXE.read_text("utf-8"))
    page.get_by_text("About these tests").click()
    assert findings() == []
    with hold(page, "verdict", release=False):
        press(page, "drop 0", "strike")
        expect(page.locator("#change code")).to_contain_text("“floor”")
        for stage in ("input", "selection", "door", "reading", "branches"):
            open_stage(page, stage)
            assert findings(".opened") == []
        page.locator("#chosen").click()
        assert findings() == []


def test_the_keyboard_alone_opens_a_stage_picks_a_word_paints_and_drops_a_clip(page):
    def reach(key):
        for _ in range(120):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.dataset.key") == key:
                return
        pytest.fail(f"Tab never reaches {key}")

    page.goto("/?checkpoint=crossroads-causal")
    settle(page)
    for key in ("stage door", "word 2", "brush", "clip 3", "drop 5"):
        reach(key)
        page.keyboard.press("Enter")
    expect(page.locator("#change code")).to_have_text("do(V{6} = ∅)")
    expect(page.locator('[data-key="drop 5"]')).to_be_focused()
    reach("frame")
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#change code")).to_contain_text("1 region of V{4}")
    expect(page.locator('[data-key="word 2"]')).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".opened h2")).to_have_text("Front door")
