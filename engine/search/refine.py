"""The refinement loop: take the open sub-problem with the worst bound, let a strategy fix it, and repeat."""

import heapq
import time
from collections.abc import Iterator

from ..proofs.bound_cache import BoundCache
from ..proofs.fixes import Fix
from ..proofs.snapshot import TreeSnapshot
from ..proofs.steps import Stuck, apply, attack_node, examine_roots
from ..proofs.tree import Decision, ProofTree
from .auto.run import finish
from .options import DEFAULT_MEGABYTES, Author, Tactic
from .ranking import Case, Obstacle
from .strategies import rank_or_raise


def refine(
    trace: ProofTree,
    cache: BoundCache,
    tactic: Tactic,
    max_fixes: int | None = None,
    memory: int | None = DEFAULT_MEGABYTES,
) -> Iterator[Decision | Stuck]:
    """Extend the trace until it has a verdict or `max_fixes` fixes, or the strategy has nothing left to do.

    Sound: a leaf closes only on a positive bound or on splits that cannot be met, and a counterexample is
    confirmed by the original files. Only `auto` is complete. An interruption leaves the trace whole, and so
    does the StrategyError of a user's strategy.
    `auto` works in batches, of which only the last decision is yielded, and plans for `memory` megabytes.
    """
    if tactic.strategy == "auto":
        yield from finish(trace, cache, max_fixes, memory)
        return
    examine_roots(trace, cache)
    queue = [(trace.bound[node], node) for node in TreeSnapshot.latest(trace).open_nodes]
    while queue and trace.refutation is None:
        cache.check_cancelled()
        started, (_, node) = time.monotonic(), heapq.heappop(queue)
        condition = trace.worst_condition(node)
        choice = choose(trace, cache, node, condition, tactic)
        if trace.refutation is not None:
            return
        if isinstance(choice, Obstacle):
            yield Stuck(node, choice)
        elif max_fixes is not None and trace.fixes >= max_fixes:
            return
        else:
            decision = apply(trace, cache, node, choice, Author(tactic), condition, started)
            for child in decision.children:
                if trace.bound[child] <= 0:
                    heapq.heappush(queue, (trace.bound[child], child))
            yield decision


def choose(trace: ProofTree, cache: BoundCache, node: int, condition: int, tactic: Tactic) -> Fix | Obstacle:
    """The strategy's fix for a node. Any counterexample met on the way goes into the trace."""
    if trace.seen[node] <= 0 and not cache.tightened.proves_tie(trace.subproblem(node), condition):
        attack_node(trace, cache, node)
        return Obstacle.REAL_VIOLATION
    ranking = rank_or_raise(cache, Case.of(trace, node, condition), tactic)
    if (diagnosis := ranking.diagnosis) and diagnosis.probes:
        trace.observe(node, diagnosis.seen, diagnosis.counterexample)
        if node < trace.roots and trace.critical is None:
            trace.critical = diagnosis.critical
    return ranking.choice
