import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from cmqr import Intervention, read_video
from tests.browser.conftest import NASTY, save
from tests.browser.explaining import ask, heat, open_stage, press, settle
from tests.browser.firefox import firefox
from tests.media import write
from tests.serving import until
from viz.examples import examples


@pytest.fixture
def opened(page):
    page.goto("/")
    expect(page.locator("#verdict")).to_be_visible()
    return page


def test_it_opens_answered_and_the_path_has_this_answers_values(opened, shipped):
    why = shipped.explain(examples()["reel"].source, examples()["reel"].questions[0].text)
    expect(opened.locator("#answer")).to_have_text(why.answer)
    scores = opened.locator(".score > :last-child")
    expect(scores).to_have_text([f"{clip.score:.0%}" for clip in why.clips])
    for stage, best in (
        ("reading", why.reading.answers[0]),
        ("branches", why.causal[0]),
        ("branches", why.reading.glance[0]),
    ):
        said = f"{best.text} {best.probability:.0%}"
        expect(opened.locator(f"[data-stage={stage}]")).to_contain_text(said)


def test_upload_ask_see_three_views_click_a_clip_and_a_word_and_intervene(opened, shipped):
    page, cup = opened, examples()["cup"].source.path
    page.set_input_files("#file", cup)
    expect(page.locator("#credit")).to_contain_text("cup.mp4")
    ask(page, "what is the hand holding?")
    why = shipped.explain(cup, "what is the hand holding?")
    expect(page.locator("#summary")).to_have_text(why.summary)
    expect(page.locator(".frame.picked")).to_have_count(sum(clip.selected for clip in why.clips))
    expect(page.locator("[data-track=lgcam] .level > i")).to_have_count(16)
    expect(page.locator("#verdict")).to_be_visible()
    expect(page.locator(".fitted > img")).to_be_hidden()
    settle(page)

    calls = []
    page.on("request", lambda request: request.method == "POST" and calls.append(request.url))
    press(page, "clip 5")
    time = page.locator(".screen video").evaluate("video => video.currentTime")
    assert time == pytest.approx(why.clips[5].key_time, abs=0.01)
    press(page, "word 3")
    hand = heat(page)
    nowhere = f"“hand” looks; {why.coattention.nowhere[3]:.0%} of its attention goes nowhere"
    expect(page.locator("#reading")).to_contain_text(nowhere)
    press(page, "word 4")
    holding = heat(page)
    open_stage(page, "reading")
    page.get_by_label("Head").select_option("1")
    head = heat(page)
    press(page, "attribution")
    attribution = heat(page)
    press(page, "evidence")
    assert len({hand, holding, head, attribution, heat(page)}) == 5
    page.locator(".regions").hover()
    expect(page.locator(".word").first).to_have_attribute("title", re.compile("of this region"))
    assert not calls

    press(page, "drop 5")
    expect(page.locator("#change code")).to_have_text("do(V{6} = ∅)")
    expect(page.locator(".notes")).to_contain_text("the model did not see it")


def test_the_same_job_in_firefox(address, shipped, tmp_path):
    cup, question = examples()["cup"].source.path, "what is the hand holding?"
    why = shipped.explain(cup, question)
    with firefox(tmp_path) as tab:
        tab.send("SetWindowRect", width=1440, height=990)
        tab.send("Navigate", url=address)
        tab.on("#file", "ElementSendKeys", text=str(cup))
        until(lambda: "cup.mp4" in tab.text("#credit"))
        tab.on("#question", "ElementClear")
        tab.on("#question", "ElementSendKeys", text=question)
        tab.on("#ask .primary", "ElementClick")
        until(lambda: tab.text(".best .asked") == question)
        assert tab.text("#summary") == why.summary
        assert f"“{why.answer}”" in tab.text("#verdict")
        assert tab.evaluate("document.querySelectorAll('.track[data-track]').length") == 4
        assert tab.evaluate("document.documentElement.scrollHeight <= innerHeight")
        maps = set()
        for key in ("word 3", "word 4", "evidence"):
            tab.on(f'[data-key="{key}"]', "ElementClick")
            maps.add(tab.evaluate("document.querySelector('.fitted canvas').toDataURL()"))
        assert len(maps) == 3
        for key in ("clip 5", "brush", "frame", "drop 0"):
            tab.on(f'[data-key="{key}"]', "ElementClick")
        until(lambda: "V{1} = ∅" in tab.text("#change code"))
        assert "1 region of V{6}" in tab.text("#change code")
        assert tab.evaluate("document.querySelector('#alert').hidden")


def test_lgcam_names_few_entries_and_shows_the_answer_without_its_global_branch(opened, shipped):
    reel = examples()["reel"]
    do = Intervention(global_branch=False)
    why = shipped.explain(reel.source, reel.questions[0].text, intervention=do)
    cells = opened.locator("[data-track=lgcam] .level")
    expect(cells.first).to_contain_text("like “dog")
    assert "" in cells.all_inner_texts()
    cells.nth(2).click()
    expect(opened.locator("#entries")).to_contain_text("What clip 3 recalls")
    expect(opened.locator(".opened")).to_contain_text("do not depend on the question")
    without = f"without it: {why.answer}{why.answers[0].probability:.0%}"
    expect(opened.locator("#without-global")).to_contain_text(without)
    expect(opened.get_by_role("link", name="Lesson")).to_have_attribute("href", "/learn/lgcam")


