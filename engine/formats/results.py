"""Writes results: VNN-COMP's result file, and the CSV table of a batch."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from math import prod
from pathlib import Path
from typing import Self
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike
from onnx import numpy_helper

from ..errors import InputError
from ..specs.declarations import Declaration
from .files import AnyPath
from .result_rows import ResultRow

_FORMULA_STARTS = ("=", "+", "-", "@")


def competition_result(
    verdict: str, inputs: ArrayLike | None, outputs: ArrayLike | None, tensors: Sequence[Declaration] = ()
) -> str:
    """The verdict, then any counterexample, in the form of the property's version of VNN-LIB.

    Version 1.0 has one list of pairs: `((X_0 0.6)` … `(Y_4 -0.018))`. Version 2.0 has each of its `tensors`
    with its name, type and shape, and then its values, one a line. Each number is the shortest plain decimal
    that reads back as the same float64.
    """
    if inputs is None or outputs is None:
        return f"{verdict}\n"
    point = [
        [np.format_float_positional(value, trim="0") for value in np.asarray(values).astype(np.float64).flat]
        for values in (inputs, outputs)
    ]
    if tensors:
        lines, rest = [verdict], [iter(values) for values in point]
        for name, kind, shape, role, _ in tensors:
            lines.append(f"{name} {kind} [{','.join(map(str, shape))}]")
            own = islice(rest[role != "input"], prod(shape))
            lines += (value.removesuffix(".0") if "int" in kind.lower() else value for value in own)
        return "\n".join(lines) + "\n"
    pairs = "\n ".join(
        f"({letter}_{index} {value})"
        for letter, values in zip("XY", point, strict=True)
        for index, value in enumerate(values)
    )
    return f"{verdict}\n({pairs})\n"


def tensor_files(inputs: ArrayLike, outputs: ArrayLike, tensors: Sequence[Declaration]) -> dict[str, bytes]:
    """A counterexample as ONNX's TensorProto, by the file names `NAME.pb`. Version 1.0 has only X and Y."""
    rest, files = [iter(np.ravel(values)) for values in (inputs, outputs)], {}
    plain = (
        Declaration("X", "real", (np.size(inputs),), "input"),
        Declaration("Y", "real", (np.size(outputs),), "output"),
    )
    for name, kind, shape, role, _ in tensors or plain:
        dtype = np.float64 if kind.lower() == "real" else np.dtype(kind.lower())
        values = np.fromiter(rest[role != "input"], dtype, prod(shape)).reshape(shape)
        files[f"{quote(name, safe='')}.pb"] = numpy_helper.from_array(values, name).SerializeToString()
    return files


class ResultTable:
    """Writes a CSV file inside `with`. Each row is flushed, so an interrupted batch keeps its results."""

    def __init__(self, path: AnyPath) -> None:
        self._path = Path(path)

    def __enter__(self) -> Self:
        with self._reporting_errors():
            self._file = self._path.open("w", encoding="utf-8", errors="replace", newline="")
        self._write(ResultRow._fields)
        return self

    def __exit__(self, *_: object) -> None:
        with self._reporting_errors():
            self._file.close()

    def add(self, row: ResultRow) -> None:
        self._write(row_cells(row))

    def _write(self, cells: Sequence[str]) -> None:
        with self._reporting_errors():
            csv.writer(self._file).writerow(cells)
            self._file.flush()

    @contextmanager
    def _reporting_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise InputError(f"{self._path}: the results cannot be written: {cause}") from None


def row_cells(row: ResultRow) -> list[str]:
    """The row as CSV cells. None leaves a cell empty, and the message is put on one line."""
    seconds = "" if row.seconds is None else f"{row.seconds:.3f}"
    fixes, message = "" if row.fixes is None else str(row.fixes), " ".join(row.message.split())
    bound, seed = ("" if each is None else repr(each) for each in (row.bound, row.seed))
    first = map(as_text, (row.network, row.property, row.result, seconds, fixes, message))
    return [*first, bound, as_text(row.strategy), as_text(row.domain), seed]


def read_cells(path: Path) -> list[list[str]] | None:
    """The rows below a table's header, or None if the file is no longer in the form that was written."""
    try:
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file))
    except (OSError, UnicodeError, csv.Error):
        return None
    header = list(ResultRow._fields)
    return rows[1:] if rows[:1] in ([], [header]) and all(len(row) == len(header) for row in rows) else None


def as_text(cell: str) -> str:
    """The cell, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
