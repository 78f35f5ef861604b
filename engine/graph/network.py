"""A network: a graph of linear operations and activations, grouped into the steps that the page shows.

Tensor 0 is the input, and node k writes tensor k + 1. Layer i is the last tensor written before step i,
so layer 0 is the input and the last layer is the output. The abstraction a_i describes layer i together
with any older tensor that a skip connection keeps alive.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from enum import Enum
from functools import cached_property
from math import inf, prod
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from ..ops import Activation, Linear, Rectifier, Sum
from ..ops.composites import Composite

if TYPE_CHECKING:  # A run that asks for no graph does not wait for the import.
    import networkx as nx

Shape = tuple[int, ...]

STAND_IN = "stand-in"
"""The `operator` of nodes that stand for a runtime's rounding or saturation, not for the file's function."""


class Neuron(NamedTuple):
    """Element `position` of layer `layer`. Layer 0 holds the inputs."""

    layer: int
    position: int


class Layout(Enum):
    """Which axis of a shape holds the channels. Axis 0 is never the channel or part of the position."""

    UNKNOWN = "unknown"
    CHANNELS_FIRST = "channels first"
    CHANNELS_LAST = "channels last"


class Place(NamedTuple):
    """Where a neuron lies in an image. `position` is (row, column), or one number in a 1-D signal.

    `copy` is the index on axis 0. It is 0 except inside a max pooling, where it counts the comparisons that
    are made side by side in one window.
    """

    channel: int
    position: tuple[int, ...]
    copy: int


@dataclass(frozen=True, eq=False)
class Node:
    """One operation. `name` is the file's own name for it, and `inputs` are tensor numbers.

    `folded` names the later nodes of the file that became this operation's bias. `operator` is the kind of
    node that the file has here, such as MaxPool, which may have become several operations.
    """

    name: str
    operation: Linear | Activation
    inputs: tuple[int, ...]
    shape: Shape
    layout: Layout = Layout.UNKNOWN
    folded: tuple[str, ...] = ()
    operator: str = ""
    composite: Composite | None = None
    largest: float = inf
    """A result beyond this overflows in the file's type, and so may be anything."""
    time_step: int = 0
    """From 1 on, in a recurrent layer that has been unrolled."""

    def renumbered(self, number: Callable[[int], int]) -> "Node":
        """The same node, reading tensor `number(k)` in place of each tensor k."""
        whole = self.composite and self.composite._replace(inputs=tuple(map(number, self.composite.inputs)))
        return replace(self, inputs=tuple(map(number, self.inputs)), composite=whole)


def same_operation(first: Linear | Activation, second: Linear | Activation) -> bool:
    """Whether they are of one kind, with the very same numbers."""

    def same(a: object, b: object) -> bool:
        if isinstance(a, Tensor) or isinstance(b, Tensor):
            return isinstance(a, Tensor) and isinstance(b, Tensor) and a.equal(b)
        return a == b

    if type(first) is not type(second) or not is_dataclass(first):
        return False
    return all(same(getattr(first, each.name), getattr(second, each.name)) for each in fields(first))


@dataclass(frozen=True, eq=False)
class Step:
    """One activation, or a run of linear nodes. It writes the tensors `tensors`."""

    tensors: range
    activation: Activation | None
    names: tuple[str, ...]


