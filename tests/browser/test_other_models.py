import csv
import json
import re
import threading
from contextlib import ExitStack
from itertools import count

import pytest
from playwright.sync_api import expect

import cmqr
from tests import black_boxes
from tests.browser.conftest import NASTY, save, table_of
from tests.planted import COLOUR, facts
from tests.serving import serving
from viz.server.state import AppState

FUNCTION = "tests.black_boxes:names_colours"
VIDEOS = [f"test{number}" for number in range(12)]


@pytest.fixture
def files(tmp_path):
    """The predictions are sentences, and are right unless the colour is red."""
    rows = [{"id": name, "video": name, "question": COLOUR} for name in VIDEOS]
    asked = [row | {"answer": facts(row["id"])[0], "type": facts(row["id"])[0]} for row in rows]
    said = [
        {"id": row["id"], "prediction": f"They are {row['answer'].replace('red', 'pink')}."}
        for row in asked[:-1]
    ]
    (tmp_path / "test.json").write_text(json.dumps(asked))
    (tmp_path / "mine.json").write_text(json.dumps([*said, {"id": NASTY, "prediction": "x"}]))
    return tmp_path


@pytest.fixture
def start(page, files, planted):
    def start(*models, videos=(planted / "videos",)):
        given = files / "test.json", videos
        state = AppState(models, [], *given, predictions=[files / "mine.json"])
        page.goto(f"{stack.enter_context(serving(state))}/errors")

    with ExitStack() as stack:
        yield start


def test_predictions_get_tables_tags_and_a_player_but_no_explanation(page, start):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    start()
    notice = page.locator("#headline .notice")
    expect(notice).to_contain_text("answers 11 of 12 questions")
    expect(notice).to_contain_text("Scoring is exact")
    page.get_by_text("Which rows are unmatched").click()
    expect(notice).to_contain_text(NASTY)
    expect(page.locator("#figures strong")).to_have_text(["0.0%", "11"])
    page.get_by_label("Scoring").select_option("lenient")
    right = sum(facts(name)[0] != "red" for name in VIDEOS[:-1])
    expect(page.locator("#figures strong").first).to_have_text(f"{right / 11:.1%}")
    page.reload()
    expect(notice).to_contain_text("Scoring is lenient")
    page.get_by_label("Outcome").select_option("wrong")
    expect(page.locator("#count")).to_contain_text(f"{11 - right} case")
    page.locator("#cases a").first.click()
    expect(page.locator("#lanes")).to_contain_text("Only the predictions of mine.json are here")
    expect(page.locator("#case")).to_contain_text("mine.json is wrong: They are pink.")
    expect(page.locator("#player")).to_have_js_property("readyState", 4)
    assert not [url for url in asked if url.endswith(("/explain", "/attribution"))]
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_text("Share", exact=True).click()
    page.get_by_role("button", name="Copy a link").click()
    expect(page.locator("#status")).to_have_text("Link copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.url


def test_two_models_are_compared_by_slice_on_one_time_axis_and_in_a_figure(
    page, start, tiny, planted, tmp_path
):
    start(str(planted / "tiny"), FUNCTION)
    page.get_by_label("Model").select_option("tiny")
    page.get_by_label("Compare with").select_option(FUNCTION)
    expect(page.locator("#comparison")).to_contain_text(f"{FUNCTION} minus tiny")
    blue = table_of(page, "Slices").get_by_role("row").filter(has_text="blue")
    expect(blue).to_contain_text("100%0%−100")
    page.get_by_role("button", name="green", exact=True).click()
    expect(page.locator("#filters")).to_contain_text("type: green")
    page.get_by_role("checkbox").first.check()
    with page.expect_download() as download:
        page.get_by_role("button", name="Two columns").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")
    assert "raggedleft difference" in save(page, "Export", "Every table", tmp_path).read_text()
    exported = save(page, "Export", "These cases (CSV)", tmp_path).open(encoding="utf-8-sig")
    first = next(csv.DictReader(exported))
    assert (first["prediction"], first["other_prediction"]) == ("green", "green")

    page.locator("#cases a").first.click()
    clip = facts(first["video"])[2]
    expect(page.locator(".lane .picked")).to_have_count(2)
    own, other = page.locator(".lane .picked").all()
    assert own.bounding_box()["x"] == pytest.approx(other.bounding_box()["x"], abs=1)
    expect(page.locator("#case")).to_contain_text(f"{FUNCTION} is right")
    expect(page.locator("#player")).to_have_js_property("readyState", 4)
    other.click()
    assert int(page.locator("#player").evaluate("video => video.currentTime") * 4) == clip
    expect(page.get_by_text("Occlusion: what greying each region")).to_be_visible()
    assert FUNCTION in save(page, "Share", "Figure (SVG)", tmp_path).read_text()
    page.go_back()
    expect(page.locator("#ticked")).to_contain_text("1 ticked")


def test_a_slow_function_shows_its_progress_and_then_its_tests(page, monkeypatch):
    going, calls = threading.Event(), count()

    def predict(frames, question, answers):
        if next(calls) == 20:
            going.wait(120)
        return [len(frames) / 2, 0]

    monkeypatch.setattr(black_boxes, "slow", cmqr.wrap(predict, "slow", ["a", "b"]), raising=False)
    with serving(AppState(["tests.black_boxes:slow"])) as address:
        page.goto(address)
        expect(page.locator(".opened")).to_contain_text(re.compile(r"Removing clips, \d+ of 256"))
        going.set()
        expect(page.locator(".opened")).to_contain_text("at most 400 times")
        page.get_by_role("button", name="Drop clip 1").click()
        expect(page.locator("#change")).to_contain_text("fell")


def test_a_page_or_a_saved_run_never_imports_a_function(page, files, planted):
    cmqr.evaluate(files / "test.json", planted / "videos", FUNCTION, out=files / "run")
    with serving(AppState(runs=[files / "run"])) as address:
        ask = {"video": "example:city", "question": "what?", "checkpoint": FUNCTION}
        refusal = page.request.post(f"{address}/api/explain", data={"ask": ask}).json()
        assert "does not offer" in refusal["error"]
        page.goto(f"{address}/errors")
        page.locator("#cases a").first.click()
        expect(page.locator("#lanes")).to_contain_text("Only the predictions of")


def test_a_result_draws_its_charts_in_a_notebook_with_no_network(page, files):
    result = cmqr.evaluate(files / "test.json", predictions=files / "mine.json", scoring="lenient")
    page.set_content(result._repr_html_())
    expect(page.frame_locator("iframe").locator(".barlayer .point").first).to_be_attached()
