"""`viz.component()` in an app that is not ours."""

import runpy
from pathlib import Path

import pytest
from playwright.sync_api import expect

import viz
from cmqr import CmqrError
from tests.planted import COLOUR, facts
from tests.serving import free_port
from viz.server.environment import gradio_environment

EXAMPLE = Path(__file__).parents[2] / "examples/blocks_app.py"
TEMPLATES = '"><img src=x onerror=top.ran=1> ${window.ran=1} {{value}} `'


def test_the_example_app_shows_each_explanation_whole_and_as_text(page, tiny, planted, monkeypatch):
    monkeypatch.setattr("cmqr.load", lambda: tiny)
    demo = runpy.run_path(str(EXAMPLE))["demo"]
    with gradio_environment():
        demo.launch(server_port=free_port(), prevent_thread_lock=True, quiet=True, ssr_mode=False)
    try:
        page.goto(f"{demo.local_url}?__theme=dark")
        expect(page.get_by_text("will appear here")).to_be_visible()
        page.locator("input[type=file]").set_input_files(planted / "videos/test0.mp4")
        expect(page.locator("video")).to_be_visible()
        frame = page.frame_locator("iframe[title=Explanation]")
        for question in (TEMPLATES, COLOUR):
            page.get_by_label("Question").fill(question)
            page.get_by_role("button", name="Explain").click()
            expect(frame.locator("main")).to_contain_text(question)
        expect(frame.locator("#answer")).to_have_text(facts("test0")[0])
        expect(frame.locator("html")).to_have_attribute("data-theme", "dark")
        page.frames[-1].wait_for_function(
            "() => Math.abs(document.body.offsetHeight - innerHeight) < 3"
        )
        page.goto("about:blank")
    finally:
        demo.close(verbose=False)
    assert not list(Path(viz.__file__).parent.glob("*.pyi"))


def test_anything_else_is_refused_and_never_shown_as_markup():
    with pytest.raises(CmqrError, match="not a str"):
        viz.component().postprocess("<b>dog</b>")
