"""The panel beside the large projection: an activation, a layer's map, the input or the counterexample."""

import htpy as h

from ....engine.diagnosis.projection.product import ProductPicture
from ....engine.diagnosis.unbounded import unbounded_at
from ....views.debug.activation import activation, activation_words
from ....views.debug.inputs import counterexample, input_box
from ....views.debug.models.focus import Focus
from ....views.debug.models.node import BoundedNode
from ....views.debug.models.pictures import Pictures
from ....views.debug.neuron_map import neuron_map
from ....views.debug.product import product, product_words
from ....views.debug.unbounded import unbounded_words
from ....views.drawing import Drawing
from ....views.markup import heading, note, on_click
from ....views.names import Names, abstraction
from ...session.state import Detail


def _offered(scene: Focus) -> dict[Detail, str]:
    offered = {}
    if layers := scene.network.activations:
        kind = layers[scene.neuron.layer if scene.neuron else next(iter(layers))].name
        offered = {Detail.ACTIVATION: kind, Detail.MAP: "Map"}
    return offered | ({Detail.COUNTEREXAMPLE: "Input"} if scene.counterexample else {Detail.INPUT: "Input"})


def detail_shown(scene: Focus, chosen: Detail | None) -> Detail:
    offered = list(_offered(scene))
    if chosen in offered:
        return chosen
    about_inputs = scene.counterexample or scene.names.image or (scene.fix and scene.fix.kind == "bisect")
    return offered[-1] if (scene.layer == 0 and about_inputs) or scene.empty or chosen else offered[0]


def detail_heading(scene: Focus, shown: Detail) -> h.Node:
    names, neuron = scene.names, scene.neuron
    title = "The counterexample" if shown is Detail.COUNTEREXAMPLE else "The input box"
    if shown is Detail.ACTIVATION:
        title = f"The {names.step(neuron.layer)} on {names.neuron(neuron)}" if neuron else "The activation"
    elif shown is Detail.MAP:
        title = f"The neurons of {abstraction(neuron.layer)}" if neuron else "The neurons"
    tabs = [
        h.button(on_click("show_detail", detail.value), aria_pressed=str(detail is shown).lower())[text]
        for detail, text in _offered(scene).items()
    ]
    return heading(title, h.span(".tabs")[tabs] if len(tabs) > 1 else None)


def activation_plot(scene: Pictures) -> Drawing | None:
    picture = scene.neuron_picture
    if isinstance(picture, ProductPicture):
        return product(scene, picture)
    return activation(scene, picture) if picture else None


def _caption(scene: Pictures) -> str | None:
    picture = scene.neuron_picture
    if scene.state and scene.neuron and (found := unbounded_at(scene.state, scene.neuron)):
        return unbounded_words(scene, found)
    if isinstance(picture, ProductPicture):
        return product_words(scene, picture)
    if picture is None or scene.neuron is None:
        return None
    return (
        " ".join(filter(None, (_part_of(scene.names, scene.neuron.layer), activation_words(picture)))) or None
    )


def _part_of(names: Names, layer: int) -> str | None:
    """For an activation that the user would not find in the network's file."""
    if names.of_property(layer):
        return "It computes a term of the property, and is not in the network."
    return None if names.kind(layer) == names.step(layer) else f"It is one step of the {names.kind(layer)}."


def detail(scene: Pictures, shown: Detail) -> h.Node:
    """For the activation, which has a plot of its own, at most a caption."""
    if shown is Detail.ACTIVATION:
        return h.p(".note.caption")[words] if (words := _caption(scene)) else None
    subject = scene.names.subject
    if subject and not subject.pictorial and shown in (Detail.INPUT, Detail.COUNTEREXAMPLE):
        words = "The inputs are the enclosure's symbols, from −1 to 1. The state variables come first."
        return [note(words), _detail(scene, shown)]
    return _detail(scene, shown)


def _detail(scene: Focus, shown: Detail) -> h.Node:
    if shown is Detail.MAP and scene.neuron:
        return neuron_map(scene, scene.neuron.layer)
    if shown is Detail.COUNTEREXAMPLE and scene.counterexample:
        return counterexample(scene, scene.counterexample)
    return input_box(scene) if shown is Detail.INPUT else None


def nothing_drawn(scene: BoundedNode) -> str:
    return "This branch is empty, so there is nothing to draw." if scene.empty else "Nothing can be drawn."
