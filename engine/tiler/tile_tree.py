"""A bounding-volume hierarchy over tiles of any sizes, so that a search can skip whole groups."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Indices
from .scene import Array, Variable

_FAN_OUT = 8
"""A level has at least this many times fewer members than the one under it."""
_KEY_BITS = 62


class _Level(NamedTuple):
    """Boxes [members, columns]. Member g is the hull of members `starts[g]` up to `starts[g + 1]` below."""

    low: Array
    high: Array
    starts: Indices


class TileTree:
    """_Level 0 holds the tiles in Z-order. No group mixes two values of a discrete variable.

    The first columns of `low` and `high` are the state variables. Further ones are only carried along.
    """

    def __init__(self, variables: Sequence[Variable], low: Array, high: Array) -> None:
        keys, bits = _z_order(variables, low)
        self._order = np.argsort(keys, kind="stable")
        self._levels = [_Level(low[self._order], high[self._order], np.zeros(0, np.intp))]
        keys = keys[self._order]
        for shift in range(bits + 1):
            starts = np.append(0, np.flatnonzero(np.diff(keys >> shift)) + 1)
            if len(starts) * _FAN_OUT <= len(keys):
                below = self._levels[-1]
                hull = np.minimum.reduceat(below.low, starts), np.maximum.reduceat(below.high, starts)
                self._levels.append(_Level(*hull, np.append(starts, len(keys))))
                keys = keys[starts]

    def search(self, keep: Callable[[Array, Array], NDArray[np.bool_]]) -> Indices:
        """The sorted indices of the tiles for which `keep(low, high)` holds, as for each group above them."""
        members = np.arange(len(self._levels[-1].low))
        for level in reversed(self._levels):
            members = members[keep(level.low[members], level.high[members])]
            if len(level.starts):
                first, counts = level.starts[members], level.starts[members + 1] - level.starts[members]
                members = np.repeat(first - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        return np.sort(self._order[members])


def _z_order(variables: Sequence[Variable], low: Array) -> tuple[NDArray[np.int64], int]:
    """A key for each tile, and how many of its lowest bits interleave the continuous variables' ranks."""
    choices = np.zeros(len(low), np.int64)
    ranks = []
    for axis, variable in enumerate(variables):
        values, rank = np.unique(low[:, axis], return_inverse=True)
        if variable.discrete:
            choices = choices * len(values) + rank
        else:
            ranks.append((len(values), rank))
    room = (_KEY_BITS - int(choices.max(initial=0)).bit_length()) // max(len(ranks), 1)
    depth = min(room, max((count.bit_length() for count, _ in ranks), default=0))
    keys = choices << (depth * len(ranks))
    for axis, (count, rank) in enumerate(ranks):
        scaled, spread = (np.arange(count) << depth) // count, np.zeros(count, np.int64)
        for bit in range(depth):
            spread |= (scaled >> bit & 1) << (bit * len(ranks) + axis)
        keys |= spread[rank]
    return keys, depth * len(ranks)
