import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from cmqr import read_video
from tests.browser.conftest import NASTY, save
from tests.media import write
from viz.examples import examples

PAINT = "canvases => canvases.map(canvas => canvas.toDataURL()).join()"


@pytest.fixture
def opened(page):
    page.goto("/")
    expect(page.locator("#verdict")).to_be_visible()
    return page


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()


def heat(page):
    return page.locator(".frames canvas").evaluate_all(PAINT)


def test_it_opens_answered_with_the_essentials_on_the_first_screen(opened, shipped):
    why = shipped.explain(examples()["reel"].source, examples()["reel"].questions[0].text)
    expect(opened.locator("#answer")).to_have_text(why.answer)
    for part in ("#stage", "#question", "#answer", "[data-view=when] .strip >> nth=0"):
        expect(opened.locator(part)).to_be_in_viewport(ratio=1)


def test_upload_ask_see_three_views_and_click_a_clip_and_a_word(opened, shipped):
    page, cup = opened, examples()["cup"].source.path
    page.set_input_files("#file", cup)
    expect(page.locator("#credit")).to_contain_text("cup.mp4")
    ask(page, "what is the hand holding?")
    why = shipped.explain(cup, "what is the hand holding?")
    expect(page.locator("#summary")).to_have_text(why.summary)
    expect(page.locator("[data-view=when] .picked")).to_have_count(
        sum(clip.selected for clip in why.clips)
    )
    expect(page.locator("[data-view=lgcam] .columns")).to_have_count(16)
    expect(page.locator("[data-view=lgcam]")).to_contain_text(why.lgcam.motion.entries[0][0].name)
    expect(page.locator("#verdict")).to_be_visible()
    expect(page.locator("#still")).to_be_hidden()

    calls = []
    page.on("request", lambda request: request.method == "POST" and calls.append(request.url))
    page.get_by_role("button", name=re.compile("^Clip 6")).first.click()
    assert page.evaluate("player.currentTime") == pytest.approx(why.clips[5].key_time, abs=0.01)
    page.locator(".words").get_by_role("button", name="hand").click()
    hand = heat(page)
    expect(page.locator("#nowhere")).to_contain_text(
        f"“hand” puts {why.coattention.nowhere[3]:.0%}"
    )
    page.locator(".words").get_by_role("button", name="holding").click()
    holding = heat(page)
    page.get_by_text("Advanced").click()
    page.get_by_label("Head").select_option("1")
    head = heat(page)
    page.get_by_role("button", name="Attribution").click()
    attribution = heat(page)
    page.get_by_role("button", name="Evidence").click()
    assert len({hand, holding, head, attribution, heat(page)}) == 5
    page.locator(".frames button").first.hover()
    expect(page.locator(".words button").first).to_have_attribute(
        "title", re.compile("of this region")
    )
    assert not calls


def test_cautions_stand_beside_the_answer_apart_from_the_verdict(opened):
    expect(opened.locator("#cautions")).to_have_text("The model stands by this answer.")
    expect(opened.locator("[data-view=answer]")).to_contain_text("The scene shows why")
    ask(opened, "what colour is the elephant?")
    expect(opened.locator("[data-view=answer] #cautions")).to_contain_text("to match “elephant”")
    expect(opened.locator("#cautions")).to_be_in_viewport(ratio=1)


def test_a_photo_is_one_picture_on_the_page(opened, tmp_path):
    Image.fromarray(read_video(examples()["dog"].source.path).frames[0, 0]).save(tmp_path / "a.png")
    opened.set_input_files("#file", tmp_path / "a.png")
    expect(opened.locator("#scene")).to_contain_text("one picture")
    expect(opened.locator(".frames button")).to_have_count(1)
    expect(opened.locator("#verdict")).to_contain_text("no scene to test")


def test_a_bad_video_or_question_gets_one_sentence_and_the_app_carries_on(opened, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    opened.set_input_files("#file", tmp_path / "notes.mp4")
    expect(opened.get_by_role("alert")).to_contain_text("notes.mp4 is not a video or an image.")
    ask(opened, " ")
    expect(opened.get_by_role("alert")).to_contain_text("The question is empty")
    ask(opened, "what animal is this?")
    expect(opened.locator("[data-view=answer]")).to_contain_text("what animal is this?")
    expect(opened.get_by_role("alert")).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "how"),
    [("turned.mp4", {"turn": 1}), ("tall.avi", {"codec": "mpeg4", "size": (96, 160)})],
)
def test_any_video_plays_with_its_overlay_in_its_shape(opened, tmp_path, name, how):
    opened.set_input_files("#file", write(tmp_path / name, **how))
    expect(opened.locator("#credit")).to_contain_text(name)
    expect(opened.locator("#still")).to_be_hidden()
    width, height = how.get("size", (128, 96))
    shapes = opened.evaluate(
        "[player.videoWidth / player.videoHeight, overlay.width / overlay.height]"
    )
    assert shapes == pytest.approx([width / height] * 2)
    opened.get_by_label("Time in the video").fill("1")
    opened.wait_for_function("() => overlay.style.opacity < 0.4")


def test_options_a_time_range_noise_and_another_candidate(opened):
    page = opened
    page.get_by_role("button", name="Draw again").click()
    expect(page.locator("#draws")).to_contain_text("200 draws")
    page.get_by_label("Gumbel noise").fill("0")
    expect(page.locator("#draws .meter", has_text="100%")).to_have_count(2)
    page.get_by_text("Answer choices").click()
    page.get_by_label("Answer choices").fill("a cockatoo\na tractor")
    page.get_by_text("Time range").click()
    page.locator("#start").fill("4")
    page.locator("#end").fill("6")
    ask(page, "what is this?")
    expect(page.locator("#answer")).to_have_text("a cockatoo")
    expect(page.locator("[data-view=when] .time").first).to_contain_text("4–4.3")
    page.get_by_label("Test the answer").select_option("a tractor")
    expect(page.locator("#verdict")).to_contain_text("“a tractor”")


