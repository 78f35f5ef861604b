"""Requests of the Compare page."""

from collections.abc import Callable
from dataclasses import replace

from ...engine.errors import InputError
from ...engine.traces import Saved
from ...views.compare.batch import PAGE_ROWS
from ..compare.bench import Comparison
from ..fields import form_fields, whole_number
from ..page.pages import Page
from ..tab import Tab
from ..workbench.history import Moment
from ..workbench.view import Selection
from ..workbench.worker import Order
from .opening import resumed_moment, turn_to_problem
from .registry import request


def _comparison(tab: Tab) -> Comparison:
    if (comparison := tab.compare.comparison) is None or not comparison.runs:
        raise InputError("there are no runs to compare yet")
    return comparison


@request
def edit_comparison(tab: Tab, form: object) -> None:
    tab.compare.settings = replace(tab.compare.settings, fields=form_fields(form))


@request
def run_comparison(tab: Tab, form: object) -> None:
    edit_comparison(tab, form)
    view = tab.bench.view
    moment = view.moment
    plan = tab.compare.settings.options(moment.trace)
    tab.bench.notice = None
    tab.bench.worker.stop_run()  # It would take its share of the time.
    tab.compare.run(Comparison(moment.trace.problem, view.names, moment.sample, moment.tile), plan)


@request
def compare_radii(tab: Tab) -> None:
    comparison, settings = _comparison(tab), tab.compare.settings
    if not tab.compare.running:
        tab.compare.find_radii(comparison, settings.options(comparison.runs[0].snapshot.trace))


@request
def clear_comparison(tab: Tab) -> None:
    tab.compare.clear()


@request
def choose_pair(tab: Tab, place: object, run: object) -> None:
    """Choosing the run that is on the other side swaps the two."""
    comparison = _comparison(tab)
    side = whole_number(place, "the side", 0, 1)
    chosen = whole_number(run, "the run", 0, len(comparison.runs) - 1)
    other = comparison.pair[side] if chosen == comparison.pair[1 - side] else comparison.pair[1 - side]
    comparison.pair = (other, chosen) if side else (chosen, other)
    tab.compare.find_difference(comparison)


@request
def show_table(tab: Tab, table: object, page: object = 0) -> None:
    """With no table, the runs."""
    bench = tab.compare
    if table is None:
        bench.table = None
        return
    index = whole_number(table, "the table", 0, len(bench.tables) - 1)
    bench.page = whole_number(page, "the page", 0, (len(bench.tables[index].rows) - 1) // PAGE_ROWS)
    bench.table = index


@request
def debug_run(tab: Tab, index: object, node: object = None) -> None:
    """The Debug page gets a copy, so that the comparison stays as it is."""
    comparison = _comparison(tab)
    run = comparison.runs[whole_number(index, "the run", 0, len(comparison.runs) - 1)]

    def load() -> Moment:
        saved = Saved(run.snapshot.trace.prefix(run.snapshot.fixes), run.options, run.ending)
        return replace(
            resumed_moment(tab, saved, run.unchecked), sample=comparison.sample, tile=comparison.tile
        )

    _debug(
        tab, load, None if node is None else whole_number(node, "the sub-problem", 0, run.snapshot.size - 1)
    )


@request
def debug_row(tab: Tab, row: object) -> None:
    if tab.compare.table is not None:
        table = tab.compare.tables[tab.compare.table]
        number = whole_number(row, "the row", 1, len(table.rows))
        _debug(tab, lambda: resumed_moment(tab, table.trace(number), unchecked=True), None)


def _debug(tab: Tab, load: Callable[[], Moment], node: int | None) -> None:
    """The page turns only if the trace opens. Undo there returns to the work that it replaces."""
    opened: list[Moment] = []

    def run() -> Moment:
        opened.append(load())
        return opened[0]

    def arrive(_: object) -> None:
        if opened and tab.bench.view.moment.work == opened[0].work:
            if node is not None:
                tab.bench.update(lambda view: view.choosing(Selection(node)))
            tab.turn_to(Page.DEBUG)

    turn_to_problem(tab, run)
    tab.bench.worker.order(Order(arrive))
