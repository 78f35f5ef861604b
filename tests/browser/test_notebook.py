"""A notebook in a real Jupyter, in Chromium."""

import json
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import urlsplit
from urllib.request import urlopen

import nbformat
import pytest
from playwright.sync_api import expect

from tests.browser.driving import saved
from tests.live_app import PATIENCE_MS
from tests.random_problems import worked_example
from tests.strategies import LOOK_AHEAD
from zonoscope.app.notebook import Debugger
from zonoscope.engine import load_trace

CELLS = [
    f"""
import panel as pn
from zonoscope.app import notebook
from zonoscope.engine import Run, Tactic, load_strategy
from zonoscope.sample_models.catalogue import find_sample

run = Run(find_sample("worked-example").problem(), Tactic(load_strategy({f"{LOOK_AHEAD}:LookAhead"!r})))
debugger = notebook.Debugger(run)
debugger
""",
    "caption = pn.widgets.StaticText(value=pn.bind('now {}'.format, debugger.param.verdict))\n"
    "pn.Row(debugger.view('tree'), debugger.view('projection'), caption)",
    "display(notebook.graph(run), notebook.projection(run, layer=2), notebook.waterfall(run))",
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


def test_a_real_jupyter_steps_the_worked_example_through_its_own_port(browser, book, tmp_path):
    def run_cell(number):
        cells.nth(number).locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        return cells.nth(number).locator(".jp-OutputArea")

    nbformat.write(book, tmp_path / "study.ipynb")
    with jupyter(tmp_path) as address, browser.new_page(viewport={"width": 1200, "height": 2400}) as page:
        own, strays, cells = urlsplit(address).netloc, [], page.locator(".jp-CodeCell")
        page.set_default_timeout(PATIENCE_MS)
        page.route(
            lambda url: urlsplit(url).netloc != own, lambda it: strays.append(it.request.url) or it.abort()
        )
        page.on("websocket", lambda it: urlsplit(it.url).netloc == own or strays.append(it.url))
        page.goto(address)
        deadline = time.monotonic() + PATIENCE_MS / 1000
        kernels = address.replace("notebooks/study.ipynb", "api/kernels")
        while not any(
            it["connections"] and it["execution_state"] == "idle" for it in page.request.get(kernels).json()
        ):
            assert time.monotonic() < deadline
            page.wait_for_timeout(200)
        page.wait_for_selector(".jp-Notebook-ExecutionIndicator[data-status=idle]", state="attached")
        app, views, figures = map(run_cell, range(3))
        expect(app.locator("#decision")).to_contain_text("by LookAhead", timeout=PATIENCE_MS)
        expect(views.locator("#tree li.selected")).to_contain_text("root")

        app.locator("#why").click()
        page.keyboard.press("ArrowRight")
        expect(app.locator("#verdict")).to_contain_text("Verified")
        expect(views).to_contain_text("now unsat")
        views.locator("#tree li", has_text="root").click()
        expect(app.locator("#why")).to_contain_text("a₂ is the critical abstraction")
        page.keyboard.press("b")  # Jupyter would add a cell. The dialog opens where it was asked for.
        expect(views.locator("#dialog[open]")).to_contain_text("Bookmark sub-problem 0")
        page.keyboard.press("Escape")
        assert (cells.count(), app.locator("#dialog[open]").count()) == (len(CELLS), 0)

        views.locator("#projection-plot").hover()
        picture = saved(page, views.locator("#projection-plot").get_by_label("Save as SVG"), tmp_path)
        assert "real executions" in picture.read_text(encoding="utf-8")
        trace = saved(page, app.get_by_role("button", name="Save", exact=True), tmp_path)
        assert load_trace(trace).trace.fixes == 1
        expect(run_cell(3)).to_contain_text(AFTERWARDS)
        app.locator("#chooser").set_input_files(trace)
        expect(app.locator("#verdict")).to_contain_text("unchecked")

        graph, projection, waterfall = (figures.locator(".zonoscope-figure").nth(k) for k in range(3))
        expect(graph.locator(".abstraction.critical .name")).to_have_text("a₂")
        expect(graph.locator(".transformer.cause rect")).to_have_css("fill", "rgb(224, 138, 0)")
        expect(projection).to_contain_text("witness")
        expect(waterfall.locator("li").nth(-2)).to_have_text("lower bound−1.94")
        assert page.evaluate("getComputedStyle(document.body).getPropertyValue('--cause')") == ""
        assert strays == []


def test_only_this_machine_may_frame_it_and_closing_ends_it():
    debugger = Debugger(worked_example())
    try:
        with urlopen(debugger.url) as answer:
            ancestors = answer.headers["Content-Security-Policy"].partition("frame-ancestors ")[2].split()
    finally:
        debugger.close()
    assert {source.partition("//")[2] for source in ancestors} == {"localhost:*", "127.0.0.1:*"}
    assert repr(debugger) == "<zonoscope debugger, closed>" and debugger._repr_mimebundle_() is None