class Original(Protocol):
    """The file that a network was read from, run by something other than this engine."""

    @property
    def dtype(self) -> np.dtype[np.floating]:
        """The narrowest type of number that the file takes."""

    @property
    def parts(self) -> tuple[tuple[slice, np.dtype[np.floating]], ...]:
        """Where each of the file's inputs lies in the flat input, and its type."""

    @property
    def onnx(self) -> bytes:
        """The file as one self-contained ONNX model. Reading it gives the same network again.

        A network that joins several raises InputError: see `Problem.networks`.
        """

    def __call__(self, inputs: NDArray[np.float64]) -> NDArray[np.float64]:
        """The flat outputs for one flat input, each part of which is cast to its type."""


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes in an order in which each activation reads the tensor just before its own. See `assemble`.

    `notes` are sentences for the user on what was left out of the file, such as a final softmax.
    """

    input_shape: Shape
    nodes: tuple[Node, ...]
    original: Original | None = None
    input_layout: Layout = Layout.UNKNOWN
    notes: tuple[str, ...] = ()

    @cached_property
    def tensor_graph(self) -> "nx.DiGraph[int]":
        """The tensors by number, each with its `shape` and the `op` and `name` of the node that writes it.

        An edge leads from each operand to the result. `nodes` is this graph in a topological order.
        """
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_node(0, op=None, name="input", shape=self.input_shape)
        for tensor, node in enumerate(self.nodes, start=1):
            graph.add_node(tensor, op=node.operation, name=node.name, shape=node.shape)
            graph.add_edges_from((source, tensor) for source in node.inputs)
        nx.freeze(graph)
        return graph

    @cached_property
    def step_graph(self) -> "nx.DiGraph[int]":
        """The layers by number, with an edge from each to every later one whose step reads its tensors.

        A step may also work out a tensor that its own layer has no use for, such as the outputs of the first
        of two networks. If that comes from one layer alone, it counts as that layer's.
        """
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        origins = {0: 0}
        for layer, step in enumerate(self.steps, start=1):
            feeding = {
                step.tensors[-1],
                *nx.ancestors(self.tensor_graph.subgraph(step.tensors), step.tensors[-1]),
            }
            for tensor in step.tensors:
                sources = {origins[source] for source in self.nodes[tensor - 1].inputs}
                aside = tensor not in feeding and len(sources) == 1
                origins[tensor] = min(sources) if aside else layer
                graph.add_edges_from((source, layer) for source in sources - {layer} if not aside)
        return graph

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        runs: list[list[int]] = []
        for tensor, node in enumerate(self.nodes, start=1):
            merges = tensor > 1 and all(
                isinstance(n.operation, Linear) for n in (node, self.nodes[tensor - 2])
            )
            if merges:
                runs[-1].append(tensor)
            else:
                runs.append([tensor])
        return tuple(self._step(range(run[0], run[-1] + 1)) for run in runs)

    def _step(self, tensors: range) -> Step:
        nodes = [self.nodes[tensor - 1] for tensor in tensors]
        operation = nodes[0].operation
        names = tuple(dict.fromkeys(name for node in nodes for name in (node.name, *node.folded) if name))
        return Step(tensors, operation if isinstance(operation, Activation) else None, names)

    @cached_property
    def tensors(self) -> tuple[int, ...]:
        """The tensor number of each layer."""
        return (0, *(step.tensors[-1] for step in self.steps))

    @cached_property
    def activations(self) -> dict[int, Activation]:
        """Each activation, by the layer that it reads."""
        return {layer: step.activation for layer, step in enumerate(self.steps) if step.activation}

    @cached_property
    def activation_names(self) -> dict[int, str]:
        """Such as "ReLU 2", counted for each kind, by the layer that it reads."""
        kinds, names = Counter[str](), {}
        for layer, activation in self.activations.items():
            kinds[activation.name] += 1
            names[layer] = f"{activation.name} {kinds[activation.name]}"
        return names

    @cached_property
    def relus(self) -> frozenset[int]:
        """The hidden layers that a ReLU or LeakyReLU reads. The kernels split these at 0."""
        return frozenset(
            layer for layer, each in self.activations.items() if layer and isinstance(each, Rectifier)
        )

    @cached_property
    def needs_intervals(self) -> bool:
        """Whether some activation does, so that every range is also cut by plain intervals."""
        return any(each.needs_intervals for each in self.activations.values())

    @cached_property
    def layer_of(self) -> dict[int, int]:
        """The inverse of `tensors`."""
        return {tensor: layer for layer, tensor in enumerate(self.tensors)}

    @property
    def precision(self) -> np.dtype[np.floating] | None:
        """The coarsest type that its file computes in, if it has a file."""
        return self.original.dtype if self.original else None

    @property
    def depth(self) -> int:
        """The number of steps, which is also the number of the output layer."""
        return len(self.steps)

    def shape(self, layer: int) -> Shape:
        return self.nodes[self.tensors[layer] - 1].shape if layer else self.input_shape

    def layout(self, layer: int) -> Layout:
        return self.nodes[self.tensors[layer] - 1].layout if layer else self.input_layout

    def place(self, neuron: Neuron) -> Place | None:
        """The channel and position of a neuron, if its layer is known to be an image."""
        layout = self.layout(neuron.layer)
        if layout is Layout.UNKNOWN:
            return None
        copy, *rest = (int(index) for index in np.unravel_index(neuron.position, self.shape(neuron.layer)))
        channel = rest.pop(0 if layout is Layout.CHANNELS_FIRST else -1)
        return Place(channel, tuple(rest), copy)

    def size(self, layer: int) -> int:
        """The number of neurons in a layer."""
        return prod(self.shape(layer))

    @cached_property
    def neurons(self) -> int:
        """How many neurons its activations read."""
        return sum(map(self.size, self.activations))

    @cached_property
    def widest(self) -> int:
        """The size of the largest tensor."""
        return max(self.size(0), *(prod(node.shape) for node in self.nodes))

    def bypassed(self, layer: int) -> bool:
        """Whether a skip connection carries an older tensor past this layer."""
        return any(source < self.tensors[layer] < result for source, result in self.tensor_graph.edges)

    @cached_property
    def in_float32(self) -> "Network":
        """A copy that runs several times faster, for attacks. It proves nothing."""

        def narrowed(operation: Linear | Activation) -> Linear | Activation:
            numbers = {name: getattr(operation, name, None) for name in ("weight", "bias")}
            given = {name: each.float() for name, each in numbers.items() if each is not None}
            return replace(operation, **given) if isinstance(operation, Linear) else operation

        nodes = tuple(replace(node, operation=narrowed(node.operation)) for node in self.nodes)
        return Network(self.input_shape, nodes)

    def __call__(self, inputs: Tensor) -> Tensor:
        """Outputs [batch, outputs] for inputs [batch, inputs]."""
        return self.run([inputs])[-1]

    def run(
        self, known: Sequence[Tensor], activate: Callable[[int, Tensor], Tensor] | None = None
    ) -> list[Tensor]:
        """Every tensor of a forward pass that starts with the tensors `known`.

        `activate(layer, x)`, if given, stands in for the activation that reads `layer`.
        """
        values = list(known)
        for node in self.nodes[len(values) - 1 :]:
            if activate is not None and not isinstance(node.operation, Linear):
                values.append(activate(self.layer_of[node.inputs[0]], values[-1]))
            else:
                values.append(node.operation(*[values[source] for source in node.inputs]))
        return values

    def pull_back(
        self, seeds: dict[int, Tensor], through: Callable[[int, Node, Tensor], Sequence[Tensor]]
    ) -> Tensor:
        """Carry coefficients from the tensors in `seeds` back to the input, adding where paths join.

        `through(tensor, node, rows)` turns coefficients on a node's output into those on its inputs, or into
        none if those are all 0. Coefficients are [rows, size].
        """
        pending, count = dict(seeds), len(next(iter(seeds.values())))
        for tensor in range(max(pending), 0, -1):
            if tensor in pending:
                node = self.nodes[tensor - 1]
                for source, rows in zip(
                    node.inputs, through(tensor, node, pending.pop(tensor)), strict=False
                ):
                    pending[source] = pending[source] + rows if source in pending else rows
        return pending[0] if pending else next(iter(seeds.values())).new_zeros(count, self.size(0))


def assemble(input_shape: Shape, nodes: Sequence[Node], output: int | None = None) -> Network:
    """The network that computes tensor `output` (by default the last) of an acyclic list of nodes.

    Unused nodes are dropped, and each node is placed as late as it can be. Where an activation would not
    read the tensor just before it, an identity is put in between.
    """
    ordered: list[Node] = []
    renumbered = {0: 0}
    for tensor in _post_order(nodes, len(nodes) if output is None else output):
        node = nodes[tensor - 1].renumbered(renumbered.__getitem__)
        if isinstance(node.operation, Activation) and node.inputs != (len(ordered),):
            (source,) = nodes[tensor - 1].inputs
            shape = (
                node.shape
                if node.operation.elementwise
                else nodes[source - 1].shape
                if source
                else input_shape
            )
            ordered.append(Node("", Sum(), node.inputs, shape, node.layout, time_step=node.time_step))
            node = replace(node, inputs=(len(ordered),))
        ordered.append(node)
        renumbered[tensor] = len(ordered)
    return Network(input_shape, tuple(ordered or [Node("", Sum(), (0,), input_shape)]))


def _post_order(nodes: Sequence[Node], output: int) -> Iterator[int]:
    """The tensors that `output` needs, each after its inputs, the branch with more activations first."""
    nesting = [0]
    for node in nodes:
        bends = isinstance(node.operation, Activation) and node.operator != STAND_IN
        nesting.append(max(nesting[source] for source in node.inputs) + bends)
    done, stack = {0}, [output]
    while stack:
        if stack[-1] in done:
            stack.pop()
        elif missing := [source for source in nodes[stack[-1] - 1].inputs if source not in done]:
            stack.append(max(missing, key=nesting.__getitem__))
        else:
            done.add(stack[-1])
            yield stack.pop()
