"""A trace: the tree of sub-problems and the decisions that made it, in flat arrays.

It records decisions and bounds only; the analyst recomputes the rest. There is one root for each input box.
A trace only grows, so one thread may extend it while another reads an earlier `TreeSnapshot` of it.
"""

import copy
import math
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..domains.forms import Indices
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..graph.network import Neuron
from ..search.options import Author, Search
from ..specs.problem import Problem
from .columns import Columns, FixBatch
from .counterexample import Counterexample
from .fixes import Bisection, Fix, Split, Tighten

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
    def __init__(self, problem: Problem, search: Search | None = None) -> None:
        self.problem, self.search = problem, search or Search()
        self.roots = len(problem.property.regions)
        self.examined = 0
        """How many roots have been bounded. The others have the bound -∞."""
        self.refutation: Refutation | None = None
        self.critical: int | None = None
        """The critical abstraction of the first root that was diagnosed."""
        self.bookmarks: Mapping[int, str] = {}
        """A note for each marked node, in their order. It is replaced, and never changed in place."""

        # One entry for each node. `origin` is the decision that made it, and `fate` the one that divided it.
        self.origin, self.fate = array("i"), array("i")
        self.bound, self.seen = array("d"), array("d")
        self._bounds, self._bounds_end = array("d"), array("q")
        # One entry for each decision. `_targets` holds (layer, position) pairs, and `_at` is as in `Columns`.
        self.divided, self.size_after = array("i"), array("i")
        self._author, self._condition = array("i"), array("i")
        self._seconds, self._at = array("d"), array("d")
        self._targets, self._targets_end = array("i"), array("q")
        self._authors: list[Author] = []
        for region in problem.property.regions:
            self._add_node(NONE, Outcome((-math.inf,) * len(region.conditions), math.inf))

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
        return None if node < self.roots else self.divided[self.origin[node]]

    def is_open(self, node: int) -> bool:
        """Whether it is a leaf that is not proved."""
        return self.fate[node] == NONE and self.bound[node] <= 0

    def outcome(self, node: int) -> Outcome:
        start = self._bounds_end[node - 1] if node else 0
        return Outcome(tuple(self._bounds[start : self._bounds_end[node]]), self.seen[node])

    def worst_condition(self, node: int) -> int:
        return self.outcome(node).bounds.index(self.bound[node])

    def decision(self, number: int) -> Decision:
        targets = self._targets[self._targets_end[number - 1] if number else 0 : self._targets_end[number]]
        neurons, at = tuple(map(Neuron, targets[::2], targets[1::2])), self._at[number]
        fix: Fix = Split(neurons) if neurons else Tighten()
        if not math.isnan(at):
            fix = Bisection(neurons[0].position, at)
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
            decision = self.decision(self.origin[node])
            path.append((decision, node - decision.children.start))
            node = decision.node
        return path[::-1]

    def subproblem(self, node: int, known: dict[int, SubProblem] | None = None) -> SubProblem:
        """`known` keeps those of the nodes on the way, so that the next call need not read them again."""
        path = []
        while node >= self.roots and not (known and node in known):
            path.append((node, decision := self.decision(self.origin[node])))
            node = decision.node
        sub = (known or {}).get(node, SubProblem(node))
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
        number = self.fixes
        for outcome in children:
            self._add_node(number, outcome)
        self.fate[node] = number
        self.divided.append(node)
        self._author.append(self._number(author))
        self._condition.append(condition)
        self._seconds.append(seconds)
        self._at.append(fix.at if isinstance(fix, Bisection) else math.nan)
        self._targets.extend(part for neuron in fix.neurons for part in neuron)
        self._targets_end.append(len(self._targets))
        self.size_after.append(len(self.bound))  # Last: this is what shows the decision to other threads.
        return self.decision(number)

    def halve(self, batch: FixBatch, author: Author) -> Decision:
        """Record a whole batch of fixes, and return the last."""
        count, numbers = len(batch.nodes), self.fixes + np.arange(len(batch.nodes))
        sizes, width = len(self.bound) + 2 + 2 * np.arange(count), batch.bounds.shape[1]
        additions: list[tuple[array[Any], ArrayLike]] = [
            (self.origin, numbers.repeat(2)),
            (self.fate, np.full(2 * count, NONE)),
            (self.bound, batch.bounds.min(axis=1)),
            (self.seen, batch.seen),
            (self._bounds_end, len(self._bounds) + width + width * np.arange(2 * count)),
            (self._bounds, batch.bounds),
            (self.divided, batch.nodes),
            (self._author, np.full(count, self._number(author))),
            (self._condition, batch.conditions),
            (self._seconds, np.broadcast_to(batch.seconds, count)),
            (self._at, batch.at),
            (self._targets_end, len(self._targets) + 2 + 2 * np.arange(count)),
            (self._targets, batch.targets),
        ]
        for column, values in additions:
            column.extend(_packed(column.typecode, values))
        for node, number in zip(batch.nodes.tolist(), numbers.tolist(), strict=True):
            self.fate[node] = number
        self.size_after.extend(_packed("i", sizes))  # Last, as in `divide`.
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
        for name in ("origin", "fate", "bound", "seen", "_bounds_end"):
            setattr(other, name, getattr(self, name)[:size])
        for name in ("divided", "size_after", "_author", "_condition", "_seconds", "_at", "_targets_end"):
            setattr(other, name, getattr(self, name)[:fixes])
        other._bounds = self._bounds[: other._bounds_end[-1]]
        other._targets = self._targets[: other._targets_end[-1] if fixes else 0]
        other._authors = self._authors.copy()
        other.bookmarks = {node: note for node, note in self.bookmarks.items() if node < size}
        fates = np.array(other.fate)
        other.fate = _packed("i", np.where(fates < fixes, fates, NONE))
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

    @staticmethod
    def from_columns(problem: Problem, search: Search, columns: Columns) -> "ProofTree":
        """The trace with this tree, which must be well formed. Its roots count as examined."""
        trace, numbers = ProofTree(problem, search), np.arange(len(columns.divided))
        ends, fates = columns.widths.cumsum(), np.full(len(columns.widths), NONE)
        fates[columns.divided] = numbers
        trace.examined = trace.roots
        trace.origin.extend(_packed("i", numbers.repeat(columns.branches)))
        trace.fate = _packed("i", fates)
        trace.bound = _packed("d", np.minimum.reduceat(columns.bounds, ends - columns.widths))
        trace.seen = _packed("d", columns.seen)
        trace._bounds, trace._bounds_end = _packed("d", columns.bounds), _packed("q", ends)
        trace.divided = _packed("i", columns.divided)
        trace.size_after = _packed("i", trace.roots + columns.branches.cumsum())
        trace._author, trace._condition = _packed("i", columns.author), _packed("i", columns.condition)
        trace._seconds, trace._at = _packed("d", columns.seconds), _packed("d", columns.at)
        trace._targets = _packed("i", columns.targets)
        trace._targets_end = _packed("q", 2 * columns.target_counts.cumsum())
        trace._authors = list(columns.authors)
        return trace

    @property
    def seconds(self) -> float:
        """The time that all the decisions took."""
        return sum(self._seconds, 0.0)

    def _number(self, author: Author) -> int:
        if author not in self._authors:
            self._authors.append(author)
        return self._authors.index(author)

    def _add_node(self, origin: int, outcome: Outcome) -> None:
        self.origin.append(origin)
        self.fate.append(NONE)
        self.bound.append(min(outcome.bounds))
        self.seen.append(outcome.seen)
        self._bounds.extend(outcome.bounds)
        self._bounds_end.append(len(self._bounds))


def _packed(typecode: str, values: ArrayLike) -> "array[Any]":
    packed = array(typecode)
    packed.frombytes(np.ascontiguousarray(values, dtype=typecode).reshape(-1).view(np.uint8).data)
    return packed


def _indices(values: "array[int]") -> Indices:
    return np.array(values, dtype=np.intp)
