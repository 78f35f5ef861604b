"""Turns one inequality into a bound on an input, or a row over the outputs. Rounding happens only here."""

import math
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from .affine import Affine, difference, nearest_float
from .expressions import Arithmetic, Comparison
from .syntax import Fault
from .variables import Variable, Variables


class Bound(NamedTuple):
    """One end of an input's range, at `exact`.

    `inner` is the nearest float64, or the next one inwards if the nearest does not satisfy the inequality.
    """

    element: int
    upper: bool
    exact: Decimal | Fraction
    strict: bool
    inner: float
    position: int

    def tighter_than(self, other: "Bound") -> bool:
        if self.exact == other.exact:
            return self.strict
        return (self.exact < other.exact) == self.upper

    def meets(self, upper: "Bound") -> bool:
        """Whether some real number lies between this lower bound and an upper one."""
        return self.exact < upper.exact if self.strict or upper.strict else self.exact <= upper.exact


class Row(NamedTuple):
    """coefficients·y + offset ≤ 0, or < 0 if strict. The coefficients are listed by output."""

    coefficients: dict[int, float]
    offset: float
    strict: bool


def constraint(comparison: Comparison, relation: str, variables: Variables) -> Bound | Row | bool:
    """What the two sides state under `relation`, an inequality. It is a bool if no variable matters."""
    _, left, right, position = comparison
    less, strict = relation[0] == "<", len(relation) == 1
    if isinstance(left, Decimal) and isinstance(right, Variable) and not right.output:
        return _literal_bound(right, not less, left, strict, position)
    if isinstance(right, Decimal) and isinstance(left, Variable) and not left.output:
        return _literal_bound(left, less, right, strict, position)

    if not less:
        comparison = comparison._replace(left=right, right=left)
    exact = stated = difference(comparison, Fraction)
    if isinstance(left, Arithmetic) or isinstance(right, Arithmetic):
        # The statement reads literals as floats. Combining them so as well proves that it can be evaluated.
        stated = difference(comparison, nearest_float)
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
        return _solved_bound(inputs[0], exact, stated, strict, position)
    if outputs:
        coefficients = {variable.element: _rounded(value, position) for variable, value in outputs.items()}
        return Row(coefficients, _rounded(exact.constant, position), strict)
    return exact.constant < 0 if strict else exact.constant <= 0


def _literal_bound(variable: Variable, upper: bool, end: Decimal, strict: bool, position: int) -> Bound:
    inner = _inwards(float(end), upper) if strict else float(end)
    return Bound(variable.element, upper, end, strict, inner, position)


def _solved_bound(variable: Variable, exact: Affine, stated: Affine, strict: bool, position: int) -> Bound:
    upper = exact.coefficients[variable] > 0
    end = -exact.constant / exact.coefficients[variable]
    nearest = _rounded(end, position)
    excess = stated.coefficients[variable] * Fraction(nearest) + stated.constant
    satisfied = excess < 0 if strict else excess <= 0
    return Bound(
        variable.element, upper, end, strict, nearest if satisfied else _inwards(nearest, upper), position
    )


def _inwards(end: float, upper: bool) -> float:
    return math.nextafter(end, -math.inf if upper else math.inf)


def _rounded(number: Fraction, position: int) -> float:
    try:
        return float(number)
    except OverflowError:
        raise Fault(position, "the arithmetic here gives a number too large for float64") from None
