"""The page, its address, Undo and the exports follow one record, however late the replies are."""

import json
import random
import re
from unittest.mock import Mock
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from cmqr import read_video
from tests.browser.conftest import save
from tests.browser.explaining import CROSSROADS, heat, hold, open_stage, press, settle
from tests.media import write
from tests.searchable import searching_model, write_shots
from tests.serving import serving
from viz.server.state import AppState

LATE_REPLIES = """seed => {
    const fetched = window.fetch;
    window.fetch = async (...request) => {
        const reply = await fetched(...request);
        seed = (seed * 16807) % 2147483647;
        await new Promise((resolve) => setTimeout(resolve, (seed % 5) * 60));
        return reply;
    };
}"""
CLICK = """([group, which]) => {
    const found = [...document.querySelectorAll(group)].filter((each) => !each.disabled);
    const chosen = found[Math.floor(which * found.length)];
    if (chosen?.options) {
        chosen.selectedIndex = Math.floor(which * 997) % chosen.length;
        chosen.dispatchEvent(new Event("change"));
    } else chosen?.click();
}"""
GROUPS = {
    ".handles button": 5,
    ".words button, .switch button": 4,
    ".step, .frame > button, .level": 3,
    ".tools button": 3,
    ".regions.painting": 3,
    ".opened :is(select, input[type=checkbox], button)": 4,
    ".candidate": 2,
    "#views [data-key=undo]": 1,
    "#suggestions button, #thumbnails button": 0.4,
}
LOOKS = {
    ".words button": 3,
    ".switch button, .frame > button, .level": 2,
    "[data-stage=reading], [data-stage=door]": 2,
    ".opened select": 3,
}
SHOWN = ".path, .outcome, #change, #cautions, .cells, .words, .notes, #verdict, #adjustment"


@pytest.fixture
def opened(page):
    page.goto(CROSSROADS)
    settle(page)
    return page


@pytest.fixture(scope="module")
def reading_app(reading, planted):
    """A small model that reads its scene, and so has evidence."""
    with serving(AppState([str(planted / "reading")])) as found:
        yield found


def shown(page):
    expect(page.locator("#answer")).to_be_visible()
    return page.locator(SHOWN).all_text_contents(), heat(page)


@pytest.mark.parametrize(("seed", "groups"), [(1, GROUPS), (2, GROUPS), (3, LOOKS)])
def test_after_random_clicks_under_random_delays_page_address_and_export_agree(
    page, reading_app, seed, groups, tmp_path
):
    """Only the shipped model has words' maps, and it is too slow to intervene on at random."""
    chance = random.Random(seed)
    page.goto(reading_app if groups is GROUPS else "/")
    settle(page)
    first = shown(page)
    page.evaluate(LATE_REPLIES, seed)
    for group in chance.choices(list(groups), list(groups.values()), k=40):
        page.evaluate(CLICK, [group, chance.random()])
        page.wait_for_timeout(chance.choice([0, 0, 30, 120]))
    settle(page)
    last = shown(page)
    assert last != first
    expect(page.locator("#status")).to_be_empty()
    exported = save(page, "Share", "(HTML)", tmp_path)

    page.reload()
    settle(page)
    assert shown(page) == last
    page.goto(exported.as_uri())
    assert shown(page) == last


def test_quick_clicks_all_count_and_the_page_is_busy_until_the_last_is_answered(opened):
    page = opened
    with hold(page, "explain") as held:
        press(page, "drop 0", "drop 1", "clip 2", "brush")
        for x in (10, 80, 150):
            page.locator(".regions").click(position={"x": x, "y": 100})
        held[0].continue_()
        expect(page.locator("#status")).to_have_text("Asking…")
        expect(page.locator("#views")).to_have_attribute("aria-busy", "true")
        expect(page.locator("#change")).to_have_count(0)
        del held[0]
    expect(page.locator("#change code")).to_contain_text("V{1, 2} = ∅")
    expect(page.locator("#change code")).to_contain_text("3 regions of V{3}")
    expect(page.locator(".regions .grey")).to_have_count(3)
    expect(page.locator("#views")).to_have_attribute("aria-busy", "false")
    page.reload()
    press(page, "undo")
    expect(page.locator("#change code")).to_contain_text("2 regions of V{3}")


