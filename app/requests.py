"""What the page can ask of its tab. Arguments come from a browser, so each is checked before it is used."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from ..engine.debugging.trace import Trace
from ..engine.errors import InputError
from ..engine.model.network import Neuron
from ..engine.projection.axes import Axes, Kind, inequalities
from ..sample_models.catalogue import find_sample
from ..views.neuron_map import arrange
from ..views.tree import rows
from .fields import form_fields, real_number, whole_number
from .page.dialogs import Picker, Samples, WholeProperty
from .tab import Tab
from .workbench.history import Moment, SampleChoice
from .workbench.view import Detail, View

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., None])

_HANDLERS: dict[str, Callable[..., None]] = {}


def request(handler: Handler) -> Handler:
    _HANDLERS[handler.__name__] = handler
    return handler


def handle(tab: Tab, name: str, arguments: Sequence[object]) -> None:
    """Carry out one request. A bad one leaves a message on the page and changes nothing."""
    try:
        try:
            inspect.signature(_HANDLERS[name]).bind(tab, *arguments)
        except (KeyError, TypeError):
            raise InputError(f"the request {name[:40]!r} is not understood; reload the page") from None
        _HANDLERS[name](tab, *arguments)
    except InputError as error:
        tab.bench.tell(str(error), error=True)


def _layer(view: View, layer: object) -> int:
    return whole_number(layer, "the layer", 0, view.stage.trace.problem.network.depth)


def _neuron(view: View, layer: object, position: object) -> Neuron:
    size = view.stage.trace.problem.network.size(checked := _layer(view, layer))
    return Neuron(checked, whole_number(position, "the neuron's number", 0, size - 1))


def _neighbour(options: Sequence[T], current: T | None, direction: object) -> T:
    shift = whole_number(direction, "the direction", -1, 1)
    return options[(options.index(current) + shift) % len(options)] if current in options else options[0]


# Moving through the trace.


@request
def step(tab: Tab) -> None:
    tab.bench.step()


@request
def back(tab: Tab) -> None:
    tab.bench.back()


@request
def scrub(tab: Tab, cursor: object) -> None:
    tab.bench.scrub(
        tab.bench.view.moment.length if cursor == "end" else whole_number(cursor, "the fix", 0, 2**31)
    )


@request
def run(tab: Tab) -> None:
    tab.bench.run()


@request
def stop(tab: Tab) -> None:
    tab.bench.worker.stop()


@request
def run_or_stop(tab: Tab) -> None:
    (stop if tab.bench.worker.activity else run)(tab)


@request
def undo(tab: Tab) -> None:
    tab.bench.undo()


@request
def redo(tab: Tab) -> None:
    tab.bench.redo()


@request
def apply(tab: Tab) -> None:
    scene = tab.scene()
    made = scene.stage.decision_at(scene.node)
    if scene.fix and scene.fixable and not (made and made.fix == scene.fix):
        tab.bench.fix(scene.node, scene.condition, scene.fix)


@request
def set_strategy(tab: Tab, name: object) -> None:
    tab.bench.use(replace(tab.bench.view.tactic, strategy=str(name)))


@request
def set_k(tab: Tab, k: object) -> None:
    tab.bench.use(replace(tab.bench.view.tactic, k=whole_number(k, "k", 0, 99)))


@request
def set_beta(tab: Tab, beta: object) -> None:
    tab.bench.use(replace(tab.bench.view.tactic, beta=whole_number(beta, "β", 0, 99)))


# Selecting.


@request
def select_node(tab: Tab, node: object) -> None:
    tab.bench.update(lambda view: view.at(whole_number(node, "the sub-problem", 0, view.stage.size - 1)))


@request
def next_node(tab: Tab, direction: object) -> None:
    view = tab.bench.view
    listed = [row.node for row in rows(view.stage, view.selection.node)]
    select_node(tab, _neighbour(listed, view.selection.node, direction))


@request
def select_condition(tab: Tab, node: object, condition: object) -> None:
    def change(view: View) -> View:
        view = view.at(whole_number(node, "the sub-problem", 0, view.stage.size - 1))
        last = len(view.stage.trace.outcome(view.selection.node).bounds) - 1
        return view.choosing(
            replace(view.selection, condition=whole_number(condition, "the condition", 0, last))
        )

    tab.bench.update(change)


@request
def next_condition(tab: Tab, direction: object) -> None:
    scene = tab.scene()
    order = sorted(range(len(scene.outcome.bounds)), key=scene.outcome.bounds.__getitem__)
    select_condition(tab, scene.node, _neighbour(order, scene.condition, direction))


@request
def select_layer(tab: Tab, layer: object) -> None:
    tab.bench.update(
        lambda view: view.choosing(replace(view.selection, layer=_layer(view, layer), step=None))
    )


@request
def next_layer(tab: Tab, direction: object) -> None:
    scene = tab.scene()
    select_layer(tab, _neighbour(range(scene.network.depth + 1), scene.layer, direction))


@request
def select_step(tab: Tab, index: object) -> None:
    """Show what a transformer makes. A second click puts the legend back."""

    def change(view: View) -> View:
        chosen, old = (
            whole_number(index, "the step", 0, view.stage.trace.problem.network.depth - 1),
            view.selection,
        )
        return view.choosing(replace(old, layer=chosen + 1, step=None if old.step == chosen else chosen))

    tab.bench.update(change)


@request
def select_neuron(tab: Tab, layer: object, position: object) -> None:
    def change(view: View) -> View:
        neuron, old = _neuron(view, layer, position), view.selection
        axes = {k: axes for k, axes in old.axes.items() if k != neuron.layer or neuron.position in axes.picks}
        return view.choosing(replace(old, neuron=neuron, layer=None, step=None, axes=axes))

    tab.bench.update(change)


@request
def next_candidate(tab: Tab, direction: object) -> None:
    scene = tab.scene()
    if listed := [candidate.fix.neurons[0] for candidate in scene.listed + scene.listed_elsewhere]:
        select_neuron(tab, *_neighbour(listed, scene.fix.neurons[0] if scene.fix else None, direction))


@request
def select_cell(tab: Tab, layer: object, across: object, down: object) -> None:
    """A click on a layer's map, at shares of its width and height."""
    view = tab.bench.view
    cells, _ = arrange(
        view.names, checked := _layer(view, layer), view.stage.trace.problem.network.size(checked)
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


# Dialogs and the window.


@request
def resize(tab: Tab, width: object, height: object) -> None:
    tab.graph_size = (
        whole_number(width, "the width", 0, 10**5),
        max(whole_number(height, "the height", 0, 10**5), 200),
    )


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
    if (checked := _layer(view, layer)) == 0 or checked in view.stage.trace.problem.network.activations:
        tab.dialog = Picker(checked, whole_number(page, "the page", 0, 2**31))


@request
def pick_fix(tab: Tab, layer: object, position: object) -> None:
    view, state = tab.bench.view, tab.scene().state
    neuron = _neuron(view, layer, position)
    if state and not (state.undecided(neuron) if neuron.layer else neuron.position in state.free):
        reason = (
            "is not undecided here, so a split would gain nothing" if neuron.layer else "has only one value"
        )
        raise InputError(f"{view.names.neuron(neuron)} {reason}")
    select_neuron(tab, layer, position)
    tab.dialog = None


@request
def pick_fix_number(tab: Tab, layer: object, form: object) -> None:
    pick_fix(tab, layer, form_fields(form).get("position"))


@request
def show_samples(tab: Tab) -> None:
    tab.dialog = Samples(tab.bench.view.moment.sample)


@request
def open_sample(tab: Tab, name: object, form: object) -> None:
    sample, fields, search = find_sample(str(name)), form_fields(form), tab.bench.view.moment.trace.search
    digit = whole_number(fields["digit"], "the digit", 0, 9) if "digit" in fields else sample.digit
    radius = real_number(fields["radius"], "the radius") if "radius" in fields else sample.radius

    def load() -> Moment:
        trace = Trace(sample.problem(digit, radius), search)
        tab.dialog = None
        return Moment.at_end(trace, SampleChoice(sample.name, digit, radius))

    tab.bench.open(load)
