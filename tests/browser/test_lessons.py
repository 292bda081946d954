import re

import psutil
import pytest
from playwright.sync_api import expect

from cmqr.support.files import cache_dir
from tests.serving import serving, until
from viz.pages.learn import LESSONS
from viz.server.state import AppState

TRAINING_MS = 400_000


def repaint_until_fooled(page):
    """Tries each colour of motorbike on a few videos, until the plain model names the wrong one."""
    for _ in range(4):
        for chip in page.locator("#bench .chip").all():
            chip.click()
            expect(chip).to_have_attribute("aria-pressed", "true")
            if "✗" in page.locator("#bench h3").first.inner_text():
                return
        shown = page.locator("#bench video").get_attribute("src")
        page.get_by_role("button", name="Another video").click()
        expect(page.locator("#bench video")).not_to_have_attribute("src", shown)
    pytest.fail("the motorbike never fooled the plain model")


def move(page, lesson):

    slide = lambda label, value: page.get_by_label(label).first.fill(value)  # noqa: E731
    controls = {
        "shortcut": lambda: repaint_until_fooled(page),
        "seeing-and-doing": lambda: page.get_by_label(
            "Cut the arrow from rush hour to speeding"
        ).click(),
        "back-door": lambda: slide("How well rush hour is recorded", "0"),
        "front-door": lambda: slide("speeding → near miss", "0.3"),
        "lgcam": lambda: page.get_by_label("Use the global branch").click(),
        "gumbel": lambda: slide("Noise", "4"),
        "co-attention": lambda: slide("Affinity of the nowhere slot", "6"),
    }
    controls[lesson]()


@pytest.mark.parametrize("lesson", list(LESSONS)[:-1])
def test_each_lesson_has_its_link_something_to_move_and_a_prediction(page, lesson):
    page.goto(f"/learn/{lesson}")
    expect(page.get_by_role("heading", level=1)).to_have_text(LESSONS[lesson])
    page.locator("#predict button").first.click()
    expect(page.locator("#reveal")).to_have_text(re.compile(r"^(Yes\.|No:).*\d"))
    shares = re.compile(r"\d+%|✗")
    before = shares.findall(page.locator("#bench").inner_text())
    move(page, lesson)
    page.wait_for_function(
        "before => String(bench.innerText.match(/\\d+%|✗/g)) !== String(before)", arg=before
    )


def test_cutting_the_confounders_arrow_makes_seeing_equal_doing(page):
    page.goto("/learn/seeing-and-doing")
    effects = page.locator("#estimates .push")
    expect(effects).to_have_text(["+56.0 points", "+21.0 points"])
    move(page, "seeing-and-doing")
    expect(effects).to_have_text(["+21.0 points", "+21.0 points"])


def test_the_front_door_matches_the_truth_until_it_is_undefined(page):
    page.goto("/learn/front-door")
    page.get_by_label("brakes late → near miss").fill("0.5")
    expect(page.locator("#estimates .push")).to_have_text(
        ["+70.0 points", "+35.0 points", "+35.0 points"]
    )
    page.get_by_label("speeding → brakes late").fill("1")
    expect(page.locator("#estimates")).to_contain_text("Undefined")


def test_temperature_changes_the_soft_weights_and_never_the_picks(page):
    page.goto("/learn/gumbel")
    page.get_by_role("button", name="Draw again").click()
    picks, before = (
        page.locator(".picked .corner").all_inner_texts(),
        page.locator("#figures").inner_text(),
    )
    page.get_by_label("Temperature").fill("5")
    assert page.locator("#figures").inner_text() != before
    assert page.locator(".picked .corner").all_inner_texts() == picks
    page.get_by_role("slider", name=re.compile("^k")).fill("1")
    expect(page.locator(".picked")).to_have_count(1)


def test_a_training_stops_when_its_settings_are_changed(page):
    def training():
        children = psutil.Process().children()
        return [each for each in children if "cmqr.crossroads.experiment" in each.cmdline()]

    def stopped():
        page.wait_for_timeout(100)
        return not training()

    state = AppState()
    state.lanes.trainings.patience = 3
    with serving(state) as address:
        page.goto(f"{address}/learn/experiment")
        page.get_by_label("Seed").select_option("2")
        page.get_by_role("button", name="Train both").click()
        expect(page.locator("#outcome progress")).to_be_visible()
        until(training)
        page.get_by_label("Seed").select_option("1")
        until(stopped)
        expect(page.locator("#outcome")).to_contain_text("Nobody has trained")
        assert not list(cache_dir().glob("experiments/*/*-s2-*"))


def test_an_experiment_trains_once_for_everyone_and_does_not_block_a_question(page):
    page.goto("/learn/experiment")
    page.get_by_label("Shortcut").select_option("weather")
    page.get_by_role("button", name="Train both").click()
    expect(page.locator("#outcome progress")).to_be_visible()
    other = page.context.new_page()
    other.goto("/")
    expect(other.locator("#answer")).to_be_visible()
    expect(page.locator("#outcome progress")).to_be_visible()
    expect(page.locator("#outcome")).to_contain_text("The causal model loses", timeout=TRAINING_MS)

    other.goto("/learn/experiment")
    other.locator("#predict button").last.click()
    expect(other.locator("#reveal")).to_contain_text("The plain model loses", timeout=10_000)