def test_a_click_shows_in_its_control_and_the_address_before_its_answer_comes(opened):
    with hold(opened, "explain"):
        press(opened, "drop 0")
        expect(opened.locator('[data-key="drop 0"]')).to_have_attribute("aria-pressed", "true")
        expect(opened.get_by_role("button", name="Undo")).to_be_visible()
        expect(opened.locator("#verdict")).to_have_css("opacity", "0.45")
        assert "drop_clips" in opened.url
    expect(opened.locator("#change code")).to_have_text("do(V{1} = ∅)")


def test_a_new_candidate_has_its_own_verdict_link_and_exports(page, reading_app, tmp_path):
    page.goto(reading_app)
    settle(page)
    best = read_video(save(page, "Share", "(MP4)", tmp_path)).frames
    rival = page.locator(".candidate > :first-child").nth(1).inner_text()
    with hold(page, "verdict"):
        press(page, f"test {rival}")
        expect(page.locator(".opened")).to_contain_text(f"Testing “{rival}”")
        expect(page.locator("#verdict")).to_have_count(0)
    title = f"Evidence for “{rival}”"
    expect(page.locator(".notes")).to_contain_text(title)
    assert parse_qs(urlsplit(page.url).query)["answer"] == [rival]
    assert title in save(page, "Share", "(SVG)", tmp_path).read_text()
    assert (read_video(save(page, "Share", "(MP4)", tmp_path)).frames != best).any()


def test_the_verdict_does_not_wait_for_the_gradients(page):
    with hold(page, "attribution"):
        page.goto("/")
        expect(page.locator("#verdict")).to_be_visible()
        press(page, "attribution")
        expect(page.locator("#reading")).to_contain_text("Testing “")
    expect(page.locator(".notes")).to_contain_text("Attribution of “")


def test_the_link_the_figure_and_the_saved_file_show_the_chosen_map(page, tmp_path):
    page.goto("/")
    settle(page)
    press(page, "word 1", "attribution")
    assert "Attribution of “" in save(page, "Share", "(SVG)", tmp_path).read_text()
    open_stage(page, "reading")
    page.get_by_label("Head").select_option(label="2")
    title = page.locator(".map > :first-child").inner_text()
    assert title.endswith("head 2")
    assert title in save(page, "Share", "(SVG)", tmp_path).read_text()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_text("Share", exact=True).click()
    page.get_by_role("button", name="Copy a link").click()
    expect(page.locator("#status")).to_have_text("Link copied")
    query = parse_qs(urlsplit(page.evaluate("navigator.clipboard.readText()")).query)
    assert [query[name] for name in ("word", "head")] == [["1"], ["1"]]

    before, saved = shown(page), save(page, "Share", "(JSON)", tmp_path)
    page.goto(CROSSROADS)
    page.set_input_files("#file", saved)
    expect(page.locator(".notes")).to_contain_text(title)
    assert shown(page) == before


def test_uploads_and_a_half_typed_question_are_kept(page, tmp_path):
    with hold(page, "verdict", release=False):
        page.goto("/")
        page.set_input_files("#file", write(tmp_path / "mine.mp4"))
        expect(page.locator("#credit")).to_contain_text("mine.mp4")
        page.goto("/")
        expect(page.locator("#thumbnails")).to_contain_text("mine.mp4")
        page.get_by_label("Question", exact=True).fill("what is the")
        press(page, "drop 7")
        expect(page.locator("#change")).to_be_visible()
        expect(page.get_by_label("Question", exact=True)).to_have_value("what is the")


def test_it_says_that_the_app_cannot_be_reached_only_while_that_is_so(opened):
    opened.context.set_offline(True)
    press(opened, "drop 0")
    expect(opened.get_by_role("alert")).to_contain_text("cannot be reached")
    opened.context.set_offline(False)
    expect(opened.locator("#change")).to_be_visible()
    expect(opened.get_by_role("alert")).to_be_hidden()


