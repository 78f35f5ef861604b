"""Every page of these tests fails on a console error, or on a request to anywhere but its own server."""

import pytest
from playwright.sync_api import expect

from tests.live_app import PATIENCE_MS, LiveApp, chromium, settle


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, which would stop a later test's server."""
    expect.set_options(timeout=PATIENCE_MS / 4)
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    """One server for all, since starting one takes seconds. Each page is a tab of its own."""
    with LiveApp(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def visit(browser):
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    faults = []

    def open_page(app, expected_errors=()):
        page = context.new_page()
        own = app.url, app.url.replace("http", "ws"), "data:", "blob:"

        def on_console(message):
            if message.type == "error" and not any(text in message.text for text in expected_errors):
                faults.append(message.text)

        page.on("console", on_console)
        page.on("pageerror", lambda error: faults.append(str(error)))
        for event in ("request", "websocket"):
            page.on(event, lambda sent: sent.url.startswith(own) or faults.append(f"request to {sent.url}"))
        page.goto(app.url)
        settle(page)
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def page(visit, app):
    """It starts without the ticks of earlier tests."""
    (app.home / "recovery" / "progress.json").unlink(missing_ok=True)
    return visit(app)
