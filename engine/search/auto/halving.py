"""The frontier that halves boxes of very few inputs by plain DeepZ, where no kernel can take the network."""

import heapq
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch

from ...domains.forms import Array
from ...domains.subproblem import SubProblem
from ...kernels.bisecting import MOST_NEURONS
from ...proofs.bound_cache import BoundCache
from ...proofs.box_batches import bound_boxes, is_plain_box, slice_of
from ...proofs.columns import FixBatch
from ...proofs.counterexample import try_inputs
from ...proofs.tree import ProofTree
from ...specs.property import Region
from ..loop import Branches, Frontier
from ..options import AUTO
from .boxes import halves

_MOST_INPUTS, _CUTS_AN_INPUT = 3, 16
_LARGEST_BATCH = 1024


class _Box(NamedTuple):
    cuts: int
    number: int
    region: int
    ends: Array
    bounds: Array


def suits_halving(cache: BoundCache, sub: SubProblem) -> bool:
    """Whether it is a plain box of at most three inputs, or of a few more that reach few neurons."""
    if not is_plain_box(cache, sub):
        return False
    region = cache.problem.property.regions[sub.region]
    many = int((region.lower < region.upper).sum()) > _MOST_INPUTS
    if many and not ((part := slice_of(cache, sub.region)) and part.network.neurons <= 2 * MOST_NEURONS):
        return False
    return _can_halve(region, len(sub.cuts), np.stack(sub.box(cache.problem.property)))


def shares(region: Region, ends: Array) -> Array:
    """[inputs]: how much of its first width each has left in the box `ends` [2, inputs]."""
    first = region.upper.numpy() - region.lower.numpy()
    return np.asarray(np.divide(ends[1] - ends[0], first, out=0 * first, where=first > 0).round(12))


def _can_halve(region: Region, cuts: int, ends: Array) -> bool:
    left = shares(region, ends)
    inputs, (low, high) = int(np.count_nonzero(left)), ends[:, left.argmax()]
    return cuts < _CUTS_AN_INPUT * inputs and bool(low < low / 2 + high / 2 < high)


class HalvingFrontier(Frontier[list[_Box], list[_Box]]):
    """It takes the largest boxes first, of any regions that have equally many conditions."""

    def __init__(self, tree: ProofTree, cache: BoundCache, nodes: Iterable[int]) -> None:
        super().__init__(tree, cache)
        self._regions, self._queue = cache.problem.property.regions, list[_Box]()
        for node in nodes:
            sub, bounds = tree.subproblem(node), np.array(tree.outcome(node).bounds)
            ends = np.stack(sub.box(cache.problem.property))
            self._admit(_Box(len(sub.cuts), node, sub.region, ends, bounds))

    def __bool__(self) -> bool:
        return bool(self._queue)

    def take(self, most: float) -> list[_Box]:
        return [heapq.heappop(self._queue) for _ in range(int(min(len(self._queue), _LARGEST_BATCH, most)))]

    def choose(self, boxes: list[_Box]) -> list[_Box]:
        return boxes

    def branch(self, parents: list[_Box]) -> Branches:
        problem, twice = self.cache.problem, [parent for parent in parents for _ in range(2)]
        choices = np.array([shares(self._regions[each.region], each.ends).argmax() for each in parents])
        given = np.stack([each.ends for each in parents], axis=1)
        lower, upper, at = halves(given[0], given[1], choices)
        ends, found = np.stack([lower, upper]), None
        bounded = bound_boxes(self.cache, [each.region for each in twice], torch.from_numpy(ends))
        bounds = np.maximum(bounded.bounds, [each.bounds for each in twice])
        for place, parent in enumerate(twice):
            self.tree.observe(parent.region, float(bounded.seen[place]), None)
            if bounded.seen[place] <= 0 and not found:
                real = try_inputs(problem, parent.region, bounded.points[place])[1]
                found = real and (place, real[1])
            number = len(self.tree.bound) + place
            self._admit(_Box(parent.cuts + 1, number, parent.region, ends[:, place], bounds[place]))
        numbers, targets = (
            np.array([each.number for each in parents]),
            np.column_stack([0 * choices, choices]),
        )
        conditions = np.array([each.bounds.argmin() for each in parents])
        fixes = FixBatch(numbers, targets[:, None], at[:, None], conditions, bounds, bounded.seen)
        return Branches(fixes, AUTO.author(), found)

    def _admit(self, box: _Box) -> None:
        if box.bounds.min() > 0:
            return
        if _can_halve(self._regions[box.region], box.cuts, box.ends):
            heapq.heappush(self._queue, box)
        else:
            self.left.append(box.number)
