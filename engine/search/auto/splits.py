"""The frontier of ReLU splitting below one tightened sub-problem, dozens of branches at a time."""

import heapq
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch

from ...domains.forms import Array, Indices
from ...domains.points import Runner
from ...domains.subproblem import Side, SubProblem
from ...kernels.splitting import Branch, BranchInputs
from ...kernels.tuning import both_branches
from ...proofs.bound_cache import BoundCache
from ...proofs.columns import FixBatch
from ...proofs.counterexample import Counterexample, try_inputs
from ...proofs.tree import ProofTree
from ..loop import Branches, Frontier, Stuck
from ..options import AUTO
from ..ranking import Obstacle
from .attacks import Waves

_JOBS_A_BATCH = 256
_FIRST_WAVE_AFTER = 512
_FLAT = 1e-5
"""Where a bound is within this share of its base's from a real margin, no split can find a deeper one."""


class _Open(NamedTuple):
    priority: float
    number: int
    sub: SubProblem
    bounds: Array
    branch: Branch | None
    """None until it is needed, for a node that the search was given."""


_Taken = tuple[list[_Open], list[Branch]]
_Chosen = tuple[list[_Open], list[Branch], Indices, list[int]]


class SplitFrontier(Frontier[_Taken, _Chosen]):
    """It takes the worst bounds first. Once the open branches outgrow `room` bytes it takes the newest."""

    def __init__(
        self,
        tree: ProofTree,
        cache: BoundCache,
        subs: Mapping[int, SubProblem],
        room: float,
        waves: Waves | None,
    ) -> None:
        """`subs` are open nodes with one base, by their numbers."""
        super().__init__(tree, cache)
        self._base = subs[first := next(iter(subs))].base
        self._splitter = cache.tightened.splitter(self._base)
        self._runner = Runner(cache.abstractions(self._base))
        self._hull = bool(cache.abstractions(self._base).undetermined.any())
        """Whether its box holds inputs between the alternatives of a group, whose margins are not real."""
        bounds = np.array([tree.outcome(node).bounds for node in subs])
        self._queue = [
            _Open(own.min(), *pair, own, None) for pair, own in zip(subs.items(), bounds, strict=True)
        ]
        heapq.heapify(self._queue)
        self._scale = float(np.abs(bounds[np.isfinite(bounds)]).max(initial=1))
        self._room, self._held, self._root = room, 0, tree.root_of(first)
        self._attack = waves and waves.schedule(first, _FIRST_WAVE_AFTER)
        self._lead: Array | None = None
        self.jobs = 0
        """How many bounds it has worked out, one for each branch and open condition."""

    def __bool__(self) -> bool:
        return bool(self._queue)

    def choose(self, taken: _Taken) -> _Chosen | None:
        """Blame nominates some neurons, and a trial pass in each branch ranks them (filtered BaBSR)."""
        parents, branches = taken
        if self._attack:
            self._attack(self._lead)
        if not parents:
            return None
        conditions = np.array([parent.bounds.argmin() for parent in parents])
        gains = self._splitter.trials(branches, conditions, self.cache.check_cancelled)
        triples = zip(branches, conditions, gains, strict=True)
        return (
            parents,
            branches,
            conditions,
            [each.settings[k].nominees[own.argmax()] for each, k, own in triples],
        )

    def branch(self, choice: _Chosen) -> Branches:
        parents, branches, conditions, chosen = choice
        twice = [branch for branch in branches for _ in range(2)]
        children, leads = self._splitter.split(
            twice, np.repeat(chosen, 2), both_branches(len(parents)), self.cache.check_cancelled
        )
        self.jobs += sum(int((branch.bounds <= 0).sum()) for branch in twice)

        neurons = [self._splitter.neurons[number] for number in chosen]
        above = np.stack([parent.bounds for parent in parents]).repeat(2, axis=0)
        bounds, found = np.maximum(above, [child.bounds for child in children]), self._follow(leads)
        for place in np.flatnonzero(bounds.min(axis=1) <= 0).tolist():
            sub = parents[place // 2].sub.narrowed(Side(neurons[place // 2], 0.0, bool(place % 2)))
            if children[place].linear:
                bounds[place], counterexample = self._solve(sub, bounds[place])
                if counterexample and not found:
                    found = place, counterexample
            self._admit(
                len(self.tree.bound) + place, sub, bounds[place].copy(), children[place], leads.seen[place]
            )
        numbers, seen = (
            np.array([parent.number for parent in parents]),
            np.where(self._hull, np.inf, leads.seen),
        )
        fixes = FixBatch(
            numbers, np.array(neurons)[:, None], np.zeros((len(parents), 1)), conditions, bounds, seen
        )
        return Branches(fixes, AUTO.author(), found)

    def take(self, most: float) -> _Taken:
        taken, jobs = list[_Open](), 0
        while self._queue and len(taken) < most and jobs < _JOBS_A_BATCH:
            taken.append(heapq.heappop(self._queue))
            jobs += 2 * int((taken[-1].bounds <= 0).sum())
            self._held -= _bytes(taken[-1])
        missing = [each.sub for each in taken if each.branch is None]
        made = iter(self.cache.tightened.branches(missing) if missing else ())
        parents, branches = [], []
        for each in taken:
            branch = each.branch or next(made)
            if len(branch.settings[int(each.bounds.argmin())].nominees):
                parents.append(each)
                branches.append(branch)
            else:
                self.left.append(each.number)
        return parents, branches

    def _admit(self, number: int, sub: SubProblem, bounds: Array, branch: Branch, seen: float) -> None:
        if (least := bounds.min()) > 0:
            return
        if seen <= 0 and self._hull:
            self.left.append(number)
            return
        if seen <= 0 and least >= seen - _FLAT * self._scale:
            self.stuck.append(Stuck(number, Obstacle.REAL_VIOLATION))
            return
        priority = -1e300 * (1 + number / 2**32) if self._held > self._room else least
        heapq.heappush(self._queue, entry := _Open(priority, number, sub, bounds, branch))
        self._held += _bytes(entry)

    def _solve(self, sub: SubProblem, bounds: Array) -> tuple[Array, Counterexample | None]:
        """The linear programs of a leaf: they prove it, or their minimiser is a real violation."""
        if self.cache.abstractions(sub).empty:
            return np.full_like(bounds, np.inf), None
        bounds = np.maximum(bounds, [bound.value for bound in self.cache.bounds(sub)])
        return bounds, None if bounds.min() > 0 else self.cache.try_minimisers(sub).counterexample

    def _follow(self, leads: BranchInputs) -> tuple[int, Counterexample] | None:
        places = np.argsort(leads.margins, kind="stable")[: max(int((leads.margins <= 0).sum()), 1)]
        inputs = self._runner.inputs(torch.from_numpy(leads.symbols[places])).numpy()
        self._lead = inputs[0]
        margins, found = try_inputs(self.cache.problem, self._base.region, inputs)
        self.tree.observe(self._root, float(margins.min()), None)
        return found and (int(places[found[0]]), found[1])


def _bytes(entry: _Open) -> int:
    """Roughly what an open branch holds: settings for each open condition, and Python's own objects."""
    if entry.branch is None:
        return 0
    return (
        int((entry.bounds <= 0).sum()) * (4 * len(entry.branch.phases) + 600)
        + 8 * len(entry.sub.splits)
        + 1000
    )
