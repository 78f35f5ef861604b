"""Takes the README's screenshot from the running app: `python -m tools.screenshot`."""

import tempfile
from pathlib import Path

from tests.live_app import LiveApp, chromium, settle

with tempfile.TemporaryDirectory() as home, LiveApp(home) as app, chromium() as browser:
    page = browser.new_page(viewport={"width": 1440, "height": 820})
    page.goto(app.url)
    settle(page)
    page.wait_for_timeout(500)
    page.screenshot(path=Path(__file__).parents[1] / "docs" / "debug.png")
