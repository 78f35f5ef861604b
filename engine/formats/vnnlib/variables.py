"""The declared inputs and outputs, and the flat element that each name stands for."""

import re
from bisect import bisect_right
from decimal import Decimal
from math import prod
from operator import ge

import numpy as np

from ...specs.declarations import Declaration, DeclaredNetwork
from ...specs.terms import Kind, Variable
from .declarations import check_type, declared_network, split_indices
from .limits import MAX_NETWORKS, MAX_VARIABLES
from .syntax import Fault, Form, shown

_NUMBERED = re.compile(r"([XY])_(0|[1-9][0-9]{0,17})")


class Variables:
    """Either version 1.0's constants X_i and Y_i, or the tensors of version 2.0's `networks`.

    Those are laid end to end in row-major order, network by network. Hidden tensors count as outputs.
    """

    def __init__(self) -> None:
        self.terms: dict[str, Variable | Decimal] = {}
        """Each word that has been declared or read as a term, so that none is parsed twice."""
        self.networks: list[DeclaredNetwork] = []
        self._constants: list[Variable] = []
        self._firsts: dict[str, tuple[Variable, Declaration]] = {}
        self._tensors: tuple[list[Declaration], ...] = [], []
        self._starts = [0], [0]
        """Like `_tensors`, by kind: where each starts, and then where the last ends."""

    def declare_constant(self, form: Form) -> None:
        """Read `(declare-const X_0 Real)`, or SMT-LIB's longer `(declare-fun X_0 () Real)`."""
        if self.networks:
            raise Fault(form.position, f"{form.head} cannot be used together with declare-network")
        match form.items:
            case ["declare-const", str(name), str(sort)] | ["declare-fun", str(name), Form(_, []), str(sort)]:
                numbered = _NUMBERED.fullmatch(name)
            case _:
                raise Fault(form.position, "expected a declaration such as (declare-const X_0 Real)")
        if not numbered:
            raise Fault(
                form.position,
                f"{shown(name)} is declared, but inputs must be named X_0, X_1, … and outputs Y_0, Y_1, …",
            )
        if name in self.terms:
            raise Fault(form.position, f"{name} is declared twice")
        check_type(name, sort, numbered[1] == "Y", form.position)
        variable = Variable(Kind.OUTPUT if numbered[1] == "Y" else Kind.INPUT, int(numbered[2]))
        if variable.element >= MAX_VARIABLES:
            raise Fault(form.position, f"{name} is past the limit of {MAX_VARIABLES:,} variables")
        self.terms[name] = variable
        self._constants.append(variable)

    def declare_network(self, form: Form) -> None:
        if self._constants:
            raise Fault(form.position, "declare-network cannot be used together with declare-const")
        if len(self.networks) == MAX_NETWORKS:
            raise Fault(form.position, f"the property declares more than {MAX_NETWORKS} networks, the limit")
        self.networks.append(declared_network(form, self.networks))
        for tensor in self.networks[-1].tensors:
            if tensor.name in self._firsts:
                raise Fault(form.position, f"{shown(tensor.name)} is declared twice")
            kind = Kind.INPUT if tensor.role == "input" else Kind.OUTPUT
            starts = self._starts[kind]
            self._firsts[tensor.name] = Variable(kind, starts[-1]), tensor
            self._tensors[kind].append(tensor)
            starts.append(starts[-1] + prod(tensor.shape))
            if starts[-1] > MAX_VARIABLES:
                raise Fault(
                    form.position, f"{shown(tensor.name)} is past the limit of {MAX_VARIABLES:,} variables"
                )

    def element(self, word: str, position: int) -> Variable:
        """The element of a declared tensor that a word such as `X[0,1]` names."""
        if (found := self._firsts.get(word.partition("[")[0])) is None:
            raise Fault(position, f"{shown(word)} is neither a declared variable nor a finite number")
        (first, tensor), (_, indices) = found, split_indices(word, position)
        if len(indices) != len(tensor.shape) or any(map(ge, indices, tensor.shape)):
            raise Fault(position, f"{shown(word)} is no element of a tensor of shape {list(tensor.shape)}")
        return Variable(first.kind, first.element + int(np.ravel_multi_index(indices, tensor.shape)))

    def count(self, *, output: bool) -> int:
        """The number of inputs or outputs, once every declaration has been read."""
        if self.networks:
            return self._starts[output][-1]
        letter, kind = ("Y", "output") if output else ("X", "input")
        elements = {variable.element for variable in self._constants if variable.kind is Kind(output)}
        if not elements:
            raise Fault(None, f"the property declares no {kind}; expected (declare-const {letter}_0 Real)")
        if max(elements) >= len(elements):
            missing = min(set(range(len(elements))) - elements)
            raise Fault(None, f"{kind} {letter}_{max(elements)} is declared, but {letter}_{missing} is not")
        return len(elements)

    def name(self, variable: Variable) -> str:
        """The variable as the file would write it."""
        kind, element = variable
        if not self.networks:
            return f"{'XY'[kind]}_{element}"
        number = bisect_right(self._starts[kind], element) - 1
        name, _, shape, *_ = self._tensors[kind][number]
        indices = np.unravel_index(element - self._starts[kind][number], shape)
        return f"{name}[{','.join(map(str, indices))}]" if shape else name
