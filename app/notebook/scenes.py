"""The scene that the page would show of a node, worked out for a notebook."""

from dataclasses import replace

from ...engine.diagnosis.projection.axes import Axes, Kind
from ...engine.errors import InputError
from ...engine.search.inspection import index
from ...views.debug.models.focus import Focus
from ...views.debug.scene import Scene
from ...views.names import abstraction
from ..export.sheets import worked_out
from ..session.state import Selection, SessionState
from .sources import Source, opening


def node_scene(source: Source, node: int, condition: int | None) -> Scene:
    return worked_out(_view(source, node, condition))


def layer_scene(
    source: Source,
    node: int,
    layer: int,
    neurons: tuple[int, int] | None,
    condition: int | None,
    domains: bool,
) -> Scene:
    """With that layer as its large picture, on the two neurons or else on the page's choice of axes."""
    state = _view(source, node, condition)
    network = state.snapshot.trace.problem.network
    layer, axes = index("the layer", layer, network.depth + 1), {}
    if neurons is not None:
        picks = tuple(index("the neuron", position, network.size(layer)) for position in neurons)
        if len(picks) != 2:
            raise InputError(f"the neurons are {neurons!r}: expected two")
        axes[layer] = Axes(layer, Kind.NEURONS, picks)
    return worked_out(state.choosing(replace(state.selection, layer=layer, axes=axes, comparing=domains)))


def layer_title(scene: Focus) -> str:
    return f"{abstraction(scene.layer)}, {scene.names.place(scene.layer)}"


def _view(source: Source, node: int, condition: int | None) -> SessionState:
    state = SessionState.of(*opening(source))
    node = index("the node", node, state.snapshot.size)
    if condition is not None:
        condition = index("the condition", condition, len(state.snapshot.trace.outcome(node).bounds))
    return state.choosing(Selection(node, condition))
