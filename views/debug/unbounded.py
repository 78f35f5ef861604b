"""A neuron that has no linear bounds, in a sentence."""

from ...engine.diagnosis.unbounded import Cause, Unbounded
from ..numbers import brief, span
from .models.node import SelectedNode


def unbounded_words(scene: SelectedNode, found: Unbounded) -> str:
    layer, name = found.neuron.layer, scene.names.neuron(found.neuron)
    if found.cause is Cause.INHERITED:
        return f"{name} has no finite range, as an earlier step has no bound."
    function, floor = scene.names.step_in_block(layer), scene.network.activations[layer].floor
    reason = {
        Cause.DOMAIN: f"reaches below {brief(floor)}, where the {function} has no value",
        Cause.POLE: f"reaches 0, where the {function} is infinite",
        Cause.OVERFLOW: f"makes the {function} overflow",
    }
    where = f"The range of {name}, {span(found.lower, found.upper)}"
    return f"{where}, {reason[found.cause]}. So no two lines hold it."
