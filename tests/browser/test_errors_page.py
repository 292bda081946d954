import csv

from playwright.sync_api import expect

import cmqr
from cmqr.crossroads import World, find_crossing
from cmqr.evaluation.run import evaluate
from tests.browser.conftest import NASTY, save
from tests.planted import data
from tests.serving import serving
from viz.server.studio import Studio


def rows_of(path):
    return list(csv.DictReader(path.open(encoding="utf-8-sig")))


def test_from_a_confusion_to_a_case_to_a_tag_to_an_export(page, tmp_path):
    cases = evaluate(cmqr.load("crossroads-plain"), World().questions("shifted"), find_crossing)[
        0
    ].cases
    page.goto("/errors")
    expect(page.locator("#figures strong").first).to_have_text(
        f"{(cases.answer == cases.prediction).mean():.1%}"
    )

    confusion = page.get_by_label("Confusions").locator("tbody th").first
    answer, prediction = confusion.inner_text().split(" → ")
    confused = cases[(cases.answer == answer) & (cases.prediction == prediction)]
    confusion.click()
    expect(page.locator("#count")).to_have_text(f"{len(confused)} cases")
    page.locator("#cases a").first.click()
    expect(page.locator("#truth")).to_have_text(answer)
    expect(page.locator("#answer")).to_have_text(prediction)
    page.keyboard.press("ArrowRight")
    expect(page.locator("#case")).to_contain_text(f"2 of {len(confused)}")
    for kind, text in (("tag", NASTY), ("note", "see clip 3")):
        page.get_by_label(f"Add a {kind}").fill(text)
        page.keyboard.press("Enter")
        expect(page.locator("#case")).to_contain_text(text)
    page.reload()
    expect(page.locator("#case")).to_contain_text(NASTY)
    shared = save(page, "Share", "(HTML)", tmp_path)

    page.get_by_role("link", name="← Errors").click()
    page.get_by_role("button", name="tag", exact=True).click()
    page.get_by_label("Slices", exact=True).get_by_text(NASTY).click()
    expect(page.locator("#count")).to_have_text("1 case")
    (row,) = rows_of(save(page, "Export", "These cases", tmp_path))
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


def test_calibration_bars_causes_and_a_comparison_filter_the_cases(page):
    page.goto("/errors")
    page.get_by_label("Calibration").get_by_role("button").last.click()
    expect(page.locator("#filters")).to_contain_text("confidence")
    page.get_by_role("button", name="Test every error").click()
    expect(page.locator("#luck")).to_contain_text("equally likely wrong answer")
    cause = page.get_by_label("Causes").get_by_role("row").filter(has_text="wrong scene")
    cause.click()
    expect(page.locator("#count")).to_have_text(f"{cause.locator('td').first.inner_text()} cases")

    page.get_by_label("Compare with").select_option("crossroads-causal")
    expect(page.locator("#figures")).to_contain_text("paired p")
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
    run, examples = evaluate(tiny, *data(planted), "test.csv")
    run.save(tmp_path / "run", (tiny, examples))
    with serving(Studio(runs=[tmp_path / "run"])) as address:
        page.goto(f"{address}/errors")
        page.wait_for_function("() => document.querySelector('#cases img')?.naturalWidth > 0")
        page.locator("#cases a").nth(2).click()
        expect(page.locator("#answer")).to_have_text(
            run.cases.sort_values("case").prediction.iloc[2]
        )
        expect(page.locator("#verdict")).to_be_visible()
        expect(page.locator("#still")).to_be_visible()
