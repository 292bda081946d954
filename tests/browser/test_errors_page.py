import csv
import json
import shutil
from contextlib import ExitStack
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import cmqr
from cmqr.crossroads import World, find_crossing
from cmqr.evaluation import causes
from cmqr.evaluation.run import evaluate
from cmqr.evaluation.scene_search import SceneSearch
from cmqr.video import VideoFile
from tests.browser.conftest import NASTY, save, table_of
from tests.planted import COLOUR, data, facts, write_video
from tests.serving import serving
from viz.server.state import AppState


def rows_of(path):
    return list(csv.DictReader(path.open(encoding="utf-8-sig")))


def add_tag(page, text):
    page.get_by_label("Add a tag").fill(text)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Add a tag")).to_have_value("")


def expect_saved(page):
    expect(page.locator("#case").get_by_role("status")).to_contain_text("Saved.")


@pytest.fixture
def app_on(page, tiny, planted, tmp_path, monkeypatch):
    """Opens the Errors page on a question file of these rows, with tags of its own."""
    monkeypatch.setenv("CMQR_DATA", str(tmp_path / "data"))
    with ExitStack() as stack:

        def open_it(rows, header="video,question,answer", others=()):
            (tmp_path / "own.csv").write_text("\n".join([header, *rows]))
            checkpoints = [str(each) for each in (planted / "tiny", *others)]
            state = AppState(checkpoints, [], tmp_path / "own.csv", [planted / "videos", tmp_path])
            page.goto(f"{stack.enter_context(serving(state))}/errors")

        yield open_it
        page.goto("about:blank")


def test_from_a_confusion_to_a_case_to_a_tag_to_an_export(page, tmp_path):
    cases = evaluate(cmqr.load("crossroads-plain"), World().questions("shifted"), find_crossing)[
        0
    ].cases
    page.goto("/errors")
    expect(page.locator("#figures strong").first).to_have_text(
        f"{(cases.answer == cases.prediction).mean():.1%}"
    )

    confusion = table_of(page, "Confusions").locator("tbody th").first
    answer, prediction = confusion.inner_text().split(" → ")
    confused = cases[(cases.answer == answer) & (cases.prediction == prediction)]
    confusion.click()
    expect(page.locator("#count")).to_have_text(f"{len(confused)} cases")
    page.locator("#cases a").first.click()
    expect(page.locator("#truth")).to_have_text(answer)
    expect(page.locator("#answer")).to_have_text(prediction)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#case")).to_contain_text(f"2 of {len(confused)}")
    add_tag(page, NASTY)
    page.get_by_label("Add a note").fill("see clip 3")
    expect_saved(page)
    page.reload()
    expect(page.locator("#case")).to_contain_text(NASTY)
    shared = save(page, "Share", "(HTML)", tmp_path)

    page.get_by_role("link", name="← Errors").click()
    page.get_by_role("button", name="tag", exact=True).click()
    table_of(page, "Slices").locator("tbody").get_by_text(NASTY).click()
    expect(page.locator("#count")).to_have_text("1 case")
    (row,) = rows_of(save(page, "Export", "These cases (CSV)", tmp_path))
    assert (row["video"], row["tags"], row["notes"]) == (
        confused.sort_values("case").video.iloc[1],
        f"'{NASTY}",
        "see clip 3",
    )
    assert f"'{NASTY}" in [
        row["text"] for row in rows_of(save(page, "Export", "All tags", tmp_path))
    ]
    report = save(page, "Export", "Report", tmp_path)

    page.goto(report.as_uri())
    expect(page.locator("body")).to_contain_text(NASTY)
    page.goto(shared.as_uri())
    expect(page.locator("#answer")).to_have_text(prediction)


def test_calibration_causes_and_a_comparison_filter_the_cases(page):
    page.goto("/errors")
    table_of(page, "Calibration").get_by_role("button").last.click()
    expect(page.locator("#filters")).to_contain_text("confidence")
    page.get_by_role("button", name="Test every error").click()
    expect(page.locator("#luck")).to_contain_text("equally likely wrong answer")
    expect(page.get_by_label("Causes")).not_to_contain_text("scene")  # It has no selector.
    cause = page.get_by_label("Causes").get_by_role("row").filter(has_text="right with fewer clips")
    cause.click()
    expect(page.locator("#count")).to_have_text(f"{cause.locator('td').first.inner_text()} cases")

    page.get_by_label("Compare with").select_option("crossroads-causal")
    expect(page.locator("#comparison")).to_contain_text("paired p")
    page.get_by_role("button", name="fixed:").click()
    expect(page.locator("#filters")).to_contain_text("change: fixed")
    page.locator("#cases a").first.click()
    expect(page.locator(".said")).to_have_count(2)
    truth = page.locator("#truth").inner_text()
    expect(page.locator(".said").last).to_have_text(truth)
    expect(page.locator(".said").first).not_to_have_text(truth)


