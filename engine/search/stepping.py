"""A run that a program takes one fix at a time."""

import time
from collections import Counter
from typing import TYPE_CHECKING

from ..diagnosis.graphs import tree_graph
from ..diagnosis.records import Fix
from ..errors import InputError, expect
from ..proofs import fixes
from ..proofs.bound_cache import BoundCache
from ..proofs.snapshot import TreeSnapshot
from ..proofs.steps import apply, examine_roots
from ..proofs.tree import ProofTree
from ..specs.problem import Problem
from ..threads import one_thread
from .inspection import Node, engine_fix, index
from .options import Author, Search, Tactic
from .ranking import Obstacle
from .refine import choose
from .verify import Result, reason_for

if TYPE_CHECKING:
    import networkx as nx


class Run:
    """It starts from a problem, or goes on from a copy of a result's tree or a trace. It has no limits."""

    @one_thread()
    def __init__(
        self, start: Problem | Result | ProofTree, tactic: Tactic | None = None, search: Search | None = None
    ) -> None:
        self.tactic = tactic or Tactic()
        """The strategy of the next step. It may be changed at any time."""
        self._computed = isinstance(start, Problem) or (isinstance(start, Result) and start.computed)
        trace = start.trace if isinstance(start, Result) else start
        if isinstance(trace, Problem):
            self._trace = ProofTree(trace, search)
        elif not isinstance(trace, ProofTree):
            raise InputError(f"expected a problem, a result or a trace, but found a {type(start).__name__}")
        elif search not in (None, trace.search):
            raise InputError("a trace keeps its own search options, so no others can go with it")
        else:
            self._trace = trace.prefix(trace.fixes)
        self._cache = BoundCache(self._trace.problem, self._trace.search)
        self._stuck: dict[Tactic, dict[int, Obstacle]] = {}
        examine_roots(self._trace, self._cache, attack=False)

    def __repr__(self) -> str:
        snapshot = TreeSnapshot.latest(self._trace)
        return f"<Run: {snapshot.verdict}, fixes {snapshot.fixes:,}, open {len(snapshot.open_nodes):,}>"

    @property
    def result(self) -> Result:
        """How the run stands now. Later steps do not change it."""
        snapshot = TreeSnapshot.latest(self._trace.prefix(self._trace.fixes))
        stuck = self._stuck.get(self.tactic, {})
        obstacles = Counter(stuck[node] for node in snapshot.open_nodes if node in stuck)
        reason = reason_for(snapshot, obstacles, "sub-problems are still open")
        return Result(
            snapshot.verdict, reason, snapshot.trace.seconds, snapshot.trace, computed=self._computed
        )

    @property
    def open_nodes(self) -> tuple[int, ...]:
        """The numbers of the leaves that are not proved, worst bound first."""
        return tuple(TreeSnapshot.latest(self._trace).open_nodes)

    def node(self, number: int = 0, condition: int | None = None) -> Node:
        """Any node of the tree, by default for the condition with its worst bound."""
        number = self._number(number)
        return Node(self._cache, self._trace.subproblem(number), self._condition(number, condition))

    def tree(self) -> "nx.DiGraph[int]":
        return tree_graph(TreeSnapshot.latest(self._trace))

    @one_thread()
    def step(self, number: int | None = None) -> tuple[int, ...]:
        """Make the strategy's fix at an open node, by default the worst for which it has one.

        Returns:
            The numbers of the branches. There are none if the run has a verdict or the strategy has no fix.

        Raises:
            InputError: the node is no open leaf, or a user's strategy fails. The run stays whole.
        """
        expect("the tactic", self.tactic, Tactic)
        trace, stuck = self._trace, self._stuck.setdefault(self.tactic, {})
        nodes = [n for n in self.open_nodes if n not in stuck] if number is None else [self._leaf(number)]
        examine_roots(trace, self._cache)
        for node in nodes:
            started, condition = time.monotonic(), trace.worst_condition(node)
            choice = None if trace.refutation else choose(trace, self._cache, node, condition, self.tactic)
            if choice is None or trace.refutation:
                break
            if not isinstance(choice, Obstacle):
                return self._make(node, choice, Author(self.tactic), condition, started)
            stuck[node] = choice
        return ()

    @one_thread()
    def apply(self, number: int, fix: Fix) -> tuple[int, ...]:
        """Make a fix by hand at an open node, and return the numbers of its branches.

        Raises:
            InputError: the node is no open leaf, or the fix does not apply to it.
        """
        node = self._leaf(number)
        made = engine_fix(fix, self._cache.abstractions(self._trace.subproblem(node)))
        author = Author(self.tactic, by_hand=True)
        return self._make(node, made, author, self._trace.worst_condition(node), time.monotonic())

    def _make(
        self, node: int, fix: fixes.Fix, author: Author, condition: int, started: float
    ) -> tuple[int, ...]:
        try:
            return tuple(apply(self._trace, self._cache, node, fix, author, condition, started).children)
        except KeyboardInterrupt:  # It may have come while the fix was being recorded.
            self._trace = self._trace.prefix(self._trace.fixes)
            raise

    def _number(self, number: int) -> int:
        return index("the node", number, self._trace.size(self._trace.fixes))

    def _leaf(self, number: int) -> int:
        if not self._trace.is_open(node := self._number(number)):
            raise InputError(f"sub-problem {node} cannot be divided: it is not an open leaf")
        return node

    def _condition(self, node: int, condition: int | None) -> int:
        if condition is None:
            return self._trace.worst_condition(node)
        return index("the condition", condition, len(self._trace.outcome(node).bounds))
