"""VNN-COMP's lists of instances: a network, a property and a time limit on each row."""

import builtins
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .files import AnyPath, read_text
from .network_lists import is_list, network_paths
from .tables import Row, read_rows

_MAX_LIST_BYTES = 1 << 26
_FILE_NAME = re.compile(r"[^\s(]\.(onnx|nnet|vnnlib|gz)$", re.IGNORECASE)
_NETWORK = re.compile(r"net|model|onnx", re.IGNORECASE)
_PROPERTY = re.compile(r"prop|spec|vnn.?lib", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?(total|sum)\b.*", re.IGNORECASE)
_UNIT = re.compile(r"\W*+(s|secs?|seconds|path|file)?\W*", re.IGNORECASE)
_TIMEOUT = re.compile(r"time.?out|limit", re.IGNORECASE)


@dataclass(frozen=True)
class Instance:
    """One row: the paths as written and as found, `timeout` in seconds, and a `fault` if it cannot be run.

    `network_paths` are by the networks' names. The one file of a row that names none has the name "".
    """

    network: str
    property: str
    network_paths: dict[str, Path]
    property_path: Path
    timeout: float | None
    fault: str | None

    @builtins.property
    def network_path(self) -> Path:
        """The first network's."""
        return next(iter(self.network_paths.values()))


class _Columns(NamedTuple):
    network: int = 0
    property: int = 1
    timeout: int | None = 2


def read_instances(path: AnyPath) -> list[Instance]:
    """Every row of a list, in order. Its paths are absolute, or relative to the list's folder.

    Raises:
        InputError: if the list as a whole cannot be read, or has no rows.
    """
    folder = Path(path).absolute().parent
    try:
        columns, rows = _without_header(read_rows(read_text(path, _MAX_LIST_BYTES)), folder)
        if rows and _TOTAL.fullmatch(rows[-1].cells[0]) and not _names_files(rows[-1], folder):
            rows = rows[:-1]
        if not rows:
            raise InputError("the list has no instances; expected rows of network, property, time limit")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return [_instance(row, columns, folder) for row in rows]


def _without_header(rows: Sequence[Row], folder: Path) -> tuple[_Columns, Sequence[Row]]:
    """The order of the columns, and the rows below any titles and header."""
    leading = list(takewhile(lambda row: not _names_files(row, folder), rows))
    for index, row in reversed(list(enumerate(leading))):
        network, property = _column(row, _NETWORK), _column(row, _PROPERTY)
        if network is not None and property is not None and network != property and _is_words(row):
            # Units may follow a header, and lists that were joined repeat it.
            below = dropwhile(_is_units, rows[index + 1 :])
            body = [other for other in below if other.cells != row.cells]
            return _Columns(network, property, _timeout_column(row, body, (network, property))), body
    # A header in other words keeps the usual order. Without any instance, each row is to say what it lacks.
    first = next((k for k, row in enumerate(leading) if _looks_like_instance(row)), len(leading))
    return _Columns(), rows[first:] or rows


def _names_files(row: Row, folder: Path) -> bool:
    """A title may end with a file's name too, but has words before it, and no second file."""
    files = [cell for cell in row.cells if _FILE_NAME.search(cell)]
    if len(files) > 1 or any(len(cell.split()) == 1 for cell in files) or any(map(is_list, row.cells)):
        return True
    return any(_is_file(_locate(cell, folder)) for cell in {*files, *row.cells[:2]})


def _looks_like_instance(row: Row) -> bool:
    """Two names without spaces and a number, as in a row whose files are mistyped."""
    return row.is_number(2) and all(len(cell.split()) <= 1 for cell in row.cells[:2])


def _is_units(row: Row) -> bool:
    return all(map(_UNIT.fullmatch, row.cells))


def _is_words(row: Row) -> bool:
    return not any(character.isdigit() for cell in row.cells for character in cell)


def _column(header: Row, name: re.Pattern[str]) -> int | None:
    return next((column for column, cell in enumerate(header.cells) if name.search(cell)), None)


def _timeout_column(header: Row, body: Sequence[Row], taken: tuple[int, int]) -> int | None:
    """The column of that name, or else the one after the two paths if it holds numbers."""
    named, following = _column(header, _TIMEOUT), max(taken) + 1
    if named is None and any(row.is_number(following) for row in body):
        return following
    return named


def _instance(row: Row, columns: _Columns, folder: Path) -> Instance:
    network, property = row.cell(columns.network), row.cell(columns.property)
    paths, property_path = {"": _locate(network, folder)}, _locate(property, folder)
    timeout = fault = None
    try:
        written = {"": network} if _is_file(paths[""]) else _networks(network, row.line)
        paths = {name: _locate(given, folder) for name, given in written.items()}
        networks = (("network", given, paths[name]) for name, given in written.items())
        for kind, given, found in (*networks, ("property", property, property_path)):
            if not given:
                raise InputError(
                    f"line {row.line}: no {kind} is named; expected network, property, time limit"
                )
            if not _is_file(found):
                raise InputError(f"line {row.line}: {kind} file not found: {given}")
        timeout = _timeout(row, columns.timeout)
    except InputError as error:
        fault = str(error)
    return Instance(network, property, paths, property_path, timeout, fault)


def _networks(cell: str, line: int) -> dict[str, str]:
    try:
        return network_paths(cell)
    except InputError as error:
        raise InputError(f"line {line}: {error}") from None


def _timeout(row: Row, column: int | None) -> float | None:
    if column is None or not row.cell(column):
        return None
    try:
        seconds = row.number(column)
    except InputError as error:
        raise InputError(f"{error}; expected the time limit in seconds") from None
    if seconds <= 0:
        raise InputError(
            f"line {row.line}: the time limit is {seconds:g}; expected a positive number of seconds"
        )
    return seconds


def _locate(given: str, folder: Path) -> Path:
    """The file as named, or with Windows' backslashes turned, or gzipped as the competition stores it."""
    names = given, given.replace("\\", "/")
    candidates = (folder / f"{name}{suffix}" for suffix in ("", ".gz") for name in names)
    return next(filter(_is_file, candidates), folder / given)


def _is_file(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file()
    return False
