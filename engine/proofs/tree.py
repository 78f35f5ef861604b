"""`ProofTree`, which users know as a trace: sub-problems and the decisions that made them, in flat arrays.

It records decisions and bounds only, and `BoundCache` recomputes the rest. Each input box has a root.
A tree only grows, so one thread may extend it while another reads an earlier `TreeSnapshot` of it.
"""

import copy
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..domains.deepz import DEEPZ
from ..domains.domain import Domain
from ..domains.forms import Array, Indices
from ..domains.range_record import RangeRecord
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..specs.problem import Problem
from .claims import Claims
from .columns import Columns, FixBatch
from .counterexample import Counterexample
from .fixes import Fix, Split
from .settings import Author, Search

NONE = -1
"""In an array of indices, no node or no decision."""
MAX_NODES = 20_000_000
"""The most that a saved trace may have."""
MAX_BOOKMARKS, MAX_NOTE = 1000, 500
"""A note's limit is in characters."""


class Outcome(NamedTuple):
    """What is recorded about a node."""

    bounds: tuple[float, ...]
    """One for each condition, none below the parent's. All are ∞ if the sub-problem is empty."""
    seen: float
    """The smallest margin of a real input found in the node."""


class Refutation(NamedTuple):
    node: int
    counterexample: Counterexample


@dataclass(frozen=True)
class Decision:
    """One fix of one node, with its author and the numbers of its branches."""

    number: int
    """How many decisions came before it."""
    node: int
    fix: Fix
    author: Author
    condition: int
    """The condition that the fix was chosen for."""
    seconds: float
    children: range


