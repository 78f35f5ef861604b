"""Actions that move through the trace or extend it."""

from dataclasses import replace

from ....engine.proofs.fixes import Fix, Tighten
from ...session.actions import action
from ...session.fields import whole_number
from ...session.pages import Page
from ...session.store import SessionStore


@action
def step(store: SessionStore) -> None:
    store.debug.step()


@action
def back(store: SessionStore) -> None:
    store.debug.back()


@action
def scrub(store: SessionStore, cursor: object) -> None:
    store.debug.scrub(
        store.debug.state.moment.length if cursor == "end" else whole_number(cursor, "the fix", 0, 2**31)
    )


@action
def run(store: SessionStore) -> None:
    store.debug.run()


@action
def finish(store: SessionStore) -> None:
    store.debug.finish()


@action
def stop(store: SessionStore, page: object = None) -> None:
    """By default, the work of the page on screen."""
    store.stop(next((each for each in Page if each == page), store.page))


@action
def run_or_stop(store: SessionStore) -> None:
    if store.debug.worker.activity:
        store.stop(Page.DEBUG)
    else:
        run(store)


@action
def undo(store: SessionStore) -> None:
    store.debug.undo()


@action
def redo(store: SessionStore) -> None:
    store.debug.redo()


def _make(store: SessionStore, fix: Fix | None) -> None:
    """By default, the fix in focus."""
    scene = store.gather()
    made, fix = scene.snapshot.decision_at(scene.node), fix or scene.fix
    if fix and scene.fixable and not (made and made.fix == fix):
        store.debug.fix(scene.node, scene.condition, fix)


@action
def apply(store: SessionStore) -> None:
    _make(store, None)


@action
def tighten(store: SessionStore) -> None:
    _make(store, Tighten())


@action
def advise(store: SessionStore) -> None:
    store.debug.update(lambda state: state.choosing(replace(state.selection, advice=True)))


@action
def attack(store: SessionStore) -> None:
    store.debug.attack(store.debug.state.selection.node)


@action
def set_strategy(store: SessionStore, name: object) -> None:
    """A user's strategy is on offer only if the session started with it. No name is ever imported here."""
    tactic, first = store.debug.state.tactic, store.debug.first_tactic
    own = first.own if name == first.strategy else tactic.own
    store.debug.use(replace(tactic, strategy=str(name), own=own))


@action
def set_k(store: SessionStore, k: object) -> None:
    store.debug.use(replace(store.debug.state.tactic, k=whole_number(k, "k", 0, 99)))


@action
def set_beta(store: SessionStore, beta: object) -> None:
    store.debug.use(replace(store.debug.state.tactic, beta=whole_number(beta, "β", 0, 99)))


@action
def check(store: SessionStore) -> None:
    store.debug.check()


@action
def certify(store: SessionStore) -> None:
    store.debug.certify()


@action
def prove(store: SessionStore) -> None:
    scene = store.gather()
    if scene.diagnosis and scene.diagnosis.doubtful:
        store.debug.prove(scene.sub, scene.condition)
