"""Key press to repaint in Chromium, beside a bare Bokeh data-source update of the same plots.

    python -m benchmarks.latency [NETWORK PROPERTY]

First it moves between two visited nodes with Back and Step, taking turns with the baseline (`bare_bokeh.py`),
which gets the very data that the page showed. The baseline has the three large plots only; the page also
redraws the graph, its small projections and every table. Then it turns to a node not seen before, and records
when its pictures and its diagnosis arrive, and how quickly the page answers other keys meanwhile.
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from playwright.sync_api import Browser, Page

from tests.live_app import LiveApp, chromium, settle

PRESSES = 30
TARGET = 2.0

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
_SHOWN = """() => Object.fromEntries(Bokeh.documents.map((document) => {
  const figure = document.roots()[0], { x_range: x, y_range: y } = figure;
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


def visited_nodes(browser: Browser, page: Page, folder: Path) -> float:
    shown = []
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "ArrowRight"):
        page.keyboard.press(key)
        settle(page)
        shown.append(page.evaluate(_SHOWN))
    (data := folder / "shown.json").write_text(json.dumps(shown[2:]), encoding="utf-8")
    command = [sys.executable, str(Path(__file__).with_name("bare_bokeh.py")), str(data)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            bare = open_page(browser, server.stdout.readline().strip())
            keys = ["ArrowLeft", "ArrowRight"] * (PRESSES // 2 + 1)
            times = [(repaint(page, key), repaint(bare, key)) for key in keys][2:]
            bare.close()
        finally:
            server.kill()
    ours, baseline = (sorted(column) for column in zip(*times, strict=True))
    for name, column in (("zonoscope", ours), ("bare Bokeh", baseline)):
        print(f"{name:>12}: {summary(column)}")
    return statistics.median(ours) / statistics.median(baseline)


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
    problem = sys.argv[1:] or ["--sample", "mnist-3x50"]
    with tempfile.TemporaryDirectory() as folder, LiveApp(folder, *problem) as app, chromium() as browser:
        page = open_page(browser, app.url)
        ratio = visited_nodes(browser, page, Path(folder))
        print(f"ratio {ratio:.2f} (target: at most {TARGET:g})")
        new_node(page)
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
