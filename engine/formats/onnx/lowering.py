"""Lowers an ONNX model to the engine's nodes, in topological order."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, pairwise
from math import prod

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, defs

from ...errors import InputError
from .builder import Builder, Variable
from .graph import Graph
from .layouts import with_layouts
from .limits import MAX_NODES, checked
from .parsing import FLOAT_TYPES, to_array, type_name
from .runtime import Classes, OnnxFile, Port
from .saturation import with_saturation
from .walk import STANDARD_DOMAINS, Walk, check_operands, place, refuse_unsupported

OLDEST_OPSET = 7

_SINGLE_INSIDE = ("Attention", "Erf", "Gelu", "GroupNormalization", "HardSwish")
"""onnxruntime computes these only as well as float32 can, even on float64 tensors."""


@np.errstate(all="ignore")
def lower(model: ModelProto) -> Graph:
    """The model as the engine's nodes. Several inputs, or outputs, are concatenated in the file's order."""
    data = model.SerializeToString(deterministic=True)
    graph, opset = model.graph, _opset(model)
    if graph.sparse_initializer:
        raise InputError("sparse weights are not supported: export the model with dense ones")
    in_order, weights = list(_in_order(graph)), {tensor.name for tensor in graph.initializer}
    refuse_unsupported(in_order, (item.name for item in graph.input if item.name not in weights))
    words, stored = _words(graph), {}
    tables = {
        name for node in graph.node if node.op_type == "ArrayFeatureExtractor" for name in node.input[:1]
    }
    for tensor in graph.initializer:
        named = tensor.data_type == TensorProto.STRING and tensor.name in tables
        stored[tensor.name] = (
            np.array([words[each] for each in tensor.string_data]) if named else to_array(tensor)
        )
    ports = tuple(_port(item) for item in graph.input if item.name not in stored)
    if not ports:
        raise InputError("the network has no input")
    check_operands(len(ports), len(graph.output))
    ends = list(accumulate((prod(port.shape) for port in ports), initial=0))
    shape = ports[0].shape if len(ports) == 1 else checked(ends[-1:])
    builder = Builder(shape, stored_elements=len(data) // np.dtype(np.float16).itemsize)
    types = {name: array.dtype for name, array in stored.items()} | {port.name: port.dtype for port in ports}
    walk = Walk(opset, builder, dict(stored), types)
    for port, span in zip(ports, pairwise(ends), strict=True):
        builder.name = str(port.name)
        walk.values[port.name] = builder.select(builder.input, np.arange(*span).reshape(port.shape))

    for number, node in in_order:
        builder.name, builder.operator = str(node.name or node.op_type), str(node.op_type)
        try:
            walk.lower(node)
        except (ValueError, IndexError, TypeError, ArithmeticError) as error:
            lead = "" if isinstance(error, InputError) else "its inputs and attributes do not fit: "
            raise InputError(f"node {place(number, node)} ({node.op_type}): {lead}{error}") from None

    builder.name = builder.operator = ""
    outputs = tuple(builder.variable(walk.used(item.name)) for item in graph.output)
    output = builder.joined(outputs).tensor
    computed = {name: value for name, value in walk.values.items() if isinstance(value, Variable)}
    reals = (types[name] for name in computed if types[name].kind == "f")
    precision = min(reals, key=lambda dtype: dtype.itemsize)
    if precision == np.float64 and any(node.op_type in _SINGLE_INSIDE for node in graph.node):
        precision = np.dtype(np.float32)
    for port in ports:
        del computed[port.name]
    original = OnnxFile(data, ports, tuple(item.name for item in graph.output), _classes(graph, words))
    layout, nodes = with_layouts(builder)
    nodes = with_saturation(nodes, output, precision)
    noted = builder.clippings, builder.softmaxes, builder.labels, builder.ill_conditioned
    return Graph(shape, layout, nodes, output, outputs, precision, *noted, computed, original)


def _words(graph: GraphProto) -> dict[bytes, int]:
    """A number for each name of a class: its place among the model's strings."""
    found = dict.fromkeys(each for tensor in graph.initializer for each in tensor.string_data)
    return {word: number for number, word in enumerate(found)}


def _classes(graph: GraphProto, words: dict[bytes, int]) -> Classes:
    orders: dict[str, tuple[int | str, ...]] = {
        node.output[0]: (*each.ints, *(word.decode("utf-8", "replace") for word in each.strings))
        for node in graph.node
        if node.op_type == "ZipMap"
        for each in node.attribute
    }
    return Classes({word.decode("utf-8", "replace"): number for word, number in words.items()}, orders)


def _opset(model: ModelProto) -> int:
    versions = {entry.version for entry in model.opset_import if entry.domain in STANDARD_DOMAINS}
    if len(versions) != 1:
        raise InputError("this is not a valid onnx file: it does not name one opset")
    opset, newest = versions.pop(), defs.onnx_opset_version()
    if not OLDEST_OPSET <= opset <= newest:
        raise InputError(f"opset {opset} is not supported: export with one from {OLDEST_OPSET} to {newest}")
    return int(opset)


def _port(item: ValueInfoProto) -> Port:
    """A first axis of no fixed size is the batch, and gets size 1."""
    declared = item.type.tensor_type
    if declared.elem_type not in FLOAT_TYPES:
        found = type_name(declared.elem_type)
        raise InputError(f"the input {item.name!r} has the type {found}: expected float16, float or double")
    if not declared.HasField("shape"):
        raise InputError(f"the input {item.name!r} declares no shape: export the model with a fixed one")
    sizes = [axis.dim_value for axis in declared.shape.dim]
    for axis, size in enumerate(sizes):
        if axis and size <= 0:
            raise InputError(
                f"axis {axis} of the input {item.name!r} has no fixed size, and only the batch axis may vary"
            )
    try:
        return Port(item.name, checked([max(size, 1) for size in sizes]), FLOAT_TYPES[declared.elem_type])
    except InputError as error:
        raise InputError(f"the input {item.name!r}: {error}") from None


def _in_order(graph: GraphProto) -> Iterator[tuple[int, NodeProto]]:
    """The numbered nodes, each after those that it reads. Graph editors do not always leave them so."""
    nodes = list(graph.node)
    if len(nodes) > MAX_NODES:
        raise InputError(f"the network is too large: {len(nodes):,} nodes, and the limit is {MAX_NODES:,}")
    writer = {name: number for number, node in enumerate(nodes) for name in node.output if name}
    needs = {k: [writer[name] for name in node.input if name in writer] for k, node in enumerate(nodes)}
    order = list(needs)
    if any(source >= number for number, sources in needs.items() for source in sources):
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError:
            raise InputError("the nodes form a cycle, but only feed-forward networks are supported") from None
    return ((number, nodes[number]) for number in order)
