"""The real app in a process of its own, and a real Chromium to drive it. The benchmarks use this too."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

PATIENCE_MS = 120_000
_CLASS_NAME = "--host-resolver-rules=MAP class.test 127.0.0.1"
"""A name for loopback that the browser does not take for a secure context."""


class LiveApp:
    """`zonoscope open ARGUMENTS`, keeping its state in the folder `home`."""

    def __init__(self, home, *arguments, port=0, python=sys.executable):
        command = [python, "-m", "zonoscope.app", "open", *map(str, arguments)]
        self._process = subprocess.Popen(
            [*command, "--no-browser", "--port", str(port)],
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"ZONOSCOPE_HOME": str(home)},
        )
        self.home = Path(home)
        self.url = self._process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.")
        self.port, self.pid = urlsplit(self.url).port, self._process.pid

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process.returncode is None:
            self.kill()


@contextmanager
def chromium():
    """One from PATH, or else Playwright's own."""
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=[_CLASS_NAME])
        try:
            yield browser
        finally:
            browser.close()


def settle(page):
    """Wait until every request has been answered and nothing more is being worked out."""
    page.wait_for_selector("body[data-busy=false]", timeout=PATIENCE_MS)
