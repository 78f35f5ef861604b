"""Turns one inequality into a bound on an input, or else an exact sum that is at most 0."""

import math
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from ...specs.terms import Affine, Kind, Variable
from .affine import Algebra
from .balls import completed
from .expressions import Comparison
from .syntax import Fault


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
        return _rounded(*self[1:5])

    def tighter_than(self, other: "Bound") -> bool:
        if self.exact == other.exact:
            return self.strict
        return (self.exact < other.exact) == self.upper

    def meets(self, upper: "Bound") -> bool:
        """Whether some real number lies between this lower bound and an upper one."""
        return self.exact < upper.exact if self.strict or upper.strict else self.exact <= upper.exact


@lru_cache(maxsize=4096)
def _rounded(
    upper: bool, exact: Decimal | Fraction, strict: bool, nearest: float
) -> tuple[float, float, float]:
    inwards = -math.inf if upper else math.inf
    step = math.nextafter(nearest, inwards)
    own, as_decimal = step if strict else nearest, Decimal.from_float(nearest)
    if as_decimal == exact:
        return own, nearest, own
    if (as_decimal < exact) == upper:
        return own, math.nextafter(nearest, -inwards), nearest
    return own, nearest, step


class Inequality(NamedTuple):
    """affine ≤ 0, or < 0 if strict. Only an output may have the coefficient 0."""

    affine: Affine
    strict: bool
    position: int


def plain_bound(comparison: Comparison) -> tuple[int, Decimal, bool] | None:
    """If it compares a declared input with a number: the two, and whether the number is an upper bound."""
    relation, left, right, _ = comparison
    if isinstance(right, Decimal) and isinstance(left, Variable) and left.kind is Kind.INPUT:
        return left.element, right, relation[0] == "<"
    if isinstance(left, Decimal) and isinstance(right, Variable) and right.kind is Kind.INPUT:
        return right.element, left, relation[0] == ">"
    return None


def constraint(comparison: Comparison, algebra: Algebra) -> Bound | Inequality | bool:
    """An inequality as a bound on one compiled input if it is one, and as a bool if it is constant."""
    strict, position = len(comparison.relation) == 1, comparison.position
    if (plain := plain_bound(comparison)) and (k := algebra.compiled(plain[0])) is not None:
        return Bound(k, plain[2], plain[1], strict, float(plain[1]), position)

    exact = algebra.at_most_zero(comparison)
    used = exact.scaled(1)
    if len(used.coefficients) == 1 and (variable := min(used.coefficients)).kind is Kind.INPUT:
        end = -used.constant / used.coefficients[variable]
        return Bound(
            variable.element, used.coefficients[variable] > 0, end, strict, nearest(end, position), position
        )
    if used.coefficients:
        return Inequality(
            used if algebra.on_outputs(used) else completed(used, algebra, position), strict, position
        )
    if outputs := {each: value for each, value in exact.coefficients.items() if each.kind is Kind.OUTPUT}:
        return Inequality(Affine(outputs, exact.constant), strict, position)
    return exact.constant < 0 if strict else exact.constant <= 0


def nearest(number: Fraction, position: int) -> float:
    try:
        return float(number)
    except OverflowError:
        raise Fault(position, "the arithmetic here gives a number too large for float64") from None