def test_a_users_own_files_can_be_searched_and_sorted_and_stay_text(page, own):
    page.goto(f"{own}/errors")
    expect(page.locator("#headline")).to_contain_text("Not scored")
    page.get_by_role("button", name="Next page").click()
    expect(page.locator("#pager")).to_contain_text("Page 2 of 3")
    page.locator("#cases").get_by_role("button", name="question").click()
    expect(page.locator("#cases a").first).to_have_text(NASTY)
    page.get_by_label("Search the cases").fill("<SCRIPT>")
    expect(page.locator("#count")).to_have_text("1 case")
    page.locator("#cases a").click()
    expect(page.locator("#truth")).to_have_text(NASTY)
    expect(page.locator("[data-view=answer]")).to_contain_text(NASTY)


def test_a_portable_run_opens_without_its_videos(page, tiny, planted, tmp_path):
    run, sheet = evaluate(tiny, *data(planted), "test.csv")
    run.save(tmp_path / "run", sheet.pack)
    with serving(AppState(runs=[tmp_path / "run"])) as address:
        page.goto(f"{address}/errors")
        page.wait_for_function("() => document.querySelector('#cases img')?.naturalWidth > 0")
        page.locator("#cases a").nth(2).click()
        expect(page.locator("#answer")).to_have_text(
            run.cases.sort_values("case").prediction.iloc[2]
        )
        expect(page.locator("#verdict")).to_be_visible()
        expect(page.locator(".fitted > img")).to_be_visible()


def colour_rows(numbers, split="test"):
    return [f"{split}{n},{COLOUR},{facts(f'{split}{n}')[0]}" for n in numbers]


def test_two_checkpoints_with_different_training_videos_are_compared_on_what_neither_saw(
    page, app_on, planted, tiny, tmp_path
):
    other, seen = tmp_path / "other", tiny.checkpoint.config.trained_on
    more = {VideoFile(planted / f"videos/test{n}.mp4").key for n in range(4)}
    config = tiny.checkpoint.config.model_copy(
        update={"trained_on": seen.model_copy(update={"contents": frozenset(more)})}
    )
    replace(tiny.checkpoint, config=config).save(other)
    # The first is wrong on just the four that the second trained on, and trained on two itself.
    rows = [f"test{n},{COLOUR},mauve" for n in range(4)]
    app_on([*rows, *colour_rows(range(4, 10)), *colour_rows(range(2), "train")], others=[other])
    expect(page.locator("#figures strong").first).to_have_text("60.0%")

    page.get_by_label("Compare with").select_option("other")
    comparison = page.locator("#comparison")
    expect(comparison).to_contain_text("On the 6 questions (6 videos)")
    expect(comparison.locator("strong")).to_have_text(["100.0%", "100.0%", "+0.0 points"])
    expect(comparison).to_contain_text("other minus tiny")
    expect(page.get_by_label("Worst slices")).to_contain_text("Too few questions to search")
    expect(comparison).to_contain_text("within chance (paired p = 1.000)")
    expect(comparison).to_contain_text("Of the 10 questions, 4 cannot be compared")
    expect(page.get_by_role("cell", name="trained on this video")).to_have_count(4)

    exported = rows_of(save(page, "Export", "These cases (CSV)", tmp_path))
    assert sorted((row["compared"], row["correct"], row["other_correct"]) for row in exported) == [
        *[("False", "0.0", "")] * 4,
        *[("True", "1.0", "1.0")] * 6,
    ]
    page.get_by_role("button", name="compared:").click()
    expect(page.locator("#count")).to_have_text("6 cases")
    report = save(page, "Export", "Report", tmp_path).read_text()
    assert "<td>compared on</td><td>6 questions on 6 videos</td>" in report


