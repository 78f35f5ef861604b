"""Lowers ONNX nodes one at a time, and tracks each tensor's value and type.

Constants are folded in their own type. Where that is float16, runtimes differ: one rounds every result, and
another passes it on in float32. So such a constant has several readings, and the network covers them all.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum

import numpy as np
import torch
from onnx import NodeProto

from ...errors import InputError
from ...ops import Either, Rounding
from ...ops.registry import REGISTERED, checked_activation
from .builder import Builder, Value, Variable
from .call import Call, Operator
from .limits import MAX_OPERANDS
from .operators import EXACT, ON_CONSTANTS, OPERATORS, SHAPES
from .parsing import Array
from .runtime import evaluate

STANDARD_DOMAINS = ("", "ai.onnx")

_FLOAT32_MAX = float(np.finfo(np.float32).max)
_PRODUCTS = (
    *(
        "Attention",
        "BatchNormalization",
        "Conv",
        "ConvTranspose",
        "Div",
        "Einsum",
        "Exp",
        "GRU",
        "Gemm",
        "LSTM",
    ),
    *(
        "LayerNormalization",
        "MatMul",
        "Mul",
        "Pow",
        "RNN",
        "Reciprocal",
        "ReduceProd",
        "ReduceSumSquare",
        "Scaler",
    ),
)
_MOST_NAMED = 200
_APPROXIMATED = ("Cos", "Exp", "Log", "Pow", "Sin")
"""Libraries differ in their last digit, which a later Floor would magnify. So onnxruntime is asked."""


class _Reading(Enum):
    """Which float16 constants are rounded. The first is what onnxruntime does by default."""

    CASTS = "those that a cast makes"
    ALL = "all"
    NONE = "none"


@dataclass(frozen=True, eq=False)
class Walk:
    """The state of a lowering: the value and the type of each ONNX tensor so far, by name."""

    opset: int
    builder: Builder
    values: dict[str, Value]
    types: dict[str, np.dtype]
    _other_readings: dict[tuple[str, _Reading], Array] = field(default_factory=dict)

    def used(self, name: str) -> Value:
        """The tensor `name` as an arithmetic operand or an output: a float16 one gets a `Rounding` node.

        A runtime may round it for one of its readers and not for another, so each has a node of its own.
        """
        value = self._look_up(name)
        if not isinstance(value, Variable) or self.types[name] != np.float16:
            return value
        with self.builder.standing_in():
            return self.builder.activate(Rounding(torch.float16), value)

    def lower(self, node: NodeProto) -> None:
        """Add the node's results to `values`, or raise InputError if it is not supported."""
        check_operands(len(node.input), len(node.output))
        read = self._look_up if node.op_type in EXACT else self.used
        operands = [read(name) if name else None for name in node.input]
        operator = _operator(node, any(isinstance(operand, Variable) for operand in operands))
        if operator is None:
            raise InputError("it is supported only on constants, not on computed tensors")
        dtype, results = self._apply(operator, node, operands, _Reading.CASTS)
        computed = dtype == np.float16 and not isinstance(results[0], Variable)
        for reading in (_Reading.ALL, _Reading.NONE) if computed or self._other_readings else ():
            others = [self._other_readings.get((name, reading)) for name in node.input]
            if (computed and node.op_type not in EXACT) or any(other is not None for other in others):
                mixed = [own if other is None else other for own, other in zip(operands, others, strict=True)]
                with self.builder.standing_in():
                    _, variants = self._apply(operator, node, mixed, reading)
                    triples = zip(node.output, results, variants, strict=False)
                    results = [self._joined(*triple, reading) for triple in triples]
        # An output past those that the operator gives, such as Dropout's mask, is refused where it is read.
        for name, result in zip(node.output, results, strict=False):
            if name and name in self.values:
                raise InputError(f"it writes the tensor {name!r}, which already exists")
            self.values[name] = result
            real = isinstance(result, Variable) or result.dtype.kind == "f"
            self.types[name] = dtype if real and dtype is not None else np.asarray(result).dtype

    def _look_up(self, name: str) -> Value:
        if name not in self.values:
            raise InputError(
                f"the tensor {name!r} is not an input, a weight or a supported output of any node"
            )
        return self.values[name]

    def _apply(
        self, operator: Operator, node: NodeProto, operands: list[Value | None], reading: _Reading
    ) -> tuple[np.dtype | None, list[Value]]:
        """The node's results, and the type of those that are floating-point numbers."""
        constants = [operand for operand in operands if isinstance(operand, np.ndarray)]
        self.builder.spend(sum(constant.size for constant in constants))
        folds = not any(isinstance(operand, Variable) for operand in operands)
        if folds and node.op_type not in EXACT:
            operands = [_widened(operand) for operand in operands]
        call = Call(node, self.opset, operands, [self.types.get(name) for name in node.input], self.builder)
        overflows = call.dtype == np.float32 and node.op_type in _PRODUCTS
        self.builder.largest = _FLOAT32_MAX if overflows else np.inf
        found = operator(call)
        call.refuse_unread()
        if isinstance(found, np.ndarray) and operands:
            if node.op_type in _APPROXIMATED:
                arrays = [call.constant(k, "operand") for k in range(len(operands))]
                found = evaluate(node, arrays, self.opset)
            if call.dtype == np.float16 and found.dtype.kind == "f":
                if reading is _Reading.ALL:
                    found = found.astype(np.float16)
                elif reading is _Reading.NONE and node.op_type in ("Cast", "CastLike"):
                    found = call.constant(0, "input").astype(np.float32)
            if np.isnan(found).any():
                raise InputError("its constant result is NaN")
        results = found if isinstance(found, list) else [found]
        for result in results if operands else ():
            if isinstance(result, np.ndarray) and not any(np.may_share_memory(result, c) for c in constants):
                self.builder.spend(result.size)
        return call.dtype, results

    def _joined(self, name: str, first: Value, other: Value, reading: _Reading) -> Value:
        """`first`, extended to cover `other`, which is the same result under another reading."""
        if first.shape != other.shape:
            raise InputError("its shape depends on how a float16 constant is rounded: store that as a weight")
        if isinstance(first, Variable) or isinstance(other, Variable):
            builder, first = self.builder, self.builder.variable(first)
            difference = builder.subtract(builder.variable(other), first)
            return builder.add(first, builder.activate(Either(), difference))
        if not np.array_equal(first, other):
            self._other_readings[name, reading] = other
        return first


