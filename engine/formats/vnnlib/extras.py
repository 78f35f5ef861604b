"""Rounds exact inequalities to rows over the outputs, with an extra output for all else that they involve."""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from ...specs.terms import Affine, Kind, Variable
from ...specs.wiring import needed
from .affine import Algebra
from .balls import distance_in
from .constraints import Inequality, nearest

_MOST_APART = 8
"""A row's inputs and terms are extras of their own, if it has no more. Otherwise their sum is one extra."""


class Row(NamedTuple):
    """coefficients·y + offset ≤ 0, or < 0 if strict. The coefficients are listed by output.

    It is `rounded` unless its coefficients are exact and its offset is no more than the exact one.
    """

    coefficients: dict[int, float]
    offset: float
    strict: bool
    rounded: bool = False


class Extras:
    """Collects the `sums` that follow the networks' `outputs`, for the rows of these inequalities."""

    def __init__(self, inequalities: Iterable[Inequality], algebra: Algebra, outputs: int) -> None:
        self._terms, self._outputs = algebra.terms, outputs
        self.sums: list[Affine] = []
        self._columns: dict[object, int] = {}
        defined = algebra.inputs.defined.values() if algebra.inputs else ()
        self._inputs = {each.key for each in defined}
        """A sum that is a declared input stays one extra."""
        long = [rest for each in inequalities if len((rest := _rest(each)).coefficients) > _MOST_APART]
        # The half-spaces of an L1 ball are many more than its inputs.
        self._summing = len({_unit(each)[1].key for each in long}) <= len(
            {v for s in long for v in s.coefficients}
        )

    def row(self, inequality: Inequality) -> Row:
        (coefficients, constant), strict, position = inequality
        exact = {each.element: value for each, value in coefficients.items() if each.kind is Kind.OUTPUT}
        rest, inexact = _rest(inequality), False
        size = len(rest.coefficients)
        whole = size > 1 and (distance_in(rest, self._terms) or _unit(rest)[1].key in self._inputs)
        if whole or (size > _MOST_APART and self._summing):
            parts = [_unit(rest)]
        else:
            parts = [(value, Affine.of(each)) for each, value in rest.coefficients.items()]
        for factor, extra in parts:
            exact[self._column(extra)] = factor
            inexact |= self._is_rounded(extra, position)
        floats, offset = (
            {k: nearest(value, position) for k, value in exact.items()},
            nearest(constant, position),
        )
        return Row(floats, offset, strict, inexact or floats != exact or offset > constant)

    def _column(self, extra: Affine) -> int:
        if (key := extra.key) not in self._columns:
            self._columns[key] = self._outputs + len(self.sums)
            self.sums.append(extra)
        return self._columns[key]

    def _is_rounded(self, extra: Affine, position: int) -> bool:
        """Whether some number in it is no float64. Raises Fault for one that is too large."""
        terms = [self._terms[each.element] for each in needed(self._terms, [extra]) if each.kind is Kind.TERM]
        sums = extra, *(operand for term in terms for operand in term.operands)
        numbers = {number for each in sums for number in (each.constant, *each.coefficients.values())}
        return {nearest(number, position) for number in numbers} != numbers


def _rest(inequality: Inequality) -> Affine:
    """Its inputs and terms."""
    items = inequality.affine.coefficients.items()
    rest: dict[Variable, Fraction] = {each: value for each, value in items if each.kind is not Kind.OUTPUT}
    return Affine(rest)


def _unit(rest: Affine) -> tuple[Fraction, Affine]:
    """A factor, times a sum that a row and its opposite share. A ball's weight is taken out too."""
    first = rest.coefficients[min(rest.coefficients)]
    factor = first if len(set(rest.coefficients.values())) == 1 else Fraction(1 if first > 0 else -1)
    return factor, rest.scaled(1 / factor)
