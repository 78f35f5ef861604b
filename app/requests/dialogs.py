"""Requests about the window, its export, and the dialogs on the open problem."""

from functools import partial

from ...engine.errors import InputError
from ...views.tiler.network import map_stem
from ..export.tiler_report import tiler_report
from ..export.trace_report import trace_report
from ..fields import form_fields, whole_number
from ..page.dialogs import Picker, WholeProperty
from ..page.pages import Page
from ..tab import Tab
from .registry import request
from .selecting import layer_of, neuron_of, select_neuron


@request
def resize(tab: Tab, width: object, height: object) -> None:
    tab.graph_size = (
        whole_number(width, "the width", 0, 10**5),
        max(whole_number(height, "the height", 0, 10**5), 200),
    )


@request
def export(tab: Tab) -> None:
    """The report is of the page as it is now, whatever is done while it is being made."""
    if tab.exporter.under_way:
        tab.bench.tell("A report is being made. Wait for it, or cancel it.")
    elif tab.page is not Page.TILER:
        view = tab.bench.view
        moment, store = view.moment, view.cache.store
        make = partial(
            trace_report, moment, view.tactic, None, known=store, hidden=view.hidden, moves=view.moves
        )
        tab.exporter.start(moment.trace.problem.name, make)
    elif state := tab.tiler().state:
        tab.exporter.start(map_stem(state.tiling), partial(tiler_report, state, None))
    else:
        raise InputError("there is no map to export yet")


@request
def cancel_export(tab: Tab) -> None:
    tab.exporter.cancel()


@request
def close_dialog(tab: Tab) -> None:
    tab.dialog = None


@request
def show_property(tab: Tab) -> None:
    tab.dialog = WholeProperty()


@request
def show_picker(tab: Tab, layer: object) -> None:
    turn_page(tab, layer, 0)


@request
def turn_page(tab: Tab, layer: object, page: object) -> None:
    view = tab.bench.view
    if (checked := layer_of(view, layer)) == 0 or checked in view.snapshot.trace.problem.network.activations:
        tab.dialog = Picker(checked, whole_number(page, "the page", 0, 2**31))


@request
def pick_fix(tab: Tab, layer: object, position: object) -> None:
    view, state = tab.bench.view, tab.scene().state
    neuron = neuron_of(view, layer, position)
    if state and not (state.is_relaxed(neuron) if neuron.layer else neuron.position in state.free):
        reason = (
            "is not undecided here, so a split would gain nothing" if neuron.layer else "has only one value"
        )
        raise InputError(f"{view.names.neuron(neuron)} {reason}")
    select_neuron(tab, layer, position)
    tab.dialog = None


@request
def pick_fix_number(tab: Tab, layer: object, form: object) -> None:
    pick_fix(tab, layer, form_fields(form).get("position"))