def test_every_kind_of_intervention_combines_undoes_and_survives_a_reload(opened):
    page, change = opened, opened.locator("#change code")
    before = page.locator("#summary").inner_text()
    steps = [
        (lambda: page.get_by_label("Drop clip 4").click(), "V{4} = ∅"),
        (
            lambda: page.locator("#intervene").get_by_role("combobox").first.select_option("2"),
            "k = 2",
        ),
        (lambda: page.get_by_label("Clip 8 in the causal scene").click(), "C = {1, 2, 8}"),
        (
            lambda: page.get_by_label("take the rest from").select_option("example:cup"),
            "N = another video",
        ),
        (lambda: page.get_by_label("Mask the word lying").click(), "“lying” = ∅"),
        (
            lambda: (
                page.get_by_label("Edit the word floor").fill("road"),
                page.keyboard.press("Enter"),
            ),
            "“floor” = “road”",
        ),
        (lambda: page.get_by_label("Use the global branch").click(), "F_LG = 0"),
        (
            lambda: (
                page.get_by_text("Blank regions", exact=True).click(),
                page.locator(".frames button").first.click(),
            ),
            "1 region of V{1}",
        ),
        (
            lambda: page.get_by_label("take the scene from").select_option("example:dog"),
            "V[C] = another video",
        ),
    ]
    for act, notation in steps:
        act()
        expect(change).to_contain_text(notation)
    page.locator("#change").get_by_role("button", name="Undo").click()
    expect(change).not_to_contain_text("V[C]")
    after = page.locator("#change").inner_text()
    assert "Before" in after
    page.reload()
    expect(page.locator("#change")).to_have_text(after, use_inner_text=True)
    page.locator("#change").get_by_role("button", name="Reset").click()
    expect(page.locator("#summary")).to_have_text(before)

    page.get_by_role("button", name="Find the smallest change").click()
    page.get_by_role("button", name="Do it").first.click()
    expect(page.locator("#change")).to_contain_text("The answer changed")


def test_a_crossroads_model_offers_only_its_world_and_says_which_views_it_lacks(opened):
    opened.get_by_label("Model").select_option("crossroads-plain")
    expect(opened.locator("#credit")).to_contain_text("Generated")
    expect(opened.locator("#bring")).to_be_hidden()
    for lacking in ("selects no causal scene", "has no co-attention", "has no front door"):
        expect(opened.locator("#views")).to_contain_text(lacking)
    opened.get_by_role("button", name="how many people").click()
    expect(opened.locator("#answer")).to_have_text(re.compile(r"^\d$"))


def test_the_camera_records_a_video_to_ask_about(opened):
    opened.get_by_role("button", name="Use the camera").click()
    opened.wait_for_function("() => camera.currentTime > 1")
    opened.get_by_role("button", name="Stop and ask").click()
    expect(opened.locator("#credit")).to_contain_text("camera.")


def test_over_plain_http_the_phones_camera_picker_opens_instead(page):
    page.add_init_script("delete Navigator.prototype.mediaDevices")
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Use the camera").click()
    assert chooser.value.element.get_attribute("capture") == "environment"


def test_every_export_opens_and_users_text_stays_text(opened, tmp_path):
    page = opened
    ask(page, NASTY)
    expect(page.locator("[data-view=answer]")).to_contain_text(NASTY)
    files = {
        form: save(page, "Share", f"({form})", tmp_path)
        for form in ("HTML", "PDF", "SVG", "PNG", "MP4", "JSON")
    }
    assert files["PDF"].read_bytes().startswith(b"%PDF")
    assert files["PNG"].read_bytes().startswith(b"\x89PNG")
    assert "$x$" in files["SVG"].read_text()
    assert "<script" not in files["SVG"].read_text()
    assert read_video(files["MP4"]).duration == pytest.approx(8, abs=0.2)

    page.goto("/?video=example:dog")
    page.set_input_files("#file", files["JSON"])
    expect(page.locator("[data-view=answer]")).to_contain_text(NASTY)
    expect(page.locator("#verdict")).to_be_visible()

    page.context.set_offline(True)
    page.goto(files["HTML"].as_uri())
    expect(page.locator("[data-view=answer]")).to_contain_text(NASTY)
    page.locator(".words button").nth(0).click()
    first = heat(page)
    page.locator(".words button").nth(1).click()
    assert heat(page) != first


def test_a_notebook_shows_the_explanation_inline(page, shipped):
    import viz

    why = shipped.explain(examples()["dog"].source, "what animal is this?")
    page.set_content(viz.show(why)._repr_html_())
    expect(page.frame_locator("iframe").locator("#answer")).to_have_text(why.answer)


def test_the_keyboard_alone_reaches_a_clip_a_word_and_a_region(opened):
    reached = set()
    for _ in range(60):
        opened.keyboard.press("Tab")
        key = opened.evaluate("document.activeElement.dataset.key")
        if key in ("clip 2", "word 2", "frame 2"):
            opened.keyboard.press("Enter")
            reached.add(opened.evaluate("document.activeElement.dataset.key"))
    assert reached == {"clip 2", "word 2", "frame 2"}
    expect(opened.locator(".words [aria-pressed=true]")).to_have_text("lying")


@pytest.mark.parametrize(
    ("path", "ready"),
    [
        ("/", "#verdict"),
        ("/errors", "#count"),
        ("/learn/front-door", "#predict button"),
        ("/model", "figure"),
    ],
)
def test_no_page_is_wider_than_a_phone(page, path, ready):
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto(path)
    page.wait_for_selector(ready)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
