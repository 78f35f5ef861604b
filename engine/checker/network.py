"""Reads an ONNX model of linear operators and ReLUs as matrices, with the file's weights as real numbers."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from scipy import sparse

from ..errors import InputError
from .balls import Array, Ball

_MOVING = {"Flatten", "Gather", "Identity", "Reshape", "Slice", "Squeeze", "Transpose", "Unsqueeze"}
"""These only move elements, so running them on the elements' numbers shows where each goes."""
_LINEAR = {"Add", "BatchNormalization", "Conv", "Div", "Gemm", "MatMul", "Mul", "Sub"}
_LINEAR |= {"AveragePool", "GlobalAveragePool"}
OPERATORS = _MOVING | _LINEAR | {"Concat", "Constant", "Pad", "Relu", "Shape"}
_MOST_ENTRIES = 2**26


@dataclass(frozen=True, eq=False)
class Term:
    """`matrix` [outputs, inputs] times the flat tensor `source`. None is the identity."""

    source: int
    matrix: Any = None

    @cached_property
    def magnitudes(self) -> Any:
        return abs(self.matrix)


@dataclass(frozen=True)
class Step:
    """Step k writes tensor k: the sum of its terms and its bias. Tensor 0 is the input, and has no terms.

    With `neurons`, the numbers of its ReLUs, it is the ReLU of its one term.
    """

    size: int
    terms: tuple[Term, ...] = ()
    bias: Ball | None = None
    neurons: slice | None = None


@dataclass(frozen=True)
class _Variable:
    tensor: int
    shape: tuple[int, ...]

    def numbers(self) -> Array:
        return np.arange(prod(self.shape)).reshape(self.shape)


