import json
import re

import pytest
from playwright.sync_api import expect

from viz.course import LESSONS

PHONE = {"width": 375, "height": 740}
FIGURES = re.compile(r"[\d.]+%|✗")
UNTRAINED = [name for name, lesson in LESSONS.items() if not lesson.trains]


def slide(page, label, value):
    page.get_by_role("slider", name=label).fill(value)


def settled(page):
    expect(page.locator("#bench")).to_have_attribute("aria-busy", "false")
    return page.locator("#bench").inner_text()


MOVES = {
    "shortcut": lambda page: page.get_by_role("button", name="blue").click(),
    "seeing-and-doing": lambda page: page.get_by_label("from rush hour to speeding").click(),
    "back-door": lambda page: slide(page, "Quality of the record", "0"),
    "front-door": lambda page: slide(page, "speeding → near miss", "0.2"),
    "lgcam": lambda page: page.get_by_label("Use the global branch").click(),
    "gumbel": lambda page: slide(page, "Noise", "4"),
    "co-attention": lambda page: page.get_by_label("dog with fur").select_option("-2"),
}


@pytest.mark.parametrize("name", UNTRAINED)
def test_a_lesson_has_a_prediction_and_settings_that_a_reload_keeps_and_fits_a_phone(page, name):
    page.set_viewport_size(PHONE)
    page.goto(f"/learn/{name}?step=9")
    expect(page.get_by_role("heading", level=1)).to_have_text(LESSONS[name].title)
    expect(page.locator("#lessons [aria-current]")).to_be_in_viewport(ratio=1)
    expect(page.locator("#after .text")).to_be_hidden()
    page.locator("#predict button").first.click()
    expect(page.locator("#reveal")).to_have_text(re.compile(r"^(Yes\.|No:).*\d"))
    expect(page.locator("#after .text")).to_be_visible()

    before = settled(page)
    MOVES[name](page)
    after = settled(page)
    assert FIGURES.findall(after) != FIGURES.findall(before)
    page.reload()
    assert settled(page) == after
    expect(page.locator("#reveal")).to_have_text(re.compile(r"^(Yes\.|No:)"))
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator(".katex-error").count() == 0
    assert r"\(" not in page.locator("article").text_content()


def test_cutting_the_confounders_arrow_makes_seeing_equal_doing(page):
    page.goto("/learn/seeing-and-doing")
    effects = page.locator("#estimates .push")
    expect(effects).to_have_text(["+56.0 points", "+21.0 points"])
    MOVES["seeing-and-doing"](page)
    expect(effects).to_have_text(["+21.0 points", "+21.0 points"])
    assert page.url.endswith("?z_v=0")


def test_what_a_slider_shows_is_what_the_model_uses(page):
    page.goto("/learn/front-door")
    effects, confounder = page.locator("#estimates .push"), page.get_by_label("hour → near miss")
    slide(page, "brakes late → near miss", "0.7")
    expect(effects).to_have_text(["+70.0 points", "+49.0 points", "+49.0 points"])
    expect(confounder).to_have_value("0.3")
    expect(page.locator("#limit")).to_contain_text("“rush hour → near miss” is held at 0.3")
    confounder.press("End")
    expect(confounder).to_have_value("0.3")
    expect(effects.last).to_have_text("+49.0 points")
    slide(page, "speeding → brakes late", "1")
    expect(page.locator("#estimates")).to_contain_text("Undefined")


def test_a_sum_is_stepped_through_with_its_terms_marked(page):
    page.goto("/learn/front-door")
    steps = page.locator(".steps > li")
    page.get_by_role("button", name="Next step").click()
    expect(steps).to_have_count(1)
    expect(steps.locator(".katex-html").last).to_have_text("=0.5×0.825+0.5×0.475=0.65")
    expect(page.locator(".groups .used")).to_have_count(4)
    page.get_by_role("button", name="Show all").click()
    expect(steps.last.locator(".katex-html").last).to_have_text("=0.7×0.3=0.21")
    assert page.url.endswith(f"?step={steps.count()}")


def test_a_link_with_impossible_settings_opens_with_possible_ones_and_says_so(page):
    page.goto("/learn/front-door?m_a=1&z_a=1&v_m=banana")
    expect(page.locator("#alert")).to_contain_text("“speeding → brakes late” is not offered")
    expect(page.locator("#estimates .push").last).to_have_text("+70.0 points")
    assert page.url.endswith("?z_a=0&m_a=1")
    assert page.goto("/learn/nothing").status == 404


def test_one_videos_figures_are_never_shown_under_anothers_name(page):
    page.goto("/learn/lgcam")
    expect(page.locator("#figures")).to_be_visible()
    held = []
    page.route("**/api/learn/lgcam", lambda route: held.append(route))
    with page.expect_request("**/api/learn/lgcam"):
        page.get_by_label("Video", exact=True).select_option("dog")
    assert page.locator("#figures").count() == 0
    page.unroute("**/api/learn/lgcam")


def test_temperature_changes_the_soft_weights_and_never_the_picks(page):
    page.goto("/learn/gumbel?draw=2")
    before, picks = settled(page), page.locator(".picked .corner").all_inner_texts()
    slide(page, "Temperature", "5")
    assert settled(page) != before
    assert page.locator(".picked .corner").all_inner_texts() == picks
    slide(page, "Clips to pick", "1")
    expect(page.locator(".picked")).to_have_count(1)
    expect(page.locator(".by-clip tbody tr:has(img):has(.bar)")).to_have_count(8)


def test_on_a_static_site_the_sliders_ask_only_for_what_is_computed_ahead(page):
    def as_a_site(route):
        """Only the settings: a site's requests go to its files, and could not be seen."""
        reply = route.fetch()
        route.fulfill(response=reply, body=reply.text().replace("data.site", "true"))

    asked = []
    page.route(re.compile(r"course/settings\.js"), as_a_site, times=1)
    page.on("request", lambda request: request.post_data and asked.append(request.post_data))
    page.goto("/learn/front-door")
    settled(page)
    for slider in page.get_by_role("slider").all():
        for key in ("ArrowLeft", "End"):
            slider.press(key)
    settled(page)
    ahead = LESSONS["front-door"].coarse_settings()
    assert len(set(asked)) > 6
    assert set(asked) <= {json.dumps(each, separators=(",", ":")) for each in ahead}
