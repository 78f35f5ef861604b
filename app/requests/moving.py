"""Requests that move through the trace or extend it."""

from dataclasses import replace

from ...engine.proofs.fixes import Fix, Tighten
from ..fields import whole_number
from ..page.pages import Page
from ..tab import Tab
from .registry import request


@request
def step(tab: Tab) -> None:
    tab.bench.step()


@request
def back(tab: Tab) -> None:
    tab.bench.back()


@request
def scrub(tab: Tab, cursor: object) -> None:
    tab.bench.scrub(
        tab.bench.view.moment.length if cursor == "end" else whole_number(cursor, "the fix", 0, 2**31)
    )


@request
def run(tab: Tab) -> None:
    tab.bench.run()


@request
def finish(tab: Tab) -> None:
    tab.bench.finish()


@request
def stop(tab: Tab) -> None:
    if tab.page is Page.COMPARE:
        tab.compare.stop()
    else:
        (tab.tiler() if tab.page is Page.TILER else tab.bench.worker).stop()


@request
def run_or_stop(tab: Tab) -> None:
    (stop if tab.bench.worker.activity else run)(tab)


@request
def undo(tab: Tab) -> None:
    tab.bench.undo()


@request
def redo(tab: Tab) -> None:
    tab.bench.redo()


def _make(tab: Tab, fix: Fix | None) -> None:
    """By default, the fix in focus."""
    scene = tab.scene()
    made, fix = scene.snapshot.decision_at(scene.node), fix or scene.fix
    if fix and scene.fixable and not (made and made.fix == fix):
        tab.bench.fix(scene.node, scene.condition, fix)


@request
def apply(tab: Tab) -> None:
    _make(tab, None)


@request
def tighten(tab: Tab) -> None:
    _make(tab, Tighten())


@request
def advise(tab: Tab) -> None:
    tab.bench.update(lambda view: view.choosing(replace(view.selection, advice=True)))


@request
def attack(tab: Tab) -> None:
    tab.bench.attack(tab.bench.view.selection.node)


@request
def set_strategy(tab: Tab, name: object) -> None:
    """A user's strategy is on offer only if the tab started with it. No name is ever imported here."""
    tactic, first = tab.bench.view.tactic, tab.bench.first_tactic
    own = first.own if name == first.strategy else tactic.own
    tab.bench.use(replace(tactic, strategy=str(name), own=own))


@request
def set_k(tab: Tab, k: object) -> None:
    tab.bench.use(replace(tab.bench.view.tactic, k=whole_number(k, "k", 0, 99)))


@request
def set_beta(tab: Tab, beta: object) -> None:
    tab.bench.use(replace(tab.bench.view.tactic, beta=whole_number(beta, "β", 0, 99)))


@request
def check(tab: Tab) -> None:
    tab.bench.check()


@request
def prove(tab: Tab) -> None:
    scene = tab.scene()
    if scene.diagnosis and scene.diagnosis.doubtful:
        tab.bench.prove(scene.sub, scene.condition)
