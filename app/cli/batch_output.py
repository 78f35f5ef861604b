"""The table of a batch as its rows finish. An earlier table stays until there is a result to replace it."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from ...engine.errors import InputError
from ...engine.formats.result_rows import ResultRow
from ...engine.formats.results import ResultTable, read_cells, row_cells
from .console import complain
from .journal import Journal
from .orders import Orders
from .rows import Finished, Row


class BatchOutput:
    """Rows count from 1. `kept` are those that the journal has taken over. Close it after use."""

    def __init__(self, path: Path, orders: Orders, journal: Journal, kept: Mapping[int, Row]) -> None:
        self._path, self._orders, self._journal = path, orders, journal
        self.rows = dict(kept)
        self.written = 0
        self._table: ResultTable | None = None
        self._open = ExitStack()
        self._begun = False
        shown = read_cells(path) if path.is_file() else []
        results = {n: cells for n, cells in enumerate(shown or (), start=1) if cells[2] != "error"}
        self._superseded = shown is None or any(
            number not in kept or cells != row_cells(self._row(number)) for number, cells in results.items()
        )
        """Whether the earlier table has anything that this batch will not write again."""
        self._shown = 0 if self._superseded else max(results, default=0)
        """If not, it stays until the new one would be as long."""

    @property
    def is_written(self) -> bool:
        """Whether the file is this batch's yet."""
        return self._table is not None

    def start(self) -> None:
        if not self._superseded:
            self._begin()
            self._write()

    def add(self, number: int, key: str | None, finished: Finished) -> None:
        if finished.row.result != "error":
            self._begin()
            self._journal.add(number, key, finished)
        self.rows[number] = finished.row
        self._write()

    def finish(self) -> None:
        """Raises InputError, and changes nothing, if only errors would take the place of earlier results."""
        if not self._begun and all(row.result == "error" for row in self.rows.values()):
            raise InputError(
                f"every row failed, so {self._path} keeps its earlier results. Row 1: {self.rows[1].message}"
            )
        self._begin()
        self._write()

    def close(self) -> None:
        self._open.close()

    def _row(self, number: int) -> ResultRow:
        return self._orders.result_row(number, self.rows[number])

    def _begin(self) -> None:
        if not self._begun:
            if aside := self._journal.begin(self._superseded):
                complain(f"the earlier results of {self._path} are kept in {aside}")
            self._begun = True

    def _write(self) -> None:
        """Every row that has only finished rows before it."""
        if self._table is None:
            if not self._begun or any(number not in self.rows for number in range(1, self._shown + 1)):
                return
            self._table = self._open.enter_context(ResultTable(self._path))
        while self.written + 1 in self.rows:
            self._table.add(self._row(self.written + 1))
            self.written += 1
