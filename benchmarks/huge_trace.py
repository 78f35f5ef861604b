"""A trace of 100,000 nodes beside one of 100, of the same problem: on disk, and on the page in Chromium.

    python -m benchmarks.huge_trace ACASXU_FOLDER [--keep FOLDER] [--rounds N]

`auto` proves 3_3 with property 2 in 12,000 nodes. So the problem here is network 1_1 with the condition of
property 1, over the network's whole range of inputs, and the large trace is a real run of `auto` that a limit
on fixes stops. The small trace is the start of that run. The two take turns, each time in a new tab.

"Open" runs from choosing the file until its scene is whole, with diagnosis and previews. A step runs from the
key to the frame that shows it. Replayed steps go back and forth over the last fix, and new ones make a fix.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from playwright.sync_api import Browser

from tests.live_app import PATIENCE_MS, LiveApp, chromium, settle
from zonoscope.app.cli.threads import limit_threads
from zonoscope.engine.formats.load import load_problem
from zonoscope.engine.search.options import AUTO, Options
from zonoscope.engine.search.verify import verify
from zonoscope.engine.traces import load_trace, problem_bytes, save_trace

FIXES = {"small": 50, "large": 50_001}
NETWORK = "ACASXU_run2a_1_1_batch_2000.onnx"
WIDER = {
    "(>= X_0 0.6)": "(>= X_0 -0.3284)",
    "(>= X_3 0.45)": "(>= X_3 -0.5)",
    "(<= X_4 -0.45)": "(<= X_4 0.5)",
}
MOST_BYTES, MOST_RATIO = 100, 2.0
WAITS = "open, ms", "replayed step, ms", "new step, ms"

_REDRAW = """(key) => new Promise((resolve) => {
  const started = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
  }).observe(document.getElementById("timeline-heading"), { subtree: true, characterData: true });
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""

Figures = dict[str, list[float]]


def make_traces(acasxu: Path, files: dict[str, Path]) -> None:
    text = (acasxu / "prop_1.vnnlib").read_text(encoding="utf-8")
    for old, new in WIDER.items():
        text = text.replace(old, new)
    (widened := files["large"].with_name("prop_1_widened.vnnlib")).write_text(text, encoding="utf-8")
    options = Options(AUTO, max_fixes=FIXES["large"], timeout=None)
    result = verify(load_problem(acasxu / NETWORK, widened), options)
    print(f"auto made {result.fixes:,} fixes in {result.seconds:.1f} s: {result.reason}")
    for name, file in files.items():
        save_trace(result.trace.prefix(FIXES[name]), file, options)


def on_disk(file: Path, figures: Figures) -> None:
    for _ in range(5):
        started = time.perf_counter()
        trace = load_trace(file).trace
        figures["load_trace alone, ms"].append(1000 * (time.perf_counter() - started))
    nodes = trace.size(trace.fixes)
    figures["nodes"].append(nodes)
    figures["bytes a node"].append((file.stat().st_size - len(problem_bytes(trace.problem))) / nodes)


def on_the_page(browser: Browser, url: str, file: Path, figures: Figures) -> None:
    page, sent = browser.new_page(viewport={"width": 1440, "height": 900}, bypass_csp=True), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda text: sent.append(len(text))))
    page.goto(url)
    settle(page)

    def press(key: str, name: str) -> None:
        sent.clear()
        figures[f"{name}, ms"].append(page.evaluate(_REDRAW, key))
        settle(page)
        figures[f"{name}, kB sent"].append(sum(sent) / 1000)

    sent.clear()
    started = time.perf_counter()
    page.set_input_files("#chooser", file)
    page.wait_for_function(
        "document.querySelector('.pill.unchecked') && document.body.dataset.busy === 'false'",
        timeout=PATIENCE_MS,
    )
    figures["open, ms"].append(1000 * (time.perf_counter() - started))
    figures["open, kB sent"].append(sum(sent) / 1000)
    page.keyboard.press("ArrowLeft")
    settle(page)
    for key in ("ArrowRight", "ArrowLeft") * 4 + ("ArrowRight",):
        press(key, "replayed step")
    for panel in ("overview", "profile", "input space", None):
        page.keyboard.press("v")
        settle(page)
        if panel:
            figures[f"{panel}, kB of markup"].append(len(page.inner_html("#graph").encode()) / 1000)
            for key in ("ArrowLeft", "ArrowRight"):
                figures[f"replayed step with the {panel}, ms"].append(page.evaluate(_REDRAW, key))
                settle(page)
    for _ in range(3):
        press("ArrowRight", "new step")
    page.close()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("acasxu", type=Path, help="VNN-COMP 2021's folder of ACAS Xu networks and properties")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the two traces are kept, and found again"
    )
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    limit_threads()
    figures: dict[str, Figures] = {name: defaultdict(list) for name in FIXES}
    with tempfile.TemporaryDirectory() as home:
        (folder := arguments.keep or Path(home)).mkdir(exist_ok=True)
        files = {name: folder / f"{name}.zono" for name in FIXES}
        if not all(file.exists() for file in files.values()):
            make_traces(arguments.acasxu, files)
        with LiveApp(home) as app, chromium() as browser:
            on_the_page(browser, app.url, files["small"], defaultdict(list))  # It loads the compiled kernels.
            for _ in range(arguments.rounds):
                for name, file in files.items():
                    on_disk(file, figures[name])
                    on_the_page(browser, app.url, file, figures[name])

    small, large = ({row: statistics.median(found) for row, found in figures[name].items()} for name in FIXES)
    print(f"{'median':<40}{'small':>10}{'large':>12}{'ratio':>9}")
    for row in small:
        print(f"{row:<40}{small[row]:>10,.1f}{large[row]:>12,.1f}{large[row] / small[row]:>9.2f}")
    print(
        f"targets: under {MOST_BYTES} bytes a node, and ratios of at most {MOST_RATIO:g} to open and to step"
    )
    met = large["nodes"] >= 100_000 and large["bytes a node"] < MOST_BYTES
    return int(not met or any(large[row] > MOST_RATIO * small[row] for row in WAITS))


if __name__ == "__main__":
    sys.exit(main())