def test_repeated_rows_and_videos_that_differ_by_extension_are_cases_of_their_own(
    page, app_on, tmp_path
):
    for colour, name in (("red", "walk.mp4"), ("blue", "walk.mov")):
        write_video(tmp_path / f"{colour}.mp4", colour, 2, 3)
        (tmp_path / f"{colour}.mp4").rename(tmp_path / name)
    app_on([f"{name},{COLOUR},red" for name in ("walk.mp4", "walk.mov", "walk.mp4")])
    expect(page.locator("#count")).to_have_text("3 cases")
    page.locator("#cases a").first.click()
    for place, answer in enumerate(("blue", "red", "red"), 1):
        expect(page.locator("#case")).to_contain_text(f"{place} of 3")
        expect(page.locator("#answer")).to_have_text(answer)
        expect(page.locator("#case .tag")).to_have_count(0)
        add_tag(page, f"tag{place}")
        if place < 3:
            page.get_by_role("button", name="Next").click()
    page.get_by_role("link", name="← Errors").click()
    expect(page.locator("#cases .badge")).to_have_text(["tag1", "tag2", "tag3"])


def test_a_note_is_saved_as_typed_and_goes_only_on_purpose(page, app_on):
    app_on(colour_rows(range(3)))
    page.locator("#cases a").first.click()
    note = page.get_by_label("Note", exact=True)
    page.get_by_label("Add a note").click()
    page.keyboard.type("too  dark\nsee clip 3")
    add_tag(page, "Noisy label")
    note.click()
    page.keyboard.press("Control+End")
    page.keyboard.type("!")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#case")).to_contain_text("2 of 3")
    expect(note).to_have_count(0)
    add_tag(page, "noisy  LABEL")
    expect(page.locator("#case .tag")).to_contain_text("Noisy label")
    page.get_by_role("button", name="Previous").click()
    expect(note).to_have_value("too  dark\nsee clip 3!")

    for remove in ("Remove this note", "Remove the tag"):
        page.get_by_role("button", name=remove).click()
        expect(page.get_by_role("button", name=remove)).to_have_count(0)
    for undo in ("Undo removing “Noisy label”", "Undo removing the note"):
        page.get_by_role("button", name=undo).click()
    expect(page.get_by_role("button", name="Undo removing")).to_have_count(0)
    expect_saved(page)
    page.reload()
    expect(note).to_have_value("too  dark\nsee clip 3!")

    page.get_by_role("link", name="← Errors").click()
    for search, count in (("DARK", "1 case"), ("noisy", "2 cases")):
        page.get_by_label("Search the cases").fill(search)
        expect(page.locator("#count")).to_have_text(count)


def test_the_bar_speaks_only_of_the_case_on_screen(page, app_on, planted, tmp_path):
    app_on(colour_rows(range(3)), others=[shutil.copytree(planted / "tiny", tmp_path / "other")])
    expect(page.locator("#cases img")).to_have_count(3)
    videos = [each.get_attribute("alt") for each in page.locator("#cases img").all()]
    page.locator("#cases a").first.click()
    bar = page.locator("#case")

    def change_question():
        # The box is locked for models that see raw pixels, as this small one does, and each
        # reply that is drawn would lock it again.
        page.locator("#question").evaluate(
            "box => { box.readOnly = false; Object.defineProperty(box, 'readOnly', { set() {} }) }"
        )
        page.locator("#question").fill("how many squares are there?")
        page.keyboard.press("Enter")

    for stray in (change_question, lambda: page.locator("#checkpoint").select_option("other")):
        expect(page.locator("#truth")).to_be_visible()
        stray()
        expect(bar).to_contain_text("no longer the case")
        expect(page.get_by_label("Add a tag")).to_be_hidden()
        page.reload()
        page.get_by_role("button", name="Back to the case").click()
    expect(page.locator("#answer")).to_have_text(facts(videos[0])[0])

    refusal = json.dumps({"error": "That video is gone."})
    page.route("**/api/explain", lambda route: route.fulfill(status=400, body=refusal), times=1)
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#alert")).to_contain_text("That video is gone.")
    expect(bar).to_contain_text("1 of 3")
    add_tag(page, "first")
    page.get_by_role("button", name="Next").click()
    expect(bar).to_contain_text("3 of 3")
    page.get_by_role("link", name="← Errors").click()
    tagged = page.locator("#cases tr").filter(has_text="first")
    expect(tagged.locator("img")).to_have_attribute("alt", videos[0])


