"""Splitting of neurons below one tightened sub-problem, dozens of branches at a time."""

import heapq
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from ...domains.forms import Array
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...kernels.splitting import Branch, Leads
from ...kernels.tuning import both_branches
from ...proofs.bound_cache import BoundCache
from ...proofs.columns import FixBatch
from ...proofs.counterexample import Counterexample, try_inputs
from ...proofs.fixes import Split
from .batch import Batch

_JOBS_A_BATCH = 256
_FLAT = 1e-5
"""Where a bound is within this share of its base's from a real margin, no split can find a deeper one."""


class _Open(NamedTuple):
    priority: float
    number: int
    sub: SubProblem
    bounds: Array
    branch: Branch | None
    """None until it is needed, for a node that the search was given."""


class SplitSearch:
    """It takes the worst bounds first. Once the open branches outgrow `room` bytes it takes the newest."""

    def __init__(self, cache: BoundCache, subs: Sequence[SubProblem], bounds: Array, room: float) -> None:
        self._cache, self._base = cache, subs[0].base
        self._splitter = cache.tightened.splitter(self._base)
        self._runner = Runner(cache.abstractions(self._base))
        self._hull = bool(cache.abstractions(self._base).undetermined.any())
        """Whether its box holds inputs between the alternatives of a group, whose margins are not real."""
        self._queue = [
            _Open(own.min(), *pair, own, None) for pair, own in zip(enumerate(subs), bounds, strict=True)
        ]
        heapq.heapify(self._queue)
        self._numbered, self._scale = len(subs), float(np.abs(bounds[np.isfinite(bounds)]).max(initial=1))
        self._room, self._held = room, 0
        self.left: list[int] = []
        """The open nodes that no split can close."""
        self.flat: list[int] = []
        """Those whose least margin is known to be 0 or less, but is no counterexample in the files."""
        self.jobs = 0
        """How many bounds it has worked out, one for each branch and open condition."""
        self.lead: Array | None = None
        """The input with the smallest margin in the last batch."""

    def __bool__(self) -> bool:
        return bool(self._queue)

    def advance(self, most: float) -> Batch | None:
        """None if no split can help any of the branches that it took."""
        started, check_cancelled = time.monotonic(), self._cache.check_cancelled
        parents, branches = self._take(most)
        if not parents:
            return None
        conditions = np.array([parent.bounds.argmin() for parent in parents])
        gains = self._splitter.trials(branches, conditions, check_cancelled)
        chosen = [
            each.settings[k].nominees[own.argmax()]
            for each, k, own in zip(branches, conditions, gains, strict=True)
        ]
        twice = [branch for branch in branches for _ in range(2)]
        children, leads = self._splitter.split(
            twice, np.repeat(chosen, 2), both_branches(len(parents)), check_cancelled
        )
        self.jobs += sum(int((branch.bounds <= 0).sum()) for branch in twice)

        neurons = [self._splitter.neurons[number] for number in chosen]
        above = np.stack([parent.bounds for parent in parents]).repeat(2, axis=0)
        bounds = np.maximum(above, [child.bounds for child in children])
        found, least = self._follow(leads)
        for place in np.flatnonzero(bounds.min(axis=1) <= 0).tolist():
            sub = Split((neurons[place // 2],)).apply(parents[place // 2].sub, place % 2)
            if children[place].linear:
                bounds[place], counterexample = self._solve(sub, bounds[place])
                if counterexample and not found:
                    found = place, counterexample
            self._admit(self._numbered + place, sub, bounds[place].copy(), children[place], leads.seen[place])
        self._numbered += len(children)
        numbers, seconds = (
            np.array([parent.number for parent in parents]),
            (time.monotonic() - started) / len(parents),
        )
        nowhere, seen = np.full(len(parents), np.nan), np.where(self._hull, np.inf, leads.seen)
        return Batch(
            FixBatch(numbers, np.array(neurons), nowhere, conditions, seconds, bounds, seen),
            found,
            least,
        )

    def _take(self, most: float) -> tuple[list[_Open], list[Branch]]:
        taken, jobs = list[_Open](), 0
        while self._queue and len(taken) < most and jobs < _JOBS_A_BATCH:
            taken.append(heapq.heappop(self._queue))
            jobs += 2 * int((taken[-1].bounds <= 0).sum())
            self._held -= _bytes(taken[-1])
        missing = [each.sub for each in taken if each.branch is None]
        made = iter(self._cache.tightened.branches(missing) if missing else ())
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
            self.flat.append(number)
            return
        priority = -1e300 * (1 + number / 2**32) if self._held > self._room else least
        heapq.heappush(self._queue, entry := _Open(priority, number, sub, bounds, branch))
        self._held += _bytes(entry)

    def _solve(self, sub: SubProblem, bounds: Array) -> tuple[Array, Counterexample | None]:
        """The linear programs of a leaf: they prove it, or their minimiser is a real violation."""
        if self._cache.abstractions(sub).empty:
            return np.full_like(bounds, np.inf), None
        bounds = np.maximum(bounds, [bound.value for bound in self._cache.bounds(sub)])
        return bounds, None if bounds.min() > 0 else self._cache.glance(sub).counterexample

    def _follow(self, leads: Leads) -> tuple[tuple[int, Counterexample] | None, float]:
        places = np.argsort(leads.margins, kind="stable")[: max(int((leads.margins <= 0).sum()), 1)]
        inputs = self._runner.inputs(torch.from_numpy(leads.symbols[places])).numpy()
        self.lead = inputs[0]
        margins, found = try_inputs(self._cache.problem, self._base.region, inputs)
        return found and (int(places[found[0]]), found[1]), float(margins.min())


def _bytes(entry: _Open) -> int:
    """Roughly what an open branch holds: settings for each open condition, and Python's own objects."""
    if entry.branch is None:
        return 0
    return (
        int((entry.bounds <= 0).sum()) * (4 * len(entry.branch.phases) + 600)
        + 8 * len(entry.sub.phases)
        + 1000
    )
