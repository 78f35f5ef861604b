"""Actions that find one's way around a large trace."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from typing import TypeVar

from ....engine.diagnosis.projection.partition import partition
from ....engine.errors import InputError
from ....engine.graph.network import Neuron
from ....engine.proofs.tree import NONE
from ....engine.traces.routes import Route, write_route
from ....views.debug.overview.choices import Colouring, Overview, Panel, tops
from ....views.debug.overview.icicle import laid_out
from ....views.debug.overview.input_space import mappable, plane_of
from ....views.debug.tree import ancestry, rows
from ...session.actions import action
from ...session.bookmarks import with_bookmark, without_detached
from ...session.fields import form_fields, real_number, whole_number
from ...session.state import SessionState
from ...session.store import SessionStore
from .graph_card import panels
from .places import Bookmarking, FixesOf, Places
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


def _choose(store: SessionStore, change: Callable[[Overview], Overview]) -> None:
    store.debug.update(
        lambda state: state.choosing(replace(state.selection, overview=change(state.selection.overview)))
    )


@action
def resize(store: SessionStore, width: object, height: object) -> None:
    across, down = whole_number(width, "the width", 0, 10**5), whole_number(height, "the height", 0, 10**5)
    store.room_for("graph", (across, max(down, 200)))


@action
def show_panel(store: SessionStore, name: object) -> None:
    _choose(store, lambda old: replace(old, panel=_choice(Panel, name)))


@action
def next_panel(store: SessionStore) -> None:
    show_panel(store, neighbour(panels(store.gather()), store.debug.state.selection.overview.panel, 1))


@action
def colour_by(store: SessionStore, name: object) -> None:
    _choose(store, lambda old: replace(old, colouring=_choice(Colouring, name)))


@action
def zoom(store: SessionStore, way: object) -> None:
    state = store.debug.state
    most = len(tops(state.snapshot, state.selection.node)) - 1
    levels = {"in": most, "out": max(min(state.selection.overview.zoom, most) - 1, 0)}
    _choose(store, lambda old: replace(old, zoom=levels.get(str(way), 0)))


@action
def map_input(store: SessionStore, axis: object, position: object) -> None:
    state = store.debug.state
    index, chosen = whole_number(axis, "the axis", 0, 1), neuron_of(state, 0, position)
    plane, region = (
        plane_of(state.snapshot, state.selection.node, state.selection.overview),
        ancestry(state.snapshot, state.selection.node)[0],
    )
    if plane is None or chosen.position not in mappable(state.snapshot.trace.problem, region):
        raise InputError(f"{state.names.neuron(chosen)} cannot be mapped in this input box")
    inputs = list(plane.inputs[::-1] if plane.inputs[1 - index] == chosen.position else plane.inputs)
    inputs[index] = chosen.position
    _choose(store, lambda old: replace(old, inputs=(inputs[0], inputs[1])))


@action
def select_in_icicle(store: SessionStore, across: object, down: object) -> None:
    state, (x, y) = store.debug.state, _shares(across, down)
    cells = laid_out(
        state.snapshot, state.selection.node, state.selection.overview, store.room_for("graph")
    ).cells
    if (node := int(cells[int(y * cells.shape[0]), int(x * cells.shape[1])])) != NONE:
        select_node(store, node)


@action
def select_in_map(store: SessionStore, in_slice: object, across: object, down: object) -> None:
    """Of the leaves at that place, the one with the worst bound."""
    state, (x, y) = store.debug.state, _shares(across, down)
    if plane := plane_of(state.snapshot, state.selection.node, state.selection.overview):
        leaves = state.snapshot.derive(partition, *plane).leaves_at((x, 1 - y), bool(in_slice))
        select_node(store, int(leaves[state.snapshot.bounds[leaves].argmin()]))


@action
def fold(store: SessionStore, node: object = None) -> None:
    """Fold or unfold a node, by default the selected one. If that hides the selection, it takes its place."""

    def change(state: SessionState) -> SessionState:
        snapshot, old = state.snapshot, state.selection
        chosen = old.node if node is None else node_of(state, node)
        if not snapshot.children(chosen):
            return state
        folding = any(row.node == chosen and not row.folded for row in rows(snapshot, old.node, old.folds))
        state = state.choosing(replace(old, folds=old.folds.setting(chosen, folding)))
        return state.at(chosen) if folding and chosen in ancestry(snapshot, old.node) else state

    store.debug.update(change)


@action
def next_sibling(store: SessionStore, direction: object) -> None:
    snapshot, node = store.debug.state.snapshot, store.debug.state.selection.node
    parent = snapshot.trace.parent(node)
    siblings = range(snapshot.trace.roots) if parent is None else snapshot.children(parent)
    select_node(store, neighbour(siblings, node, direction))


def _destination(state: SessionState, place: object) -> int | str:
    """A node, or why there is none."""
    snapshot, node = state.snapshot, state.selection.node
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


@action
def jump(store: SessionStore, place: object) -> None:
    found = _destination(store.debug.state, place)
    if isinstance(found, str):
        store.debug.tell(found)
    else:
        go_to(store, found)


@action
def go_to(store: SessionStore, node: object) -> None:
    select_node(store, node)
    store.dialog = None


@action
def go_to_number(store: SessionStore, form: object) -> None:
    go_to(store, form_fields(form).get("node"))


@action
def show_places(store: SessionStore) -> None:
    fix = store.gather().fix
    store.dialog = Places(
        fix.neurons[0] if fix and fix.neurons else Neuron(0, 0), store.debug.state.moment.detached
    )


@action
def offer_layer(store: SessionStore, layer: object) -> None:
    store.dialog = Places(Neuron(layer_of(store.debug.state, layer), 0), store.debug.state.moment.detached)


@action
def show_fixes(store: SessionStore, layer: object, position: object, page: object) -> None:
    store.dialog = FixesOf(
        neuron_of(store.debug.state, layer, position), whole_number(page, "the page", 0, 2**31)
    )


@action
def show_fixes_number(store: SessionStore, form: object) -> None:
    fields = form_fields(form)
    show_fixes(store, fields.get("layer"), fields.get("position"), 0)


@action
def show_bookmark(store: SessionStore) -> None:
    store.dialog = Bookmarking(store.debug.state.selection.node)


def _mark(store: SessionStore, node: object, note: str | None) -> None:
    store.debug.update(
        lambda state: replace(state, moment=with_bookmark(state.moment, node_of(state, node), note))
    )
    store.dialog = None


@action
def bookmark(store: SessionStore, node: object, form: object) -> None:
    _mark(store, node, form_fields(form).get("note", "").strip().encode("utf-8", "replace").decode("utf-8"))


@action
def remove_bookmark(store: SessionStore, node: object) -> None:
    _mark(store, node, None)


def _detached(store: SessionStore, text: object) -> Route:
    for route in store.debug.state.moment.detached:
        if write_route(route) == text:
            return route
    raise InputError("that bookmark is no longer kept")


@action
def remake_detached(store: SessionStore, route: object) -> None:
    store.debug.remake(_detached(store, route))
    store.dialog = None


@action
def remove_detached(store: SessionStore, route: object) -> None:
    found = _detached(store, route)
    store.debug.update(lambda state: replace(state, moment=without_detached(state.moment, found)))
    show_places(store)
