"""Multiplies a formula out into disjunctive normal form, an OR of ANDs.

Comparisons that always hold together form one `Clause`, which all branches through it share. So an image's
bounds are stored once, however many rival classes there are. Many ORs over the inputs alone, as of binary
flags, are not multiplied out: each stays a group of alternatives.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from math import prod

import networkx as nx

from .affine import Algebra
from .constraints import Bound, Inequality, constraint, plain_bound
from .expressions import Comparison, Connective, Formula
from .limits import MAX_DISJUNCTS, MAX_EXPANSION, MAX_GROUP_BOUNDS, MOST_SEPARATE_BOXES
from .logic import operands_of
from .syntax import Fault


@dataclass(eq=False, slots=True)
class Clause:
    """A conjunction: the tightest bounds of each input, and the other inequalities."""

    lower: dict[int, Bound] = field(default_factory=dict)
    upper: dict[int, Bound] = field(default_factory=dict)
    rows: list[Inequality] = field(default_factory=list)
    disjunctions: "list[Group]" = field(default_factory=list)
    """ORs over the inputs alone that hold too, and that are not multiplied out."""

    @staticmethod
    def joined(clauses: "Sequence[Clause]") -> "Clause":
        """One clause with the tightest input bounds of all of them, and no rows."""
        merged = Clause(dict(clauses[0].lower), dict(clauses[0].upper)) if clauses else Clause()
        for clause in clauses[1:]:
            for bound in chain(clause.lower.values(), clause.upper.values()):
                merged.tighten(bound)
        return merged

    def add(self, found: Bound | Inequality | bool) -> bool:
        """Take in a constraint. Returns False if it can never hold."""
        if isinstance(found, Bound):
            self.tighten(found)
        elif isinstance(found, Inequality):
            self.rows.append(found)
        return found is not False

    def tighten(self, bound: Bound) -> None:
        ends = self.upper if bound.upper else self.lower
        if bound.element not in ends or bound.tighter_than(ends[bound.element]):
            ends[bound.element] = bound

    def contradiction(self, algebra: Algebra) -> Fault | None:
        """The first input whose range is empty, if there is one."""
        for element, lower in self.lower.items():
            upper = self.upper.get(element)
            if upper and not lower.meets(upper):
                name = algebra.input_name(element)
                least = f"{name} {'>' if lower.strict else '≥'} {float(lower.exact)}"
                most = f"{name} {'<' if upper.strict else '≤'} {float(upper.exact)}"
                message = f"input {name} has inverted bounds: no value has both {least} and {most}"
                return Fault(max(lower.position, upper.position), message)
        return None


Branch = tuple[Clause, ...]
"""A conjunction of clauses: one disjunct of the property."""
Group = list[Branch]
"""Alternatives that bound inputs only. One of them holds."""


def branches(assertion: Formula, algebra: Algebra, grouping: bool) -> list[Branch]:
    """The disjuncts of the assertion, in file order. With `grouping`, ORs over inputs may stay unexpanded."""
    return _Expansion(algebra, grouping).conjunction(assertion, False)


def bounded_inputs(group: Group) -> set[int]:
    return {k for branch in group for clause in branch for k in (*clause.lower, *clause.upper)}


def disjoint_groups(disjunctions: Sequence[Group]) -> list[Group] | None:
    """The ORs, with those that share an input multiplied out into one. None if one would be too large."""
    sharing: nx.Graph[int] = nx.empty_graph(len(disjunctions))
    for number, options in enumerate(disjunctions):
        sharing.add_edges_from((number, -1 - element) for element in bounded_inputs(options))
    groups = []
    for component in nx.connected_components(sharing):
        members = [disjunctions[number] for number in sorted(component) if number >= 0]
        if prod(map(len, members)) * max(len(component) - len(members), 1) > MAX_GROUP_BOUNDS:
            return None
        groups.append([tuple(chain.from_iterable(chosen)) for chosen in product(*members)])
    return groups


class _Expansion:
    def __init__(self, algebra: Algebra, grouping: bool) -> None:
        self._algebra, self._grouping = algebra, grouping
        self._copied = 0
        self._bounds: dict[int, Bound] = {}
        self._kept: list[Formula] = []
        """The bounds go by the identity of their comparisons, which are kept alive for that."""

    def conjunction(self, formula: Formula, negated: bool) -> list[Branch]:
        common, factors = Clause(), list[tuple[list[Branch], int]]()
        for part, opposite in self._operands(formula, negated, common):
            if isinstance(part, Connective):
                factors.append((self._disjunction(part, opposite), part.position))
                self._spend(sum(map(len, factors[-1][0])), part.position)
            elif not common.add(constraint(part, self._algebra)):
                factors.append(([], part.position))
        if fault := common.contradiction(self._algebra):
            raise fault
        plain = [options for options, _ in factors if _only_bounds(options)]
        many = len(plain) > 1 and prod(map(len, plain)) > MOST_SEPARATE_BOXES
        if self._grouping and many and (groups := disjoint_groups(plain)):
            common.disjunctions = groups
            factors = [factor for factor in factors if not _only_bounds(factor[0])]
        choices, count = [options for options, _ in factors], 1
        for options, place in factors:
            count *= max(len(options), 1)
            _check_disjuncts(count, place)
        if not all(choices):
            return []
        steps = count + sum(count // len(choice) * sum(map(len, choice)) for choice in choices)
        self._spend(steps, formula.position)
        return [(common, *chain.from_iterable(chosen)) for chosen in product(*choices)]

    def _operands(self, formula: Formula, negated: bool, common: Clause) -> Iterator[tuple[Formula, bool]]:
        """The operands of an `and`. Plain bounds, which a file may share among its boxes, go to `common`."""
        if negated or not isinstance(formula, Connective) or formula.operator != "and":
            yield from operands_of(formula, negated, "and")
            return
        for part in formula.parts:
            if (bound := self._bounds.get(id(part))) is None:
                plain = isinstance(part, Comparison) and part.relation[0] in "<>" and plain_bound(part)
                found = constraint(part, self._algebra) if isinstance(part, Comparison) and plain else None
                if not isinstance(found, Bound):
                    yield from operands_of(part, False, "and")
                    continue
                bound = self._bounds[id(part)] = found
                self._kept.append(part)
            common.tighten(bound)

    def _spend(self, steps: int, position: int) -> None:
        self._copied += steps
        if self._copied > MAX_EXPANSION:
            message = f"multiplying out the nested disjunctions passes the limit of {MAX_EXPANSION:,} steps"
            raise Fault(position, message)

    def _disjunction(self, formula: Formula, negated: bool) -> list[Branch]:
        found: list[Branch] = []
        for part, opposite in operands_of(formula, negated, "or"):
            found += self.conjunction(part, opposite)
            _check_disjuncts(len(found), formula.position)
        return found


def _only_bounds(options: list[Branch]) -> bool:
    return not any(clause.rows or clause.disjunctions for branch in options for clause in branch)


def _check_disjuncts(count: int, position: int) -> None:
    if count > MAX_DISJUNCTS:
        raise Fault(
            position, f"the property multiplies out to more than {MAX_DISJUNCTS:,} disjuncts, the limit"
        )