class Network:
    """`steps` in the file's order, of which `output` is the result and `layers` are those with ReLUs."""

    def __init__(self, model: ModelProto) -> None:
        graph, self.neurons, self.layers = model.graph, 0, list[int]()
        self._opsets = {each.domain: each.version for each in model.opset_import}
        if others := {n.op_type for n in graph.node if n.op_type not in OPERATORS or n.domain}:
            names = ", ".join(sorted(others))
            raise InputError(f"certificates are for linear operators and Relu, and the network has {names}")
        values: dict[str, Any] = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        inputs = [each for each in graph.input if each.name not in values]
        types = [each.type.tensor_type.elem_type for each in inputs]
        if types not in ([TensorProto.FLOAT], [TensorProto.DOUBLE]) or len(graph.output) != 1:
            raise InputError("certificates are for one input tensor of float32 or float64, and one output")
        shape = tuple(max(axis.dim_value, 1) for axis in inputs[0].type.tensor_type.shape.dim)
        self.steps, values[inputs[0].name] = [Step(prod(shape))], _Variable(0, shape)
        for node in graph.node:
            try:
                values[node.output[0]] = self._read(node, [values[name] for name in node.input if name])
            except (ValueError, TypeError, LookupError, AttributeError, RuntimeError) as error:
                raise InputError(f"certificates cannot take this {node.op_type}: {error}") from None
        if not isinstance(result := values.get(graph.output[0].name), _Variable):
            raise InputError("the network's output does not depend on its input")
        self.output = result.tensor

    def _read(self, node: NodeProto, operands: list[Any]) -> Any:
        kind, given = node.op_type, {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if kind == "Shape":
            return np.array(operands[0].shape[given.get("start", 0) : given.get("end")], np.int64)
        if not any(isinstance(each, _Variable) for each in operands):
            _require(kind not in _LINEAR, "it computes with constants alone")
            return self._run(node, operands)
        x, *rest = operands
        if kind in ("Add", "Sub"):
            _require("axis" not in given, "it broadcasts along an axis")
            return self._sum(operands, [1.0, 1.0 if kind == "Add" else -1.0])
        if kind == "Mul" and not isinstance(x, _Variable):
            x, rest = rest[0], [x]
        _require(kind != "Concat", "it joins tensors that depend on the input")
        _require(not any(isinstance(each, _Variable) for each in rest), "only its first operand may vary")
        if kind in _MOVING:
            return self._select(x, self._run(node, [x.numbers(), *rest]))
        if kind == "Pad":
            zeros = not (given.get("value") or np.any(rest[1:2]) or rest[2:])
            _require(
                zeros and given.get("mode", b"constant") == b"constant", "it is not a plain one of zeros"
            )
            numbers = np.pad(
                x.numbers(), np.reshape(given.get("pads", rest[:1]), (2, -1)).T, constant_values=-1
            )
            return self._select(x, numbers.clip(min=0), (numbers >= 0).astype(np.float64))
        rest = [each.astype(np.float64) for each in rest]
        if kind == "Relu":
            self.layers.append(len(self.steps))
            neurons, self.neurons = self.neurons, self.neurons + prod(x.shape)
            return self._add(x.shape, [Term(x.tensor)], neurons=slice(neurons, self.neurons))
        if kind in ("Mul", "Div"):
            _require("axis" not in given, "it broadcasts along an axis")
            return self._select(x, x.numbers(), rest[0] if kind == "Mul" else 1 / rest[0])
        if kind == "BatchNormalization":
            _require(not given.get("training_mode"), "it is in training mode")
            scale, shift, mean, variance = (each.reshape(-1, *[1] * (len(x.shape) - 2)) for each in rest)
            factors = scale / np.sqrt(variance + given.get("epsilon", float(np.float32(1e-5))))
            x = self._sum([x, mean], [1.0, -1.0])
            return self._sum([self._select(x, x.numbers(), factors), shift], [1.0, 1.0])
        if kind == "GlobalAveragePool":
            means = np.full((1, prod(x.shape[2:])), 1 / prod(x.shape[2:]))
            return self._each_row(x, means, (*x.shape[:2], *[1] * (len(x.shape) - 2)))
        if kind == "AveragePool":
            _require(not any(given.get("pads", ())) and not given.get("ceil_mode"), "it has padding")
            means = np.full((x.shape[1], 1, *given["kernel_shape"]), 1 / prod(given["kernel_shape"]))
            return self._convolve(x, means, given | {"group": x.shape[1]})
        if kind == "Conv":
            y, rest = self._convolve(x, rest[0], given), [each.reshape(-1, 1, 1) for each in rest[1:]]
        else:
            x = self._select(x, x.numbers().T) if given.get("transA") else x
            weights, rest = (
                given.get("alpha", 1.0) * (rest[0] if given.get("transB") else rest[0].T),
                rest[1:],
            )
            _require(weights.ndim == 2 and weights.shape[1] == x.shape[-1], "its weights are not one matrix")
            y = self._each_row(x, weights, (*x.shape[:-1], len(weights)))
        return self._sum([y, *rest], [1.0, given.get("beta", 1.0)]) if rest else y

    def _run(self, node: NodeProto, operands: list[Array]) -> Array:
        feed = dict(zip(filter(None, node.input), operands, strict=True))
        results: Any = ReferenceEvaluator(node, opsets=self._opsets).run(None, feed)
        return np.asarray(results[0])

    def _add(self, shape: tuple[int, ...], terms: list[Term], **rest: Any) -> _Variable:
        self.steps.append(Step(prod(shape), tuple(terms), **rest))
        return _Variable(len(self.steps) - 1, shape)

    def _select(self, x: _Variable, numbers: Array, factors: Array | float = 1.0) -> _Variable:
        """The elements `numbers` of x times `factors`, broadcast together."""
        numbers, factors = np.broadcast_arrays(numbers, factors)
        if np.array_equal(numbers.ravel(), x.numbers().ravel()) and (factors == 1).all():
            return _Variable(x.tensor, numbers.shape)
        entries = factors.ravel(), (np.arange(numbers.size), numbers.ravel())
        matrix = sparse.csr_array(entries, (numbers.size, prod(x.shape)))
        return self._add(numbers.shape, [Term(x.tensor, matrix)])

    def _sum(self, operands: list[Any], factors: list[float]) -> _Variable:
        """Of two operands, of which one may be a constant."""
        shape, terms, bias = np.broadcast_shapes(*(each.shape for each in operands)), [], None
        for each, factor in zip(operands, factors, strict=True):
            if isinstance(each, _Variable):
                terms.append(Term(self._select(each, np.broadcast_to(each.numbers(), shape), factor).tensor))
            else:
                bias = Ball.around(factor * np.broadcast_to(each.astype(np.float64), shape).ravel())
        return self._add(shape, terms, bias=bias)

    def _each_row(self, x: _Variable, weights: Array, shape: tuple[int, ...]) -> _Variable:
        rows = prod(x.shape) // weights.shape[1]
        _require(rows * weights.size <= _MOST_ENTRIES, f"its matrix has over {_MOST_ENTRIES:,} entries")
        matrix = weights if rows == 1 else sparse.kron(sparse.eye_array(rows), weights, format="csr")
        return self._add(shape, [Term(x.tensor, matrix)])

    def _convolve(self, x: _Variable, weights: Array, given: dict[str, Any]) -> _Variable:
        _require(len(x.shape) == 4 and x.shape[0] == 1, "it is not of one two-dimensional image")
        _require(given.get("auto_pad", b"NOTSET") in (b"NOTSET", b"VALID"), "its padding is automatic")
        top, left, bottom, right = given.get("pads", [0] * 4)
        (down, across), gaps = given.get("strides", [1, 1]), given.get("dilations", [1, 1])
        image = np.pad(x.numbers()[0], ((0, 0), (top, bottom), (left, right)), constant_values=-1)
        reach = [(size - 1) * gap + 1 for size, gap in zip(weights.shape[2:], gaps, strict=True)]
        windows = np.lib.stride_tricks.sliding_window_view(image, (len(image), *reach))[0]
        windows = windows[::down, ::across, :, :: gaps[0], :: gaps[1]]  # [row, column, channel, i, j]
        shape, groups = (len(weights), *windows.shape[:2]), given.get("group", 1)
        _require(prod(shape) * weights[0].size <= _MOST_ENTRIES, f"it has over {_MOST_ENTRIES:,} products")
        read = np.stack(np.split(windows, groups, axis=2)).repeat(len(weights) // groups, axis=0)
        written = np.arange(prod(shape)).reshape(*shape, 1, 1, 1)
        factors, written, read = np.broadcast_arrays(weights[:, None, None], written, read)
        entries = factors[read >= 0], (written[read >= 0], read[read >= 0])
        return self._add(
            (1, *shape), [Term(x.tensor, sparse.csr_array(entries, (prod(shape), prod(x.shape))))]
        )


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)
