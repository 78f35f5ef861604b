"""One walk over the file's nodes, which hands each to its operator."""

from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from math import prod

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, defs

from ...errors import InputError
from ...model.network import Shape
from .builder import Builder, Value, Variable
from .call import Call
from .limits import MAX_NODES, MAX_OPERANDS, checked
from .operators import OPERATORS
from .parsing import FLOAT_TYPES, to_array, type_name

OLDEST_OPSET = 7
_STANDARD_DOMAINS = ("", "ai.onnx")


@dataclass(frozen=True)
class Port:
    """One input of the file."""

    name: str
    shape: Shape
    dtype: np.dtype[np.floating]


@dataclass(frozen=True, eq=False)
class Lowered:
    """The nodes in `builder` compute `output`. `precision` is the coarsest type that the file computes in."""

    ports: tuple[Port, ...]
    builder: Builder
    output: Variable
    precision: np.dtype[np.floating]


def lower(model: ModelProto, size: int) -> Lowered:
    """Lower a model of `size` bytes. Several inputs, or outputs, are laid end to end in the file's order."""
    graph, opset = model.graph, _opset(model)
    if graph.sparse_initializer:
        raise InputError("sparse weights are not supported: export the model with dense ones")
    values: dict[str, Value] = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    ports = tuple(_port(item) for item in graph.input if item.name not in values)
    if not ports:
        raise InputError("the network has no input")
    _check_operands(len(ports), len(graph.output))
    sizes = [prod(port.shape) for port in ports]
    shape = ports[0].shape if len(ports) == 1 else checked([sum(sizes)])
    builder = Builder(shape, stored_elements=size // np.dtype(np.float16).itemsize)
    start = 0
    for port, length in zip(ports, sizes, strict=True):
        builder.name = str(port.name)
        values[port.name] = builder.select(
            builder.input, np.arange(start, start + length).reshape(port.shape)
        )
        start += length

    roundings: dict[str, int] = {}
    for number, node in _in_order(graph):
        builder.name, builder.operator = str(node.name or node.op_type), str(node.op_type)
        try:
            _lower_node(node, opset, values, roundings, builder)
        except (ValueError, IndexError, TypeError, ArithmeticError) as error:
            cause = (
                error if isinstance(error, InputError) else f"its inputs and attributes do not fit: {error}"
            )
            place = repr(node.name) if node.name else f"number {number}"
            raise InputError(f"node {place} ({node.op_type}): {cause}") from None

    builder.name = builder.operator = ""
    outputs = [_look_up(item.name, values) for item in graph.output]
    if len(outputs) > 1:
        outputs = [builder.rearrange(outputs, lambda *arrays: np.concatenate(arrays, axis=None))]
    return Lowered(ports, builder, builder.variable(outputs[0]), _precision(graph, ports))


def _lower_node(
    node: NodeProto, opset: int, values: dict[str, Value], roundings: dict[str, int], builder: Builder
) -> None:
    if node.domain not in _STANDARD_DOMAINS:
        raise InputError(f"the operator {node.op_type} of the domain {node.domain!r} is not supported")
    if node.op_type not in OPERATORS:
        raise InputError(f"the operator {node.op_type} is not supported")
    _check_operands(len(node.input), len(node.output))
    operands = [_look_up(name, values) if name else None for name in node.input]
    constants = [operand for operand in operands if isinstance(operand, np.ndarray)]
    builder.spend(sum(constant.size for constant in constants))
    call = Call(node, opset, operands, [roundings.get(name, 0) for name in node.input], builder)
    with np.errstate(all="ignore"):
        results = OPERATORS[node.op_type](call)
    if call.unread:
        raise InputError(f"the attribute {min(map(str, call.unread))} is not supported")
    # An output past those that the operator gives, such as Dropout's mask, is refused where it is read.
    for name, result in zip(node.output, results if isinstance(results, list) else [results], strict=False):
        if name and name in values:
            raise InputError(f"it writes the tensor {name!r}, which already exists")
        values[name] = result
        if not isinstance(result, Variable):
            roundings[name] = call.roundings if result.dtype.kind == "f" else 0
            if operands and not any(np.may_share_memory(result, constant) for constant in constants):
                builder.spend(result.size)


def _check_operands(inputs: int, outputs: int) -> None:
    if max(inputs, outputs) > MAX_OPERANDS:
        raise InputError(
            f"it is too large: {inputs:,} inputs and {outputs:,} outputs, and the limit is {MAX_OPERANDS:,}"
        )


def _look_up(name: str, values: dict[str, Value]) -> Value:
    if name not in values:
        raise InputError(f"the tensor {name!r} is not an input, a weight or a supported output of any node")
    return values[name]


def _opset(model: ModelProto) -> int:
    versions = {entry.version for entry in model.opset_import if entry.domain in _STANDARD_DOMAINS}
    if len(versions) != 1:
        raise InputError("this is not a valid onnx file: it does not name one opset")
    opset, newest = versions.pop(), defs.onnx_opset_version()
    if not OLDEST_OPSET <= opset <= newest:
        raise InputError(f"opset {opset} is not supported: export with one from {OLDEST_OPSET} to {newest}")
    return int(opset)


def _port(item: ValueInfoProto) -> Port:
    """A first axis of no fixed size is the batch, and has size 1."""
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
    needs = {
        number: [writer[name] for name in node.input if name in writer] for number, node in enumerate(nodes)
    }
    order = list(needs)
    if any(source >= number for number, sources in needs.items() for source in sources):
        try:
            order = list(TopologicalSorter(needs).static_order())
        except CycleError:
            raise InputError("the nodes form a cycle, but only feed-forward networks are supported") from None
    return ((number, nodes[number]) for number in order)


def _precision(graph: GraphProto, ports: tuple[Port, ...]) -> np.dtype[np.floating]:
    casts = [
        item.i
        for node in graph.node
        if node.op_type == "Cast"
        for item in node.attribute
        if item.name == "to"
    ]
    types = [FLOAT_TYPES.get(code, FLOAT_TYPES[TensorProto.DOUBLE]) for code in casts]
    return min([port.dtype for port in ports] + types, key=lambda dtype: dtype.itemsize)
