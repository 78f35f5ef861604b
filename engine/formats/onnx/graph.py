"""A lowered file, and its networks: the whole one, or one without what a property cannot see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import torch

from ...model.network import Layout, Network, Node, Original, Shape, assemble
from ...model.property import Property
from .builder import Clipping, Ranking
from .folding import fold_biases


@dataclass(frozen=True, eq=False)
class Graph:
    """Tensor `output` of `nodes` is the file's output. `ranking` is any softmax that gives it."""

    input_shape: Shape
    input_layout: Layout
    nodes: Sequence[Node]
    output: int
    clippings: Sequence[Clipping]
    ranking: Ranking | None
    original: Original

    def network(self, idle: Sequence[Clipping] = (), ranking: Ranking | None = None) -> "OnnxNetwork":
        """The network without the clippings `idle` of the input, and without the final softmax `ranking`."""
        inputs = {clipping.result.tensor for clipping in idle}
        nodes = [
            replace(node, inputs=tuple(0 if source in inputs else source for source in node.inputs))
            for node in self.nodes
        ]
        output = ranking.scores.tensor if ranking else self.output
        network = fold_biases(assemble(self.input_shape, nodes, 0 if output in inputs else output))
        notes = []
        if idle:
            names = ", ".join(dict.fromkeys(clipping.name for clipping in idle))
            notes.append(f"Input clipping ({names}) is left out: no input box reaches it.")
        if ranking:
            notes.append(
                f"The final softmax ({ranking.name}) is left out, since the property only compares classes. "
                "The outputs here are the scores that enter it."
            )
        return OnnxNetwork(
            self.input_shape, network.nodes, self.original, self.input_layout, tuple(notes), graph=self
        )


@dataclass(frozen=True, eq=False)
class OnnxNetwork(Network):
    """A network that remembers the whole file, so that it can be fitted to one property after another."""

    graph: Graph = field(kw_only=True, repr=False)


def fitted(network: Network, property: Property) -> Network:
    """The simplest network of the same file on which `property`, whose sizes must match, means the same."""
    if not isinstance(network, OnnxNetwork):
        return network
    graph = network.graph
    idle = _idle_clippings(graph.clippings, property)
    ranking = graph.ranking if graph.ranking and _only_compares(property) else None
    return graph.network(idle, ranking) if idle or ranking or network.notes else network


def _idle_clippings(clippings: Sequence[Clipping], property: Property) -> list[Clipping]:
    """The clippings of the input within whose limits every box lies."""
    idle, inputs = [], {0}
    for clipping in clippings:
        if clipping.source.tensor in inputs and all(
            (clipping.lower <= region.lower.numpy()).all() and (region.upper.numpy() <= clipping.upper).all()
            for region in property.regions
        ):
            idle.append(clipping)
            inputs.add(clipping.result.tensor)
    return idle


def _only_compares(property: Property) -> bool:
    """Whether every row is c·(y_i - y_j) with no offset, or has no output in it at all."""
    for condition in {condition for region in property.regions for condition in region.conditions}:
        rows, terms = condition.rows, torch.count_nonzero(condition.rows, dim=1)
        compares = (terms == 2) & (rows.amax(dim=1) == -rows.amin(dim=1)) & (condition.offsets == 0)
        if not (compares | (terms == 0)).all():
            return False
    return True
