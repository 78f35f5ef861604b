"""Builds the nodes that join networks, and that compute a property's terms."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import prod

import numpy as np
import torch

from ..errors import InputError
from ..graph.network import Network, Node, Shape, assemble
from ..ops import Activation, Concatenate, Dense, Linear, Power, Product, ReLU, Scale, Select, Sum
from ..ops.composites import Composite, leaky_interval
from .terms import Affine, Kind, Term, Variable

NODE_NAME = "property"

_MOST_WEIGHTS = 50_000_000
_SHORT = 4
"""Many sums of at most this many variables are gathered and scaled, as their matrix would be mostly zeros."""
_MANY = 32

Places = Callable[[Variable], tuple[int, int]]
"""The tensor that holds a variable, and its position there."""


class Wiring:
    """A growing list of nodes. Each method returns the number of the tensor that holds its result.

    Every weight is a number of the property rounded once, which the domains allow for.
    """

    def __init__(self, input_shape: Shape) -> None:
        self._input_shape, self._nodes = input_shape, list[Node]()

    def network(self, output: int) -> Network:
        return assemble(self._input_shape, self._nodes, output)

    def size(self, tensor: int) -> int:
        return prod(self._nodes[tensor - 1].shape if tensor else self._input_shape)

    def include(self, network: Network, source: int, name: str = "") -> int:
        """Run a network on the tensor `source`. Its nodes get `name` in front of their own."""
        first = len(self._nodes)
        for node in network.nodes:
            moved = node.renumbered(lambda tensor: first + tensor if tensor else source)
            self._nodes.append(replace(moved, name=f"{name}: {node.name}") if name and node.name else moved)
        return len(self._nodes)

    def concatenate(self, tensors: Sequence[int]) -> int:
        sizes = tuple(map(self.size, tensors))
        return tensors[0] if len(tensors) == 1 else self._emit(Concatenate(sizes), tensors, sum(sizes))

    def select(self, tensor: int, index: Sequence[int]) -> int:
        if list(index) == list(range(self.size(tensor))):
            return tensor
        return self._emit(Select(torch.tensor(index), self.size(tensor)), [tensor], len(index))

    def sums(self, sums: Sequence[Affine], places: Places) -> int:
        """The value of each sum. None is a constant."""
        short = [k for k, each in enumerate(sums) if len(each.coefficients) <= _SHORT]
        if all(each.alone for each in sums):
            return self._gather([each.alone for each in sums if each.alone], places)
        if len(short) < _MANY:
            return self._dense(sums, places)
        if len(short) == len(sums):
            return self._sparse(sums, places)
        long = sorted(set(range(len(sums))) - set(short))
        both = self.concatenate([self.sums([sums[k] for k in group], places) for group in (short, long)])
        return self.select(both, np.argsort(short + long).tolist())

    def terms(self, terms: Sequence[Term], sums: Sequence[Affine], places: Places) -> int:
        """The value of each sum, which may use the terms. Those of one function and depth share a layer."""
        depths, layers = dict[int, int](), defaultdict[tuple[int, str], list[int]](list)
        for number in sorted(each.element for each in needed(terms, sums) if each.kind is Kind.TERM):
            read = (each for operand in terms[number].operands for each in operand.coefficients)
            depths[number] = 1 + max((depths[e.element] for e in read if e.kind is Kind.TERM), default=0)
            layers[depths[number], terms[number].function].append(number)
        computed: dict[int, tuple[int, int]] = {}

        def place(variable: Variable) -> tuple[int, int]:
            return computed[variable.element] if variable.kind is Kind.TERM else places(variable)

        for (_, function), numbers in sorted(layers.items()):
            sides = zip(*(terms[number].operands for number in numbers), strict=True)
            result = self._apply(function, self.sums([each for side in sides for each in side], place))
            computed |= {number: (result, position) for position, number in enumerate(numbers)}
        return self.sums(sums, place)

    def _apply(self, function: str, x: int) -> int:
        size = self.size(x)
        if function == "square":
            return self._emit(Power(2), [x], size, "Pow")
        if function == "product":
            return self._emit(Product(size // 2), [x], size // 2, "Mul")
        ones = torch.ones(size, dtype=torch.float64)  # |x| = 2·relu(x) - x
        twice = self._emit(Scale(2 * ones), [self._emit(ReLU(), [x], size, "Abs")], size, "Abs")
        result = self._emit(Sum(2), [twice, self._emit(Scale(-ones), [x], size, "Abs")], size, "Abs")
        whole = Composite(partial(leaky_interval, -ones), (x,))
        self._nodes[-1] = replace(self._nodes[-1], composite=whole)
        return result

    def _gather(self, variables: Sequence[Variable], places: Places) -> int:
        found, wanted = list(map(places, variables)), defaultdict[int, dict[int, int]](dict)
        for tensor, position in found:
            wanted[tensor].setdefault(position, len(wanted[tensor]))
        starts = dict(zip(wanted, np.cumsum([0, *map(len, wanted.values())]).tolist(), strict=False))
        joined = self.concatenate([self.select(tensor, list(own)) for tensor, own in wanted.items()])
        return self.select(joined, [starts[tensor] + wanted[tensor][position] for tensor, position in found])

    def _dense(self, sums: Sequence[Affine], places: Places) -> int:
        columns = {v: k for k, v in enumerate(sorted({v for each in sums for v in each.coefficients}))}
        if len(sums) * len(columns) > _MOST_WEIGHTS:
            raise InputError(
                f"the property is too large: {len(sums):,} sums over {len(columns):,} variables pass the "
                f"limit of {_MOST_WEIGHTS:,} coefficients"
            )
        weight = np.zeros((len(sums), len(columns)))
        for row, each in zip(weight, sums, strict=True):
            row[[columns[v] for v in each.coefficients]] = list(map(float, each.coefficients.values()))
        operation = Dense(torch.from_numpy(weight), bias=_constants(sums))
        return self._emit(operation, [self._gather(list(columns), places)], len(sums))

    def _sparse(self, sums: Sequence[Affine], places: Places) -> int:
        listed, summands = [list(each.coefficients.items()) for each in sums], []
        for k in range(max(map(len, listed))):
            variables, values = zip(
                *(own[k] if k < len(own) else (own[0][0], 0) for own in listed), strict=True
            )
            summand, weight = self._gather(variables, places), np.array(values, np.float64)
            plain = (weight == 1).all()
            summands.append(
                summand if plain else self._emit(Scale(torch.from_numpy(weight)), [summand], len(sums))
            )
        return self._emit(Sum(len(summands), bias=_constants(sums)), summands, len(sums))

    def _emit(
        self, operation: Linear | Activation, inputs: Sequence[int], size: int, operator: str = ""
    ) -> int:
        name = "" if isinstance(operation, Select | Concatenate) else NODE_NAME
        self._nodes.append(Node(name, operation, tuple(inputs), (size,), operator=operator))
        return len(self._nodes)


def needed(terms: Sequence[Term], sums: Sequence[Affine]) -> set[Variable]:
    """The variables that the sums read, directly or through terms."""
    found, pending = set[Variable](), list(sums)
    while pending:
        new = pending.pop().coefficients.keys() - found
        found |= new
        pending += (each for v in new if v.kind is Kind.TERM for each in terms[v.element].operands)
    return found


def _constants(sums: Sequence[Affine]) -> torch.Tensor | None:
    constants = torch.tensor([float(each.constant) for each in sums], dtype=torch.float64)
    return constants if constants.any() else None
