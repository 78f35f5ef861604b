"""Actions that change the selection."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ....engine.diagnosis.projection.axes import Axes, Kind, inequalities
from ....engine.graph.network import Neuron
from ....views.debug.neuron_map import arrange
from ....views.debug.tree import rows
from ....views.debug.waterfall import OTHER_LAYERS
from ...session.actions import action
from ...session.fields import real_number, whole_number
from ...session.state import Detail, SessionState
from ...session.store import SessionStore

T = TypeVar("T")


def node_of(state: SessionState, node: object) -> int:
    return whole_number(node, "the sub-problem", 0, state.snapshot.size - 1)


def layer_of(state: SessionState, layer: object) -> int:
    return whole_number(layer, "the layer", 0, state.snapshot.trace.problem.network.depth)


def neuron_of(state: SessionState, layer: object, position: object) -> Neuron:
    size = state.snapshot.trace.problem.network.size(checked := layer_of(state, layer))
    return Neuron(checked, whole_number(position, "the neuron's number", 0, size - 1))


def neighbour(options: Sequence[T], current: T | None, direction: object) -> T:
    shift = whole_number(direction, "the direction", -1, 1)
    return options[(options.index(current) + shift) % len(options)] if current in options else options[0]


@action
def select_node(store: SessionStore, node: object) -> None:
    store.debug.update(lambda state: state.at(node_of(state, node)))


@action
def next_node(store: SessionStore, direction: object) -> None:
    state = store.debug.state
    listed = [row.node for row in rows(state.snapshot, state.selection.node, state.selection.folds)]
    select_node(store, neighbour(listed, state.selection.node, direction))


@action
def select_condition(store: SessionStore, node: object, condition: object) -> None:
    def change(state: SessionState) -> SessionState:
        state = state.at(node_of(state, node))
        last = len(state.snapshot.trace.outcome(state.selection.node).bounds) - 1
        return state.choosing(
            replace(state.selection, condition=whole_number(condition, "the condition", 0, last))
        )

    store.debug.update(change)


@action
def next_condition(store: SessionStore, direction: object) -> None:
    scene = store.gather()
    order = sorted(range(len(scene.outcome.bounds)), key=scene.outcome.bounds.__getitem__)
    select_condition(store, scene.node, neighbour(order, scene.condition, direction))


@action
def select_layer(store: SessionStore, layer: object) -> None:
    store.debug.update(
        lambda state: state.choosing(replace(state.selection, layer=layer_of(state, layer), step=None))
    )


@action
def next_layer(store: SessionStore, direction: object) -> None:
    scene = store.gather()
    select_layer(store, neighbour(range(scene.network.depth + 1), scene.layer, direction))


@action
def select_step(store: SessionStore, index: object) -> None:
    """Show what a transformer makes. A second click puts the legend back."""

    def change(state: SessionState) -> SessionState:
        chosen = whole_number(index, "the step", 0, state.snapshot.trace.problem.network.depth - 1)
        old = state.selection
        return state.choosing(replace(old, layer=chosen + 1, step=None if old.step == chosen else chosen))

    store.debug.update(change)


@action
def toggle_block(store: SessionStore, step: object = None) -> None:
    """Open or fold the block of a step, by default of one beside the layer in focus."""
    layer = store.gather().layer if step is None else layer_of(store.debug.state, step)

    def change(state: SessionState) -> SessionState:
        block, old = state.names.block_of(layer) or state.names.block_of(layer - 1), state.selection
        return state.choosing(replace(old, opened=old.opened ^ {block})) if block else state

    store.debug.update(change)


@action
def select_neuron(store: SessionStore, layer: object, position: object) -> None:
    def change(state: SessionState) -> SessionState:
        neuron, old = neuron_of(state, layer, position), state.selection
        axes = {k: axes for k, axes in old.axes.items() if k != neuron.layer or neuron.position in axes.picks}
        return state.choosing(replace(old, neuron=neuron, layer=None, step=None, axes=axes))

    store.debug.update(change)


@action
def next_candidate(store: SessionStore, direction: object) -> None:
    scene = store.gather()
    if listed := [candidate.fix.neurons[0] for candidate in scene.listed + scene.listed_elsewhere]:
        select_neuron(
            store,
            *neighbour(listed, scene.fix.neurons[0] if scene.fix and scene.fix.neurons else None, direction),
        )


@action
def select_cell(store: SessionStore, layer: object, across: object, down: object) -> None:
    """A click on a layer's map, at shares of its width and height."""
    state = store.debug.state
    cells, _ = arrange(
        state.names, checked := layer_of(state, layer), state.snapshot.trace.problem.network.size(checked)
    )
    row, column = (
        int(min(max(real_number(share, "the place") * size, 0), size - 1))
        for share, size in zip((down, across), cells.shape, strict=True)
    )
    if cells[row, column] >= 0:
        select_neuron(store, layer, int(cells[row, column]))


def _use_axes(store: SessionStore, axes: Axes) -> None:
    def change(state: SessionState) -> SessionState:
        old = state.selection
        return state.choosing(replace(old, layer=axes.layer, axes=old.axes | {axes.layer: axes}))

    store.debug.update(change)


@action
def choose_axes(store: SessionStore, kind: object) -> None:
    scene = store.gather()
    for (layer, offered), axes in scene.suggestions.items():
        if layer == scene.layer and offered == kind:
            _use_axes(store, axes)


@action
def pick_axis(store: SessionStore, axis: object, pick: object) -> None:
    scene = store.gather()
    if (axes := scene.axes) is None or len(axes.picks) < 2:
        return
    conditions = scene.problem.property.regions[scene.sub.region].conditions
    size = len(inequalities(conditions)) if axes.kind is Kind.MARGINS else scene.network.size(axes.layer)
    index, picks = whole_number(axis, "the axis", 0, 1), list(axes.picks)
    picks[index] = whole_number(pick, "the axis's number", 0, size - 1)
    if picks[0] == picks[1]:  # The other axis has it: they change places.
        picks[1 - index] = axes.picks[index]
    _use_axes(store, replace(axes, picks=tuple(picks)))


@action
def unfold(store: SessionStore, *row: object) -> None:
    key = tuple(whole_number(part, "the row", OTHER_LAYERS, 2**31) for part in row[:2])
    store.debug.update(
        lambda state: state.choosing(replace(state.selection, unfolded=state.selection.unfolded ^ {key}))
    )


@action
def show_detail(store: SessionStore, name: object) -> None:
    chosen = next((detail for detail in Detail if detail == name), None)
    store.debug.update(lambda state: state.choosing(replace(state.selection, detail=chosen)))


@action
def toggle_intervals(store: SessionStore) -> None:
    store.debug.update(
        lambda state: state.choosing(replace(state.selection, intervals=not state.selection.intervals))
    )


@action
def compare_domains(store: SessionStore) -> None:
    if store.guided:
        return
    store.debug.update(
        lambda state: state.choosing(replace(state.selection, comparing=not state.selection.comparing))
    )
