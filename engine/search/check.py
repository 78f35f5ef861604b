"""Checking a trace from a file: make its fixes again on a new trace, and believe none of its numbers."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ..cancellation import CancelCheck, never_cancel
from ..diagnosis.critical import diagnose
from ..domains.catalogue import UserDomain
from ..domains.deepz import DEEPZ
from ..domains.subproblem import SubProblem
from ..errors import Interrupted, expect
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import confirm
from ..proofs.fixes import Tighten
from ..proofs.replay import replay
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.steps import bound_roots
from ..proofs.tree import ProofTree, Refutation
from ..threads import one_thread
from .attacks import examine_roots
from .loop import Stuck, branch_and_bound
from .options import AUTO, CHECK_SECONDS, Tactic, check_time_limit
from .refine import StrategyFrontier, apply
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


class _OutOfTime(Interrupted):
    """Unlike the caller's own interruption, this one gives a result."""


@one_thread()
def check(
    trace: ProofTree,
    check_cancelled: CancelCheck = never_cancel,
    progress: Callable[[ProofTree], None] | None = None,
    *,
    max_fixes: int | None = None,
    timeout: float | None = CHECK_SECONDS,
    started: float | None = None,
    intervals: bool = True,
) -> Checked:
    """Recompute every bound, prove each closed leaf again, and confirm the counterexample.

    Sound whatever `trace` holds: only its fixes are reused, and the branches of any fix cover their parent.
    Leaves that are recorded as open stay open. If its domain is not loaded, DeepZ proves the closed ones.
    It returns a `Result` that also has `stood`: whether all that the trace claimed was confirmed.

    Args:
        progress: is given the new trace now and then. `trace` is not changed.
        max_fixes: how many fixes may be added below leaves that are claimed closed, but are not.
        timeout: seconds from `started`, as for `verify`. After it the verdict is `TIMEOUT`, with no fixes.
        intervals: whether they may close a root's conditions, as for `auto`, where the trace claims that.

    Raises:
        Interrupted: if `check_cancelled` does.
    """
    expect("the trace", trace, ProofTree)
    check_time_limit(timeout)
    started, claimed = time.monotonic() if started is None else started, trace.prefix(trace.fixes)
    missing = isinstance(claimed.domain, UserDomain) and claimed.domain.missing
    fresh = ProofTree(claimed.problem, claimed.search, DEEPZ if missing else claimed.domain)
    fresh.bookmarks, fresh.claims = claimed.bookmarks, claimed.claims

    def in_time() -> None:
        check_cancelled()
        if timeout is not None and time.monotonic() > started + timeout:
            raise _OutOfTime

    try:
        limit = max(FURTHER_FIXES, claimed.fixes) if max_fixes is None else max_fixes
        faults = _faults(
            claimed, fresh, BoundCache.of(fresh, in_time), limit, intervals, progress or (lambda _: None)
        )
    except _OutOfTime:
        reached, seconds = min(fresh.fixes, claimed.fixes), time.monotonic() - started
        reason = f"the time limit of {timeout:g} s was reached after {reached:,} of {claimed.fixes:,} fixes"
        return Checked(
            Verdict.TIMEOUT, reason, seconds, fresh.restarted(), stood=False, computed=True, limit="timeout"
        )
    snapshot = TreeSnapshot.latest(fresh)
    if snapshot.verdict is Verdict.SAT and TreeSnapshot.latest(claimed).verdict is Verdict.UNSAT:
        faults.insert(0, "it records a proof of a property that is false")
    reason = _finding(snapshot, fresh.fixes - claimed.fixes)
    if missing:
        reason += f", by deepz in place of the domain {claimed.domain.name}, which was not given"
    if faults:
        reason = f"the trace's claim is rejected: {faults[0]}; {reason}"
    return Checked(
        snapshot.verdict, reason, time.monotonic() - started, fresh, stood=not faults, computed=True
    )


def _faults(
    claimed: ProofTree,
    fresh: ProofTree,
    cache: BoundCache,
    limit: int,
    intervals: bool,
    report: Callable[[ProofTree], None],
) -> list[str]:
    """Build `fresh` by the fixes of `claimed` and up to `limit` more, and return the claims that failed."""
    same = fresh.domain is claimed.domain
    roots = range(claimed.examined if intervals else 0)
    bound_roots(fresh, cache, {root for root in roots if not same or _beyond_zonotope(claimed, cache, root)})
    examine_roots(fresh, cache)
    for _ in replay(claimed, fresh, cache):
        report(fresh)
    faults = [*_confirm_again(claimed, fresh), *(_inflated_bounds(claimed, fresh) if same else ())]
    if doubted := [node for node in TreeSnapshot.latest(fresh).open_nodes if claimed.bound[node] > 0]:
        if limit and fresh.refutation is None:
            _refine_below(doubted, fresh, cache, same, claimed.fixes + limit, report)
        if fresh.refutation is None and TreeSnapshot.latest(fresh).subtree_bounds[doubted].min() <= 0:
            faults.append("a sub-problem that is recorded as closed could not be proved again")
    if claimed.critical is not None and fresh.critical is None:
        _diagnose_root(fresh, cache)
    return faults


def _refine_below(
    leaves: list[int],
    fresh: ProofTree,
    cache: BoundCache,
    same: bool,
    max_fixes: int,
    report: Callable[[ProofTree], None],
) -> None:
    """Refine these leaves alone, until one is stuck. Unless the domain is the `same`, `auto` does."""

    def tightened(leaf: int) -> int:
        """The forward pass over boxes makes little of splits, and another round makes more."""
        sub = fresh.subproblem(leaf)
        if not (
            sub.splits and cache.tightened.boxed(sub) and cache.can_tighten(sub) and fresh.fixes < max_fixes
        ):
            return leaf
        return apply(fresh, cache, leaf, Tighten(), AUTO.author(), fresh.worst_condition(leaf)).children[0]

    frontier = StrategyFrontier(
        fresh, cache, map(tightened, leaves), lambda node: _tactics(fresh, node) if same else [AUTO]
    )
    for event in branch_and_bound(frontier, max_fixes) if fresh.refutation is None else ():
        if isinstance(event, Stuck):
            return
        report(fresh)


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


def _tactics(trace: ProofTree, node: int) -> list[Tactic]:
    """The one that made the node, then others for where it has no fix. A check runs no user's code."""
    makers = [Tactic.of(trace.decision(trace.made_by[node]).author)] if node >= trace.roots else []
    shipped = [tactic for tactic in makers if tactic.own is None]
    return list(dict.fromkeys([*shipped, Tactic("surgeon"), Tactic("gradient")]))


def _diagnose_root(fresh: ProofTree, cache: BoundCache) -> None:
    root = min(range(fresh.roots), key=fresh.bound.__getitem__)
    if fresh.bound[root] <= 0:
        diagnosis = diagnose(cache, SubProblem(root), fresh.worst_condition(root))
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