def test_a_refused_intervention_is_taken_back_and_back_goes_to_the_last_question(opened):
    before, refusal = (shown(opened), opened.url), json.dumps({"error": "Not that one."})
    opened.route("**/api/explain", lambda route: route.fulfill(status=400, body=refusal), times=1)
    press(opened, "drop 0")
    expect(opened.get_by_role("alert")).to_contain_text("Not that one.")
    settle(opened)
    assert (shown(opened), opened.url) == before
    opened.locator("#suggestions button").nth(1).click()
    settle(opened)
    assert shown(opened) != before[0]
    opened.go_back()
    expect(opened.locator("#suggestions button").first).to_have_attribute("aria-pressed", "true")
    settle(opened)
    assert (shown(opened), opened.url) == before


def test_the_clips_and_the_selection_are_shown_before_the_answer_comes(page):
    with hold(page, "explain"):
        page.goto(CROSSROADS)
        expect(page.locator(".frame img")).to_have_count(8)
        scores = page.locator(".score").all_inner_texts()
        expect(page.locator("#answer")).to_have_count(0)
    settle(page)
    assert page.locator(".score").all_inner_texts() == scores != []


def test_noise_moves_the_scene_and_averaging_stands_beside_the_answer(opened):
    page, scene = opened, opened.locator(".frame.picked .corner")
    own = scene.all_inner_texts()
    for _ in range(2):
        press(page, "dice")
        settle(page)
        assert scene.all_inner_texts() != own
    press(page, "undo")
    expect(page.locator("#change")).to_have_count(0)
    with page.expect_response("**/api/adjust") as reply:
        press(page, "door")
    found = reply.value.json()
    row = page.locator("#adjustment tbody tr").first
    best = found["answers"][0]
    expect(row).to_have_text(f"{best['text']}{best['seen']:.0%}{best['adjusted']:.0%}")
    expect(page.locator("#adjustment li")).to_have_text(found["assumptions"])


def test_a_long_video_is_searched_once_and_its_other_parts_are_a_click_away(page, tmp_path):
    shots = [(43, "car"), (9, "cat"), (79, "horse"), (8, "dog"), (73, "car"), (9, "cat")]
    video, first = write_shots(tmp_path / "long.mp4", shots, cuts=True), ".frame > button >> nth=0"
    with (
        searching_model(tmp_path / "model"),
        serving(state := AppState([str(tmp_path / "model")])) as address,
    ):
        skimmer = state.models("model").backbone.skimmer
        skimmer.skim = Mock(wraps=skimmer.skim)
        upload = page.request.post(f"{address}/api/upload?name=long.mp4", data=video.read_bytes())
        asking = f"{address}/?video={upload.json()['video']}&question="
        page.goto(asking + "what is the dog doing?")
        expect(page.locator("#found")).to_contain_text("2:11 to 2:19 fits the question best")
        expect(page.locator(first)).to_have_attribute("title", re.compile("2:11–2:12"))
        page.goto(asking + "where is the cat?")
        expect(page.locator(".peak").first).to_have_attribute("aria-pressed", "true")
        best = page.locator(first).get_attribute("title")
        press(page, "peak 1")
        expect(page.locator(".peak").nth(1)).to_have_attribute("aria-pressed", "true")
        assert page.locator(first).get_attribute("title") != best
        assert (
            json.loads(save(page, "Share", "(JSON)", tmp_path).read_text())["search"]["shown"] == 1
        )
        page.locator(".curve").click(position={"x": 2, "y": 25})
        expect(page.locator(first)).to_have_attribute("title", re.compile("0–1 s"))
        assert skimmer.skim.call_count == 1
        page.goto("about:blank")


def test_near_times_past_a_minute_are_told_apart(opened):
    named = "spans => import('dom').then(({timeRange}) => spans.map(timeRange))"
    spans = [{"start": 152, "end": 152.4}, {"start": 152, "end": 155}, {"start": 119.9, "end": 180}]
    assert opened.evaluate(named, spans) == ["2:32–2:32.4", "2:32–2:35", "2:00–3:00"]
