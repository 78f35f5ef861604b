"""Evaluates a file's assertions at one point, independently of the disjunctive normal form."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...specs.composition import rounded
from ...specs.declarations import Declaration, DeclaredNetwork
from ...specs.terms import Affine, Variable
from .expressions import Comparison, Expression, Formula

_RELATIONS = {
    "<=": operator.le,
    "<": operator.lt,
    ">=": operator.ge,
    ">": operator.gt,
    "=": operator.eq,
    "!=": operator.ne,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_Point = tuple[Sequence[float | Fraction], Sequence[float]]
_Number = type[np.floating] | None


@dataclass(frozen=True, eq=False)
class VnnlibStatement:
    """The text of a file, and the conjunction of its assertions."""

    text: str = field(repr=False)
    assertion: Formula = field(repr=False)
    networks: tuple[DeclaredNetwork, ...] = ()
    between_floats: Mapping[tuple[int, float], Fraction] = field(default_factory=dict, repr=False)
    """For a range that holds no float64, as of an input pinned at 0.1: from its input and its nearest
    float64 to a number in it, which a runtime reads as that float64."""
    definitions: Mapping[Variable, Affine] = field(default_factory=dict, repr=False)
    """For an input that an equality defines: its sum of other inputs, which may lie between float64s too."""

    @property
    def tensors(self) -> tuple[Declaration, ...]:
        return tuple(tensor for network in self.networks for tensor in network.tensors)

    def violated_by(self, inputs: NDArray[np.float64], outputs: NDArray[np.float64]) -> bool:
        """Whether `inputs` [inputs] and `outputs` [outputs] are finite and meet every assertion, exactly."""
        if not (np.isfinite(inputs).all() and np.isfinite(outputs).all()):
            return False
        given = inputs.tolist()
        meant = [self.between_floats.get(pair, pair[1]) for pair in enumerate(given)]
        for (_, k), definition in self.definitions.items():
            exact = definition.value(lambda each: Fraction(meant[each.element]))
            meant[k] = exact if rounded(exact) == given[k] else given[k]
        readings = [given] if meant == given else [meant, given]
        return any(_holds(self.assertion, (reading, outputs.tolist())) for reading in readings)

    @np.errstate(all="ignore")
    def violated_in(
        self, dtype: np.dtype[np.floating], inputs: NDArray[np.float64], outputs: NDArray[np.float64]
    ) -> bool:
        """The same with every number and every operation rounded to `dtype`."""
        return _holds(self.assertion, (inputs.tolist(), outputs.tolist()), dtype.type)


def _holds(formula: Formula, point: _Point, number: _Number = None) -> bool:
    if isinstance(formula, Comparison):
        left, right = _value(formula.left, point, number), _value(formula.right, point, number)
        return bool(_RELATIONS[formula.relation](left, right))
    if formula.operator == "not":
        return not _holds(formula.parts[0], point, number)
    deciding = formula.operator == "or"
    for part in formula.parts:
        if _holds(part, point, number) == deciding:
            return deciding
    return not deciding


def _value(term: Expression, point: _Point, number: _Number) -> Any:
    """Without a type of `number` it is a float, a Decimal or a Fraction, which Python compares exactly."""
    if isinstance(term, Decimal | Variable):
        value = term if isinstance(term, Decimal) else point[term.kind][term.element]
        return number(float(value)) if number else value
    operands = [(number or Fraction)(_value(operand, point, number)) for operand in term.operands]
    if term.operator == "abs":
        return abs(operands[0])
    if term.operator == "-" and len(operands) == 1:
        return -operands[0]
    return reduce(_ARITHMETIC[term.operator], operands)
