from playwright.sync_api import expect

from tests.browser.conftest import NASTY


def hand_in(page, folder):
    """Downloads the student's file, and opens it."""
    with page.expect_download() as download:
        page.get_by_role("button", name="Download my work").click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    page.goto(path.as_uri())
    return path, page.locator("body")


def test_a_students_work_in_two_tabs_is_kept_and_downloads_as_one_file(page, tmp_path):
    sheet = page.context.new_page()
    sheet.goto("/learn/homework")
    sheet.get_by_label("Your name").fill("Zoë / O'Neil")

    page.goto("/learn/back-door")
    page.get_by_role("button", name="More than half").click()
    expect(page.get_by_role("button", name="Less than half")).to_be_disabled()
    page.get_by_role("button", name="Set this up below").click()
    expect(page.locator("#bench")).to_have_attribute("aria-busy", "false")
    estimate = page.locator("#estimates .push").nth(1).inner_text()
    page.get_by_role("button", name="Keep this result").dblclick()
    expect(page.locator(".kept li")).to_have_count(1)
    page.get_by_label("3a.").fill(NASTY)
    expect(sheet.get_by_label("3a.")).to_have_value(NASTY)
    sheet.get_by_label("9c.").fill("No evidence.")

    page.goto("/learn/seeing-and-doing?z_v=0")
    expect(page.locator("#estimates")).to_contain_text("+21.0")
    path, work = hand_in(page, tmp_path)
    assert path.name == "cmqr-homework-Zoë-O-Neil.html"
    for expected in (
        "Zoë / O'Neil",
        "Predicted “More than half”",
        "The outcome was “Less than half”",
        "Quality of the record: 0.5",
        f"back door {estimate}",
        "rush hour → speeding: 0. The effect of speeding: seeing +21.0",
        NASTY,
        "No evidence.",
    ):
        expect(work).to_contain_text(expected)

    sheet.once("dialog", lambda dialog: dialog.accept())
    sheet.get_by_role("button", name="Start afresh").click()
    expect(sheet.get_by_label("3a.")).to_have_value("")
    expect(sheet.get_by_label("Your name")).to_have_value("")


def test_where_a_browser_keeps_nothing_the_lesson_works_and_says_so(page, tmp_path):
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw Error() }})")
    page.goto("/learn/back-door")
    page.get_by_role("button", name="Less than half").click()
    expect(page.locator("#reveal")).to_contain_text("Yes.")
    expect(page.locator("#notes")).to_contain_text("does not let the page keep your work")
    expect(hand_in(page, tmp_path)[1]).to_contain_text("That was right.")
