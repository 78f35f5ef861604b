"""Chooses the compiled inputs, from the constraints among inputs that hold in every branch.

An input that an equality defines is eliminated, so that two networks read the same noise symbol. One that
stays near another becomes its offset from that one, so that the box is as thin as the set itself.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import chain

from ...specs.composition import InputMap
from ...specs.terms import Affine, Kind, Variable
from .affine import Algebra, check_substituted, total
from .constraints import plain_bound
from .expressions import Arithmetic, Comparison, Expression, Formula
from .logic import operands_of
from .propagation import Ranges
from .variables import Variables

Definitions = dict[Variable, Affine]
_Rows = dict[object, Affine]


def substitution(assertion: Formula, variables: Variables) -> tuple[InputMap | None, Definitions]:
    """The inputs, or None if they stay as declared, and each eliminated one as a sum of declared inputs."""
    if not _relates_inputs(assertion):
        return None, {}
    algebra = Algebra(variables)
    rows, ranges = _certain(assertion, False, algebra), Ranges(algebra.terms, {}, {})
    for row in rows.values():
        ranges.take(row)
    related = [row for row in rows.values() if not _is_bound(row)]
    equal = _eliminated([row for row in related if _is_linear(row) and row.scaled(-1).key in rows], ranges)
    for row in filter(_is_bound, rows.values()) if equal else ():
        ranges.take(_substituted(row, equal))
    implied = chain(related, *(ranges.consequences(row) for row in related if not _is_linear(row)))
    bases = _bases([_substituted(row, equal) for row in implied if len(row.coefficients) > 1], ranges)
    if not equal and not bases:
        return None, {}

    declared = (Variable(Kind.INPUT, k) for k in range(variables.count(output=False)))
    own = {each: Variable(Kind.INPUT, k) for k, each in enumerate(v for v in declared if v not in equal)}
    moved = {each: total([Affine.of(own[base]), Affine.of(own[each])], None) for each, base in bases.items()}
    kept = {each: Affine.of(compiled) for each, compiled in own.items()} | moved
    defined = moved | {each: _substituted(definition, kept) for each, definition in equal.items()}
    inputs = InputMap(
        tuple(each.element for each in own),
        {each.element: definition for each, definition in defined.items()},
        {own[each].element: own[base].element for each, base in bases.items()},
    )
    return inputs, equal


def _relates_inputs(formula: Formula) -> bool:
    """Whether two inputs meet in some sum or comparison. It spares most files the exact arithmetic."""
    if isinstance(formula, Comparison):
        return not plain_bound(formula) and len(_summed(formula.left) | _summed(formula.right)) > 1
    return any(map(_relates_inputs, formula.parts))


def _summed(expression: Expression) -> set[Variable]:
    """The inputs that it adds up. Those inside |a| or a product count only if they are several."""
    if not isinstance(expression, Arithmetic):
        return {expression} if isinstance(expression, Variable) and expression.kind is Kind.INPUT else set()
    found = [each for each in map(_summed, expression.operands) if each]
    if expression.operator == "abs" or (expression.operator == "*" and len(found) > 1):
        found = [each for each in found if len(each) > 1]
    return set().union(*found)


def _certain(formula: Formula, negated: bool, algebra: Algebra) -> _Rows:
    """The sums over inputs alone that are at most 0 in every branch."""
    found: _Rows = {}
    for part, opposite in operands_of(formula, negated, "and"):
        if not isinstance(part, Comparison):
            shared = None
            for option in operands_of(part, opposite, "or"):
                own = _certain(*option, algebra)
                if not (shared := own if shared is None else {key: own[key] for key in shared if key in own}):
                    break
            found |= shared or {}
        else:
            row = algebra.at_most_zero(part).scaled(1)
            if row.coefficients and not algebra.on_outputs(row):
                row = row.scaled(1 / abs(row.coefficients[min(row.coefficients)]))
                found[row.key] = row
    return found


def _is_linear(row: Affine) -> bool:
    return all(each.kind is Kind.INPUT for each in row.coefficients)


def _is_bound(row: Affine) -> bool:
    return len(row.coefficients) == 1 and _is_linear(row)


def _substituted(row: Affine, definitions: Mapping[Variable, Affine]) -> Affine:
    parts = (definitions.get(each, Affine.of(each)).scaled(value) for each, value in row.coefficients.items())
    return total([Affine({}, row.constant), *parts], None).scaled(1)


def _width(ranges: Ranges, variable: Variable) -> Fraction | float:
    low, high = ranges.ends(Affine.of(variable))
    return math.inf if low is None or high is None else high - low


def _eliminated(equalities: Sequence[Affine], ranges: Ranges) -> Definitions:
    """Gaussian elimination. Of two inputs the later goes, and of more, the one with the most room."""
    definitions: Definitions = {}
    readers, steps = defaultdict[Variable, dict[Variable, None]](dict), 0
    for equality in equalities:
        steps += sum(
            len(definitions[each].coefficients) for each in equality.coefficients if each in definitions
        )
        check_substituted(steps)
        coefficients, constant = _substituted(equality, definitions)
        if len(coefficients) < 2:
            continue
        pivot = max(coefficients, key=lambda each: (len(coefficients) > 2 and _width(ranges, each), each))
        factor = coefficients.pop(pivot)
        definitions[pivot] = definition = Affine(coefficients, constant).scaled(-1 / factor)
        for reader in (*readers.pop(pivot, ()), pivot):
            definitions[reader] = _substituted(definitions[reader], {pivot: definition})
            check_substituted(steps := steps + len(definitions[reader].coefficients))
            for each in definitions[reader].coefficients:
                readers[each][reader] = None
    return definitions


def _bases(rows: Sequence[Affine], ranges: Ranges) -> dict[Variable, Variable]:
    """For an input whose offset from another has at most half of its own range: that other input."""
    most: dict[tuple[Variable, Variable], Fraction] = {}
    for row in rows:
        if len(row.coefficients) == 2 and _is_linear(row) and not sum(row.coefficients.values()):
            less, more = sorted(row.coefficients, key=row.coefficients.__getitem__)
            end = -row.constant / row.coefficients[more]
            most[more, less] = min(end, most.get((more, less), end))
    bases, used = dict[Variable, Variable](), set[Variable]()
    for pair in sorted(pair for pair in most if pair[0] < pair[1] and pair[::-1] in most):
        base, other = sorted(pair, key=lambda each: _width(ranges, each) == math.inf)
        near = 0 < 2 * (most[pair] + most[pair[1], pair[0]]) <= _width(ranges, other)
        if near and other not in used and base not in bases:
            bases[other] = base
            used |= {base, other}
    return bases
