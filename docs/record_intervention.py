"""Records the README's moving picture from the real app: `python docs/record_intervention.py`."""

import io
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Page, sync_playwright

import viz

WINDOW = {"width": 1440, "height": 900}
QUIET = ["--disable-background-networking", "--disable-component-update"]
ARROW = np.array([(0, 0), (0, 17), (4, 13), (7, 20), (10, 19), (7, 12), (12, 12)]) * 1.7
STEPS, STEP_MS, CLICK_MS, LOOK_MS = 12, 40, 250, 2200


def settled(page: Page) -> Image.Image:
    page.locator("#views[data-settled=true] #verdict").wait_for(timeout=600_000)
    return Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")


def with_pointer(screen: Image.Image, at: np.ndarray, pressed: bool = False) -> Image.Image:
    """A screenshot leaves the pointer out."""
    pen = ImageDraw.Draw(picture := screen.copy())
    if pressed:
        pen.circle(tuple(at), 22, outline="#d55e00", width=5)
    pen.polygon([tuple(corner) for corner in ARROW + at], "black", "white", 2)
    return picture


def record(page: Page) -> list[tuple[Image.Image, int]]:
    """Drops the causal scene's clips, one at a time."""
    screen, at = settled(page), np.array([700.0, 480.0])
    frames = [(with_pointer(screen, at), LOOK_MS)]
    for button in page.locator(".frame.picked .drop").element_handles():
        box = button.bounding_box()
        to = np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])
        shares = (1 - np.cos(np.linspace(0, np.pi, STEPS))) / 2
        frames += [(with_pointer(screen, at + (to - at) * share), STEP_MS) for share in shares]
        frames.append((with_pointer(screen, to, pressed=True), CLICK_MS))
        button.click()
        screen, at = settled(page), to
        frames.append((with_pointer(screen, at), LOOK_MS))
    return [*frames, frames[-1]]


with closing(viz.serve()) as app, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
    tab = browser.new_page(viewport=WINDOW)
    tab.goto(app.address)
    (first, *others), durations = zip(*record(tab), strict=True)
first.save(
    Path(__file__).with_name("intervention.webp"),
    save_all=True,
    append_images=others,
    duration=durations,
    quality=80,
    kmax=0,
)
