"""Multiplies a formula out into an OR of ANDs.

Comparisons that always hold together form one `Clause`, which all branches through it share. So an image's
bounds are stored once, however many rival classes there are. Many ORs over the inputs alone, as of binary
flags, are not multiplied out: each stays a group of alternatives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from math import prod

import networkx as nx

from .constraints import Bound, Row, constraint
from .expressions import Comparison, Connective, Formula
from .limits import MAX_DISJUNCTS, MAX_EXPANSION, MAX_GROUP_BOUNDS, MOST_SEPARATE_BOXES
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

    @staticmethod
    def joined(clauses: "Sequence[Clause]") -> "Clause":
        """The bounds of all of them."""
        merged = Clause(dict(clauses[0].lower), dict(clauses[0].upper)) if clauses else Clause()
        for clause in clauses[1:]:
            for bound in chain(clause.lower.values(), clause.upper.values()):
                merged.tighten(bound)
        return merged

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


Group = list[Branch]
"""Alternatives that bound inputs only. One of them holds, besides one branch."""


def branches(assertion: Formula, variables: Variables, grouping: bool) -> tuple[list[Branch], list[Group]]:
    """The disjunctive form of the assertion, in the order of the file, and with `grouping` any groups."""
    expansion = _Expansion(variables)
    common, choices = expansion.factors(assertion, False)
    plain = [
        choice for choice in choices if not any(clause.rows for branch in choice[0] for clause in branch)
    ]
    groups = _groups([options for options, _ in plain]) if grouping else []
    rest = [choice for choice in choices if not (groups and any(choice is each for each in plain))]
    return expansion.multiplied(common, rest, assertion.position), groups


def _groups(disjunctions: list[list[Branch]]) -> list[Group]:
    """ORs that share an input are multiplied out into one group. None are kept if they make few boxes."""
    if len(disjunctions) < 2 or prod(map(len, disjunctions)) <= MOST_SEPARATE_BOXES:
        return []
    sharing: nx.Graph[int] = nx.empty_graph(len(disjunctions))
    for number, options in enumerate(disjunctions):
        inputs = {
            element for branch in options for clause in branch for element in (*clause.lower, *clause.upper)
        }
        sharing.add_edges_from((number, -1 - element) for element in inputs)
    groups = []
    for component in nx.connected_components(sharing):
        members = [disjunctions[number] for number in sorted(component) if number >= 0]
        if prod(map(len, members)) * max(len(component) - len(members), 1) > MAX_GROUP_BOUNDS:
            return []
        groups.append([tuple(chain.from_iterable(chosen)) for chosen in product(*members)])
    return groups


class _Expansion:
    def __init__(self, variables: Variables) -> None:
        self._variables = variables
        self._copied = 0

    def factors(self, formula: Formula, negated: bool) -> tuple[Clause, list[tuple[list[Branch], int]]]:
        """A conjunction as its plain comparisons, and each of its ORs with its position."""
        common, choices = Clause(), list[tuple[list[Branch], int]]()
        for part, opposite in _parts(formula, negated, "and"):
            if isinstance(part, Connective):
                choices.append((self._disjunction(part, opposite), part.position))
                self._spend(sum(map(len, choices[-1][0])), part.position)
            elif not common.add(constraint(part, _relation(part, opposite), self._variables)):
                choices.append(([], part.position))
        if fault := common.contradiction(self._variables):
            raise fault
        return common, choices

    def multiplied(
        self, common: Clause, factors: list[tuple[list[Branch], int]], position: int
    ) -> list[Branch]:
        choices, count = [options for options, _ in factors], 1
        for options, place in factors:
            count *= max(len(options), 1)
            _check_disjuncts(count, place)
        if not all(choices):
            return []
        self._spend(count + sum(count // len(choice) * sum(map(len, choice)) for choice in choices), position)
        return [(common, *chain.from_iterable(chosen)) for chosen in product(*choices)]

    def _spend(self, steps: int, position: int) -> None:
        self._copied += steps
        if self._copied > MAX_EXPANSION:
            raise Fault(
                position,
                f"multiplying out the nested disjunctions passes the limit of {MAX_EXPANSION:,} steps",
            )

    def _disjunction(self, formula: Formula, negated: bool) -> list[Branch]:
        found: list[Branch] = []
        for part, opposite in _parts(formula, negated, "or"):
            found += self.multiplied(*self.factors(part, opposite), part.position)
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
