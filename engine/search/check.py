"""Checking a trace from a file: make its fixes again on a new trace, and believe none of its numbers."""

import heapq
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..cancellation import CancelCheck, never_cancel
from ..domains.subproblem import SubProblem
from ..errors import expect
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import confirm
from ..proofs.replay import replay
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.steps import apply, examine_roots
from ..proofs.tree import ProofTree, Refutation
from .options import Author, Tactic
from .ranking import Obstacle
from .refine import choose
from .verify import REASONS, Result

FURTHER_FIXES = 256
"""By default a check may add this many fixes, or as many as the trace has if that is more."""

_VISIBLE = 1e-6
"""How far, relatively or absolutely, another machine's rounding may move a bound."""
_OUTPUT_TOLERANCE = 1e-3
"""How far it may move a counterexample's outputs, as VNN-COMP allows."""


@dataclass(frozen=True, eq=False)
class Checked(Result):
    """What could be proved again. `trace` has the same fixes and node numbers, then any further fixes."""

    stood: bool = field(kw_only=True)
    """Whether all that the file claimed was confirmed. If not, `reason` says what was not."""


def check(
    trace: ProofTree,
    check_cancelled: CancelCheck = never_cancel,
    progress: Callable[[ProofTree], None] | None = None,
    *,
    max_fixes: int | None = None,
    intervals: bool = True,
) -> Checked:
    """Recompute every bound, prove each closed leaf again, and confirm the counterexample.

    Sound whatever `trace` holds: only its fixes are reused, and the branches of any fix cover their parent.
    A leaf that is claimed closed, but is not, gets up to `max_fixes` further fixes in all. Leaves that are
    recorded as open stay open. `progress` is given the new trace now and then, and `trace` is not changed.
    With `intervals`, they may close a root's conditions as they do for `auto`, where the trace claims that.

    Raises:
        Interrupted: if the checkpoint does.
    """
    expect("the trace", trace, ProofTree)
    started, claimed = time.monotonic(), trace.prefix(trace.fixes)
    cache = BoundCache(claimed.problem, claimed.search, check_cancelled=check_cancelled)
    fresh, report = ProofTree(claimed.problem, claimed.search), progress or (lambda _: None)
    fresh.bookmarks = claimed.bookmarks
    closed = {
        root for root in range(claimed.examined) if intervals and _beyond_zonotope(claimed, cache, root)
    }
    examine_roots(fresh, cache, intervals=closed)
    for _ in replay(claimed, fresh, cache):
        report(fresh)
    faults = [*_confirm_again(claimed, fresh), *_inflated_bounds(claimed, fresh)]

    doubted = [node for node in TreeSnapshot.latest(fresh).open_nodes if claimed.bound[node] > 0]
    limit = max(FURTHER_FIXES, claimed.fixes) if max_fixes is None else max_fixes
    if not _prove(doubted, fresh, cache, claimed.fixes + limit, report) and fresh.refutation is None:
        faults.append("a sub-problem that is recorded as closed could not be proved again")
    if claimed.critical is not None and fresh.critical is None:
        _diagnose_root(fresh, cache)
    snapshot = TreeSnapshot.latest(fresh)
    if snapshot.verdict is Verdict.SAT and TreeSnapshot.latest(claimed).verdict is Verdict.UNSAT:
        faults.insert(0, "it records a proof of a property that is false")
    reason = _finding(snapshot, fresh.fixes - claimed.fixes)
    if faults:
        reason = f"the trace's claim is rejected: {faults[0]}; {reason}"
    return Checked(
        snapshot.verdict, reason, time.monotonic() - started, fresh, stood=not faults, computed=True
    )


def _beyond_zonotope(claimed: ProofTree, cache: BoundCache, root: int) -> bool:
    """Whether the root records the intervals' bound for a condition that its zonotope leaves open."""
    recorded, own = claimed.outcome(root).bounds, [bound.value for bound in cache.bounds(SubProblem(root))]
    if not (closed := [k for k, bound in enumerate(own) if bound <= 0 < recorded[k]]):
        return False
    raised = cache.tightened.raised_by_intervals(SubProblem(root), own)
    return any(math.isclose(recorded[k], raised[k], rel_tol=_VISIBLE, abs_tol=_VISIBLE) for k in closed)


