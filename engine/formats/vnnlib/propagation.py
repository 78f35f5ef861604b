"""Interval propagation in exact arithmetic: the bounds on inputs that follow from constraints among them."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache

from ...specs.terms import Affine, Kind, Term, Variable
from .limits import MAX_PROPAGATED
from .syntax import Fault

End = Fraction | None
"""None where there is no bound."""

_ROUNDS = 3
"""For narrowing ranges. Rounds that give an input its first bound are not counted."""
_MOST_BITS = 1024


class Ranges:
    """The `lower` and `upper` ends that are known of each input. All sums are over the inputs alone."""

    def __init__(self, terms: Sequence[Term], lower: dict[int, Fraction], upper: dict[int, Fraction]) -> None:
        self._terms, self.lower, self.upper = terms, lower, upper
        self.steps = 0

    def narrow(self, rows: Sequence[Affine]) -> None:
        """Take in that each row is at most 0. A bound that would leave a range empty is left to its row."""
        rounds = 0
        while rounds < _ROUNDS:
            known, changed = len(self.lower) + len(self.upper), False
            for row in rows:
                for implied in self.consequences(row):
                    changed |= self.take(implied)
            if not changed or len(rows) == 1:
                return
            rounds += known == len(self.lower) + len(self.upper)

    def take(self, row: Affine) -> bool:
        """Take in that the row is at most 0, if it bounds one input. Returns whether that narrows it."""
        if len(row.coefficients) != 1:
            return False
        (((kind, k), factor),) = row.coefficients.items()
        end, sign = -row.constant / factor, 1 if factor > 0 else -1
        own, other = (self.upper, self.lower)[::sign]
        if kind is not Kind.INPUT or max(abs(end.numerator), end.denominator).bit_length() > _MOST_BITS:
            return False
        if (k in own and sign * end >= sign * own[k]) or (k in other and sign * end < sign * other[k]):
            return False
        own[k] = end
        return True

    def consequences(self, row: Affine) -> Iterator[Affine]:
        """Sums that are at most 0 if the row is: one for each input, and two for each |a| or a² it bounds."""
        leasts = {variable: self._least(variable, value) for variable, value in row.coefficients.items()}
        unbounded = [variable for variable, least in leasts.items() if least is None]
        slack = -sum(filter(None, leasts.values()), row.constant)
        for variable in () if len(unbounded) > 1 else unbounded or leasts:
            factor, most = row.coefficients[variable], slack + (leasts[variable] or 0)
            if variable.kind is Kind.INPUT:
                yield Affine({variable: factor}, -most)
            elif (term := self._terms[variable.element]).function != "product" and factor > 0 and most >= 0:
                radius = most / factor if term.function == "abs" else root_above(most / factor)
                for side in (term.operands[0].scaled(sign, -radius) for sign in (1, -1)):
                    yield side
                    if len(side.coefficients) > 1:
                        yield from self.consequences(side)

    def ends(self, affine: Affine) -> tuple[End, End]:
        low: End = affine.constant
        high: End = affine.constant
        for variable, value in affine.coefficients.items():
            least, most = self._ends(variable)[:: 1 if value > 0 else -1]
            low = None if low is None or least is None else low + value * least
            high = None if high is None or most is None else high + value * most
        return low, high

    def _least(self, variable: Variable, factor: Fraction) -> End:
        end = self._ends(variable)[factor < 0]
        return end and factor * end

    def _ends(self, variable: Variable) -> tuple[End, End]:
        self.steps += 1
        if self.steps > MAX_PROPAGATED:
            raise Fault(
                None, f"bounding the inputs by their constraints passes the limit of {MAX_PROPAGATED:,} steps"
            )
        if variable.kind is Kind.INPUT:
            return self.lower.get(variable.element), self.upper.get(variable.element)
        function, operands = self._terms[variable.element]
        low, high = self.ends(operands[0])
        if function == "product":
            others = self.ends(operands[1])
            corners = [a * b for a in (low, high) for b in others if a is not None and b is not None]
            return (min(corners), max(corners)) if len(corners) == 4 else (None, None)
        power, least = 1 if function == "abs" else 2, max(Fraction(0), low or 0, -(high or 0))
        return Fraction(least**power), None if low is None or high is None else max(-low, high) ** power


@lru_cache(1)
def root_above(number: Fraction) -> Fraction:
    """The square root, or if that is irrational a little more."""
    scale = 1 << 64
    square = number.numerator * number.denominator * scale**2
    root = math.isqrt(square)
    return Fraction(root + (root**2 < square), number.denominator * scale)
