"""Takes the manual's screenshots and the README's animation: `python -m tools.screenshot`."""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from tests.browser.driving import click, drag, press
from tests.live_app import LiveApp, chromium, settle

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def frame(page: Page, wait: bool = True) -> Image.Image:
    if wait:
        settle(page)
    page.mouse.move(0, 0)
    page.wait_for_timeout(500)
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def demonstration(page: Page) -> list[tuple[Image.Image, int]]:
    """Frames with their milliseconds: the sample is evaluated, and one of its undecided inputs is proved."""
    click(page, "Evaluate")
    page.get_by_role("button", name="Try the sample").click()
    page.wait_for_selector("#gallery img")
    frames = []
    while len(frames) < 5 and page.locator("#activity .spinner").count():
        page.wait_for_timeout(3000)
        frames.append((frame(page, wait=False), 500))
    frame(page).save(IMAGES / "evaluate.png")
    frames.append((frame(page), 3000))
    for key in "][":
        press(page, key)
        frames.append((frame(page), 1200))
    page.locator("#gallery button").first.click()
    frames.append((frame(page), 3000))
    for key in ["ArrowRight"] * 3 + ["f"]:
        press(page, key)
        frames.append((frame(page), 3000 if key == "f" else 1100))
    return frames


with tempfile.TemporaryDirectory() as home, LiveApp(home) as app, chromium() as browser:
    page = browser.new_page(viewport={"width": 1440, "height": 820})
    page.goto(app.url)
    frame(page).save(IMAGES / "debug.png")
    click(page, "Tiler")
    frame(page).save(IMAGES / "tiler.png")
    pictures, times = zip(*demonstration(page), strict=True)
    first, *rest = (each.resize((1152, 656), Image.LANCZOS).quantize(dither=Image.NONE) for each in pictures)
    first.save(IMAGES / "demo.gif", save_all=True, append_images=rest, duration=times, loop=0, optimize=True)
    page.goto(f"{app.url}#page=learn&lesson=3-witnesses&step=2")
    drag(page, "The input", -0.9, 0.9)
    drag(page, "The output of the ReLU", -2, -2)
    frame(page).save(IMAGES / "learn.png")
