"""A notebook that is run by a real Jupyter server, in Chromium."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

import nbformat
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


@contextmanager
def jupyter(folder, cells):
    """The address of a notebook, on a server that keeps all its state in `folder`."""
    book = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell.strip()) for cell in cells])
    book.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(book, folder / "study.ipynb")
    homes = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "ZONOSCOPE_HOME"
    token = secrets.token_hex(16)
    server = subprocess.Popen(
        [
            *(sys.executable, "-m", "notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
            *(f"--IdentityProvider.token={token}", "--log-level=ERROR"),
            "--ServerApp.jpserver_extensions=jupyter_lsp=False",
            "--LabApp.extension_manager=readonly",
        ],
        cwd=folder,
        env=os.environ | {name: str(folder / name) for name in homes},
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


def run_cell(page, number):
    page.locator(".jp-CodeCell .cm-content").nth(number).click()
    page.keyboard.press("Control+Enter")


def test_the_debugger_and_the_figures_work_in_jupyter(browser, tmp_path):
    with (
        jupyter(tmp_path, CELLS) as address,
        browser.new_page(viewport={"width": 1440, "height": 900}) as page,
    ):
        page.set_default_timeout(PATIENCE_MS)
        page.goto(address)
        page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]", state="attached")
        run_cell(page, 0)
        frame = page.wait_for_selector("iframe[title=zonoscope]").content_frame()
        settle(frame)
        expect(frame.locator("#decision")).to_contain_text("look_ahead.py:LookAhead")
        click(frame, "Step")
        expect(frame.locator("#verdict")).to_contain_text("Verified")

        graph, projection, waterfall = (page.locator(".zonoscope-figure").nth(k) for k in range(3))
        expect(graph.locator(".abstraction.critical .name")).to_have_text("a₂")
        expect(graph.locator(".transformer.cause rect")).to_have_css("fill", "rgb(224, 138, 0)")
        expect(projection).to_contain_text("witness")
        expect(waterfall.locator("li").last).to_have_text("lower bound−1.94")
        assert page.evaluate("getComputedStyle(document.body).getPropertyValue('--cause')") == ""

        run_cell(page, 1)
        expect(page.locator(".jp-OutputArea").last).to_contain_text("on the page: unsat in the run: unknown")


def test_only_this_machine_may_frame_it_and_closing_ends_it(tmp_path, monkeypatch):
    monkeypatch.setenv("ZONOSCOPE_HOME", str(tmp_path))
    debugger = Debugger(worked_example())
    try:
        with urlopen(debugger.url) as answer:
            ancestors = answer.headers["Content-Security-Policy"].partition("frame-ancestors ")[2].split()
    finally:
        debugger.close()
    assert {source.partition("//")[2] for source in ancestors} == {"localhost:*", "127.0.0.1:*"}
    assert repr(debugger) == "<zonoscope debugger, closed>" and debugger._repr_html_() is None
