"""A run that a program takes one fix at a time."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ..diagnosis.graphs import tree_graph
from ..diagnosis.records import Fix
from ..domains.catalogue import as_domain
from ..domains.domain import Domain
from ..errors import InputError, expect
from ..proofs.bound_cache import BoundCache
from ..proofs.settings import Search
from ..proofs.snapshot import TreeSnapshot
from ..proofs.steps import bound_roots
from ..proofs.tree import ProofTree
from ..specs.problem import Problem
from ..threads import one_thread
from .inspection import Node, engine_fix, index
from .options import Tactic
from .ranking import Obstacle
from .refine import apply, step
from .verify import Result, reason_for

if TYPE_CHECKING:
    import networkx as nx


class Run:
    """A run that is stepped, with no limits. Its `tactic` is `surgeon` unless given, and may be changed.

    It starts from a problem, or goes on from a copy of a result or a trace, in that one's domain. A file's
    bounds are taken at their word, so `check` it first if in doubt. `auto` goes node by node here, which is
    far slower than in `verify`.
    """

    @one_thread()
    def __init__(
        self,
        start: Problem | Result | ProofTree,
        tactic: Tactic | None = None,
        search: Search | None = None,
        domain: str | Domain | None = None,
    ) -> None:
        self.tactic = tactic or Tactic()
        """The strategy of the next step. It may be changed at any time."""
        self._computed = isinstance(start, Problem) or (isinstance(start, Result) and start.computed)
        trace = start.trace if isinstance(start, Result) else start
        if isinstance(trace, Problem):
            self._trace = ProofTree(trace, search, as_domain("deepz" if domain is None else domain))
        elif not isinstance(trace, ProofTree):
            raise InputError(f"expected a problem, a result or a trace, but found a {type(start).__name__}")
        elif search not in (None, trace.search):
            raise InputError("a trace keeps its own search options, so no others can go with it")
        elif domain is not None and as_domain(domain).name != trace.domain.name:
            raise InputError(f"a trace keeps its own domain, which is {trace.domain.name} here")
        else:
            self._trace = trace.prefix(trace.fixes)
        self._cache = BoundCache.of(self._trace)
        self._stuck: dict[Tactic, dict[int, Obstacle]] = {}
        bound_roots(self._trace, self._cache)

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
        """A networkx `DiGraph` of node numbers, each with its `status` and the `bound` on record.

        A divided one also has `fix` (its kind), `neurons` and `by`.
        """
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
        stuck = self._stuck.setdefault(self.tactic, {})
        nodes = [n for n in self.open_nodes if n not in stuck] if number is None else [self._leaf(number)]
        with self._keeping_whole():
            made = step(self._trace, self._cache, self.tactic, nodes, stuck)
        return tuple(made.children) if made else ()

    @one_thread()
    def apply(self, number: int, fix: Fix) -> tuple[int, ...]:
        """Make a fix by hand at an open node, and return the numbers of its branches.

        Raises:
            InputError: the node is no open leaf, or the fix does not apply to it.
        """
        node = self._leaf(number)
        made = engine_fix(fix, self._cache.abstractions(self._trace.subproblem(node)))
        author, condition = self.tactic.author(by_hand=True), self._trace.worst_condition(node)
        with self._keeping_whole():
            return tuple(apply(self._trace, self._cache, node, made, author, condition).children)

    @contextmanager
    def _keeping_whole(self) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:  # It may have come while a fix was being recorded.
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
