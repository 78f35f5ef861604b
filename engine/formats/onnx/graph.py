"""A lowered ONNX file, from which networks are assembled: the whole one, or one fitted to a property."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...graph.network import STAND_IN, Layout, Network, Node, Shape, assemble
from .builder import Builder, Clipping, Label, Softmax, Variable
from .folding import fold_biases
from .runtime import OnnxFile


class Ending(NamedTuple):
    """Another output for a graph: append `nodes` and take tensor `output`. `note` tells the user."""

    nodes: Sequence[Node]
    output: int
    note: str


@dataclass(frozen=True, eq=False)
class Graph:
    """The nodes of a lowered file, of which tensor `output` is its `outputs` end to end.

    `precision` is the coarsest type that the file computes in. `tensors` has each node's result that depends
    on the input, by its ONNX name.
    """

    input_shape: Shape
    input_layout: Layout
    nodes: Sequence[Node]
    output: int
    outputs: tuple[Variable, ...]
    precision: np.dtype[np.floating]
    clippings: Sequence[Clipping]
    softmaxes: Sequence[Softmax]
    labels: Mapping[int, Label]
    ill_conditioned: Container[int]
    tensors: dict[str, Variable]
    original: OnnxFile

    @property
    def output_shapes(self) -> tuple[Shape, ...]:
        return tuple(output.shape for output in self.outputs)

    @cached_property
    def whole(self) -> "OnnxNetwork":
        return self.network()

    def builder(self, name: str) -> Builder:
        """A builder that appends the nodes of an `Ending` to a copy of the graph's own."""
        builder = Builder(self.input_shape, stored_elements=0)
        builder.nodes, builder.name, builder.operator = list(self.nodes), name, STAND_IN
        return builder

    def network(
        self,
        inactive: Sequence[Clipping] = (),
        ending: Ending | None = None,
        reached: Sequence[Clipping] = (),
    ) -> "OnnxNetwork":
        """The network without the `inactive` clippings of the input, and with any `ending` as its output.

        Of the clippings at float32's largest number, it has only those that are `reached`.
        """
        unreached = [each for each in self.clippings if each.extreme and each not in reached]
        skipped: dict[int, int] = {}
        for clipping in sorted([*inactive, *unreached], key=lambda clipping: clipping.result.tensor):
            skipped[clipping.result.tensor] = skipped.get(clipping.source.tensor, clipping.source.tensor)
        added, output = (ending.nodes, ending.output) if ending else ((), self.output)
        nodes = [*self.nodes, *added]
        if skipped:
            nodes = [node.renumbered(lambda tensor: skipped.get(tensor, tensor)) for node in nodes]
        network = fold_biases(assemble(self.input_shape, nodes, skipped.get(output, output)))
        notes = []
        if names := ", ".join(dict.fromkeys(clipping.name for clipping in inactive if not clipping.extreme)):
            notes.append(f"Input clipping ({names}) is left out: no input box reaches it.")
        if ending:
            notes.append(ending.note)
        return OnnxNetwork(
            self.input_shape, network.nodes, self.original, self.input_layout, tuple(notes), graph=self
        )


@dataclass(frozen=True, eq=False)
class OnnxNetwork(Network):
    """A network that keeps its file's `graph`, so that it can be fitted to one property after another."""

    graph: Graph = field(kw_only=True, repr=False)

    @property
    def precision(self) -> np.dtype[np.floating]:
        return self.graph.precision
