"""Rows of arrays that come and go by the thousand, without an object for each or a copy of the rest."""

from typing import Any, Generic, TypeVar

import numpy as np

from ..domains.forms import Indices

Table = TypeVar("Table", bound=tuple[Any, ...])
"""A named tuple of arrays of one length."""


def pick(table: Table, which: Any) -> Table:
    return type(table)(*(column[which] for column in table))


def write(table: Table, places: Any, rows: Table) -> None:
    for column, new in zip(table, rows, strict=True):
        column[places] = new


class RowPool(Generic[Table]):
    """`rows` holds each row at its place until it is released."""

    def __init__(self, like: Table) -> None:
        self.rows = type(like)(*(column[:0].copy() for column in like))
        self._free = np.zeros(0, np.intp)

    @property
    def nbytes(self) -> int:
        """Of the rows in use."""
        return (len(self.rows[0]) - len(self._free)) * sum(column[:1].nbytes for column in self.rows)

    def put(self, rows: Table) -> Indices:
        """Store the rows, and return their places."""
        count, size = len(rows[0]), len(self.rows[0])
        if count > len(self._free):
            larger, old = (size + count) * 3 // 2, self.rows
            self.rows = type(old)(*(np.empty((larger, *column.shape[1:]), column.dtype) for column in old))
            write(self.rows, slice(size), old)
            self._free = np.append(self._free, np.arange(size, larger))
        places, self._free = self._free[:count].copy(), self._free[count:]
        write(self.rows, places, rows)
        return places

    def release(self, places: Indices) -> None:
        self._free = np.append(places, self._free)
