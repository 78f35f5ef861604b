"""Builds the engine's flat nodes through numpy-like operations on shaped values.

A value is a constant (an array) or a `Variable`, which depends on the input. Nothing here merges two shifts
or multiplies two matrices, so the nodes compute the file's function in real arithmetic.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf, prod

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...graph.network import STAND_IN, Node, Shape
from ...ops import Activation, Concatenate, Convolution, Dense, Linear, Product, Scale, Select, Sum, Weighted
from ...ops.composites import Composite
from ...ops.rounding import INFINITY
from ..quota import Size, demand
from .limits import MAX_NODES, MAX_PRODUCTS, MAX_TOTAL_ELEMENTS, checked
from .parsing import Array


@dataclass(frozen=True)
class Variable:
    """Tensor number `tensor`, seen with the shape `shape`."""

    tensor: int
    shape: Shape

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def reshape(self, shape: Sequence[int]) -> "Variable":
        """A view, as in numpy: one size may be -1. It makes no node."""
        if tuple(shape) == self.shape:
            return self
        return Variable(self.tensor, np.broadcast_to(False, self.size).reshape(shape).shape)


Value = Variable | Array

_HUGE = 2.0**20


@dataclass(frozen=True, eq=False)
class Clipping:
    """`result` is `source` clipped to [`lower`, `upper`], which are scalars or [size] and may be infinite.

    If it is `extreme`, its limits are float32's largest number, which exporters write for no limit.
    """

    name: str
    source: Variable
    result: Variable
    lower: Array
    upper: Array
    extreme: bool = False


@dataclass(frozen=True)
class Softmax:
    """`result` is the softmax, or if `logarithm` the log-softmax, of all elements of `scores`."""

    name: str
    scores: Variable
    result: Variable
    logarithm: bool


@dataclass(frozen=True, eq=False)
class Label:
    """`result` is the entry of `table` [classes] for the first of the highest `scores` [rows, classes].

    `chosen` [rows, classes] is 1 for that class, and 0 for the others.
    """

    name: str
    scores: Variable
    chosen: Variable
    table: Array
    result: Variable


@dataclass(frozen=True)
class Total:
    """The sum, or the `mean`, of `terms` along `axes`."""

    terms: Variable
    axes: tuple[int, ...]
    mean: bool


def weights(array: Array, shape: Shape | None = None) -> Tensor:
    """A float64 copy, which with `shape` is broadcast to it and flattened. Refuses NaN and infinities."""
    if not np.isfinite(array).all():
        found = "NaN" if np.isnan(array).any() else "infinite"
        raise InputError(f"a weight is {found}, but every weight must be a finite number")
    copy = np.full(array.shape if shape is None else shape, array, np.float64)
    return torch.from_numpy(copy if shape is None else copy.ravel())


def common_shape(*values: Value) -> Shape:
    """The shape to which the values broadcast."""
    shapes = [value.shape for value in values]
    if all(shape == shapes[0][-len(shape) :] for shape in shapes[1:]):
        return shapes[0]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(list(shape)) for shape in shapes)
        raise InputError(f"the shapes {listed} do not broadcast") from None
    return shape if shape in shapes else checked(shape)


def _is_identity(index: Array, size: int) -> bool:
    return index.size == size and bool((index.ravel() == np.arange(size)).all())


class Builder:
    """A growing list of nodes. Each new one gets the current `name`, `operator` and `largest`.

    `images`, `clippings`, `softmaxes`, `labels` and `totals` record structure that the nodes do not show.
    """

    def __init__(self, input_shape: Shape, stored_elements: int) -> None:
        self.input = Variable(0, input_shape)
        self.nodes: list[Node] = []
        self.name = self.operator = ""
        self.largest = inf
        """For the nodes that multiply or raise to a power: see `Node`."""
        self.time_step = 0
        self.images: list[Variable] = []
        self.clippings: list[Clipping] = []
        self.softmaxes: list[Softmax] = []
        self.labels: dict[int, Label] = {}
        self.totals: dict[int, Total] = {}
        """Both by the tensor of their result."""
        self.ill_conditioned: set[int] = set()
        """Tensors that the file computes by a formula which cancels, so that a runtime may be far off."""
        self._elements = -stored_elements
        self._products = 0
        self._values = prod(input_shape)
        demand(Size.VALUES, self._values)
        self._has_huge_shift = False
        self._at_zero: list[Tensor] = []

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        """Mark the nodes added meanwhile as `STAND_IN`: they model a runtime's rounding."""
        operator, self.operator = self.operator, STAND_IN
        yield
        self.operator = operator

    def spend(self, elements: int) -> None:
        """Count elements that are read or made, and raise InputError past the limit."""
        self._elements += elements
        demand(Size.ELEMENTS, self._elements)
        if self._elements > MAX_TOTAL_ELEMENTS:
            raise InputError(f"the network is too large: its tensors pass {MAX_TOTAL_ELEMENTS:,} elements")

    def emit(self, operation: Linear | Activation, inputs: Sequence[Variable], shape: Shape) -> Variable:
        """Append a node and return its result. Raises InputError past a limit on size."""
        if not (size := prod(checked(shape))):
            raise InputError(f"the result, of shape {list(shape)}, is empty")
        if len(self.nodes) >= MAX_NODES:
            raise InputError(f"the network is too large: it needs more than {MAX_NODES:,} operations")
        self._values += size
        demand(Size.VALUES, self._values)
        self.spend(size)
        if isinstance(operation, Dense | Convolution | Product):
            terms = operation.inner if isinstance(operation, Product) else prod(operation.weight.shape[1:])
            self._products += size * terms
            if self._products > MAX_PRODUCTS:
                raise InputError(f"the network is too large: one run takes over {MAX_PRODUCTS:,} products")
        sources = tuple(x.tensor for x in inputs)
        grows = isinstance(operation, Weighted) or (
            isinstance(operation, Activation) and operation.needs_intervals
        )
        node = Node(self.name, operation, sources, shape, operator=self.operator, time_step=self.time_step)
        self.nodes.append(replace(node, largest=self.largest) if grows else node)
        return Variable(len(self.nodes), shape)

    def image(self, x: Variable) -> Variable:
        """Record that x has the shape [batch, channels, *position], and return it."""
        if x.ndim < 3:
            raise InputError(f"expected the shape [batch, channels, *position], but found {list(x.shape)}")
        self.images.append(x)
        return x

    def variable(self, value: Value) -> Variable:
        """`value` as a tensor of the network, even if it is constant."""
        if isinstance(value, Variable):
            return value
        first = self.select(self.input, np.zeros(checked(value.shape), dtype=np.int64))
        return self.shift(self.scale(first, np.zeros(())), value)

    def activate(self, activation: Activation, x: Variable) -> Variable:
        return self.emit(activation, [x], x.shape)

    def writer(self, x: Variable) -> Node | None:
        """The node whose result x is. None for the input."""
        return self.nodes[x.tensor - 1] if x.tensor else None

    def product(self, operation: Product, x: Variable, y: Variable, shape: Shape) -> Variable:
        checked([prod(shape), operation.inner])
        factors = self.emit(Concatenate((x.size, y.size)), [x, y], (x.size + y.size,))
        return self.emit(operation, [factors], shape)

    def shift(self, x: Variable, amount: Array) -> Variable:
        """x + amount, broadcast."""
        x = self.broadcast(x, common_shape(x, amount))
        if not amount.any():
            return x
        self._has_huge_shift |= bool(np.abs(amount.astype(np.float64)).max() > _HUGE)
        return self.emit(Sum(bias=weights(amount, x.shape)), [x], x.shape)

    def fill(self, x: Variable, kept: Array, filling: Array) -> Variable:
        """x where `kept`, and elsewhere `filling`, which is 0 where x is kept and may be infinite."""
        finite = np.nan_to_num(filling, nan=np.nan, posinf=INFINITY, neginf=-INFINITY)
        return self.shift(self.scale(x, kept), finite)

    def composite(self, result: Variable, interval: Callable[..., Tensor], *inputs: Variable) -> Variable:
        """Record that `result` is a function of `inputs` whose IBP rule is `interval`, and return it."""
        whole = Composite(interval, tuple(x.tensor for x in inputs))
        self.nodes[result.tensor - 1] = replace(self.nodes[result.tensor - 1], composite=whole)
        return result

    def huge_elements(self, x: Variable) -> Array:
        """In the shape of x: the sign of each element that a mask or a padding has made huge, and else 0."""
        if not self._has_huge_shift:
            return np.zeros(x.shape)
        values = self._at_zero = self._at_zero or [torch.zeros(1, self.input.size, dtype=torch.float64)]
        for node in self.nodes[len(values) - 1 : x.tensor]:
            values.append(node.operation(*(values[source] for source in node.inputs)))
        typical = values[x.tensor].numpy().reshape(x.shape)
        return np.where(np.abs(typical) > _HUGE / 2, np.sign(typical), 0)

    def scale(self, x: Variable, factor: Array) -> Variable:
        """x · factor, broadcast."""
        x = self.broadcast(x, common_shape(x, factor))
        if (factor == 1).all():
            return x
        return self.emit(Scale(weights(factor, x.shape)), [x], x.shape)

    def add(self, x: Variable, y: Value) -> Variable:
        if not isinstance(y, Variable):
            return self.shift(x, y)
        shape = common_shape(x, y)
        return self.emit(Sum(2), [self.broadcast(x, shape), self.broadcast(y, shape)], shape)

    def negate(self, x: Variable) -> Variable:
        return self.scale(x, np.array(-1.0))

    def subtract(self, x: Variable, y: Value) -> Variable:
        return self.add(x, self.negate(y) if isinstance(y, Variable) else -y.astype(np.float64))

    def broadcast(self, x: Variable, shape: Shape) -> Variable:
        if prod(shape) == x.size:
            return x.reshape(shape)
        return self.move(x, lambda array: np.broadcast_to(array, checked(shape)))

    def move(self, x: Variable, function: Callable[[Array], Array]) -> Variable:
        """`function(x)`, for a numpy function that only moves, drops or repeats elements."""
        self.spend(x.size)
        return self.select(x, np.asarray(function(np.arange(x.size).reshape(x.shape))))

    def rearrange(self, values: Sequence[Value], function: Callable[..., Array]) -> Value:
        """`function(*values)`, for a numpy function that only moves, drops or repeats elements.

        The function is run on the elements' numbers, which tells where each element of the result is from.
        """
        constants = [value for value in values if not isinstance(value, Variable)]
        if len(constants) == len(values):
            return np.asarray(function(*constants))
        self.spend(sum(value.size for value in values))
        variables = list({value.tensor: value for value in values if isinstance(value, Variable)}.values())
        starts, moving = {}, 0
        for variable in variables:
            starts[variable.tensor], moving = moving, moving + variable.size
        numbers, end = [], moving
        for value in values:
            if isinstance(value, Variable):
                start = starts[value.tensor]
            else:
                start, end = end, end + value.size
            numbers.append(np.arange(start, start + value.size).reshape(value.shape))
        origin = np.asarray(function(*numbers))
        fixed = origin >= moving
        filling = np.zeros(origin.shape)
        if fixed.any():
            filling[fixed] = np.concatenate([array.ravel() for array in constants])[origin[fixed] - moving]
        if fixed.all():
            return filling
        source = variables[0]
        if len(variables) > 1:
            shape = origin.shape if _is_identity(origin, moving) else (moving,)
            source = self.emit(Concatenate(tuple(x.size for x in variables)), variables, shape)
        moved = self.select(source, np.where(fixed, 0, origin))
        return self.fill(moved, ~fixed, filling)

    def joined(self, parts: Sequence[Variable]) -> Variable:
        """The tensors, flat and end to end. A single one stays as it is."""
        if len(parts) == 1:
            return parts[0]
        return self.variable(self.rearrange(parts, lambda *arrays: np.concatenate(arrays, axis=None)))

    def select(self, x: Variable, index: Array) -> Variable:
        """The flat elements `index` of x, in the shape of `index`. Consecutive selections are merged."""
        tensor, size = x.tensor, x.size
        if _is_identity(index, size):
            return x.reshape(index.shape)
        if tensor and isinstance(earlier := self.nodes[tensor - 1].operation, Select):
            source = Variable(self.nodes[tensor - 1].inputs[0], (earlier.input_size,))
            return self.select(source, np.asarray(earlier.index.numpy()[index]))
        return self.emit(Select(torch.from_numpy(index.ravel().astype(np.int64)), size), [x], index.shape)
