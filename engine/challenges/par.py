"""The search for par: the fewest moves that prove a property, or that lead to a counterexample.

Sub-problems are independent, so an open one costs 1 + the least, over its moves, of what its branches cost.
That is deepened one fix at a time. The limit on effort counts sub-problems, so no clock changes a par.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch

from ..cancellation import CancelCheck, never_cancel
from ..domains.subproblem import SubProblem
from ..errors import InputError
from ..proofs.bound_cache import BoundCache
from ..proofs.counterexample import Counterexample
from ..proofs.fixes import Fix
from ..proofs.snapshot import TreeSnapshot, Verdict
from ..proofs.steps import bound_roots, outcome_of
from ..proofs.tree import Outcome, ProofTree
from ..search.attacks import examine_roots
from ..search.options import Tactic
from ..search.refine import apply, refine
from ..specs.problem import Problem
from .challenge import Goal
from .moves import USUAL_MOVES, Move, Moves, describe, on_offer

EFFORT = 4000
"""How many sub-problems each part of the search may bound."""
MOST_PAR = 40

_BY_HAND = Tactic().author(by_hand=True)
_STRATEGIES = {Move.SPLIT: Tactic("surgeon"), Move.BISECT: Tactic("gradient")}


@dataclass(frozen=True, eq=False)
class Solution:
    trace: ProofTree
    """It has a verdict, reached by the moves alone."""
    least: bool
    """Whether every shorter way was ruled out."""

    @property
    def goal(self) -> Goal:
        return Goal.REFUTE if self.trace.refutation else Goal.PROVE


class _Plan(NamedTuple):
    """A sub-problem's fix, and a plan for each branch. One with no fix leaves the sub-problem as it is."""

    fix: Fix | None = None
    branches: tuple["_Plan", ...] = ()
    cost: int = 0


class _Part(NamedTuple):
    sub: SubProblem
    outcome: Outcome

    @property
    def open(self) -> bool:
        return min(self.outcome.bounds) <= 0

    @property
    def key(self) -> tuple[SubProblem, tuple[bool, ...]]:
        """A condition that an ancestor has proved stays proved, so the way here matters that far."""
        return self.sub, tuple(bound > 0 for bound in self.outcome.bounds)


class _ExhaustedError(Exception):
    """The search has used up its effort."""


def solve(
    problem: Problem,
    moves: Moves = USUAL_MOVES,
    check_cancelled: CancelCheck = never_cancel,
    effort: int = EFFORT,
) -> Solution:
    """The shortest solution found. Raises InputError, saying why, if the problem makes no challenge."""
    cache, start = BoundCache(problem, check_cancelled=check_cancelled), ProofTree(problem)
    bound_roots(start, cache)
    if start.refutation:
        raise InputError(
            "this makes no challenge: the debugger comes upon a counterexample as it opens the problem, "
            "at the centre or a corner of the box"
        )
    if TreeSnapshot.latest(start).verdict is Verdict.UNSAT:
        raise InputError("this makes no challenge: the property is proved with no fix at all")
    search = _Search(cache, start, moves, effort)
    known = search.any_solution()
    refuted = known.refutation if known else None
    with suppress(_ExhaustedError):
        search.spent = 0
        most = known.fixes - 1 if known else MOST_PAR
        plans = search.shortest_refutation() if refuted else search.shortest_proof(most)
        if plans is None and known and not refuted:
            return Solution(known, least=True)
        if plans and TreeSnapshot.latest(trace := search.carried_out(plans)).verdict is not Verdict.UNKNOWN:
            return Solution(trace, least=bool(refuted) == bool(trace.refutation))
    if refuted:
        known = search.closing_in(refuted.counterexample)
    if known is None:
        found = "the property is false, but no way to a counterexample" if refuted else "no verdict"
        raise InputError(
            f"this makes no challenge: {found} was found within {MOST_PAR} fixes that each {describe(moves)}"
        )
    return Solution(known, least=False)


