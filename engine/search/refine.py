"""The ways into the branch-and-bound loop: a strategy's whole run, its next step, and a fix by hand."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..errors import InputError
from ..proofs.bound_cache import BoundCache
from ..proofs.fixes import Fix
from ..proofs.settings import Author
from ..proofs.snapshot import TreeSnapshot
from ..proofs.tree import Decision, ProofTree
from .attacks import attack_node, examine_roots
from .auto.run import finish
from .loop import Frontier, Stuck, branch_and_bound
from .nodes import Move, NodeFrontier
from .options import DEFAULT_MEGABYTES, Tactic
from .ranking import Case, Obstacle
from .strategies import rank_or_raise


class StrategyFrontier(NodeFrontier):
    """`tactics(node)` are asked in turn until one has a fix: for `condition`, or else the node's worst."""

    def __init__(
        self,
        tree: ProofTree,
        cache: BoundCache,
        nodes: Iterable[int],
        tactics: Callable[[int], Sequence[Tactic]],
        condition: int | None = None,
    ) -> None:
        super().__init__(tree, cache, nodes)
        self._tactics, self._condition = tactics, condition

    def choose(self, node: int) -> Move | Frontier[Any, Any] | None:
        """Any counterexample that a strategy meets on the way goes into the tree."""
        tree, cache, obstacle = self.tree, self.cache, Obstacle.REAL_VIOLATION
        condition = tree.worst_condition(node) if self._condition is None else self._condition
        refuted = tree.seen[node] <= 0 and not cache.tightened.proves_tie(tree.subproblem(node), condition)
        if refuted:
            attack_node(tree, cache, node)
        for tactic in () if refuted else self._tactics(node):
            ranking = rank_or_raise(cache, Case.of(tree, node, condition), tactic)
            if (diagnosis := ranking.diagnosis) and diagnosis.probes:
                tree.observe(node, diagnosis.seen, diagnosis.counterexample)
                if node < tree.roots and tree.critical is None:
                    tree.critical = diagnosis.critical
            if not isinstance(ranking.choice, Obstacle):
                return Move(node, condition, ranking.choice, tactic.author())
            obstacle = ranking.choice
        self.stuck.append(Stuck(node, obstacle))
        return None


class GivenMove(NodeFrontier):
    """One fix that has been chosen already, as a person's has."""

    def __init__(self, tree: ProofTree, cache: BoundCache, move: Move) -> None:
        super().__init__(tree, cache, [move.node])
        self._move = move

    def choose(self, node: int) -> Move | None:
        return self._move if node == self._move.node else None


def refine(
    trace: ProofTree,
    cache: BoundCache,
    tactic: Tactic,
    max_fixes: int | None = None,
    memory: int | None = DEFAULT_MEGABYTES,
) -> Iterator[Decision | Stuck]:
    """Extend the trace until it has a verdict or `max_fixes` fixes, or the strategy has nothing left to do.

    Yields as `branch_and_bound` does. `auto` works in batches, and plans for `memory` megabytes.
    """
    limit = math.inf if max_fixes is None else max_fixes
    if tactic.strategy == "auto":
        yield from finish(trace, cache, limit, memory)
        return
    examine_roots(trace, cache)
    if trace.refutation is None:
        nodes = TreeSnapshot.latest(trace).open_nodes
        yield from branch_and_bound(StrategyFrontier(trace, cache, nodes, lambda _: [tactic]), limit)


def step(
    trace: ProofTree,
    cache: BoundCache,
    tactic: Tactic,
    nodes: Iterable[int],
    stuck: dict[int, Obstacle],
    condition: int | None = None,
) -> Decision | None:
    """Make the strategy's fix at the worst of `nodes` that has one. Those before it go into `stuck`."""
    examine_roots(trace, cache)
    frontier = StrategyFrontier(
        trace, cache, () if trace.refutation else nodes, lambda _: [tactic], condition
    )
    for event in branch_and_bound(frontier):
        if isinstance(event, Decision):
            return event
        stuck[event.node] = event.obstacle
    return None


def apply(
    trace: ProofTree, cache: BoundCache, node: int, fix: Fix, author: Author, condition: int
) -> Decision:
    """Make a given fix at an open leaf. Raises InputError if the node is none, or the fix does not apply."""
    if not trace.is_open(node):
        raise InputError(f"sub-problem {node} cannot be divided: it is not an open leaf")
    for event in branch_and_bound(GivenMove(trace, cache, Move(node, condition, fix, author))):
        if isinstance(event, Decision):
            return event
    return apply(
        trace, cache, node, fix, author, condition
    )  # Another thread has just found a counterexample.