def test_a_figure_lists_its_own_cases_whatever_was_filtered_before(page, app_on):
    rows = [f"test{n},{COLOUR},mauve,kind{n:02}" for n in range(20)]
    app_on(rows, "video,question,answer,type")
    page.get_by_label("Outcome").select_option("right")
    page.get_by_label("Search the cases").fill("zebra")
    expect(page.locator("#count")).to_have_text("0 cases")
    confusion = table_of(page, "Confusions").locator("tbody tr").first
    confusion.click()
    expect(page.locator("#count")).to_have_text(
        f"{confusion.locator('td').first.inner_text()} cases"
    )
    confusion.click()
    expect(page.locator("#count")).to_have_text("20 cases")

    slices = table_of(page, "Slices")
    expect(slices).to_contain_text("The 12 largest of 20.")
    page.get_by_role("button", name="Show 8 more").click()
    expect(slices.locator("tbody tr")).to_have_count(20)


def test_the_scene_that_the_search_found_is_shown_exported_and_can_be_pinned(
    page, app_on, monkeypatch, tmp_path
):
    clip = (facts("test0")[2] + 1) % 8
    monkeypatch.setattr(causes, "search_case", lambda *_: SceneSearch(True, [clip], False))
    app_on([f"test0,{COLOUR},violet"])
    page.get_by_role("button", name="Test every error").click()
    expect(page.locator("#cases .badge")).to_have_text(f"right with another scene: clip {clip + 1}")
    (row,) = rows_of(save(page, "Export", "These cases (CSV)", tmp_path))
    assert (row["cause"], row["cause_clips"]) == ("right with another scene", str(clip + 1))
    page.locator("#cases a").click()
    expect(page.locator("#truth")).to_have_text("violet")
    with page.expect_response("**/api/explain") as reply:
        page.get_by_role("button", name="Pin that scene").click()
    clips = reply.value.json()["why"]["clips"]
    assert [number for number, each in enumerate(clips) if each["selected"]] == [clip]


def test_a_case_opens_with_its_range_and_shows_every_accepted_answer(page, app_on, tmp_path):
    colour = facts("test0")[0]
    app_on([f"test0,{COLOUR},mauve|{colour},0.5,1.5"], "video,question,answers,start,end")
    expect(page.locator("#cases")).to_contain_text(f"or {colour}")
    page.wait_for_function("() => document.querySelector('#cases img')?.naturalWidth > 0")
    (row,) = rows_of(save(page, "Export", "These cases (CSV)", tmp_path))
    assert (row["answers"], row["start"], row["end"]) == (f"mauve | {colour}", "0.5", "1.5")
    with page.expect_response("**/api/explain") as reply:
        page.locator("#cases a").click()
    clips = reply.value.json()["why"]["clips"]
    assert (clips[0]["start"], clips[-1]["end"]) == pytest.approx((0.5, 1.5), abs=0.13)
    expect(page.locator("#truth")).to_have_text(f"mauve or {colour}")
    expect(page.locator("#start")).to_have_value("0.5")


def test_cautions_are_a_slice_and_stand_beside_the_prediction(page, tiny, planted, tmp_path):
    questions, library = data(planted)
    run, sheet = evaluate(tiny, questions[:3], library, "test.csv")
    cautious = replace(run, cases=run.cases.assign(cautions=[[], ["unsure", "guess"], ["unsure"]]))
    cautious.save(tmp_path / "run", sheet.pack)
    with serving(AppState(runs=[tmp_path / "run"])) as address:
        page.goto(f"{address}/errors")
        slices = table_of(page, "Slices")
        slices.get_by_role("button", name="caution").click()
        expect(slices.locator("tbody th")).to_have_text(["unsure", "guess", "none"])
        slices.get_by_role("button", name="guess").click()
        expect(page.locator("#cases .caution")).to_have_text(["unsure", "guess"])


def test_damaged_tags_are_named_and_the_rest_of_the_page_works(page, app_on, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/tags.sqlite").write_text("not a database " * 100)
    app_on(colour_rows(range(2)))
    expect(page.locator("#headline")).to_contain_text("Tags are left out")
    page.locator("#cases a").first.click()
    expect(page.locator("#case")).to_contain_text("are damaged")
    expect(page.get_by_label("Add a tag")).to_be_disabled()


def test_a_reload_shows_an_edited_question_file(page, app_on, tmp_path):
    app_on(colour_rows(range(2)))
    expect(page.locator("#count")).to_have_text("2 cases")
    with (tmp_path / "own.csv").open("a") as file:
        file.write(f"\ntest2,{COLOUR},red")
    page.reload()
    expect(page.locator("#count")).to_have_text("3 cases")
