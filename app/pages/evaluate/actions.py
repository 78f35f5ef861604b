"""Actions of the Evaluate page."""

import math
from collections.abc import Callable, Sized
from dataclasses import replace
from typing import Any

from ....engine.domains.catalogue import as_domain
from ....engine.errors import InputError
from ....engine.evaluation.record import Evaluation, Outcome
from ....engine.evaluation.storage import load_evaluation
from ....engine.proofs.counterexample import confirm
from ....engine.search.options import DOMAINS
from ...session.actions import action
from ...session.fields import form_fields, whole_number
from ...session.history import Moment
from ...session.worker import Order
from ..debug.opening import fresh_moment, turn_to_debug
from .session import Shown
from .setup import Setup
from .store import EvaluateStore


def on_screen(store: EvaluateStore) -> Shown:
    if (shown := store.evaluate.shown) is None:
        raise InputError("there is no evaluation yet")
    return shown


def _choose(store: EvaluateStore, what: str, place: object, among: Callable[[Evaluation], Sized]) -> None:
    """Set the selection's field `what`, and turn to the gallery's first page."""
    shown = on_screen(store)
    chosen: dict[str, Any] = {what: whole_number(place, f"the {what}", 0, len(among(shown.evaluation)) - 1)}
    store.evaluate.select(shown, shown.selection._replace(**chosen, page=0))


@action
def edit_evaluation(store: EvaluateStore, form: object) -> None:
    store.evaluate.setup = store.evaluate.setup.edited(form_fields(form))


@action
def run_evaluation(store: EvaluateStore, form: object) -> None:
    edit_evaluation(store, form)
    store.debug.notice = None
    store.debug.worker.stop_run()  # It would take its share of the time limits.
    store.evaluate.run()


@action
def evaluate_sample(store: EvaluateStore) -> None:
    store.evaluate.setup = Setup.sample()
    run_evaluation(store, {})


@action
def reopen_evaluation(store: EvaluateStore, work: object) -> None:
    if (kept := next((each for each in store.evaluate.kept() if each.work == work), None)) is None:
        raise InputError("that evaluation is no longer kept")
    store.debug.worker.order(Order(lambda _: store.evaluate.show(load_evaluation(kept.file), kept.work)))


@action
def clear_evaluation(store: EvaluateStore) -> None:
    store.evaluate.clear()


@action
def leave_out_network(store: EvaluateStore, name: object) -> None:
    setup = store.evaluate.setup
    store.evaluate.setup = replace(setup, networks={k: v for k, v in setup.networks.items() if k != name})


@action
def choose_radius(store: EvaluateStore, place: object) -> None:
    _choose(store, "radius", place, lambda evaluation: evaluation.radii)


@action
def next_radius(store: EvaluateStore, step: object) -> None:
    if shown := store.evaluate.shown:
        place = shown.selection.radius + whole_number(step, "the step", -1, 1)
        choose_radius(store, min(max(place, 0), len(shown.evaluation.radii) - 1))


@action
def choose_evaluated_network(store: EvaluateStore, place: object) -> None:
    _choose(store, "network", place, lambda evaluation: evaluation.networks)


@action
def choose_method(store: EvaluateStore, place: object) -> None:
    _choose(store, "method", place, lambda evaluation: evaluation.methods)


@action
def choose_outcome(store: EvaluateStore, name: object) -> None:
    shown, outcome = on_screen(store), next((each for each in Outcome if each == name), None)
    store.evaluate.select(shown, shown.selection._replace(outcome=outcome, page=0))


@action
def choose_class(store: EvaluateStore, label: object) -> None:
    shown = on_screen(store)
    most = int(shown.evaluation.data.labels.max())
    chosen = None if label is None else whole_number(label, "the class", 0, most)
    store.evaluate.select(shown, shown.selection._replace(label=chosen, page=0))


@action
def turn_gallery(store: EvaluateStore, page: object) -> None:
    shown = on_screen(store)
    number = whole_number(page, "the page", 0, len(shown.evaluation.data))
    store.evaluate.select(shown, shown.selection._replace(page=number))


@action
def debug_input(store: EvaluateStore, number: object) -> None:
    """It opens at the root, with the counterexample if one is known."""
    shown = on_screen(store)
    evaluation, (place, network, method, *_) = shown.evaluation, shown.selection
    index = whole_number(number, "the input", 0, len(evaluation.data) - 1)
    outcome, used = evaluation.outcomes(network, method)[index, place], evaluation.methods[method]

    def load() -> Moment:
        problem = evaluation.problem(index, evaluation.radii[place], network)
        moment = fresh_moment(store, problem, as_domain(used.domain) if used.domain in DOMAINS else None)
        if outcome == Outcome.FALSIFIED:
            point = evaluation.of(network).counterexamples[index]
            moment.trace.observe(0, math.inf, confirm(problem, 0, 0, point))
        return moment

    def arrived() -> None:
        if outcome == Outcome.VERIFIED and store.debug.state.snapshot.open_nodes:
            store.debug.tell(
                f"{used.name} verified this input, though its first bounds do not. Press Finish to see how."
            )

    turn_to_debug(store, load, arrived)
