"""How long the page takes over a node that it has not seen, in Chromium.

    python -m benchmarks.new_nodes NETWORK PROPERTY [--baseline PYTHON] [--trace FILE]

After three Steps it turns to three open nodes, taking turns with any other version, and records when the
pictures, the diagnosis and the last preview arrive. Then it opens a finished trace of `auto`, by default one
made of the same problem, and turns to its root, its tightenings, its deepest node and others drawn at random.
"""

import argparse
import random
import statistics
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.latency import open_page
from tests.live_app import LiveApp, chromium, settle
from zonoscope.engine import Options, load_problem, load_trace, save_trace, verify
from zonoscope.engine.proofs.tree import ProofTree

STEPS, DRAWN = 3, 6
TARGETS = {"pictures": 1 / 3, "diagnosis": 1 / 4, "previews": 1 / 4}
MOST_FOR_A_RECORDED_NODE = 2.0

# Each time is that of the first frame that shows the thing. A proved node has no diagnosis to wait for.
_TURN = """(node) => new Promise((resolve) => {
  const has = (selector) => document.querySelector(selector) !== null;
  const request = JSON.parse(document.querySelector("#tree li[data-click]").dataset.click);
  const named = JSON.stringify(request).replace(/\\d+/, node), button = document.createElement("button");
  const idle = () => document.body.dataset.busy === "false", times = {};
  const marks = {
    pictures: () => idle() || (has(".sketch") && !has("#projection-plot.absent")),
    diagnosis: () => idle() || has(".probes"),
    previews: idle,
  };
  const look = () => {
    const selected = document.querySelector("#tree li.selected");
    if (selected && JSON.stringify(JSON.parse(selected.dataset.click)) === named)
      for (const [name, mark] of Object.entries(marks))
        if (!(name in times) && mark()) times[name] = (performance.now() - started) / 1000;
    "previews" in times ? resolve(times) : requestAnimationFrame(look);
  };
  button.dataset.click = named;
  document.querySelector("#tree").append(button);
  const started = performance.now();
  button.click();
  button.remove();
  requestAnimationFrame(look);
})"""
_UNSEEN = """() => [...document.querySelectorAll("#tree li.open:not(.selected)")]
  .map((row) => Number(row.dataset.click.match(/\\d+/)[0]))"""

Times = dict[str, float]


def turn_to(page: Page, name: str, node: int) -> Times:
    times: Times = page.evaluate(_TURN, node)
    print(f"{name:>12}, node {node:>6}: {line(times)}", flush=True)
    return times


def line(times: Times, unit: str = "s") -> str:
    return ", ".join(f"{mark} {times[mark]:.2f} {unit}" for mark in TARGETS)


def new_nodes(pages: dict[str, Page]) -> dict[str, Times]:
    """The median times of each page."""
    unseen, runs = {}, {name: list[Times]() for name in pages}
    for name, page in pages.items():
        for _ in range(STEPS):
            page.keyboard.press("ArrowRight")
            settle(page)
        unseen[name] = page.evaluate(_UNSEEN)
    for nodes in zip(*unseen.values(), strict=False):
        for (name, page), node in zip(pages.items(), nodes, strict=True):
            runs[name].append(turn_to(page, name, node))
    return {
        name: {mark: statistics.median(times[mark] for times in each) for mark in TARGETS}
        for name, each in runs.items()
    }


def telling_nodes(trace: ProofTree) -> list[int]:
    nodes = range(trace.size(trace.fixes))
    tightened = [trace.size(fix) for fix in trace.columns().tightens.nonzero()[0][:5].tolist()]
    deepest = max(nodes, key=lambda node: len(trace.path(node)))
    drawn = random.Random(0).sample(nodes, min(DRAWN, len(nodes)))
    return list(dict.fromkeys([deepest, *drawn, *reversed(tightened), 0]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("problem", nargs=2, metavar="FILE", help="the network and the property")
    parser.add_argument("--baseline", metavar="PYTHON", help="that of an environment with another version")
    parser.add_argument("--trace", metavar="FILE", type=Path, help="a trace to open, in place of a new one")
    given, missed = parser.parse_args(), False
    pythons = {"zonoscope": sys.executable} | ({"baseline": given.baseline} if given.baseline else {})
    with tempfile.TemporaryDirectory() as temporary, chromium() as browser:
        folder = Path(temporary)
        with ExitStack() as stack:
            apps = {
                name: LiveApp(folder / name, *given.problem, python=each) for name, each in pythons.items()
            }
            pages = {name: open_page(browser, stack.enter_context(app).url) for name, app in apps.items()}
            medians = new_nodes(pages)
            for page in pages.values():
                page.close()
        for name, times in medians.items():
            print(f"{name:>12}, median: {line(times)}")
        if "baseline" in medians:
            ratios = {mark: medians["zonoscope"][mark] / medians["baseline"][mark] for mark in TARGETS}
            print(f"{line(ratios, 'times')} the baseline (targets: {line(TARGETS, 'times')})")
            missed = any(ratios[mark] > TARGETS[mark] for mark in TARGETS)

        if not (file := given.trace):
            result = verify(load_problem(*given.problem), Options(timeout=120))
            print(f"auto: {result.verdict} after {result.trace.fixes:,} fixes and {result.seconds:.1f} s")
            save_trace(result, file := folder / "auto.zono")
        with LiveApp(folder / "trace", file) as app:
            page = open_page(browser, app.url)
            runs = [turn_to(page, "recorded", node) for node in telling_nodes(load_trace(file).trace)]
        ratios = {mark: max(times[mark] for times in runs) / medians["zonoscope"][mark] for mark in TARGETS}
        print(f"at worst {line(ratios, 'times')} a new node (target: {MOST_FOR_A_RECORDED_NODE:g})")
    return int(missed or max(ratios.values()) > MOST_FOR_A_RECORDED_NODE)


if __name__ == "__main__":
    sys.exit(main())