def _name(node: NodeProto) -> str:
    return str(node.op_type if node.domain in STANDARD_DOMAINS else f"{node.domain}.{node.op_type}")


def _operator(node: NodeProto, computed: bool) -> Operator | None:
    """How to lower a node. A user's activation goes before a shipped operator of the same name."""
    if kind := REGISTERED.get(name := _name(node)):
        return lambda call: call.builder.activate(
            checked_activation(kind, call.attributes()), call.variable(0)
        )
    return (
        ON_CONSTANTS[name]
        if name in ON_CONSTANTS and (name in SHAPES or not computed)
        else OPERATORS.get(name)
    )


def refuse_unsupported(nodes: Iterable[tuple[int, NodeProto]], inputs: Iterable[str]) -> None:
    """Raise InputError with every operator that cannot be lowered, of numbered nodes in topological order."""
    computed, refused = set(inputs), dict[str, str]()
    for number, node in nodes:
        varies = not computed.isdisjoint(node.input)
        if _operator(node, varies) is None:
            what = f"{_name(node)} on a computed tensor" if _name(node) in ON_CONSTANTS else _name(node)
            refused.setdefault(what, f"{what} (node {place(number, node)})")
        if varies and node.op_type not in (*SHAPES, "IsNaN"):
            computed.update(filter(None, node.output))
    if refused:
        listed, more = list(refused.values())[:_MOST_NAMED], len(refused) - _MOST_NAMED
        names = ", ".join(listed) + f" and {more:,} more" * (more > 0)
        subject = f"the operators {names} are" if len(refused) > 1 else f"the operator {names} is"
        raise InputError(f"{subject} not supported (start zonoscope with --operator to add an activation)")


def place(number: int, node: NodeProto) -> str:
    """How a message points to a node."""
    return repr(node.name) if node.name else f"number {number}"


def _widened(operand: Value | None) -> Value | None:
    """Runtimes compute a float16 result in float32."""
    half = isinstance(operand, np.ndarray) and operand.dtype == np.float16
    return np.asarray(operand, np.float32) if half else operand


def check_operands(inputs: int, outputs: int) -> None:
    if max(inputs, outputs) > MAX_OPERANDS:
        raise InputError(
            f"it is too large: {inputs:,} inputs and {outputs:,} outputs, and the limit is {MAX_OPERANDS:,}"
        )
