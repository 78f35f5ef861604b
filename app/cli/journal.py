"""What a batch keeps beside its table: the rows' traces, and the record by which it takes rows over."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ...engine.errors import InputError
from ...engine.formats.atomic import is_device, write_atomically
from ...engine.traces import SUFFIX
from .rows import Finished, Row

_TRACE_NAME = re.compile(rf"[1-9][0-9]*{re.escape(SUFFIX)}")


class _Entry(NamedTuple):
    """One line of the record. `key` names what the row depends on, and `trace` is the digest of its trace."""

    number: int
    key: str
    trace: str
    row: Row

    def line(self) -> bytes:
        text = json.dumps(self).encode("ascii")
        return b"%s %s\n" % (_digest(text)[:16].encode("ascii"), text)


class Journal:
    """Nothing is changed before `begin`. A table that is a device or a pipe has nothing beside it."""

    def __init__(self, table: Path, traces: bool) -> None:
        self._table, self._traces = table, traces
        self._folder, self._earlier = (table.parent / f"{table.stem}.{end}" for end in ("traces", "earlier"))
        self.path = None if is_device(table) else Path(f"{os.path.realpath(table)}.resume")
        self._recorded: list[_Entry] = []
        self._kept: list[_Entry] = []
        if traces and self.path is None:
            raise InputError(f"--traces are saved beside the table, but --out {table} is no ordinary file")
        if traces and _is_no_folder(self._folder):
            raise InputError(f"--traces needs the folder {self._folder}, but that is a file")
        if _is_no_folder(self._earlier):
            raise InputError(f"earlier results are kept in the folder {self._earlier}, but that is a file")

    def take_over(self, key: Callable[[int], str | None], fresh: bool) -> dict[int, Row]:
        """The recorded rows that still have their `key`, by number."""
        if self.path is not None and self._table.exists():
            self._recorded = sorted(_read(self.path))
        if not fresh:
            self._kept = [
                each for each in self._recorded if each.key == key(each.number) and self._has_trace(each)
            ]
        return {entry.number: entry.row for entry in self._kept}

    def begin(self, table_is_superseded: bool) -> Path | None:
        """Leave only the rows that are taken over. Others go to a new folder, which is returned."""
        if self.path is None:
            return None
        with _changing(self._folder):
            kept = {self._trace(entry.number) for entry in self._kept if entry.trace}
            traces = {file for file in self._folder.glob("*") if _TRACE_NAME.fullmatch(file.name)}
            superseded = table_is_superseded or self._kept != self._recorded or traces != kept
            aside = self._put_aside(self.path, traces, kept) if superseded else None
            if self._traces:
                self._folder.mkdir(exist_ok=True)
        write_atomically(self.path, b"".join(entry.line() for entry in self._kept))
        return aside

    def add(self, number: int, key: str | None, finished: Finished) -> None:
        """An error is not recorded, since its cause may go away. Nor is a row whose files were not read."""
        if self.path is None or key is None or finished.row.result == "error":
            return
        if finished.trace is not None:
            write_atomically(self._trace(number), finished.trace)
        entry = _Entry(number, key, _digest(finished.trace) if finished.trace else "", finished.row)
        with _changing(self.path), self.path.open("ab") as file:
            file.write(entry.line())

    def _trace(self, number: int) -> Path:
        return self._folder / f"{number}{SUFFIX}"

    def _has_trace(self, entry: _Entry) -> bool:
        """Whether the row's trace is as it was saved, or is not needed."""
        if not entry.trace:
            return not self._traces
        with suppress(OSError):
            return _digest(self._trace(entry.number).read_bytes()) == entry.trace
        return False

    def _put_aside(self, record: Path, traces: set[Path], kept: set[Path]) -> Path:
        """The folder gets the whole earlier batch, so that its table opens there as it did here."""
        aside = next(place for n in count(1) if not os.path.lexists(place := self._earlier / str(n)))
        aside.mkdir(parents=True)
        for file, name in ((self._table, self._table.name), (record, f"{self._table.name}.resume")):
            if file.exists():
                shutil.copy2(file, aside / name)
        for file in traces:
            (aside / self._folder.name).mkdir(exist_ok=True)
            (shutil.copy2 if file in kept else shutil.move)(file, aside / self._folder.name / file.name)
        return aside


def _is_no_folder(path: Path) -> bool:
    return os.path.lexists(path) and not path.is_dir()


def _read(path: Path) -> Iterator[_Entry]:
    """The lines that are whole. A kill may have cut the last one short."""
    try:
        lines = path.read_bytes().splitlines()
    except OSError:
        return
    for line in lines:
        with suppress(ValueError, TypeError, RecursionError):
            number, key, trace, row = json.loads(line.partition(b" ")[2])
            if (entry := _Entry(int(number), key, trace, Row(*row))).line().rstrip() == line:
                yield entry


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or path}: this cannot be changed: {error.strerror}") from None
