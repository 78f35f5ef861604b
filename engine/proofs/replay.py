"""Making the fixes of a recorded trace again, on a new trace, with bounds of its own.

What `auto` did in batches is repeated in batches. Only the fixes are taken from the record.
"""

import math
from collections.abc import Hashable, Iterator

import numpy as np
import torch

from ..domains.forms import Array
from ..domains.subproblem import SubProblem
from ..errors import InputError
from .bound_cache import BoundCache
from .box_batches import bound_boxes, is_plain_box
from .columns import FixBatch
from .fixes import Tighten
from .settings import Author
from .steps import outcome_of
from .tree import NONE, Decision, ProofTree

_LARGEST_BATCH = 512


def replay(claimed: ProofTree, fresh: ProofTree, cache: BoundCache) -> Iterator[None]:
    """Make the fixes of `claimed` on `fresh`, which has only bounded roots. Yields after each batch."""
    yield from _Replay(claimed, fresh, cache).run()


class _Replay:
    def __init__(self, claimed: ProofTree, fresh: ProofTree, cache: BoundCache) -> None:
        self._claimed, self._fresh, self._cache = claimed, fresh, cache
        self._leaves = {root: SubProblem(root) for root in range(fresh.roots)}
        """Those that the record divides later on."""

    def run(self) -> Iterator[None]:
        while self._fresh.fixes < self._claimed.fixes:
            self._cache.check_cancelled()
            first = self._claimed.decision(self._fresh.fixes)
            if first.node not in self._leaves or len(first.children) != first.fix.branches:
                raise InputError(f"fix {first.number} does not divide a leaf into branches that cover it")
            kind, decisions, subs = self._kind(first), [first], [self._leaves.pop(first.node)]
            for number in range(first.number + 1, min(first.number + _LARGEST_BATCH, self._claimed.fixes)):
                if kind is None or self._kind(decision := self._claimed.decision(number)) != kind:
                    break
                decisions.append(decision)
                subs.append(self._leaves.pop(decision.node))
            pairs = zip(decisions, subs, strict=True)
            parts = [
                made.fix.apply(sub, branch) for made, sub in pairs for branch in range(made.fix.branches)
            ]
            if kind is None:
                self._repeat(first, subs[0], parts)
            else:
                self._repeat_batch(decisions, parts)
            for child, part in enumerate(parts, start=first.children.start):
                if self._claimed.divided_by[child] != NONE:
                    self._leaves[child] = part
            yield

    def _kind(self, decision: Decision) -> Hashable:
        """What the fixes of one batch share. It is None for a fix that is made alone."""
        sub, fix = self._leaves.get(decision.node), decision.fix
        if sub is None or decision.author != Author("auto") or len(decision.children) != 2:
            return None
        if not sub.tightenings:
            plain = fix.kind == "bisect" and is_plain_box(self._cache, sub)
            return len(self._cache.conditions(sub)) if plain else None
        branch, tightened = fix.apply(sub, 0), self._cache.tightened
        if fix.kind == "bisect":
            return (sub.region, sub.splits) if tightened.boxed(branch) else None
        return sub.base if fix.branches == 2 and tightened.branched(branch) else None

    def _repeat(self, decision: Decision, sub: SubProblem, parts: list[SubProblem]) -> None:
        """A split need not lie inside a range here: a needless one is still sound."""
        node, fix, fresh, cache = decision.node, decision.fix, self._fresh, self._cache
        if isinstance(fix, Tighten) and not cache.can_tighten(sub):
            raise InputError(f"fix {decision.number} tightens a sub-problem once too often")
        outcomes = [outcome_of(cache, part, fresh.outcome(node)) for part in parts]
        fresh.divide(node, fix, decision.author, decision.condition, decision.seconds, outcomes)
        for child, part, outcome in zip(decision.children, parts, outcomes, strict=True):
            if min(outcome.bounds) <= 0:
                fresh.observe(child, math.inf, cache.try_minimisers(part).counterexample)

    def _repeat_batch(self, decisions: list[Decision], parts: list[SubProblem]) -> None:
        parents = [self._fresh.outcome(decision.node) for decision in decisions]
        above = np.array([parent.bounds for parent in parents]).repeat(2, axis=0)
        bisects, first = decisions[0].fix.kind == "bisect", decisions[0].children.start
        bounds = self._bound_boxes(parts, above) if bisects else self._bound_branches(parts, above)
        for place in np.flatnonzero(bounds.min(axis=1) <= 0).tolist():
            if self._claimed.bound[first + place] > 0:  # It may be empty, or need its linear programs.
                bounds[place] = outcome_of(self._cache, parts[place], parents[place // 2]).bounds
        batch = FixBatch(
            np.array([decision.node for decision in decisions]),
            np.array([decision.fix.neurons for decision in decisions]),
            np.array([[decision.fix.splits[0].at] for decision in decisions]),
            np.array([decision.condition for decision in decisions]),
            bounds,
            np.full(len(parts), math.inf),
        )
        self._fresh.record(batch, decisions[0].author, np.array([each.seconds for each in decisions]))

    def _bound_boxes(self, parts: list[SubProblem], above: Array) -> Array:
        boxes = np.array([[end.numpy() for end in part.box(self._cache.problem.property)] for part in parts])
        if not parts[0].tightenings:
            ends = torch.from_numpy(np.sort(boxes, axis=1)).transpose(0, 1)
            found = bound_boxes(self._cache, [part.region for part in parts], ends, -np.inf)
            return np.asarray(np.maximum(found.bounds, above))
        bisector = self._cache.tightened.bisector(parts[0])
        lower, upper = (boxes[:, side].take(bisector.whole.free.numpy(), axis=1) for side in (0, 1))
        return bisector.bound(lower, upper, above, self._cache.check_cancelled).bounds

    def _bound_branches(self, parts: list[SubProblem], above: Array) -> Array:
        if self._cache.abstractions(parts[0].base).empty:
            return np.full_like(above, np.inf)
        bounds: Array = np.maximum(above, [branch.bounds for branch in self._cache.tightened.branches(parts)])
        return bounds
