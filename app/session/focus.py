"""Where a scene looks when a person has not said: which layer, which neuron and which axes."""

import numpy as np

from ...engine.diagnosis.projection.axes import Axes, Kind
from ...engine.domains.abstractions import Abstractions
from ...engine.domains.bounds import Bound, blame
from ...engine.graph.network import Neuron
from ...views.debug.scene import Scene
from .state import Selection


def layer_in_focus(scene: Scene, selection: Selection) -> int:
    """The selected layer, or else that of the selected neuron, of the next fix or of the last one."""
    trace = scene.snapshot.trace
    if selection.layer is not None:
        return selection.layer
    if selection.neuron:
        return selection.neuron.layer
    if scene.counterexample:
        return 0
    if found := scene.unbounded:
        return found.neuron.layer
    if scene.hidden and not scene.fix and scene.diagnosis and scene.diagnosis.root_cause is not None:
        return scene.diagnosis.root_cause + 1
    fix = scene.fix or (scene.decision.fix if scene.decision else None)
    if fix is None and scene.node >= trace.roots:
        fix = trace.decision(trace.made_by[scene.node]).fix
    return fix.neurons[0].layer if fix and fix.neurons else scene.network.depth


def _in_play(scene: Scene) -> list[Neuron]:
    """The neurons of the fix in focus, and then those of the last fixes that led here."""
    coming = scene.fix.neurons if scene.fix else ()
    return [*coming, *(side.neuron for side in scene.sub.splits[-1:] + scene.sub.cuts[-1:])]


def neuron_in_focus(scene: Scene, selection: Selection, state: Abstractions, bound: Bound) -> Neuron | None:
    """The neuron whose activation is shown: one in play near the layer, or else the most blamed there.

    While hints are hidden it is the first that is undecided.
    """
    layers = list(state.relaxations)
    if selection.layer is not None or scene.layer in layers or scene.layer - 1 in layers:
        layers = sorted(layers, key=lambda layer: abs(layer + 0.25 - scene.layer))[:1]
    choosing = scene.hidden and scene.fixable and scene.fix is None
    found = scene.unbounded
    for neuron in (selection.neuron, found.neuron if found else None, *([] if choosing else _in_play(scene))):
        if neuron and neuron.layer in layers:
            return neuron
    if scene.hidden and layers:
        layer = next((layer for layer in layers if len(state.relaxations[layer].relaxed)), layers[0])
        return Neuron(layer, _plain_order(scene, layer)[0])
    shares = {layer: np.nan_to_num(blame(state, bound, layer)) for layer in layers}
    worst = max(shares, key=lambda layer: shares[layer].max(), default=None)
    return None if worst is None else Neuron(worst, int(shares[worst].argmax()))


def _plain_order(scene: Scene, layer: int) -> tuple[int, ...]:
    """The first two that are undecided, or that such neurons feed, or of the inputs that vary."""
    first: list[int] = []
    if state := scene.state:
        if layer in state.relaxations:
            first = state.relaxations[layer].relaxed[:2].tolist()
        elif layer - 1 in state.relaxations:
            first = state.relaxations[layer - 1].noisy[:2].tolist()
        elif not layer:
            first = state.free[:2].tolist()
    return tuple(dict.fromkeys([*first, 0, 1]))[:2]


def usual_axes(scene: Scene, layer: int) -> Axes:
    """A layer's suggested neurons, or at wide outputs its margins."""
    neurons = scene.suggestions[layer, Kind.NEURONS]
    if scene.hidden and scene.network.size(layer) > 2 and layer < scene.network.depth:
        neurons = Axes(layer, Kind.NEURONS, _plain_order(scene, layer))
    return scene.suggestions.get((layer, Kind.MARGINS), neurons) if scene.network.size(layer) > 2 else neurons


def axes_in_focus(scene: Scene, selection: Selection) -> Axes:
    """The usual axes give way to the neurons in play, so that their cuts can be seen."""
    layer, axes = scene.layer, usual_axes(scene, scene.layer)
    factors = scene.term is not None and scene.term.factor.layer == layer
    no_choice = scene.network.size(layer) <= (1 if factors else 2)  # Two factors still have an order.
    if layer in selection.axes or axes.kind is not Kind.NEURONS or no_choice:
        return selection.axes.get(layer, axes)
    shown = [scene.neuron.position] if scene.neuron and layer - scene.neuron.layer in (0, 1) else []
    if term := scene.term:
        shown = [each.position for each in (term.factor, term.partner, term.result) if each.layer == layer]
    cut = [neuron.position for neuron in _in_play(scene) if neuron.layer == layer]
    first, second, *_ = dict.fromkeys([*shown, *cut, *axes.picks])
    return Axes(layer, Kind.NEURONS, (first, second))
