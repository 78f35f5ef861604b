"""Sees a formula as one flat `and` or `or` of inequalities and of formulas with the other operator."""

from collections.abc import Iterator
from itertools import repeat

from .expressions import Arithmetic, Comparison, Connective, Formula

_OPPOSITE = {"<=": ">", "<": ">=", ">=": "<", ">": "<=", "=": "!=", "!=": "="}
_HALVES = {"=": ("and", "<=", ">="), "!=": ("or", "<", ">")}


def operands_of(formula: Formula, negated: bool, operator: str) -> Iterator[tuple[Formula, bool]]:
    """The operands, each with whether it is negated. An inequality never is."""
    pending = [(formula, negated)]
    while pending:
        part, negated = pending.pop()
        if isinstance(part, Comparison):
            if negated:
                part = part._replace(relation=_OPPOSITE[part.relation])
            if halves := _halves(part):
                pending.append((halves, False))
            else:
                yield part, False
        elif part.operator == "not":
            pending.append((part.parts[0], not negated))
        elif len(part.parts) == 1 or (part.operator == operator) != negated:
            pending.extend(zip(reversed(part.parts), repeat(negated)))
        else:
            yield part, negated


def _halves(comparison: Comparison) -> Connective | None:
    """= and ≠ as two inequalities. So too |a| ≤ b and |a| ≥ b, which then need no ReLU."""
    relation, left, right, position = comparison
    if relation in _HALVES:
        joined, *halves = _HALVES[relation]
        return Connective(joined, tuple(Comparison(half, left, right, position) for half in halves), position)
    for side, smaller in ((left, relation[0] == "<"), (right, relation[0] == ">")):
        if isinstance(side, Arithmetic) and side.operator == "abs":
            signed = side.operands[0], side._replace(operator="-")
            sides = ((each, right) if side is left else (left, each) for each in signed)
            parts = tuple(Comparison(relation, *pair, position) for pair in sides)
            return Connective("and" if smaller else "or", parts, position)
    return None
