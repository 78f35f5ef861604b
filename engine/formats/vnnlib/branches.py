"""Multiplies a formula out into an OR of ANDs.

Comparisons that always hold together form one `Clause`, which all branches through it share. So an image's
bounds are stored once, however many rival classes there are.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, product

from .constraints import Bound, Row, constraint
from .expressions import Comparison, Connective, Formula
from .limits import MAX_DISJUNCTS, MAX_EXPANSION
from .syntax import Fault
from .variables import Variable, Variables

_OPPOSITE = {"<=": ">", "<": ">=", ">=": "<", ">": "<=", "=": "!=", "!=": "="}
_HALVES = {"=": ("and", "<=", ">="), "!=": ("or", "<", ">")}


@dataclass(eq=False, slots=True)
class Clause:
    """A conjunction: the tightest bounds of each input, and rows over the outputs."""

    lower: dict[int, Bound] = field(default_factory=dict)
    upper: dict[int, Bound] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def add(self, found: Bound | Row | bool) -> bool:
        """Take in a constraint. Returns False if it can never hold."""
        if isinstance(found, Bound):
            self.tighten(found)
        elif isinstance(found, Row):
            self.rows.append(found)
        return found is not False

    def tighten(self, bound: Bound) -> None:
        ends = self.upper if bound.upper else self.lower
        if bound.element not in ends or bound.tighter_than(ends[bound.element]):
            ends[bound.element] = bound

    def contradiction(self, variables: Variables) -> Fault | None:
        """The first input whose range is empty, if there is one."""
        for element, lower in self.lower.items():
            upper = self.upper.get(element)
            if upper and not lower.meets(upper):
                name = variables.name(Variable(False, element))
                least = f"{name} {'>' if lower.strict else '≥'} {float(lower.exact)}"
                most = f"{name} {'<' if upper.strict else '≤'} {float(upper.exact)}"
                message = f"input {name} has inverted bounds: no value has both {least} and {most}"
                return Fault(max(lower.position, upper.position), message)
        return None


Branch = tuple[Clause, ...]


def branches(assertion: Formula, variables: Variables) -> list[Branch]:
    """The disjunctive form of the assertion, in the order of the file."""
    return _Expansion(variables).conjunction(assertion, False)


class _Expansion:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._copied = 0

    def conjunction(self, formula: Formula, negated: bool) -> list[Branch]:
        common = Clause()
        choices: list[list[Branch]] = []
        count = 1
        for part, opposite in _parts(formula, negated, "and"):
            if isinstance(part, Connective):
                choices.append(self._disjunction(part, opposite))
                count *= max(len(choices[-1]), 1)
                _check_disjuncts(count, part.position)
            elif not common.add(constraint(part, _relation(part, opposite), self._variables)):
                choices.append([])
        if fault := common.contradiction(self._variables):
            raise fault
        if not all(choices):
            return []
        self._copied += count + sum(count // len(choice) * sum(map(len, choice)) for choice in choices)
        if self._copied > MAX_EXPANSION:
            raise Fault(
                formula.position,
                f"multiplying out the nested disjunctions passes the limit of {MAX_EXPANSION:,} steps",
            )
        return [(common, *chain.from_iterable(chosen)) for chosen in product(*choices)]

    def _disjunction(self, formula: Formula, negated: bool) -> list[Branch]:
        found: list[Branch] = []
        for part, opposite in _parts(formula, negated, "or"):
            found += self.conjunction(part, opposite)
            _check_disjuncts(len(found), formula.position)
        return found


def _relation(comparison: Comparison, negated: bool) -> str:
    return _OPPOSITE[comparison.relation] if negated else comparison.relation


def _parts(formula: Formula, negated: bool, operator: str) -> Iterator[tuple[Formula, bool]]:
    """The operands of a formula seen as one flat `and` or `or`, each with whether it is negated.

    An operand is an inequality, or else has the other operator.
    """
    pending = [(formula, negated)]
    while pending:
        part, negated = pending.pop()
        if isinstance(part, Comparison):
            relation = _relation(part, negated)
            if relation not in _HALVES:
                yield part, negated
                continue
            joined, *halves = _HALVES[relation]
            sides = tuple(part._replace(relation=half) for half in halves)
            pending.append((Connective(joined, sides, part.position), False))
        elif part.operator == "not":
            pending.append((part.parts[0], not negated))
        elif len(part.parts) == 1 or (part.operator == operator) != negated:
            pending.extend((operand, negated) for operand in reversed(part.parts))
        else:
            yield part, negated


def _check_disjuncts(count: int, position: int) -> None:
    if count > MAX_DISJUNCTS:
        raise Fault(
            position, f"the property multiplies out to more than {MAX_DISJUNCTS:,} disjuncts, the limit"
        )
