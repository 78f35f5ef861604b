"""The tiles of a run in progress, kept so that a snapshot costs nothing until it is read.

A row is written once, and carries the versions at which it was computed and at which it was split. A snapshot
is a version number: whatever is written later, it reads as not yet there.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Indices
from .tiles import Status, Tiles

_NEVER = np.iinfo(np.int32).max
_GROWTH = 1.5


class Leaves:
    """The tiles that have not been split. It owns the arrays that it is given, and one thread writes."""

    def __init__(self, tiles: Tiles) -> None:
        self._rows = tiles
        self._used = self.count = len(tiles.status)
        self._version = 0
        self._computed = np.where(tiles.status == Status.PENDING, _NEVER, 0).astype(np.int32)
        self._split = np.full(self.count, _NEVER, np.int32)
        self.done = int(np.count_nonzero(tiles.status))

    def at(self, leaves: Indices) -> Tiles:
        return self._rows.at(self._rows_of(leaves))

    def fill(self, leaves: Indices, tiles: Tiles) -> None:
        """Record what was computed for pending tiles."""
        rows = self._rows_of(leaves)
        self._version += 1
        self._computed[rows] = self._version
        self._rows.put(rows, tiles)
        self.done += len(rows)

    def split(self, parents: Indices, children: Tiles) -> None:
        """Replace the leaves `parents` by their computed `children`, which go to the end."""
        added = len(children.status)
        if self._used + added > len(self._split):
            self._reallocate(int(_GROWTH * (self.count + added)))
        self._version += 1
        self._split[self._rows_of(parents)] = self._version
        self._rows.put(slice(self._used, self._used + added), children)
        self._used += added
        self.done = self.count = self.count + added - len(parents)

    def snapshot(self) -> Callable[[str], NDArray[Any]]:
        """A function from a name in `Tiles` to that array of the leaves as they are now."""
        rows, used, version = self._rows, self._used, self._version
        computed, split = self._computed[:used], self._split[:used]
        any_split, any_pending = used > self.count, self.done < self.count

        @cache
        def present() -> Indices:
            return np.flatnonzero(split > version)

        # It does not refer to itself, so that its arrays are freed with it.
        @cache
        def column(name: str) -> NDArray[Any]:
            values: NDArray[Any] = getattr(rows, name)[:used]
            if any_pending and name not in ("low", "high"):
                values = values.copy()
                values[computed > version] = Status.PENDING if name == "status" else np.nan
            if any_split:
                values = values.take(present(), axis=0)
            values.flags.writeable = False
            return values

        return column

    def _rows_of(self, leaves: Indices) -> Indices:
        if self._used == self.count:
            return leaves
        return np.flatnonzero(self._split[: self._used] == _NEVER)[leaves]

    def _reallocate(self, capacity: int) -> None:
        """Copy the leaves to new arrays, without the tiles that were split. Snapshots keep the old ones."""
        kept = self._rows_of(np.arange(self.count))
        moved = []
        for old in map(np.asarray, self._rows):
            moved.append(np.empty((capacity, *old.shape[1:]), old.dtype))
            moved[-1][: self.count] = old[kept]
        self._rows, self._used = Tiles._make(moved), self.count
        self._computed, self._split = np.zeros(capacity, np.int32), np.full(capacity, _NEVER, np.int32)
