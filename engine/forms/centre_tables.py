"""Inputs of a network in a CSV file: which lines are data, and which columns are inputs.

A wrong guess would shift every feature or lose a row, and nothing later would show it. So a table that can be
read in two ways is refused, and all else that is assumed becomes a remark.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..errors import InputError
from ..formats.tables import Row, read_rows
from ..graph.network import Network
from ..graph.pixels import pixel_positions
from .centre_columns import INDEX_NAME, LABEL_NAME, MISSING, Columns

_SURELY_A_HEADER = 4
"""So many cells that count up from 0 are no example."""
_MOST_NAMED = 24


def read_centres(text: str, network: Network) -> tuple[np.ndarray, tuple[str, ...], tuple[str, ...]]:
    """The values [examples, inputs] of a CSV table, their labels if any, and remarks on what was assumed.

    Each row is an example, with or without an index and a label, or else the whole table is one.
    """
    size, remarks = network.size(0), list[str]()
    names, rows = _names_and_data(text, size, remarks)
    columns = Columns(names, rows, network)
    inputs, label = columns.inputs, columns.label
    if columns.has_index:
        remarks.append(f"Column {columns.called(0)} is taken as an index.")
    if label is not None:
        remarks.append(f"Column {columns.called(label)} is taken as the label.")
    remarks += (f"Column {columns.called(column)} is passed over, as text." for column in columns.text)
    if len(inputs) != size:
        one_example = label is None and len(inputs) * len(rows) == size
        if not (one_example and _may_spread(names, len(inputs), network)):
            besides = " and an index" * columns.has_index + " and a label" * (label is not None)
            fix = ": remove the columns that are no inputs" * (len(inputs) > size)
            raise InputError(
                f"its rows have {len(inputs):,} values{besides}, but the network takes {size:,}{fix}"
            )
        remarks.append(f"Its {len(rows):,} rows are taken as one input, row by row.")
    elif size <= _MOST_NAMED and len(names) > inputs[-1]:  # A network has no names to check them against.
        remarks.append(f"The inputs are, in this order: {', '.join(names[k][:40] for k in inputs)}.")
    values = np.stack([_numbers(row, inputs) for row in rows]).reshape(-1, size)
    labels = () if label is None else tuple(row.label(label) for row in rows)
    return values, labels, tuple(remarks)


def _names_and_data(text: str, size: int, remarks: list[str]) -> tuple[Sequence[str], Sequence[Row]]:
    """The names of as many columns as have one, and the rows below them, which are all of one width."""
    rows = read_rows(text)
    first = next((k for k, row in enumerate(rows) if _is_mostly_numbers(row, size)), None)
    if first is None:
        raise InputError("the table has no row of numbers")
    above, data, width = rows[:first], rows[first:], len(rows[first].cells)
    headers: list[Row] = []
    for row in above:
        wide = len(row.cells) >= width
        if _is_damaged_data(row) and (wide or headers):
            _numbers(row, _columns_of_numbers(data[0]))  # It raises, with the cell at fault.
        elif wide:
            headers.append(row)
    if len(data) > 1 and _has_numeric_header(data, bool(headers), size, remarks):
        headers, above, data = [data[0]], rows[: first + 1], data[1:]
    for row in data:
        if len(row.cells) != width:
            model = rows[first].line
            raise InputError(f"line {row.line} has {len(row.cells):,} values, but line {model} has {width:,}")
    header = _header(headers, above)
    if passed := [str(row.line) for row in above if row is not header]:
        lines = ", ".join(passed[:_MOST_NAMED]) + ", …" * (len(passed) > _MOST_NAMED)
        remarks.append(f"Lines {lines} are passed over." if passed[1:] else f"Line {lines} is passed over.")
    if header is None:
        return _commented_names(text, data[0]), data
    return header.cells if headers else header.cells[:1], data


def _is_mostly_numbers(row: Row, size: int) -> bool:
    """A header or a title is mostly words. A row of numbers with a stray word is data, to be refused."""
    numbers = len(_columns_of_numbers(row))
    return 2 * numbers > len(row.cells) or numbers == size


def _is_damaged_data(row: Row) -> bool:
    """Whether a row of mostly words has a number, or only marks for missing values."""
    if any(map(LABEL_NAME.fullmatch, row.cells)) or (not row.cells[0] and _counts_up(row)):
        return False
    return bool(_columns_of_numbers(row)) or all(map(MISSING.fullmatch, row.cells))


def _has_numeric_header(data: Sequence[Row], named: bool, size: int, remarks: list[str]) -> bool:
    """Whether the first row is a header such as `0,1,2,3` or `label,0,1,2,3`, as pandas writes them."""
    row, width = data[0], len(data[0].cells)
    words = [cell for column, cell in enumerate(row.cells) if not row.is_number(column)]
    if words:
        return all(LABEL_NAME.fullmatch(word) or INDEX_NAME.fullmatch(word) for word in words) and (
            _counts_up(row) or (all(words) and not named)
        )
    if named or not _counts_up(row):
        return False
    if width < size:
        heads = (len(data) - 1) * width == size
    elif not (heads := width >= _SURELY_A_HEADER) and any(re.search("[.,]", "".join(r.cells)) for r in data):
        raise InputError(
            f"line {row.line} may be an example or may number the columns: delete it, or write its 0 as 0.0"
        )
    if heads or width > 1:
        remarks.append(
            f"Line {row.line} is taken as {'a header' if heads else 'values, and not as a header'}."
        )
    return heads


def _counts_up(row: Row) -> bool:
    numbers = [row.cells[column] for column in _columns_of_numbers(row)]
    return bool(numbers) and numbers == list(map(str, range(len(numbers))))


def _header(wide: Sequence[Row], above: Sequence[Row]) -> Row | None:
    """Of the rows as wide as the data, the one that names a label. A short one can name only that."""
    if wide:
        return next((row for row in wide if any(map(LABEL_NAME.fullmatch, row.cells))), wide[-1])
    return above[-1] if above and LABEL_NAME.fullmatch(above[-1].cells[0]) else None


def _commented_names(text: str, first: Row) -> Sequence[str]:
    """numpy writes its header as a comment."""
    line = text.split("\n", first.line)[first.line - 2].strip() if first.line > 1 else ""
    rows = read_rows(line.lstrip("# ")) if line.startswith("#") else []
    fits = rows and len(rows[0].cells) == len(first.cells) and not _columns_of_numbers(rows[0])
    # Cells that only spaces divide are more likely a sentence.
    return rows[0].cells if fits and any(mark in line for mark in ",;|\t") else ()


def _may_spread(names: Sequence[str], width: int, network: Network) -> bool:
    """Named columns are features, so each row is an example, unless the network takes rows of that width."""
    named = any(re.search(r"[^\W\d]", name) for name in names)
    return not named or width in (1, network.input_shape[-1]) or pixel_positions(network) is not None


def _columns_of_numbers(row: Row) -> list[int]:
    return [column for column in range(len(row.cells)) if row.is_number(column)]


def _numbers(row: Row, columns: Sequence[int]) -> np.ndarray:
    """Plain rows are converted at once, since a data set has millions of cells."""
    with suppress(ValueError, IndexError):
        cells = [row.cells[column] for column in columns]
        plain = row.decimal_mark == "." and "_" not in "".join(cells)
        if plain and np.isfinite(values := np.array(cells, dtype=np.float64)).all():
            return values
    return np.array([row.number(column) for column in columns])
