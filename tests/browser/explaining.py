"""Ways to work the Explain page."""

from contextlib import contextmanager

from playwright.sync_api import expect

CROSSROADS = "/?checkpoint=crossroads-causal"


def ask(page, question):
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_role("button", name="Ask", exact=True).click()


def press(page, *keys):
    for key in keys:
        page.locator(f'#views [data-key="{key}"]').click()


def open_stage(page, name):
    press(page, f"stage {name}")


def settle(page):
    """Until the answer and all of its tests have come."""
    expect(page.locator("#views")).to_have_attribute("data-settled", "true")


def heat(page):
    pixels = "canvases => canvases.map(canvas => canvas.toDataURL()).join()"
    return page.locator(".frame canvas").evaluate_all(pixels)


@contextmanager
def hold(page, path, release=True):
    """Keeps those requests from the app until the block ends, or for good."""
    held, holding = [], True
    page.route(f"**/api/{path}", lambda route: held.append(route) if holding else route.continue_())
    yield held
    holding = False
    for route in held:
        route.continue_() if release else route.fulfill(status=400, json={"error": "Not now."})