class ProofTree:
    """Nodes are numbered as they are made, the roots first. A recorded bound is a claim until checked."""

    def __init__(
        self,
        problem: Problem,
        search: Search | None = None,
        domain: Domain = DEEPZ,
        below: SubProblem | None = None,
    ) -> None:
        """With `below`, that sub-problem is the only root. Such a tree is for trials, and is never saved."""
        self.problem, self.search, self.domain = problem, search or Search(), domain
        self._roots = [below] if below else [SubProblem(k) for k in range(len(problem.property.regions))]
        self.roots = len(self._roots)
        self.examined = 0
        """How many roots have been bounded. The others have the bound -∞."""
        self.refutation: Refutation | None = None
        self.critical: int | None = None
        """The critical abstraction of the first root that was diagnosed."""
        self.bookmarks: Mapping[int, str] = {}
        """A note for each marked node, in their order. It is replaced, and never changed in place."""
        self.ranges = RangeRecord()
        """What its tightenings have found. Every `prefix` shares it."""
        self.claims: Claims | None = None
        """Another verifier's, if its tree was imported."""

        # One entry for each node. `made_by` and `divided_by` are numbers of decisions, or `NONE`.
        self.made_by, self.divided_by = array("i"), array("i")
        self.bound, self.seen = array("d"), array("d")
        self._bounds, self._bounds_end = array("d"), array("q")
        # One entry for each decision. `_targets`, of (layer, position) pairs, and `_at` have one a split.
        self.divided, self.size_after = array("i"), array("i")
        self._author, self._condition = array("i"), array("i")
        self._seconds, self._at = array("d"), array("d")
        self._targets, self._targets_end = array("i"), array("q")
        self._authors: list[Author] = []
        widths = np.array([len(problem.property.regions[root.region].conditions) for root in self._roots])
        self._add_nodes(
            np.full(self.roots, NONE), widths, np.full(widths.sum(), -np.inf), np.full(self.roots, np.inf)
        )

    def restarted(self, problem: Problem | None = None) -> "ProofTree":
        """A new tree with the same settings and no fixes, of this problem or another."""
        return ProofTree(problem or self.problem, self.search, self.domain)

    @property
    def fixes(self) -> int:
        return len(self.size_after)

    @property
    def found_by_hand(self) -> bool:
        """Whether it has a counterexample that a person tried."""
        return self.refutation is not None and self.refutation.counterexample.by_hand

    def size(self, fixes: int) -> int:
        """The number of nodes after so many fixes."""
        return self.size_after[fixes - 1] if fixes else self.roots

    def parent(self, node: int) -> int | None:
        return None if node < self.roots else self.divided[self.made_by[node]]

    def root_of(self, node: int) -> int:
        while (parent := self.parent(node)) is not None:
            node = parent
        return node

    def is_open(self, node: int) -> bool:
        """Whether it is a leaf that is not proved."""
        return self.divided_by[node] == NONE and self.bound[node] <= 0

    def outcome(self, node: int) -> Outcome:
        """The bounds and the smallest real margin on record for a node."""
        start = self._bounds_end[node - 1] if node else 0
        return Outcome(tuple(self._bounds[start : self._bounds_end[node]]), self.seen[node])

    def worst_condition(self, node: int) -> int:
        """The number of the condition with the node's lowest bound."""
        return self.outcome(node).bounds.index(self.bound[node])

    def decision(self, number: int) -> Decision:
        """The decision that came after `number` others."""
        start, stop = self._targets_end[number - 1] if number else 0, self._targets_end[number]
        targets, at = self._targets[start:stop], self._at[start // 2 : stop // 2]
        fix = Fix.of(list(map(Split, targets[::2], targets[1::2], at)))
        return Decision(
            number,
            self.divided[number],
            fix,
            self._authors[self._author[number]],
            self._condition[number],
            self._seconds[number],
            range(self.size(number), self.size_after[number]),
        )

    def path(self, node: int) -> list[tuple[Decision, int]]:
        """The decisions from the root down to `node`, each with the branch that was taken."""
        path = []
        while node >= self.roots:
            decision = self.decision(self.made_by[node])
            path.append((decision, node - decision.children.start))
            node = decision.node
        return path[::-1]

    def subproblem(self, node: int, known: dict[int, SubProblem] | None = None) -> SubProblem:
        """The node's sub-problem. `known`, by node, is read and filled in to spare later calls the path."""
        path = []
        while node >= self.roots and not (known and node in known):
            path.append((node, decision := self.decision(self.made_by[node])))
            node = decision.node
        sub = (known or {}).get(node) or self._roots[node]
        for child, decision in reversed(path):
            sub = decision.fix.apply(sub, child - decision.children.start)
            if known is not None:
                known[child] = sub
        return sub

    def examine_root(self, outcome: Outcome) -> None:
        """Record the bounds of the next root that has none yet."""
        root = self.examined
        end = self._bounds_end[root]
        self._bounds[end - len(outcome.bounds) : end] = array("d", outcome.bounds)
        self.bound[root], self.seen[root] = min(outcome.bounds), outcome.seen
        self.examined += 1

    def divide(
        self, node: int, fix: Fix, author: Author, condition: int, seconds: float, children: Sequence[Outcome]
    ) -> Decision:
        """Record one fix of a leaf, with the outcome of each branch."""
        return self.record(batch_of_one(node, fix, condition, children), author, seconds)

    def record(self, batch: FixBatch, author: Author, seconds: Array | float) -> Decision:
        """Record a batch of fixes, each of which took `seconds`, and return the last."""
        (count, splits), (children, width) = batch.at.shape, batch.bounds.shape
        numbers, steps = self.fixes + np.arange(count), np.arange(1, count + 1)
        sizes = len(self.bound) + children // count * steps
        self._add_nodes(
            numbers.repeat(children // count), np.full(children, width), batch.bounds.ravel(), batch.seen
        )
        if author not in self._authors:
            self._authors.append(author)
        _extend(self._author, np.full(count, self._authors.index(author)))
        self._add_decisions(
            batch.nodes,
            batch.conditions,
            np.broadcast_to(seconds, count),
            splits * steps,
            batch.targets,
            batch.at,
        )
        for node, number in zip(batch.nodes.tolist(), numbers.tolist(), strict=True):
            self.divided_by[node] = number
        _extend(self.size_after, sizes)  # Last: this is what shows the decisions to other threads.
        return self.decision(self.fixes - 1)

    def observe(self, node: int, seen: float, counterexample: Counterexample | None) -> None:
        """Note a real margin found in a node, and the counterexample if it is the first."""
        self.seen[node] = min(self.seen[node], seen)
        if counterexample is not None and self.refutation is None:
            self.refutation = Refutation(node, counterexample)

    def bookmark(self, node: int, note: str | None) -> None:
        """Mark a node with a note, which may be empty. None takes the mark away."""
        marks = {other: text for other, text in self.bookmarks.items() if other != node}
        if note is not None:
            if not 0 <= node < self.size(self.fixes):
                raise InputError(f"sub-problem {node} does not exist")
            if len(note) > MAX_NOTE:
                raise InputError(f"the note has {len(note):,} characters, and the limit is {MAX_NOTE}")
            if len(marks) >= MAX_BOOKMARKS:
                raise InputError(f"a trace can have at most {MAX_BOOKMARKS:,} bookmarks")
            marks[node] = note
        self.bookmarks = dict(sorted(marks.items()))

    def prefix(self, fixes: int) -> "ProofTree":
        """An independent copy of the trace as it was after so many fixes."""
        other, size = copy.copy(self), self.size(fixes)
        for name in ("made_by", "divided_by", "bound", "seen", "_bounds_end"):
            setattr(other, name, getattr(self, name)[:size])
        for name in ("divided", "size_after", "_author", "_condition", "_seconds", "_targets_end"):
            setattr(other, name, getattr(self, name)[:fixes])
        other._bounds = self._bounds[: other._bounds_end[-1]]
        other._targets = self._targets[: other._targets_end[-1] if fixes else 0]
        other._at = self._at[: len(other._targets) // 2]
        other._authors = self._authors.copy()
        other.bookmarks = {node: note for node, note in self.bookmarks.items() if node < size}
        other.claims = self.claims and self.claims.among(size)
        fates = np.array(other.divided_by)
        other.divided_by = _packed("i", np.where(fates < fixes, fates, NONE))
        if self.refutation and self.refutation.node >= size:
            other.refutation = None
        return other

    def columns(self) -> Columns:
        """A copy of the tree. No other thread may be extending the trace: take a `prefix` first."""
        return Columns(
            widths=np.diff(_indices(self._bounds_end), prepend=0),
            bounds=np.array(self._bounds),
            seen=np.array(self.seen),
            divided=_indices(self.divided),
            branches=np.diff(_indices(self.size_after), prepend=self.roots),
            author=_indices(self._author),
            condition=_indices(self._condition),
            seconds=np.array(self._seconds),
            at=np.array(self._at),
            target_counts=np.diff(_indices(self._targets_end), prepend=0) // 2,
            targets=_indices(self._targets).reshape(-1, 2),
            authors=tuple(self._authors),
        )

    def fill(self, columns: Columns) -> None:
        """Make this new tree the one in `columns`, which must be well formed. Its roots count as examined."""
        numbers, roots, firsts = np.arange(len(columns.divided)), self.roots, self._bounds_end[-1]
        for root, bounds in enumerate(np.split(columns.bounds[:firsts], self._bounds_end[:-1])):
            self.examine_root(Outcome(tuple(bounds), columns.seen[root]))
        self._add_nodes(
            numbers.repeat(columns.branches),
            columns.widths[roots:],
            columns.bounds[firsts:],
            columns.seen[roots:],
        )
        self._add_decisions(
            columns.divided,
            columns.condition,
            columns.seconds,
            columns.target_counts.cumsum(),
            columns.targets,
            columns.at,
        )
        divided_by = np.full(len(columns.widths), NONE)
        divided_by[columns.divided] = numbers
        self.divided_by, self._authors = _packed("i", divided_by), list(columns.authors)
        _extend(self._author, columns.author)
        _extend(self.size_after, roots + columns.branches.cumsum())

    @property
    def seconds(self) -> float:
        """The time that all the decisions took."""
        return sum(self._seconds, 0.0)

    def _add_nodes(self, made_by: Indices, widths: Indices, bounds: Array, seen: Array) -> None:
        _extend(self.made_by, made_by)
        _extend(self.divided_by, np.full(len(made_by), NONE))
        _extend(self.bound, np.minimum.reduceat(bounds, widths.cumsum() - widths))
        _extend(self.seen, seen)
        _extend(self._bounds_end, len(self._bounds) + widths.cumsum())
        _extend(self._bounds, bounds)

    def _add_decisions(
        self, nodes: Indices, conditions: Indices, seconds: Array, ends: Indices, targets: Indices, at: Array
    ) -> None:
        _extend(self.divided, nodes)
        _extend(self._condition, conditions)
        _extend(self._seconds, seconds)
        _extend(self._targets_end, len(self._targets) + 2 * ends)
        _extend(self._targets, targets)
        _extend(self._at, at)


def batch_of_one(node: int, fix: Fix, condition: int, children: Sequence[Outcome]) -> FixBatch:
    """One fix of `node`, with the outcome of each branch."""
    targets, at = (
        np.array(fix.neurons, np.intp).reshape(1, -1, 2),
        np.array([[split.at for split in fix.splits]]),
    )
    bounds, seen = map(np.array, zip(*children, strict=True))
    return FixBatch(np.array([node]), targets, at, np.array([condition]), bounds, seen)


def _extend(column: "array[Any]", values: ArrayLike) -> None:
    column.frombytes(np.ascontiguousarray(values, dtype=column.typecode).reshape(-1).view(np.uint8).data)


def _packed(typecode: str, values: ArrayLike) -> "array[Any]":
    packed = array(typecode)
    _extend(packed, values)
    return packed


def _indices(values: "array[int]") -> Indices:
    return np.array(values, dtype=np.intp)
