"""Inputs that lie in one of a few boxes, as a binary flag or a one-hot group does.

An input box is the hull of what its groups allow. A bisection drops the alternatives on the other side of
its cut, so the hull shrinks by more than half. Arrays of boxes and points have the shape [count, inputs].
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_NUMBERS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class InputGroup:
    """The inputs `positions` [k] lie together in one of the boxes `ends` [2, alternatives, k].

    No two groups of a region share an input. `inner` is as in `Region`.
    """

    positions: NDArray[np.intp]
    ends: Array
    inner: Array

    def clipped(self, lower: Array, upper: Array) -> tuple[Array, Array, NDArray[np.bool_]]:
        """Each alternative's part [count, alternatives, k] of each box, and whether it has one.

        A box that meets none, as only a damaged trace can make, counts as a part of each.
        """
        lower, upper = lower[:, None, self.positions], upper[:, None, self.positions]
        low, high = np.maximum(lower, self.ends[0]), np.minimum(upper, self.ends[1])
        meets = (low <= high).all(axis=2, keepdims=True)
        some = meets.any(axis=1, keepdims=True)
        return np.where(some, low, lower), np.where(some, high, upper), meets | ~some


def hull(groups: Sequence[InputGroup], lower: Array, upper: Array) -> tuple[Array, Array]:
    """The smallest boxes that hold every allowed input of these boxes."""
    lower, upper = lower.copy(), upper.copy()
    for group, rows in _chunks(groups, len(lower)):
        low, high, meets = group.clipped(lower[rows], upper[rows])
        lower[rows, group.positions] = low.min(axis=1, where=meets, initial=np.inf)
        upper[rows, group.positions] = high.max(axis=1, where=meets, initial=-np.inf)
    return lower, upper


def undetermined(groups: Sequence[InputGroup], lower: Array, upper: Array) -> NDArray[np.bool_]:
    """The inputs whose range depends on the alternative. A hull with none holds only allowed inputs."""
    found = np.zeros(lower.shape, np.bool_)
    for group, rows in _chunks(groups, len(lower)):
        low, high, meets = group.clipped(lower[rows], upper[rows])
        narrower = (low > lower[rows, None, group.positions]) | (high < upper[rows, None, group.positions])
        whole = (meets & ~narrower.any(axis=2, keepdims=True)).any(axis=1)
        found[rows, group.positions] = (narrower & meets).any(axis=1) & ~whole
    return found


def nearest_allowed(groups: Sequence[InputGroup], points: Array, lower: Array, upper: Array) -> Array:
    """For each point, the nearest allowed input of its box. One box may serve for all the points."""
    points = points.copy()
    lower, upper = (np.broadcast_to(end, points.shape) for end in (lower, upper))
    for group, rows in _chunks(groups, len(points)):
        low, high, meets = group.clipped(lower[rows], upper[rows])
        own = points[rows, None, group.positions]
        moved = own.clip(low, high)
        nearest = np.where(meets, np.abs(moved - own), np.inf).sum(axis=2).argmin(axis=1)
        points[rows, group.positions] = moved[np.arange(len(moved)), nearest]
    return points


def _chunks(groups: Sequence[InputGroup], count: int) -> Iterator[tuple[InputGroup, slice]]:
    for group in groups:
        size = max(_NUMBERS_AT_ONCE // group.ends.size, 1)
        yield from ((group, slice(start, start + size)) for start in range(0, count, size))
