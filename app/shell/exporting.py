"""Actions of Export."""

from functools import partial
from pathlib import Path

from ...engine.errors import InputError
from ...views.tiler.network import map_stem
from ..export.experiments import evaluation_export
from ..export.tiler_report import tiler_report
from ..export.trace_report import trace_report
from ..pages.evaluate.actions import on_screen
from ..pages.evaluate.keeping import title
from ..session.actions import action
from ..session.pages import Page
from .store import AppStore


@action
def export(store: AppStore) -> None:
    """The report is of the page as it is now, whatever is done while it is being made."""
    if store.exporter.under_way:
        store.debug.tell("A report is being made. Wait for it, or cancel it.")
    elif store.page is Page.EVALUATE:
        evaluation, method = on_screen(store).evaluation, on_screen(store).selection.method
        store.exporter.start(
            title(evaluation), lambda *_: evaluation_export(evaluation, Path("report.html"), method)
        )
    elif store.page is not Page.TILER:
        state = store.debug.state
        make = partial(trace_report, known=state.cache.store, hidden=state.hidden, moves=state.moves)
        store.exporter.start(state.moment.trace.problem.name, partial(make, state.moment, state.tactic, None))
    elif shown := store.tiler().state:
        store.exporter.start(map_stem(shown.tiling), partial(tiler_report, shown, None))
    else:
        raise InputError("there is no map to export yet")


@action
def cancel_export(store: AppStore) -> None:
    store.exporter.cancel()
