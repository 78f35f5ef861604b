"""Actions of the Compare page."""

from dataclasses import replace

from ....engine.errors import InputError
from ....engine.traces import Saved
from ....views.compare.batch import PAGE_ROWS
from ...session.actions import action
from ...session.fields import form_fields, whole_number
from ...session.history import Moment
from ...session.state import Selection
from ..debug.opening import resumed_moment, turn_to_debug
from .session import Comparison
from .store import CompareStore


def _comparison(store: CompareStore) -> Comparison:
    if (comparison := store.compare.comparison) is None or not comparison.runs:
        raise InputError("there are no runs to compare yet")
    return comparison


@action
def edit_comparison(store: CompareStore, form: object) -> None:
    store.compare.settings = replace(store.compare.settings, fields=form_fields(form))


@action
def run_comparison(store: CompareStore, form: object) -> None:
    edit_comparison(store, form)
    state = store.debug.state
    moment = state.moment
    plan = store.compare.settings.options(moment.trace)
    store.debug.notice = None
    store.debug.worker.stop_run()  # It would take its share of the time.
    store.compare.run(Comparison(moment.trace.problem, state.names, moment.sample, moment.tile), plan)


@action
def compare_radii(store: CompareStore) -> None:
    comparison, settings = _comparison(store), store.compare.settings
    if not store.compare.running:
        store.compare.find_radii(comparison, settings.options(comparison.runs[0].snapshot.trace))


@action
def clear_comparison(store: CompareStore) -> None:
    store.compare.clear()


@action
def choose_pair(store: CompareStore, place: object, run: object) -> None:
    """Choosing the run that is on the other side swaps the two."""
    comparison = _comparison(store)
    side = whole_number(place, "the side", 0, 1)
    chosen = whole_number(run, "the run", 0, len(comparison.runs) - 1)
    other = comparison.pair[side] if chosen == comparison.pair[1 - side] else comparison.pair[1 - side]
    comparison.pair = (other, chosen) if side else (chosen, other)
    store.compare.find_difference(comparison)


@action
def show_table(store: CompareStore, table: object, page: object = 0) -> None:
    """With no table, the runs."""
    session = store.compare
    if table is None:
        session.table = None
        return
    index = whole_number(table, "the table", 0, len(session.tables) - 1)
    session.page = whole_number(page, "the page", 0, (len(session.tables[index].rows) - 1) // PAGE_ROWS)
    session.table = index


@action
def debug_run(store: CompareStore, index: object, node: object = None) -> None:
    """The Debug page gets a copy, so that the comparison stays as it is."""
    comparison = _comparison(store)
    run = comparison.runs[whole_number(index, "the run", 0, len(comparison.runs) - 1)]

    def load() -> Moment:
        saved = Saved(run.snapshot.trace.prefix(run.snapshot.fixes), run.options, run.ending)
        return replace(
            resumed_moment(store, saved, run.unchecked), sample=comparison.sample, tile=comparison.tile
        )

    chosen = None if node is None else whole_number(node, "the sub-problem", 0, run.snapshot.size - 1)

    def select() -> None:
        if chosen is not None:
            store.debug.update(lambda state: state.choosing(Selection(chosen)))

    turn_to_debug(store, load, select)


@action
def debug_row(store: CompareStore, row: object) -> None:
    if store.compare.table is not None:
        table = store.compare.tables[store.compare.table]
        number = whole_number(row, "the row", 1, len(table.rows))
        turn_to_debug(store, lambda: resumed_moment(store, table.trace(number), unchecked=True))
