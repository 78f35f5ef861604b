"""A tile's correlated enclosure and a network as one ONNX model: symbols → observation → network → error."""

import base64
import json
from dataclasses import dataclass
from math import prod

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import ArrayLike
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, helper, numpy_helper

from .scene import Array, Scene

_FREE_INITIALIZERS = 4
"""The first IR version in which a weight need not also be listed as an input."""
_INNER = "zonoscope-inner-network-1"
"""The key, in the model's metadata, of what it takes to get the network back out."""


@dataclass(frozen=True, eq=False)
class Affine:
    """centre + symbols[:d]·shared + private·symbols[owners]. `shared` is [d, size], the others [size]."""

    centre: Array
    shared: Array
    private: Array
    owners: np.ndarray[tuple[int, ...], np.dtype[np.int64]]

    def __call__(self, symbols: Array) -> Array:
        moved = symbols[: len(self.shared)] @ self.shared + self.private * symbols[self.owners]
        return np.asarray(moved + self.centre)


def symbolic(scene: Scene, low: Array, high: Array) -> tuple[int, Affine, Affine | None]:
    """The correlated enclosure of the tile with corners [d], as (symbol count, observation, truth).

    The state variables come first, then one symbol for each input and each truth with a private radius. A
    classifier's truth is None.
    """
    enclosure, with_truth = scene.correlate(low[None], high[None]), not scene.classes
    count, functions = enclosure.shared.shape[1], []
    for centre, shared, private in (enclosure[:3], enclosure[3:])[: 1 + with_truth]:
        free = private[0] > 0
        owners = np.where(free, count + free.cumsum() - 1, 0)
        functions.append(Affine(centre[0], shared[0], private[0], owners))
        count += int(free.sum())
    return count, functions[0], functions[1] if with_truth else None


def composed(network: bytes, symbols: int, observation: Affine, truth: Affine | None) -> bytes:
    """The ONNX model that feeds the observation to `network`, and subtracts any truth from its outputs.

    All that is added computes in float64. The network's own nodes keep their names and their type.
    """
    model = onnx.load_model_from_string(network)
    graph = model.graph
    interface = GraphProto(input=graph.input, output=graph.output, value_info=graph.value_info)
    inner = {
        "ir_version": model.ir_version,
        "interface": base64.b64encode(interface.SerializeToString(deterministic=True)).decode("ascii"),
        "weights": len(graph.initializer),
    }
    model.ir_version = max(model.ir_version, _FREE_INITIALIZERS)
    weights = {tensor.name for tensor in graph.initializer}
    ports = [(item.name, item.type.tensor_type) for item in graph.input if item.name not in weights]
    writer, own_nodes = _Writer(graph), list(graph.node)
    source = writer.fresh("symbols")

    observed, start = writer.affine("observation", source, observation), 0
    for name, kind in ports:
        shape = [max(axis.dim_value, 1) for axis in kind.shape.dim]
        index = np.arange(start, start + prod(shape), dtype=np.int64).reshape(shape)
        gathered = writer.add("Gather", "observation", observed, index)
        writer.add("Cast", "observation", gathered, to=kind.elem_type)
        writer.nodes[-1].output[0] = name
        start += index.size
    inner["nodes"] = [len(writer.nodes), len(writer.nodes) + len(own_nodes)]
    writer.nodes += own_nodes

    if truth is not None:
        flat = np.array([-1], np.int64)
        doubles = (writer.add("Cast", "error", item.name, to=TensorProto.DOUBLE) for item in graph.output)
        parts = [writer.add("Reshape", "error", output, flat) for output in doubles]
        outputs = writer.add("Concat", "error", *parts, axis=0) if len(parts) > 1 else parts[0]
        error = writer.add("Sub", "error", outputs, writer.affine("truth", source, truth))
        del graph.output[:]
        graph.output.append(helper.make_tensor_value_info(error, TensorProto.DOUBLE, truth.centre.shape))

    del graph.input[:], graph.node[:], graph.value_info[:]
    graph.input.append(helper.make_tensor_value_info(source, TensorProto.DOUBLE, [symbols]))
    graph.node.extend(writer.nodes)
    model.metadata_props.add(key=_INNER, value=json.dumps(inner))
    return bytes(model.SerializeToString(deterministic=True))


def inner_network(data: bytes) -> bytes | None:
    """The ONNX network inside a model made by `composed`, or None for any other model."""
    model = ModelProto.FromString(data)
    if not model.metadata_props or model.metadata_props[-1].key != _INNER:
        return None
    graph = model.graph
    try:
        inner = json.loads(model.metadata_props.pop().value)
        interface, (start, stop) = GraphProto.FromString(base64.b64decode(inner["interface"])), inner["nodes"]
        model.ir_version = inner["ir_version"]
        del graph.node[stop:], graph.node[:start], graph.initializer[inner["weights"] :]
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, DecodeError):
        return None
    del graph.input[:], graph.output[:]
    graph.MergeFrom(interface)
    return bytes(model.SerializeToString(deterministic=True))


class _Writer:
    """Adds nodes and weights to a graph, under names that it does not use yet."""

    def __init__(self, graph: GraphProto) -> None:
        self.nodes: list[NodeProto] = []
        self._graph = graph
        self._taken = {name for node in graph.node for name in (node.name, *node.output)}
        self._taken |= {item.name for items in (graph.input, graph.initializer) for item in items}

    def fresh(self, stem: str) -> str:
        name, number = stem, 1
        while name in self._taken:
            name, number = f"{stem}.{number}", number + 1
        self._taken.add(name)
        return name

    def add(self, operator: str, part: str, *operands: str | ArrayLike, **attributes: int) -> str:
        """Append a node, and return its output. An operand is a tensor's name or a constant."""
        name, inputs = self.fresh(part), []
        for operand in operands:
            inputs.append(operand if isinstance(operand, str) else self.fresh(f"{name}.constant"))
            if not isinstance(operand, str):
                self._graph.initializer.append(numpy_helper.from_array(np.asarray(operand), inputs[-1]))
        node = helper.make_node(operator, inputs, [self.fresh(f"{name}.output")], name)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return str(node.output[0])

    def affine(self, part: str, symbols: str, function: Affine) -> str:
        states = self.add("Gather", part, symbols, np.arange(len(function.shared), dtype=np.int64))
        moved = self.add("MatMul", part, states, function.shared)
        if function.private.any():
            own = self.add("Mul", part, self.add("Gather", part, symbols, function.owners), function.private)
            moved = self.add("Add", part, moved, own)
        return self.add("Add", part, moved, function.centre)
