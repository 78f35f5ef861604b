"""The declared inputs and outputs, and the element of the flat tensor that each name stands for."""

import re
from decimal import Decimal
from math import prod
from operator import ge
from typing import NamedTuple

import numpy as np

from ...specs.property import Declaration
from .limits import MAX_VARIABLES
from .syntax import Fault, Form, shown

_NUMBERED = re.compile(r"([XY])_(0|[1-9][0-9]{0,17})")
_INDEXED = re.compile(r"([^\[\]]+)(?:\[([^\[\]]*)\])?")
_INDEX = re.compile(r"\s*[0-9]{1,18}\s*")
_REAL_TYPES = {"real", "float", "double", "float16", "bfloat16", "float32", "float64"}
_MAX_AXES = 32


class Variable(NamedTuple):
    """Element `element` of the row-major flattened input or output."""

    output: bool
    element: int


class Variables:
    """Either version 1.0's constants X_i and Y_i, or the two tensors of version 2.0's network."""

    def __init__(self) -> None:
        self.terms: dict[str, Variable | Decimal] = {}
        """Each word that has been declared or read as a term, so that none is parsed twice."""
        self._constants: list[Variable] = []
        self._tensors: dict[bool, Declaration] = {}

    @property
    def tensors(self) -> tuple[Declaration, ...]:
        """Version 2.0's input and output."""
        return tuple(self._tensors[output] for output in sorted(self._tensors))

    def declare_constant(self, form: Form) -> None:
        """Read `(declare-const X_0 Real)`, or SMT-LIB's longer `(declare-fun X_0 () Real)`."""
        if self._tensors:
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
        _require_real(name, sort, form.position)
        variable = Variable(numbered[1] == "Y", int(numbered[2]))
        if variable.element >= MAX_VARIABLES:
            raise Fault(form.position, f"{name} is past the limit of {MAX_VARIABLES:,} variables")
        self.terms[name] = variable
        self._constants.append(variable)

    def declare_network(self, form: Form) -> None:
        """Read `(declare-network f (declare-input X float32 [1,2]) (declare-output Y float32 [1,3]))`."""
        if self._tensors:
            raise Fault(form.position, "a second declare-network: several networks are not supported")
        if self._constants:
            raise Fault(form.position, "declare-network cannot be used together with declare-const")
        if len(form.items) < 2 or not isinstance(form.items[1], str):
            raise Fault(form.position, "declare-network needs the network's name")
        for part in form.items[2:]:
            if isinstance(part, str):
                raise Fault(form.position, f"found {shown(part)} where a declare-input or -output belongs")
            self._declare_tensor(part)
        if len(self._tensors) < 2:
            raise Fault(form.position, "declare-network needs one declare-input and one declare-output")

    def _declare_tensor(self, form: Form) -> None:
        if form.head not in ("declare-input", "declare-output"):
            raise Fault(
                form.position,
                f"{shown(form.head)} is not supported: a network takes declare-input and declare-output only",
            )
        output = form.head == "declare-output"
        if output in self._tensors:
            raise Fault(form.position, f"a second {form.head}: only one such tensor is supported")
        match form.items:
            case [_, str(name), str(typed)] | [_, str(name), str(typed), str()] if typed.endswith("]"):
                sort, shape = _split_indices(typed, form.position)
            case _:
                raise Fault(form.position, f"expected a name, type and shape: ({form.head} X float32 [1,2])")
        _require_real(name, sort, form.position)
        if any(tensor.name == name for tensor in self._tensors.values()):
            raise Fault(form.position, f"{shown(name)} is declared twice")
        if not 0 < prod(shape) <= MAX_VARIABLES:
            raise Fault(
                form.position,
                f"{shown(name)} has {prod(shape):,} elements; expected 1 to {MAX_VARIABLES:,}, the limit",
            )
        self._tensors[output] = Declaration(name, sort, shape)

    def element(self, word: str, position: int) -> Variable:
        """The element of a declared tensor that a word such as `X[0,1]` names."""
        for output, tensor in self._tensors.items():
            if word.partition("[")[0] == tensor.name:
                _, indices = _split_indices(word, position)
                if len(indices) != len(tensor.shape) or any(map(ge, indices, tensor.shape)):
                    raise Fault(
                        position, f"{shown(word)} is no element of a tensor of shape {list(tensor.shape)}"
                    )
                return Variable(output, int(np.ravel_multi_index(indices, tensor.shape)))
        raise Fault(position, f"{shown(word)} is neither a declared variable nor a finite number")

    def count(self, *, output: bool) -> int:
        """The number of inputs or outputs, once every declaration has been read."""
        if self._tensors:
            return prod(self._tensors[output].shape)
        letter, kind = ("Y", "output") if output else ("X", "input")
        elements = {variable.element for variable in self._constants if variable.output == output}
        if not elements:
            raise Fault(None, f"the property declares no {kind}; expected (declare-const {letter}_0 Real)")
        if max(elements) >= len(elements):
            missing = min(set(range(len(elements))) - elements)
            raise Fault(None, f"{kind} {letter}_{max(elements)} is declared, but {letter}_{missing} is not")
        return len(elements)

    def name(self, variable: Variable) -> str:
        """The variable as the file would write it."""
        if not self._tensors:
            return f"{'Y' if variable.output else 'X'}_{variable.element}"
        name, _, shape = self._tensors[variable.output]
        return f"{name}[{','.join(map(str, np.unravel_index(variable.element, shape)))}]" if shape else name


def _require_real(name: str, sort: str, position: int) -> None:
    if sort.lower() not in _REAL_TYPES:
        raise Fault(position, f"{shown(name)} has the type {shown(sort)}; expected Real or a float type")


def _split_indices(word: str, position: int) -> tuple[str, tuple[int, ...]]:
    if indexed := _INDEXED.fullmatch(word):
        indices = indexed[2].split(",", _MAX_AXES - 1) if (indexed[2] or "").strip() else []
        if all(_INDEX.fullmatch(index) for index in indices):
            return indexed[1], tuple(int(index.strip()) for index in indices)
    raise Fault(position, f"cannot read {shown(word)}: expected up to {_MAX_AXES} whole numbers, as in [0,1]")
