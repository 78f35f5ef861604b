"""Turns one inequality into a bound on an input, or a row over the outputs. Rounding happens only here."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from .affine import difference
from .expressions import Comparison
from .syntax import Fault
from .variables import Variable, Variables


class Bound(NamedTuple):
    """A lower or upper bound `exact` on input `element`. `nearest` is its nearest float64."""

    element: int
    upper: bool
    exact: Decimal | Fraction
    strict: bool
    nearest: float
    position: int

    def rounded(self) -> tuple[float, float, float]:
        """As float64s: the box's end, the bound rounded outwards, and the nearest that satisfies it."""
        nearest, inwards = self.nearest, -math.inf if self.upper else math.inf
        step = math.nextafter(nearest, inwards)
        own, as_decimal = step if self.strict else nearest, Decimal.from_float(nearest)
        if as_decimal == self.exact:
            return own, nearest, own
        if (as_decimal < self.exact) == self.upper:
            return own, math.nextafter(nearest, -inwards), nearest
        return own, nearest, step

    def tighter_than(self, other: "Bound") -> bool:
        if self.exact == other.exact:
            return self.strict
        return (self.exact < other.exact) == self.upper

    def meets(self, upper: "Bound") -> bool:
        """Whether some real number lies between this lower bound and an upper one."""
        return self.exact < upper.exact if self.strict or upper.strict else self.exact <= upper.exact


class Row(NamedTuple):
    """coefficients·y + offset ≤ 0, or < 0 if strict. The coefficients are listed by output.

    It is `rounded` unless its coefficients are exact and its offset is no more than the exact one.
    """

    coefficients: dict[int, float]
    offset: float
    strict: bool
    rounded: bool = False


def constraint(comparison: Comparison, variables: Variables) -> Bound | Row | bool:
    """An inequality as a bound on one input or a row over the outputs, or a bool if it is constant."""
    relation, left, right, position = comparison
    less, strict = relation[0] == "<", len(relation) == 1
    if isinstance(left, Decimal) and isinstance(right, Variable) and not right.output:
        return Bound(right.element, not less, left, strict, float(left), position)
    if isinstance(right, Decimal) and isinstance(left, Variable) and not left.output:
        return Bound(left.element, less, right, strict, float(right), position)

    if not less:
        comparison = comparison._replace(left=right, right=left)
    exact = difference(comparison)
    inputs = [variable for variable, value in exact.coefficients.items() if value and not variable.output]
    outputs = {variable: value for variable, value in exact.coefficients.items() if variable.output}
    if inputs:
        if others := inputs[1:] or [variable for variable, value in outputs.items() if value]:
            names = f"{variables.name(inputs[0])} and {variables.name(others[0])}"
            mixture = "an input and an output" if others[0].output else "two inputs"
            raise Fault(
                position,
                f"a constraint mixes {mixture}, {names}; an input can only be compared with a constant",
            )
        factor = exact.coefficients[inputs[0]]
        end = -exact.constant / factor
        return Bound(inputs[0].element, factor > 0, end, strict, _rounded(end, position), position)
    if outputs:
        coefficients = {variable.element: _rounded(value, position) for variable, value in outputs.items()}
        offset = _rounded(exact.constant, position)
        moved = any(coefficients[variable.element] != value for variable, value in outputs.items())
        return Row(coefficients, offset, strict, moved or offset > exact.constant)
    return exact.constant < 0 if strict else exact.constant <= 0


def _rounded(number: Fraction, position: int) -> float:
    try:
        return float(number)
    except OverflowError:
        raise Fault(position, "the arithmetic here gives a number too large for float64") from None
