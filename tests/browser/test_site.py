"""The static site, in a sub-folder of a plain file server, with no app running."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from cmqr import Intervention
from cmqr.adapters.network.draws import another_scene, draw_scenes
from cmqr.video import VideoFile
from tests.browser.conftest import NASTY, open_page
from tests.browser.explaining import ask, open_stage, press, settle
from tests.figures import assert_same_figures
from tests.planted import COLOUR, COLOURS, WHICH, write_photo, write_varied
from tests.sites import build, file_server, write_questions
from viz.site.questions import SEEDS

LESSONS = ("shortcut", "seeing-and-doing")
SOURCE = "https://code.invalid/cmqr"
ASK = """async ([path, edits]) => {
  const [{ data }, server] = await Promise.all([import("dom"), import("pages/server")]);
  const { askOf } = await import("pages/explain/record");
  const { video, questions: [{ text: question }] } = data.examples[0];
  const ask = askOf({ checkpoint: "reading", video, question, options: [], steps: [edits] });
  return path === "explain" ? (await server.explain(ask)).why : server.post(path, { ask });
}"""


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return VideoFile(write_varied(tmp_path_factory.mktemp("varied") / "test0.mp4"), (0.5, 2.0))


@pytest.fixture(scope="module")
def photo(video):
    return write_photo(video.path.with_name("photo.png"), "blue", 2)


@pytest.fixture(scope="module")
def site(reading, planted, video, photo, tmp_path_factory):
    own, served = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("served")
    shutil.copy(video.path, own)
    shutil.copy(photo, own)
    questions = write_questions(
        own / "questions.csv",
        ("test0", COLOUR, "red", "", "0.5-2"),
        ("photo", WHICH, "blue", "|".join(COLOURS), ""),
        ("photo", NASTY, NASTY, "", ""),
    )
    folder = served / "any" / "folder"
    given = folder, planted / "reading", questions, [own], LESSONS
    with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop.
        apart.submit(build, *given, source=SOURCE).result()
    shutil.rmtree(own)
    with file_server(served) as address:
        yield f"{address}/any/folder/"


@pytest.fixture
def page(browser, site):
    """Each test also proves that the site only got files, from its own folder, and found them."""
    strays = []
    with open_page(browser, site) as page:

        def note(request):
            if request.method != "GET" or not request.url.startswith((site, "data:", "blob:")):
                strays.append(request.url)

        page.on("request", note)
        page.on("response", lambda reply: reply.status >= 400 and strays.append(reply.url))
        yield page
    assert not strays


@pytest.fixture
def opened(page):
    page.goto("./")
    expect(page.locator("#verdict")).to_be_visible()
    return page


def test_its_first_page_is_light(page):
    """The scripts, styles and fonts are most of it, so a small model shows a change in those."""
    replies = []
    page.on("response", lambda reply: replies.append(reply))
    page.goto("./")
    settle(page)
    assert 2e5 < sum(int(reply.headers.get("content-length", 0)) for reply in replies) < 1e6


def test_its_figures_are_the_models_own(opened, reading, video):
    point = reading.ask(video, COLOUR)
    tests = reading.attribute(point).model_dump()
    assert_same_figures(opened.evaluate(ASK, ["attribution", {}]), tests)
    for edits in (
        {},
        *({"drop_clips": each} for each in ([0], [6, 1, 4], [0, 1, 2, 3, 4, 5, 6], [*range(8)])),
        *({"select": each} for each in ([7], [0, 2, 3, 5, 6])),
        {"k": 3},
        {"local_branch": False},
    ):
        why = reading.explain(video, COLOUR, intervention=Intervention(**edits))
        assert_same_figures(opened.evaluate(ASK, ["explain", edits]), why.to_dict())
        do = Intervention(**edits, global_branch=False)
        without = reading.explain(video, COLOUR, intervention=do).to_dict()["answers"]
        assert_same_figures(opened.evaluate(ASK, ["without-global", edits]), without)


def test_clips_are_dropped_and_pinned_and_noise_is_drawn(opened, reading, video):
    def shows(**edits):
        why = reading.explain(video, COLOUR, intervention=Intervention(**edits))
        expect(opened.locator("#change code")).to_have_text(why.change.do)
        expect(opened.locator(".score > :last-child").last).to_have_text(
            f"{why.clips[7].score:.0%}"
        )
        expect(opened.locator("#answer")).to_have_text(why.answer)

    press(opened, "drop 5", "drop 0", "drop 3")
    shows(drop_clips=[0, 3, 5])
    opened.reload()
    shows(drop_clips=[0, 3, 5])
    expect(opened.locator("[data-track=effect]")).to_contain_text("needs the app")

    press(opened, "reset")
    settle(opened)
    probe = reading.ask(video, COLOUR).probe
    scene = probe.scene.nonzero()[:, 0].tolist()
    another = min(set(range(8)) - set(scene))
    press(opened, f"pin {another}")
    shows(select=[*scene, another])

    press(opened, "dice")
    shows(select=another_scene(probe, 4, 1))
    opened.get_by_label("Gumbel noise").fill("8")
    shows(select=another_scene(probe, 8, 1))
    expect(opened.locator("#draws")).to_contain_text(draw_scenes(probe, 8, 0).answers[0].text)
    for _ in SEEDS:
        opened.locator("[data-key=draw]").dispatch_event("click")
    shows(select=another_scene(probe, 8, 1))
    expect(opened.locator("#alert")).to_be_hidden()


def test_what_needs_the_app_says_so_and_how_to_get_it(opened):
    alert, answer = opened.locator("#alert"), opened.locator("#answer").inner_text()
    press(opened, "strike")
    expect(alert).to_contain_text("Striking a word needs the app.")
    press(opened, "drop 1")
    expect(opened.locator("#change code")).to_have_text("do(V{2} = ∅)")
    press(opened, "dice")
    expect(alert).to_contain_text("Mixing two kinds of intervention needs the app.")
    expect(opened.locator("#change code")).to_have_text("do(V{2} = ∅)")
    press(opened, "reset")
    ask(opened, "is it raining?")
    expect(alert).to_contain_text("other than the suggested ones needs the app.")
    expect(opened.locator("#answer")).to_have_text(answer)
    opened.get_by_text("Share", exact=True).click()
    opened.get_by_role("button", name="(PDF)").click()
    expect(alert).to_contain_text("Saving a file needs the app.")

    alert.get_by_role("link", name="Get the app").click()
    expect(opened.locator("pre")).to_contain_text(f"pip install git+{SOURCE}")
    opened.get_by_role("link", name="Errors").click()
    expect(opened.get_by_role("heading", level=1)).to_have_text("The Errors page needs the app")


def test_a_teachers_range_options_and_photo_are_there_and_stay_text(opened, reading, photo):
    press(opened, "clip 7")
    opened.wait_for_function("() => document.querySelector('.screen video').currentTime > 1.7")
    opened.get_by_text("test0 (0.5 to 2 s)").first.click()
    opened.get_by_role("button", name="photo").click()
    why = reading.explain(photo, WHICH, list(COLOURS))
    expect(opened.locator("#summary")).to_have_text(why.summary)
    expect(opened.get_by_text("True answer: blue")).to_be_visible()
    opened.locator("#suggestions button").last.click()
    expect(opened.locator(".best .asked")).to_have_text(NASTY)
    press(opened, "drop 0")
    expect(opened.locator("#change code")).to_have_text("do(V{1} = ∅)")
    open_stage(opened, "door")
    opened.get_by_role("link", name="Card and audit").click()
    expect(opened.locator("article")).to_contain_text("reading")


def test_the_lessons_work_and_keep_their_settings(page):
    page.goto("./")
    page.get_by_role("link", name="Learn", exact=True).click()
    page.locator("#predict button").first.click()
    expect(page.locator("#reveal")).to_have_text(re.compile(r"^(Yes\.|No:).*\d"))
    page.get_by_role("button", name="blue").click()
    page.wait_for_function("() => document.querySelector('#bench video')?.duration > 0")

    page.locator("#lessons").get_by_role("link", name="Seeing and doing").click()
    effects = page.locator("#estimates .push")
    expect(effects).to_have_text(["+56.0 points", "+21.0 points"])
    page.get_by_label("from rush hour to speeding").click()
    expect(effects).to_have_text(["+21.0 points", "+21.0 points"])
    page.reload()
    expect(effects).to_have_text(["+21.0 points", "+21.0 points"])
    expect(page.locator("#alert")).to_be_hidden()
