"""Requests that find one's way around a large trace."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import TypeVar

from ...engine.diagnosis.projection.partition import partition
from ...engine.errors import InputError
from ...engine.graph.network import Neuron
from ...engine.proofs.tree import NONE
from ...engine.traces.routes import Route, write_route
from ...views.overview.choices import Colouring, Overview, Panel, tops
from ...views.overview.icicle import laid_out
from ...views.overview.input_space import mappable, plane_of
from ...views.tree import ancestry, rows
from ..fields import form_fields, real_number, whole_number
from ..page.exploring import panels
from ..page.places import Bookmarking, FixesOf, Places
from ..tab import Tab
from ..workbench.bookmarks import with_bookmark, without_detached
from ..workbench.view import View
from .registry import request
from .selecting import layer_of, neighbour, neuron_of, node_of, select_node

Choice = TypeVar("Choice", bound=StrEnum)


def _choice(kind: type[Choice], name: object) -> Choice:
    try:
        return kind(str(name))
    except ValueError:
        raise InputError(f"{str(name)[:40]!r} is not one of {', '.join(kind)}") from None


def _shares(across: object, down: object) -> tuple[float, float]:
    x, y = (min(max(real_number(share, "the place"), 0), 1 - 1e-9) for share in (across, down))
    return x, y


def _choose(tab: Tab, change: Callable[[Overview], Overview]) -> None:
    tab.bench.update(
        lambda view: view.choosing(replace(view.selection, overview=change(view.selection.overview)))
    )


@request
def show_panel(tab: Tab, name: object) -> None:
    _choose(tab, lambda old: replace(old, panel=_choice(Panel, name)))


@request
def next_panel(tab: Tab) -> None:
    show_panel(tab, neighbour(panels(tab.scene()), tab.bench.view.selection.overview.panel, 1))


@request
def colour_by(tab: Tab, name: object) -> None:
    _choose(tab, lambda old: replace(old, colouring=_choice(Colouring, name)))


@request
def zoom(tab: Tab, way: object) -> None:
    view = tab.bench.view
    most = len(tops(view.snapshot, view.selection.node)) - 1
    levels = {"in": most, "out": max(min(view.selection.overview.zoom, most) - 1, 0)}
    _choose(tab, lambda old: replace(old, zoom=levels.get(str(way), 0)))


@request
def map_input(tab: Tab, axis: object, position: object) -> None:
    view = tab.bench.view
    index, chosen = whole_number(axis, "the axis", 0, 1), neuron_of(view, 0, position)
    plane, region = (
        plane_of(view.snapshot, view.selection.node, view.selection.overview),
        ancestry(view.snapshot, view.selection.node)[0],
    )
    if plane is None or chosen.position not in mappable(view.snapshot.trace.problem, region):
        raise InputError(f"{view.names.neuron(chosen)} cannot be mapped in this input box")
    inputs = list(plane.inputs[::-1] if plane.inputs[1 - index] == chosen.position else plane.inputs)
    inputs[index] = chosen.position
    _choose(tab, lambda old: replace(old, inputs=(inputs[0], inputs[1])))


@request
def select_in_icicle(tab: Tab, across: object, down: object) -> None:
    view, (x, y) = tab.bench.view, _shares(across, down)
    cells = laid_out(view.snapshot, view.selection.node, view.selection.overview, tab.graph_size).cells
    if (node := int(cells[int(y * cells.shape[0]), int(x * cells.shape[1])])) != NONE:
        select_node(tab, node)


@request
def select_in_map(tab: Tab, in_slice: object, across: object, down: object) -> None:
    """Of the leaves at that place, the one with the worst bound."""
    view, (x, y) = tab.bench.view, _shares(across, down)
    if plane := plane_of(view.snapshot, view.selection.node, view.selection.overview):
        leaves = view.snapshot.derive(partition, *plane).leaves_at((x, 1 - y), bool(in_slice))
        select_node(tab, int(leaves[view.snapshot.bounds[leaves].argmin()]))


@request
def fold(tab: Tab, node: object = None) -> None:
    """Fold or unfold a node, by default the selected one. If that hides the selection, it takes its place."""

    def change(view: View) -> View:
        snapshot, old = view.snapshot, view.selection
        chosen = old.node if node is None else node_of(view, node)
        if not snapshot.children(chosen):
            return view
        folding = any(row.node == chosen and not row.folded for row in rows(snapshot, old.node, old.folds))
        view = view.choosing(replace(old, folds=old.folds.setting(chosen, folding)))
        return view.at(chosen) if folding and chosen in ancestry(snapshot, old.node) else view

    tab.bench.update(change)


@request
def next_sibling(tab: Tab, direction: object) -> None:
    snapshot, node = tab.bench.view.snapshot, tab.bench.view.selection.node
    parent = snapshot.trace.parent(node)
    siblings = range(snapshot.trace.roots) if parent is None else snapshot.children(parent)
    select_node(tab, neighbour(siblings, node, direction))


def _destination(view: View, place: object) -> int | str:
    """A node, or why there is none."""
    snapshot, node = view.snapshot, view.selection.node
    match place:
        case "parent":
            return ancestry(snapshot, node)[-2:][0]
        case "branch":
            return min(
                snapshot.children(node), key=lambda child: snapshot.subtree_bounds[child], default=node
            )
        case "worst":
            return snapshot.open_nodes[0] if snapshot.open_nodes else "No sub-problem is open."
        case "deepest":
            return int(snapshot.tree_index.depth.argmax())
        case "counterexample":
            return snapshot.refutation.node if snapshot.refutation else "No counterexample has been found."
    raise InputError(f"there is no place called {str(place)[:40]!r}")


@request
def jump(tab: Tab, place: object) -> None:
    found = _destination(tab.bench.view, place)
    if isinstance(found, str):
        tab.bench.tell(found)
    else:
        go_to(tab, found)


@request
def go_to(tab: Tab, node: object) -> None:
    select_node(tab, node)
    tab.dialog = None


@request
def go_to_number(tab: Tab, form: object) -> None:
    go_to(tab, form_fields(form).get("node"))


@request
def show_places(tab: Tab) -> None:
    fix = tab.scene().fix
    tab.dialog = Places(
        fix.neurons[0] if fix and fix.neurons else Neuron(0, 0), tab.bench.view.moment.detached
    )


@request
def offer_layer(tab: Tab, layer: object) -> None:
    tab.dialog = Places(Neuron(layer_of(tab.bench.view, layer), 0), tab.bench.view.moment.detached)


@request
def show_fixes(tab: Tab, layer: object, position: object, page: object) -> None:
    tab.dialog = FixesOf(neuron_of(tab.bench.view, layer, position), whole_number(page, "the page", 0, 2**31))


@request
def show_fixes_number(tab: Tab, form: object) -> None:
    fields = form_fields(form)
    show_fixes(tab, fields.get("layer"), fields.get("position"), 0)


@request
def show_bookmark(tab: Tab) -> None:
    tab.dialog = Bookmarking(tab.bench.view.selection.node)


def _mark(tab: Tab, node: object, note: str | None) -> None:
    tab.bench.update(lambda view: replace(view, moment=with_bookmark(view.moment, node_of(view, node), note)))
    tab.dialog = None


@request
def bookmark(tab: Tab, node: object, form: object) -> None:
    _mark(tab, node, form_fields(form).get("note", "").strip().encode("utf-8", "replace").decode("utf-8"))


@request
def remove_bookmark(tab: Tab, node: object) -> None:
    _mark(tab, node, None)


def _detached(tab: Tab, text: object) -> Route:
    for route in tab.bench.view.moment.detached:
        if write_route(route) == text:
            return route
    raise InputError("that bookmark is no longer kept")


@request
def remake_detached(tab: Tab, route: object) -> None:
    tab.bench.remake(_detached(tab, route))
    tab.dialog = None


@request
def remove_detached(tab: Tab, route: object) -> None:
    found = _detached(tab, route)
    tab.bench.update(lambda view: replace(view, moment=without_detached(view.moment, found)))
    show_places(tab)
