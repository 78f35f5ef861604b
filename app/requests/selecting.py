"""Requests that change the selection."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ...engine.diagnosis.projection.axes import Axes, Kind, inequalities
from ...engine.graph.network import Neuron
from ...views.neuron_map import arrange
from ...views.tree import rows
from ..fields import real_number, whole_number
from ..tab import Tab
from ..workbench.view import Detail, View
from .registry import request

T = TypeVar("T")


def node_of(view: View, node: object) -> int:
    return whole_number(node, "the sub-problem", 0, view.snapshot.size - 1)


def layer_of(view: View, layer: object) -> int:
    return whole_number(layer, "the layer", 0, view.snapshot.trace.problem.network.depth)


def neuron_of(view: View, layer: object, position: object) -> Neuron:
    size = view.snapshot.trace.problem.network.size(checked := layer_of(view, layer))
    return Neuron(checked, whole_number(position, "the neuron's number", 0, size - 1))


def neighbour(options: Sequence[T], current: T | None, direction: object) -> T:
    shift = whole_number(direction, "the direction", -1, 1)
    return options[(options.index(current) + shift) % len(options)] if current in options else options[0]


@request
def select_node(tab: Tab, node: object) -> None:
    tab.bench.update(lambda view: view.at(node_of(view, node)))


@request
def next_node(tab: Tab, direction: object) -> None:
    view = tab.bench.view
    listed = [row.node for row in rows(view.snapshot, view.selection.node, view.selection.folds)]
    select_node(tab, neighbour(listed, view.selection.node, direction))


@request
def select_condition(tab: Tab, node: object, condition: object) -> None:
    def change(view: View) -> View:
        view = view.at(node_of(view, node))
        last = len(view.snapshot.trace.outcome(view.selection.node).bounds) - 1
        return view.choosing(
            replace(view.selection, condition=whole_number(condition, "the condition", 0, last))
        )

    tab.bench.update(change)


@request
def next_condition(tab: Tab, direction: object) -> None:
    scene = tab.scene()
    order = sorted(range(len(scene.outcome.bounds)), key=scene.outcome.bounds.__getitem__)
    select_condition(tab, scene.node, neighbour(order, scene.condition, direction))


@request
def select_layer(tab: Tab, layer: object) -> None:
    tab.bench.update(
        lambda view: view.choosing(replace(view.selection, layer=layer_of(view, layer), step=None))
    )


@request
def next_layer(tab: Tab, direction: object) -> None:
    scene = tab.scene()
    select_layer(tab, neighbour(range(scene.network.depth + 1), scene.layer, direction))


@request
def select_step(tab: Tab, index: object) -> None:
    """Show what a transformer makes. A second click puts the legend back."""

    def change(view: View) -> View:
        chosen = whole_number(index, "the step", 0, view.snapshot.trace.problem.network.depth - 1)
        old = view.selection
        return view.choosing(replace(old, layer=chosen + 1, step=None if old.step == chosen else chosen))

    tab.bench.update(change)


@request
def select_neuron(tab: Tab, layer: object, position: object) -> None:
    def change(view: View) -> View:
        neuron, old = neuron_of(view, layer, position), view.selection
        axes = {k: axes for k, axes in old.axes.items() if k != neuron.layer or neuron.position in axes.picks}
        return view.choosing(replace(old, neuron=neuron, layer=None, step=None, axes=axes))

    tab.bench.update(change)


@request
def next_candidate(tab: Tab, direction: object) -> None:
    scene = tab.scene()
    if listed := [candidate.fix.neurons[0] for candidate in scene.listed + scene.listed_elsewhere]:
        select_neuron(
            tab,
            *neighbour(listed, scene.fix.neurons[0] if scene.fix and scene.fix.neurons else None, direction),
        )


@request
def select_cell(tab: Tab, layer: object, across: object, down: object) -> None:
    """A click on a layer's map, at shares of its width and height."""
    view = tab.bench.view
    cells, _ = arrange(
        view.names, checked := layer_of(view, layer), view.snapshot.trace.problem.network.size(checked)
    )
    row, column = (
        int(min(max(real_number(share, "the place") * size, 0), size - 1))
        for share, size in zip((down, across), cells.shape, strict=True)
    )
    if cells[row, column] >= 0:
        select_neuron(tab, layer, int(cells[row, column]))


def _use_axes(tab: Tab, axes: Axes) -> None:
    def change(view: View) -> View:
        old = view.selection
        return view.choosing(replace(old, layer=axes.layer, axes=old.axes | {axes.layer: axes}))

    tab.bench.update(change)


@request
def choose_axes(tab: Tab, kind: object) -> None:
    scene = tab.scene()
    for (layer, offered), axes in scene.suggestions.items():
        if layer == scene.layer and offered == kind:
            _use_axes(tab, axes)


@request
def pick_axis(tab: Tab, axis: object, pick: object) -> None:
    scene = tab.scene()
    if (axes := scene.axes) is None or len(axes.picks) < 2:
        return
    conditions = scene.problem.property.regions[scene.sub.region].conditions
    size = len(inequalities(conditions)) if axes.kind is Kind.MARGINS else scene.network.size(axes.layer)
    index, picks = whole_number(axis, "the axis", 0, 1), list(axes.picks)
    picks[index] = whole_number(pick, "the axis's number", 0, size - 1)
    if picks[0] == picks[1]:  # The other axis has it: they change places.
        picks[1 - index] = axes.picks[index]
    _use_axes(tab, replace(axes, picks=tuple(picks)))


@request
def unfold(tab: Tab, *row: object) -> None:
    key = tuple(whole_number(part, "the row", 0, 2**31) for part in row[:2])
    tab.bench.update(
        lambda view: view.choosing(replace(view.selection, unfolded=view.selection.unfolded ^ {key}))
    )


@request
def show_detail(tab: Tab, name: object) -> None:
    chosen = next((detail for detail in Detail if detail == name), None)
    tab.bench.update(lambda view: view.choosing(replace(view.selection, detail=chosen)))


@request
def toggle_intervals(tab: Tab) -> None:
    tab.bench.update(
        lambda view: view.choosing(replace(view.selection, intervals=not view.selection.intervals))
    )


@request
def compare_domains(tab: Tab) -> None:
    if tab.learning.guide:
        return
    tab.bench.update(
        lambda view: view.choosing(replace(view.selection, comparing=not view.selection.comparing))
    )
