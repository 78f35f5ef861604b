"""A notebook that is run by a real kernel, with its outputs in Chromium."""

import json
import os
import secrets
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import urlopen

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.browser.driving import click
from tests.live_app import PATIENCE_MS, settle
from tests.random_problems import worked_example
from tests.strategies import LOOK_AHEAD
from zonoscope.app.notebook import Debugger

CELLS = [
    f"""
from zonoscope.app import notebook
from zonoscope.engine import Run, Tactic, load_strategy
from zonoscope.sample_models.catalogue import find_sample
run = Run(find_sample("worked-example").problem(), Tactic(load_strategy({f"{LOOK_AHEAD}:LookAhead"!r})))
debugger = notebook.Debugger(run)
display(debugger, notebook.graph(run), notebook.projection(run, layer=2), notebook.waterfall(run))
""",
    "print('on the page:', debugger.result.verdict, 'in the run:', run.result.verdict)",
]
AFTERWARDS = "on the page: unsat in the run: unknown"
HOMES = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "ZONOSCOPE_HOME"


@pytest.fixture(autouse=True)
def homes(tmp_path, monkeypatch):
    for name in HOMES:
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def book():
    made = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell.strip()) for cell in CELLS])
    made.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    return made


@pytest.fixture
def page(browser):
    """It is narrower than the app, which is then scaled."""
    with browser.new_page(viewport={"width": 1100, "height": 900}) as opened:
        opened.set_default_timeout(PATIENCE_MS)
        yield opened


@contextmanager
def serving(folder):
    """Under the name that the debugger does not use by itself."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def jupyter(folder):
    """The address of the folder's notebook."""
    token = secrets.token_hex(16)
    server = subprocess.Popen(
        [
            *(sys.executable, "-m", "notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
            *(f"--IdentityProvider.token={token}", "--log-level=ERROR"),
            "--ServerApp.jpserver_extensions=jupyter_lsp=False",
            "--LabApp.extension_manager=readonly",
        ],
        cwd=folder,
    )
    try:
        deadline, port = time.monotonic() + PATIENCE_MS / 1000, None
        while port is None:
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
            if any(folder.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):  # It is written last.
                (facts,) = folder.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")
                port = json.loads(facts.read_text(encoding="utf-8"))["port"]
        yield f"http://localhost:{port}/notebooks/study.ipynb?token={token}"
    finally:
        server.terminate()  # Its kernel ends with it.
        server.wait()


def use_the_outputs(page):
    frame = page.wait_for_selector("iframe[title=zonoscope]").content_frame()
    settle(frame)
    expect(frame.locator("#decision")).to_contain_text("by LookAhead")
    click(frame, "Step")
    expect(frame.locator("#verdict")).to_contain_text("Verified")

    graph, projection, waterfall = (page.locator(".zonoscope-figure").nth(k) for k in range(3))
    expect(graph.locator(".abstraction.critical .name")).to_have_text("a₂")
    expect(graph.locator(".transformer.cause rect")).to_have_css("fill", "rgb(224, 138, 0)")
    expect(projection).to_contain_text("witness")
    expect(waterfall.locator("li").last).to_have_text("lower bound−1.94")
    assert page.evaluate("getComputedStyle(document.body).getPropertyValue('--cause')") == ""


def test_the_outputs_of_a_real_kernel_work_in_a_browser(page, book, tmp_path):
    client = NotebookClient(book)
    with client.setup_kernel(), serving(tmp_path) as address:
        outputs = client.execute_cell(book.cells[0], 0).outputs
        markup = "<!doctype html><meta charset=utf-8>" + "".join(each.data["text/html"] for each in outputs)
        (tmp_path / "index.html").write_text(markup, encoding="utf-8")
        page.goto(address)
        use_the_outputs(page)
        assert client.execute_cell(book.cells[1], 1).outputs[0].text.strip() == AFTERWARDS


@pytest.mark.skipif(not os.environ.get("ZONOSCOPE_JUPYTER"), reason="slow: set ZONOSCOPE_JUPYTER=1")
def test_they_work_in_a_jupyter_server(page, book, tmp_path):
    def run_cell(number):
        page.locator(".jp-CodeCell .cm-content").nth(number).click()
        page.keyboard.press("Control+Enter")

    nbformat.write(book, tmp_path / "study.ipynb")
    with jupyter(tmp_path) as address:
        page.goto(address)
        page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]", state="attached")
        run_cell(0)
        use_the_outputs(page)
        run_cell(1)
        expect(page.locator(".jp-OutputArea").last).to_contain_text(AFTERWARDS)


def test_only_this_machine_may_frame_it_and_closing_ends_it():
    debugger = Debugger(worked_example())
    try:
        with urlopen(debugger.url) as answer:
            ancestors = answer.headers["Content-Security-Policy"].partition("frame-ancestors ")[2].split()
    finally:
        debugger.close()
    assert {source.partition("//")[2] for source in ancestors} == {"localhost:*", "127.0.0.1:*"}
    assert repr(debugger) == "<zonoscope debugger, closed>" and debugger._repr_html_() is None
