"""Key press to repaint in Chromium, beside a bare Bokeh data-source update of the same plots.

    python -m benchmarks.latency [NETWORK PROPERTY] [--baseline PYTHON]

First it moves between two visited nodes with Back and Step, taking turns with any other version and with
`bare_bokeh.py`, which gets the very data that the page showed. That has the three large plots only; the page
also redraws the graph, its small projections and every table. Then it turns to a node not seen before, and
records when its pictures and its diagnosis arrive, and how quickly the page answers other keys meanwhile.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Browser, Page

from tests.live_app import LiveApp, chromium, settle

PRESSES = 30
TARGETS = {"bare Bokeh": 2.0, "baseline": 1.3}

# Any canvas stroke or change of markup is followed to the end of its frame. The last is the repaint.
_STOPWATCH = """() => {
  let waiting = false;
  const activity = () => {
    if (waiting) return;
    waiting = true;
    const done = () => setTimeout(() => { waiting = false; window.painted = performance.now(); });
    window.inFrame ? done() : requestAnimationFrame(done);
  };
  const frame = window.requestAnimationFrame;
  window.requestAnimationFrame = (run) => frame((now) => {
    window.inFrame = true;
    try { run(now); } finally { window.inFrame = false; }
  });
  const stroke = CanvasRenderingContext2D.prototype.stroke;
  CanvasRenderingContext2D.prototype.stroke = function (...given) {
    activity();
    return stroke.apply(this, given);
  };
  addEventListener("keydown", () => { window.pressed = performance.now(); window.painted = null; }, true);
  addEventListener("DOMContentLoaded", () => new MutationObserver(activity)
    .observe(document.body, { subtree: true, childList: true, characterData: true }));
}"""
_QUIET = "() => window.painted && performance.now() - window.painted > 350"
_ROUND_TRIP = """() => new Promise((resolve) => {
  const region = document.getElementById("waterfall");
  const started = performance.now(), before = region.textContent;
  const check = () =>
    region.textContent === before ? requestAnimationFrame(check) : resolve(performance.now() - started);
  region.querySelector("[data-click*=unfold]").click();
  check();
})"""
_SHOWN = """() => Object.fromEntries([...document.querySelectorAll("#debug-page .plot")].map(({ plot }) => {
  const { figure } = plot, { x_range: x, y_range: y } = figure;
  const sources = figure.renderers.map(({ data_source: { name, data } }) => [name.split(".")[1], data]);
  return [figure.name, { frame: [x.start, x.end, y.start, y.end], sources: Object.fromEntries(sources) }];
}))"""


def open_page(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900}, bypass_csp=True)
    page.add_init_script(f"({_STOPWATCH})()")
    page.goto(url)
    page.wait_for_selector("body[data-busy=false]", state="attached", timeout=120_000)
    return page


def repaint(page: Page, key: str) -> float:
    page.keyboard.press(key)
    page.wait_for_function(_QUIET, polling=100)
    return page.evaluate("window.painted - window.pressed")


def visit(page: Page) -> None:
    for key in ("ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
        settle(page)


def visited_nodes(browser: Browser, pages: dict[str, Page], folder: Path) -> dict[str, float]:
    """The median of each page, and of bare Bokeh with the first page's data."""
    shown, first = [], next(iter(pages.values()))
    for page in pages.values():
        visit(page)
    for key in ("ArrowLeft", "ArrowRight"):
        first.keyboard.press(key)
        settle(first)
        shown.append(first.evaluate(_SHOWN))
    (data := folder / "shown.json").write_text(json.dumps(shown), encoding="utf-8")
    command = [sys.executable, str(Path(__file__).with_name("bare_bokeh.py")), str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            pages = pages | {"bare Bokeh": open_page(browser, server.stdout.readline().strip())}
            keys = ["ArrowLeft", "ArrowRight"] * (PRESSES // 2 + 1)
            times = [[repaint(page, key) for page in pages.values()] for key in keys][2:]
            pages["bare Bokeh"].close()
        finally:
            server.kill()
    columns = dict(zip(pages, zip(*times, strict=True), strict=True))
    for name, column in columns.items():
        print(f"{name:>12}: {summary(column)}")
    return {name: statistics.median(column) for name, column in columns.items()}


def new_node(page: Page) -> None:
    if not (unseen := page.locator("#tree li.open:not(.selected)")).count():
        print("no open node is left to turn to")
        return
    page.evaluate("window.before = document.querySelector('.sketch').innerHTML")
    started, arrivals, answers = time.perf_counter(), {}, []
    unseen.last.dispatch_event("click")
    page.wait_for_function(
        "![...document.querySelectorAll('.sketch')].some((s) => s.innerHTML === window.before)"
    )
    marks = {
        "pictures": "document.querySelector('.sketch') && !document.querySelector('#projection-plot.absent')",
        "diagnosis": "document.querySelector('.probes')",
        "all previews": "document.body.dataset.busy === 'false'",
    }
    while len(arrivals) < len(marks):
        for name, test in marks.items():
            if name not in arrivals and page.evaluate(f"Boolean({test})"):
                arrivals[name] = time.perf_counter() - started
        # Unfolding a row of the waterfall needs the server, and so shows whether it is still answering.
        if "all previews" not in arrivals and page.locator("#waterfall [data-click*=unfold]").count():
            answers.append(page.evaluate(_ROUND_TRIP))
    print("a new node: " + ", ".join(f"{name} after {seconds:.2f} s" for name, seconds in arrivals.items()))
    if answers:
        print(f"meanwhile {len(answers)} clicks were answered: {summary(answers)}")


def summary(times: Sequence[float]) -> str:
    return f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problem", nargs="*", metavar="NETWORK PROPERTY")
    parser.add_argument("--baseline", metavar="PYTHON", help="that of an environment with another version")
    given = parser.parse_args()
    pythons = {"zonoscope": sys.executable} | ({"baseline": given.baseline} if given.baseline else {})
    with ExitStack() as stack:
        folder, browser = (
            Path(stack.enter_context(tempfile.TemporaryDirectory())),
            stack.enter_context(chromium()),
        )
        pages, problem = {}, given.problem or ["--sample", "mnist-3x50"]
        for name, python in pythons.items():
            pages[name] = open_page(
                browser, stack.enter_context(LiveApp(folder / name, *problem, python=python)).url
            )
        medians = visited_nodes(browser, pages, folder)
        ratios = {name: medians["zonoscope"] / medians[name] for name in TARGETS if name in medians}
        for name, ratio in ratios.items():
            print(f"{ratio:.2f} times {name} (target: at most {TARGETS[name]:g})")
        new_node(pages["zonoscope"])
    return int(any(ratio > TARGETS[name] for name, ratio in ratios.items()))


if __name__ == "__main__":
    sys.exit(main())
