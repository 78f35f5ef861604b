"""The shape of a trace's tree, measured in whole arrays.

Sums along paths and over subtrees are taken by doubling: pass k moves each value across 2^k generations.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Array, Indices


class TreeIndex:
    """Each decision in turn gives a leaf, `divided`, so many children, `branches`.

    A subtree is the range from `start` to `stop` in a depth-first walk of the nodes.
    """

    def __init__(self, roots: int, divided: Indices, branches: Indices) -> None:
        self._roots, self._divided, self._branches = roots, divided, branches
        self.first_child: Indices = roots + branches.cumsum() - branches
        """For each decision. The other arrays are for each node."""
        # One more decision makes the roots. It stands above itself, and adds nothing to any sum.
        top = len(divided)
        self.origin: Indices = np.append(np.full(roots, top), np.arange(top).repeat(branches))
        """The decision that made it."""

    @cached_property
    def parent(self) -> Indices:
        """A root is its own parent."""
        return np.append(np.arange(self._roots), self._divided.repeat(self._branches))

    @cached_property
    def size(self) -> Indices:
        """The nodes of its subtree, itself included."""
        below = np.append(self._branches, 0.0)
        for above in self._generations():
            below += np.bincount(above, below, len(below))
            below[-1] = 0
        size = np.ones(len(self.origin), np.intp)
        size[self._divided] += below[:-1].astype(np.intp)
        return size

    @cached_property
    def start(self) -> Indices:
        before = self.size.cumsum() - self.size
        return self._along_paths(before - np.append(before[self.first_child] - 1, 0)[self.origin])

    @cached_property
    def stop(self) -> Indices:
        return self.start + self.size

    @cached_property
    def root(self) -> Indices:
        return np.searchsorted(self.start[: self._roots], self.start, side="right") - 1

    @cached_property
    def depth(self) -> Indices:
        """The fixes between its root and it."""
        return self.count_above(np.ones(len(self._divided), np.bool_))

    def count_above(self, chosen: NDArray[np.bool_]) -> Indices:
        """How many of the `chosen` decisions lie between its root and it."""
        return self._along_paths(np.append(chosen, False)[self.origin].astype(np.intp))

    def highest_through(self, chosen: NDArray[np.bool_]) -> Indices:
        """The highest node from which only `chosen` decisions lead down to it. It may be that node."""
        highest = np.where(np.append(chosen, False)[self.origin], self.parent, np.arange(len(self.origin)))
        while not np.array_equal(further := highest[highest], highest):
            highest = further
        return highest

    def subtree(self, node: int) -> Indices:
        """Its nodes, in the order of their numbers."""
        return np.flatnonzero((self.start >= self.start[node]) & (self.start < self.stop[node]))

    def least_below(self, values: Array) -> Array:
        """The least value of any leaf of its subtree."""
        values = values.copy()
        values[self._divided] = np.inf
        least = np.full(len(self._divided) + 1, np.inf)
        np.minimum.at(least, self.origin, values)
        for above in self._generations():
            np.minimum.at(least, above, least.copy())
        values[self._divided] = least[:-1]
        return values

    def _along_paths(self, values: Indices) -> Indices:
        """Its own value and those of all its ancestors, summed."""
        sums = np.append(values[self._divided], 0)
        for above in self._generations():
            sums += sums[above]
        total: Indices = values + sums[self.origin]
        return total

    def _generations(self) -> Iterator[Indices]:
        """For each decision, the one that is 1, 2, 4... generations above it."""
        top = len(self._divided)
        above = np.append(self.origin[self._divided], top)
        while above.min() < top:
            yield above
            above = above[above]