def _confirm_again(claimed: ProofTree, fresh: ProofTree) -> Iterator[str]:
    """A recorded counterexample that holds takes the place of any that was met on the way."""
    if claimed.refutation is None:
        return
    node, recorded = claimed.refutation
    found = confirm(claimed.problem, recorded.region, recorded.condition, recorded.inputs)
    # An input at the float nearest to a decimal of the box may have to move to the next one inside.
    original = claimed.problem.network.original
    step = float(np.finfo(original.dtype if original else np.float64).eps)
    if found is None or not np.allclose(found.inputs, recorded.inputs, rtol=step, atol=0):
        yield "the recorded counterexample does not violate the property"
        return
    fresh.refutation = Refutation(node, replace(found, by_hand=recorded.by_hand))
    tolerance = _OUTPUT_TOLERANCE * np.abs(found.outputs).max() + _VISIBLE
    if not np.abs(found.outputs - recorded.outputs).max() <= tolerance:
        yield "the recorded counterexample does not have the recorded outputs"


def _inflated_bounds(claimed: ProofTree, fresh: ProofTree) -> Iterator[str]:
    """The first recorded bound that is visibly above the recomputed one, if there is any.

    Tuned slopes depend on every rounding, so below a tightening only the closing of a leaf is a claim.
    """
    snapshot = TreeSnapshot.latest(fresh)
    columns, own = claimed.columns(), snapshot.columns.bounds
    with np.errstate(all="ignore"):
        sound = (columns.bounds <= own) | np.isclose(columns.bounds, own, rtol=_VISIBLE, atol=_VISIBLE)
    nodes = np.arange(len(columns.widths)).repeat(columns.widths)
    sound |= snapshot.tree_index.count_above(columns.tightens)[nodes] > 0
    if not sound.all():
        first = int(sound.argmin())
        node, bound = nodes[first], columns.bounds[first]
        claim = "as empty" if bound == math.inf else f"with the bound {bound:.6g}"
        yield f"sub-problem {node} is recorded {claim}, but its bound comes out as {own[first]:.6g}"


def _prove(
    leaves: list[int],
    fresh: ProofTree,
    cache: BoundCache,
    max_fixes: int,
    report: Callable[[ProofTree], None],
) -> bool:
    """Refine below these leaves alone, worst first, and say whether they all close."""
    queue = sorted((fresh.bound[leaf], leaf) for leaf in leaves)
    while queue and fresh.refutation is None and fresh.fixes < max_fixes:
        cache.check_cancelled()
        started, (_, node) = time.monotonic(), heapq.heappop(queue)
        condition = fresh.worst_condition(node)
        for tactic in _tactics(fresh, node):
            choice = choose(fresh, cache, node, condition, tactic)
            if fresh.refutation is not None:
                return False
            if not isinstance(choice, Obstacle):
                break
        else:
            return False
        for child in apply(fresh, cache, node, choice, Author(tactic), condition, started).children:
            if fresh.bound[child] <= 0:
                heapq.heappush(queue, (fresh.bound[child], child))
        report(fresh)
    return not queue


def _tactics(trace: ProofTree, node: int) -> list[Tactic]:
    """The one that made the node, then others for where it has no fix. A check runs no user's code."""
    makers = [trace.decision(trace.origin[node]).author.tactic] if node >= trace.roots else []
    shipped = [tactic for tactic in makers if tactic.own is None]
    return list(dict.fromkeys([*shipped, Tactic("surgeon"), Tactic("gradient")]))


def _diagnose_root(fresh: ProofTree, cache: BoundCache) -> None:
    root = min(range(fresh.roots), key=fresh.bound.__getitem__)
    if fresh.bound[root] <= 0:
        diagnosis = cache.diagnosis(SubProblem(root), fresh.worst_condition(root))
        fresh.critical = diagnosis.critical
        fresh.observe(root, math.inf, diagnosis.counterexample)


def _finding(snapshot: TreeSnapshot, further: int) -> str:
    if snapshot.verdict is Verdict.SAT:
        return REASONS[Verdict.SAT]
    effort = f", after {further} further {'fix' if further == 1 else 'fixes'}" if further else ""
    if snapshot.verdict is Verdict.UNSAT:
        return f"the leaves cover the input, and each is proved or empty{effort}"
    count = len(snapshot.open_nodes)
    return f"{count} {'sub-problem is' if count == 1 else 'sub-problems are'} open{effort}"
