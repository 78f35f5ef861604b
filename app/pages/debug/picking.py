"""Actions of the dialogs on the open problem: its property, and the list of all that can be split."""

from ....engine.errors import InputError
from ...session.actions import action
from ...session.fields import form_fields, whole_number
from ...session.store import SessionStore
from .dialogs import Picker, WholeProperty
from .selecting import layer_of, neuron_of, select_neuron


@action
def close_dialog(store: SessionStore) -> None:
    store.dialog = None


@action
def show_property(store: SessionStore) -> None:
    store.dialog = WholeProperty()


@action
def show_picker(store: SessionStore, layer: object) -> None:
    turn_page(store, layer, 0)


@action
def turn_page(store: SessionStore, layer: object, page: object) -> None:
    state = store.debug.state
    if (
        checked := layer_of(state, layer)
    ) == 0 or checked in state.snapshot.trace.problem.network.activations:
        store.dialog = Picker(checked, whole_number(page, "the page", 0, 2**31))


@action
def pick_fix(store: SessionStore, layer: object, position: object) -> None:
    state, sets = store.debug.state, store.gather().state
    neuron = neuron_of(state, layer, position)
    if sets and not (sets.is_relaxed(neuron) if neuron.layer else neuron.position in sets.free):
        reason = (
            "is not undecided here, so a split would gain nothing" if neuron.layer else "has only one value"
        )
        raise InputError(f"{state.names.neuron(neuron)} {reason}")
    select_neuron(store, layer, position)
    store.dialog = None


@action
def pick_fix_number(store: SessionStore, layer: object, form: object) -> None:
    pick_fix(store, layer, form_fields(form).get("position"))
