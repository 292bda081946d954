import csv
import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import serving
from viz.server.state import AppState

NASTY = "=<script>window.ran=1</script> $x$"
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
PATIENCE_MS = 90_000


@pytest.fixture(scope="package")
def browser():
    names = os.environ.get("CMQR_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        path = next(filter(None, map(shutil.which, names)), None)
        yield playwright.chromium.launch(executable_path=path, args=FLAGS + CAMERA)


@pytest.fixture(scope="package")
def address():
    with serving(AppState()) as found:
        yield found


@pytest.fixture(scope="package")
def own(tiny, planted, tmp_path_factory):
    """The app on a user's own files, whose text would do harm if it were ever run."""
    folder = tmp_path_factory.mktemp("own")
    shutil.copy(planted / "videos/test0.mp4", folder / "=<img src=x onerror=window.ran=1>.mp4")
    rows = list(csv.reader((planted / "test.csv").open()))
    rows += [
        ["=<img src=x onerror=window.ran=1>", NASTY, NASTY, "", NASTY],
        ["gone", "what?", "red", "", ""],
    ]
    with (folder / "own.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    with serving(
        AppState([str(planted / "tiny")], [], folder / "own.csv", [planted / "videos", folder])
    ) as found:
        yield found


@pytest.fixture
def page(browser, address):
    with open_page(browser, address) as page:
        yield page


@contextmanager
def open_page(browser, address):
    """Each test also proves that no script failed or was injected, and no other host was asked."""
    context = browser.new_context(base_url=address, viewport={"width": 1440, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.stack or str(error)))
    page.on(
        "request",
        lambda r: (
            r.url.startswith(("http://127.0.0.1:", "http://localhost:", "data:", "blob:", "file:"))
            or faults.append(r.url)
        ),
    )
    yield page
    assert page.evaluate("window.ran") is None
    context.close()
    assert not faults


def table_of(page, panel):
    """A panel of the Errors page, with the table under its chart opened."""
    found = page.get_by_label(panel, exact=True)
    if found.locator(".numbers").get_attribute("open") is None:
        found.get_by_text("Table", exact=True).click()
    return found


def save(page, menu, item, folder):
    page.get_by_text(menu, exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("button", name=item).click()
    path = folder / download.value.suggested_filename
    download.value.save_as(path)
    return path
