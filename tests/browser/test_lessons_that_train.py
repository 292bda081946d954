import os
import shutil

import psutil
import pytest
from playwright.sync_api import expect

from cmqr.support.files import cache_dir
from tests.course import trained
from tests.serving import serving, until
from viz.course import runs
from viz.server.state import AppState

TRAINING_MS = 400_000
ENDLESS = "tests.endless_worker"


@pytest.fixture(scope="module")
def state():
    return AppState()


@pytest.fixture(scope="module")
def lesson(state):
    """Lesson 8, with settings that no other test trains."""
    with serving(state) as address:
        yield f"{address}/learn/experiment?strength=50"


def workers():
    found = psutil.process_iter(["ppid", "cmdline"], ad_value=())
    return [p for p in found if p.info["ppid"] == os.getpid() and ENDLESS in p.info["cmdline"]]


@pytest.fixture
def training(page, state, lesson, monkeypatch, request):
    """The page, once it trains. The parameter is how long the app waits for a silent watcher."""
    state.lanes.trainings.patience = getattr(request, "param", 600)
    monkeypatch.setattr(runs, "WORKER", ENDLESS)
    page.goto(lesson)
    page.get_by_role("button", name="Train both").click()
    expect(page.locator("#outcome")).to_contain_text("of 10000")
    yield page
    page.goto("about:blank")
    for worker in workers():
        worker.kill()
    until(lambda: not workers())


@pytest.mark.parametrize("training", [3], indirect=True)
def test_a_training_stops_when_its_settings_are_changed(training):
    training.get_by_label("Seed", exact=True).select_option("1")
    until(lambda: not workers())
    expect(training.locator("#outcome")).to_contain_text("Nobody has trained")


def test_a_training_is_followed_through_a_reload_and_an_outage_until_it_is_cancelled(training):
    (worker,), progress = workers(), training.locator("#outcome progress")
    training.reload()
    expect(training.get_by_label("Confounding", exact=True)).to_have_value("50")
    expect(progress).to_be_visible()
    assert workers() == [worker]

    training.context.set_offline(True)
    expect(training.locator("#alert")).to_contain_text("cannot be reached")
    stalled = progress.get_attribute("value")
    training.context.set_offline(False)
    expect(progress).not_to_have_attribute("value", stalled)
    expect(training.locator("#alert")).to_be_hidden()

    training.get_by_role("button", name="Cancel").click()
    expect(training.locator("#outcome")).to_contain_text("Nobody has trained")
    until(lambda: not workers())


def test_everyone_who_watches_a_training_is_told_that_it_failed_and_can_try_again(training, lesson):
    other = training.context.new_page()
    other.goto(lesson)
    expect(other.locator("#outcome progress")).to_be_visible()
    workers()[0].kill()
    for watcher in (training, other):
        expect(watcher.locator("#outcome")).to_contain_text("Training stopped early")
    other.get_by_role("button", name="Train both").click()
    expect(training.locator("#outcome")).to_contain_text("of 10000")
    other.close()


def test_a_prediction_trains_once_for_everyone_and_does_not_block_a_question(page):
    shutil.rmtree(cache_dir() / "experiments", ignore_errors=True)
    page.goto("/learn/experiment")
    expect(page.get_by_text("no choice of clips escapes it")).to_be_hidden()
    page.locator("#predict button").last.click()
    expect(page.get_by_label("Shortcut", exact=True)).to_have_value("weather")
    other = page.context.new_page()
    other.goto("/")
    expect(other.locator("#answer")).to_be_visible()
    expect(page.locator("#outcome progress")).to_be_visible()
    expect(page.locator("#reveal")).to_contain_text("Yes. The plain model", timeout=TRAINING_MS)
    expect(page.locator("#outcome")).to_contain_text("The causal model loses")

    other.goto(page.url)
    expect(other.locator("#outcome")).to_contain_text("The causal model loses", timeout=10_000)


def test_the_filmed_story_plays_and_sets_four_effects_side_by_side(page):
    found = trained("filmed")
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto("/learn/filmed?step=9")
    expect(page.locator("#effects .push")).to_have_text(
        [f"{100 * found[k]:+.1f} points" for k in ("truth", "plain", "lgcam", "front_door")]
    )
    page.get_by_label("It brakes late").uncheck()
    page.wait_for_function(
        "() => [...document.querySelectorAll('video')].some("
        "each => each.currentSrc.includes('film-10') && each.readyState > 1)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_label("Broken assumption").select_option("leak")
    expect(page.locator("#outcome")).to_contain_text("Nobody has trained")
    expect(page.locator(".graph .breaking")).to_have_count(1)
    assert page.url.endswith("?break=leak&late=false&step=9")