def test_cautions_stand_beside_the_answer_apart_from_the_verdict(opened):
    expect(opened.locator("#cautions")).to_have_text("The model stands by this answer.")
    expect(opened.locator("[data-view=answer]")).to_contain_text("The scene shows why")
    ask(opened, "what colour is the elephant?")
    expect(opened.locator("[data-view=answer] #cautions")).to_contain_text("to match “elephant”")
    expect(opened.locator("#cautions")).to_be_in_viewport(ratio=1)


def test_a_photo_is_one_picture_on_the_page(opened, tmp_path):
    Image.fromarray(read_video(examples()["dog"].source.path).frames[0, 0]).save(tmp_path / "a.png")
    opened.set_input_files("#file", tmp_path / "a.png")
    expect(opened.locator(".frame")).to_have_count(1)
    expect(opened.locator("#verdict")).to_contain_text("no scene to test")
    open_stage(opened, "selection")
    expect(opened.locator("#scene")).to_contain_text("one picture")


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
    expect(opened.locator(".fitted > img")).to_be_hidden()
    width, height = how.get("size", (128, 96))
    shapes = opened.locator(".fitted").evaluate(
        """({children: [video, , overlay]}) =>
            [video.videoWidth / video.videoHeight, overlay.clientWidth / overlay.clientHeight]"""
    )
    assert shapes == pytest.approx([width / height] * 2, rel=0.01)
    opened.get_by_label("Time in the video").fill("1")
    assert float(opened.locator(".fitted canvas").evaluate("map => map.style.opacity")) < 0.4


def test_options_a_time_range_noise_and_another_candidate(opened):
    page = opened
    press(page, "dice")
    expect(page.locator("#draws")).to_contain_text("200 draws")
    page.get_by_label("Gumbel noise").fill("0")
    expect(page.locator("#draws .columns", has_text="100%")).to_have_count(2)
    page.get_by_text("Options", exact=True).click()
    page.get_by_label("Answer choices").fill("a cockatoo\na tractor\nA cockatoo")
    page.locator("#start").fill("4")
    page.locator("#end").fill("6")
    ask(page, "what is this?")
    expect(page.locator("#answer")).to_have_text("a cockatoo")
    expect(page.locator(".candidate")).to_have_count(2)
    expect(page.get_by_role("button", name="Clip 1, 4–4.3 s")).to_be_visible()
    press(page, "test a tractor")
    expect(page.locator("#verdict")).to_contain_text("“a tractor”")


def test_every_kind_of_intervention_combines_undoes_and_survives_a_reload(opened):
    page, change = opened, opened.locator("#change code")
    before = page.locator("#summary").inner_text()

    def in_stage(name):
        open_stage(page, name)
        return page.locator(".opened")

    def replace_word():
        press(page, "word 5")
        page.get_by_label("Replace “floor” with").fill("road")
        page.keyboard.press("Enter")

    def swap(part, video):
        in_stage("input").get_by_label(f"take the {part} from").select_option(video)

    steps = [
        (lambda: page.get_by_label("Drop clip 4").click(), "V{4} = ∅"),
        (lambda: in_stage("selection").get_by_label("Scene size").select_option("2"), "k = 2"),
        (lambda: page.get_by_label("Pin clip 8").click(), "C = {1, 2, 8}"),
        (lambda: swap("rest", "example:cup"), "N = another video"),
        (lambda: press(page, "word 2", "strike"), "“lying” = ∅"),
        (replace_word, "“floor” = “road”"),
        (lambda: in_stage("door").get_by_label("Use the global branch").click(), "F_LG = 0"),
        (lambda: press(page, "clip 0", "brush", "frame"), "1 region of V{1}"),
        (lambda: swap("scene", "example:dog"), "V[C] = another video"),
    ]
    for act, notation in steps:
        act()
        expect(change).to_contain_text(notation)
    page.get_by_role("button", name="Undo").click()
    expect(change).not_to_contain_text("V[C]")
    after = page.locator("#change").inner_text()
    assert "Before" in after
    page.reload()
    expect(page.locator("#change")).to_have_text(after, use_inner_text=True)
    page.get_by_role("button", name="Undo").click()
    expect(change).not_to_contain_text("region")
    expect(change).to_contain_text("F_LG = 0")
    page.get_by_role("button", name="Reset").click()
    expect(page.locator("#summary")).to_have_text(before)

    page.get_by_role("button", name="Flip it").click()
    page.get_by_role("button", name="Do it").first.click()
    expect(page.locator("#change")).to_contain_text("The answer changed")


def test_a_crossroads_model_offers_only_its_world_and_says_which_views_it_lacks(opened):
    opened.locator("#checkpoint").select_option("crossroads-plain")
    expect(opened.locator("#credit")).to_contain_text("Generated")
    opened.locator("#chosen").click()
    expect(opened.locator("#thumbnails button")).to_have_count(6)
    expect(opened.locator("#bring")).to_be_hidden()
    opened.keyboard.press("Escape")
    for lacking in ("selects no causal scene", "has no co-attention", "has no front door"):
        expect(opened.locator("#views")).to_contain_text(lacking)
    opened.get_by_role("button", name="how many people").click()
    expect(opened.locator("#answer")).to_have_text(re.compile(r"^\d$"))


def test_the_camera_records_a_video_to_ask_about(opened):
    opened.locator("#chosen").click()
    opened.get_by_role("button", name="Use the camera").click()
    opened.wait_for_function("() => camera.currentTime > 1")
    opened.get_by_role("button", name="Stop and ask").click()
    expect(opened.locator("#credit")).to_contain_text("camera.")


def test_over_plain_http_the_phones_camera_picker_opens_instead(page):
    page.add_init_script("delete Navigator.prototype.mediaDevices")
    page.goto("/")
    page.locator("#chosen").click()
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