class _Search:
    def __init__(self, cache: BoundCache, start: ProofTree, moves: Moves, effort: int) -> None:
        self._cache, self._start, self._moves, self._effort = cache, start, moves, effort
        self._roots = [_Part(SubProblem(root), start.outcome(root)) for root in range(start.roots)]
        self._outcomes: dict[object, Outcome] = {}
        self._plans: dict[object, _Plan] = {}
        self._floors: dict[object, int] = {}
        """What a sub-problem is known to cost at least."""
        self.spent = 0

    def _offered(self, sub: SubProblem) -> Iterator[Fix]:
        return on_offer(self._moves, sub, self._cache.abstractions(sub))

    def _branch(self, part: _Part, fix: Fix, branch: int, merge: bool = True) -> _Part:
        """With `merge`, the same cuts and splits in another order count as the same sub-problem."""
        sub = fix.apply(part.sub, branch)
        if merge and not sub.tightenings:
            cuts = sorted(sub.cuts, key=lambda cut: cut.neuron)
            sub = replace(sub, cuts=tuple(cuts), splits=tuple(sorted(sub.splits)))
        if (key := (sub, part.key[1])) not in self._outcomes:
            self._cache.check_cancelled()
            if (spent := self.spent + 1) > self._effort:
                raise _ExhaustedError
            self.spent, self._outcomes[key] = spent, outcome_of(self._cache, sub, part.outcome)
        return _Part(sub, self._outcomes[key])

    def _make(self, trace: ProofTree, node: int, fix: Fix) -> range:
        return apply(trace, self._cache, node, fix, _BY_HAND, trace.worst_condition(node)).children

    def carried_out(self, plans: list[_Plan]) -> ProofTree:
        """The trace that a person gets by making these fixes, from a plan for each root."""
        trace, waiting = self._start.prefix(0), deque(enumerate(plans))
        while waiting and not trace.refutation:
            node, plan = waiting.popleft()
            if plan.fix and trace.bound[node] <= 0:
                waiting.extend(zip(self._make(trace, node, plan.fix), plan.branches, strict=True))
        return trace

    def any_solution(self) -> ProofTree | None:
        """The shortest proof of the strategies and of a greedy search, or a counterexample by any means."""
        best, most = None, MOST_PAR
        for tactic in (*(_STRATEGIES[move] for move in _STRATEGIES if move in self._moves), None):
            trace = self._start.prefix(0)
            if tactic:
                deque(refine(trace, self._cache, tactic, most), maxlen=0)
            else:
                examine_roots(trace, self._cache)
                with suppress(_ExhaustedError):
                    self._be_greedy(trace, most)
            if trace.refutation:
                return trace
            if TreeSnapshot.latest(trace).verdict is Verdict.UNSAT:
                best, most = trace, trace.fixes - 1
        return best

    def _be_greedy(self, trace: ProofTree, most: int) -> None:
        """Make the move that leaves the bounds least short of 0, added up over its branches."""

        def shortfall(fix: Fix) -> float:
            parts = (self._branch(part, fix, branch) for branch in range(fix.branches))
            return sum(max(-bound, 0) for each in parts for bound in each.outcome.bounds)

        while (
            trace.fixes < most and not trace.refutation and (nodes := TreeSnapshot.latest(trace).open_nodes)
        ):
            part = _Part(trace.subproblem(nodes[0]), trace.outcome(nodes[0]))
            if (fix := min(self._offered(part.sub), key=shortfall, default=None)) is None:
                return
            self._make(trace, nodes[0], fix)

    def shortest_proof(self, most: int) -> list[_Plan] | None:
        """None if every proof takes more than `most` fixes."""
        return self._cheapest_for_all(self._roots, most)

    def _cheapest_for_all(self, parts: list[_Part], most: int) -> list[_Plan] | None:
        plans = list[_Plan]()
        for index, part in enumerate(parts):
            reserved = sum(self._floors.get(later.key, 1) for later in parts[index + 1 :] if later.open)
            if (plan := self._cheapest(part, most - reserved)) is None:
                return None
            plans.append(plan)
            most -= plan.cost
        return plans

    def _cheapest(self, part: _Part, most: int) -> _Plan | None:
        if not part.open:
            return _Plan()
        while (key := part.key) not in self._plans and (cost := self._floors.get(key, 1)) <= most:
            if plan := self._costing(part, cost):
                self._plans[key] = plan
            else:
                self._floors[key] = cost + 1
        plan = self._plans.get(key)
        return plan if plan and plan.cost <= most else None

    def _costing(self, part: _Part, cost: int) -> _Plan | None:
        """There is known to be no cheaper plan."""
        self._cache.check_cancelled()
        for fix in self._offered(part.sub):
            if cost == 1 and self._branch(part, fix, 0).open:
                continue
            parts = [self._branch(part, fix, branch) for branch in range(fix.branches)]
            if plans := self._cheapest_for_all(parts, cost - 1):
                return _Plan(fix, tuple(plans), cost)
        return None

    def shortest_refutation(self) -> list[_Plan] | None:
        """Breadth first, to a branch in which the look that follows every fix finds a counterexample."""
        waiting = deque((part, list[tuple[Fix, int]]()) for part in self._roots if part.open)
        while waiting and len(waiting[0][1]) < MOST_PAR:
            part, path = waiting.popleft()
            for fix in self._offered(part.sub):
                for branch in range(fix.branches):
                    below, turns = self._branch(part, fix, branch, merge=False), [*path, (fix, branch)]
                    if below.open and self._cache.try_minimisers(below.sub).counterexample:
                        plan = _along(turns)
                        return [
                            plan if root == part.sub.region else _Plan() for root in range(len(self._roots))
                        ]
                    if below.open:
                        waiting.append((below, turns))
        return None

    def closing_in(self, found: Counterexample) -> ProofTree | None:
        """Take the moves in turn, keeping to the branch with a known counterexample, until one shows."""
        trace, network = self._start.prefix(0), self._start.problem.network
        values = network.run([torch.from_numpy(found.inputs)[None]])
        node = found.region
        while trace.fixes < MOST_PAR and not trace.refutation and trace.bound[node] <= 0:
            offered = [fix for fix in self._offered(trace.subproblem(node)) if fix.neurons]
            if not offered:
                break
            fix = offered[trace.fixes % len(offered)]
            layer, position = fix.neurons[0]
            above = float(values[network.tensors[layer]][0, position]) > (
                fix.splits[0].at if fix.splits else 0
            )
            node = self._make(trace, node, fix)[above]
        return trace if trace.refutation else None


def _along(turns: list[tuple[Fix, int]]) -> _Plan:
    if not turns:
        return _Plan()
    (fix, taken), rest = turns[0], _along(turns[1:])
    return _Plan(
        fix, tuple(rest if branch == taken else _Plan() for branch in range(fix.branches)), len(turns)
    )
