"""The refinement loop: take the open sub-problem with the worst bound, let a strategy fix it, and repeat."""

import heapq
import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from ..domain.subproblem import SubProblem
from ..errors import InputError
from .analyst import Analyst
from .fixes import Fix
from .options import Tactic
from .stage import Stage
from .strategies import Case, Obstacle, rank
from .trace import NONE, Author, Decision, Outcome, Trace


class Stuck(NamedTuple):
    """A sub-problem that the strategy cannot fix. It stays open, for a person or another strategy."""

    node: int
    obstacle: Obstacle


def refine(
    trace: Trace, analyst: Analyst, tactic: Tactic, max_fixes: int | None = None
) -> Iterator[Decision | Stuck]:
    """Extend the trace until it has a verdict or `max_fixes` fixes, or the strategy has nothing left to do.

    Sound: a leaf closes only on a positive bound or on splits that cannot be met, and a counterexample is
    confirmed by the original files. Not complete. An interruption leaves the trace whole.
    """
    examine_roots(trace, analyst)
    queue = [(trace.bound[node], node) for node in Stage.latest(trace).open_nodes]
    while queue and trace.refutation is None:
        analyst.checkpoint()
        started, (_, node) = time.monotonic(), heapq.heappop(queue)
        condition = trace.worst_condition(node)
        choice = choose(trace, analyst, node, condition, tactic)
        if trace.refutation is not None:
            return
        if isinstance(choice, Obstacle):
            yield Stuck(node, choice)
        elif max_fixes is not None and trace.fixes >= max_fixes:
            return
        else:
            decision = apply(trace, analyst, node, choice, Author(tactic), condition, started)
            for child in decision.children:
                if trace.bound[child] <= 0:
                    heapq.heappush(queue, (trace.bound[child], child))
            yield decision


def examine_roots(trace: Trace, analyst: Analyst, attack: bool = True) -> None:
    """Bound each input box that has no bound yet, then attack those that are not proved."""
    while trace.examined < trace.roots:
        root = trace.examined
        trace.examine_root(outcome_of(analyst, SubProblem(root), trace.outcome(root)))
        trace.observe(root, math.inf, analyst.glance(SubProblem(root)).counterexample)
    for root in range(trace.roots):
        if attack and trace.refutation is None and trace.bound[root] <= 0 and trace.fate[root] == NONE:
            _attack(trace, analyst, root)
    if trace.critical is None and trace.refutation is not None and trace.refutation.node < trace.roots:
        trace.critical = 0


def choose(trace: Trace, analyst: Analyst, node: int, condition: int, tactic: Tactic) -> Fix | Obstacle:
    """The strategy's fix for a node. Any counterexample met on the way goes into the trace."""
    if trace.seen[node] <= 0:
        _attack(trace, analyst, node)
        return Obstacle.REAL_VIOLATION
    ranking = rank(analyst, Case.of(trace, node, condition), tactic)
    if (diagnosis := ranking.diagnosis) and diagnosis.probes:
        trace.observe(node, diagnosis.probes[0].margin, diagnosis.counterexample)
        if node < trace.roots and trace.critical is None:
            trace.critical = diagnosis.critical
    return ranking.choice


def preview(analyst: Analyst, sub: SubProblem, parent: Outcome, fix: Fix) -> tuple[Outcome, ...]:
    """What each branch of a fix would be recorded as. Raises InputError if the fix does not apply."""
    fix.check(analyst.abstractions(sub))
    return tuple(outcome_of(analyst, fix.apply(sub, branch), parent) for branch in range(fix.branches))


def apply(
    trace: Trace,
    analyst: Analyst,
    node: int,
    fix: Fix,
    author: Author,
    condition: int,
    started: float | None = None,
) -> Decision:
    """Divide a leaf. `started` is when work on this decision began, by `time.monotonic()`."""
    if trace.fate[node] != NONE or trace.bound[node] > 0:
        raise InputError(f"sub-problem {node} cannot be divided: it is not an open leaf")
    started, sub = started or time.monotonic(), trace.subproblem(node)
    outcomes = preview(analyst, sub, trace.outcome(node), fix)
    unproved = [branch for branch, outcome in enumerate(outcomes) if min(outcome.bounds) <= 0]
    found = [analyst.glance(fix.apply(sub, branch)).counterexample for branch in unproved]
    decision = trace.divide(node, fix, author, condition, time.monotonic() - started, outcomes)
    for branch, counterexample in sorted(
        zip(unproved, found, strict=True), key=lambda pair: outcomes[pair[0]].seen
    ):
        trace.observe(decision.children[branch], math.inf, counterexample)
    return decision


def outcome_of(analyst: Analyst, sub: SubProblem, parent: Outcome) -> Outcome:
    """A parent's bound holds in its branches too, and DeepZ on a smaller set is not always tighter."""
    if min(parent.bounds) == math.inf or analyst.abstractions(sub).empty:
        return Outcome((math.inf,) * len(parent.bounds), math.inf)
    bounds = (max(own.value, above) for own, above in zip(analyst.bounds(sub), parent.bounds, strict=True))
    return Outcome(tuple(bounds), float(analyst.glance(sub).margins.min()))


def _attack(trace: Trace, analyst: Analyst, node: int) -> None:
    sighting = analyst.attack(trace.subproblem(node))
    trace.observe(node, float(sighting.margins.min()), sighting.counterexample)
