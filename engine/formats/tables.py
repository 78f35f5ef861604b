"""Reads CSV and similar tables, guessing the separator and the decimal mark."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from ..errors import InputError

_SEPARATOR_LINE = re.compile(r'"?sep=([,;|\t])"?[,;\t ]*\n', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_NUMBER = re.compile(r"[-+]?(?:[0-9]++[.,]?[0-9]*+|[.,][0-9]++)(?:[eE][-+]?[0-9]++)?")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,])[0-9]{3}")
_GROUPED = re.compile(
    r"[-+]?[1-9][0-9]{0,2}(?P<group>[.,'\xa0\u202f])[0-9]{3}(?:(?P=group)[0-9]{3})*(?!(?P=group))(?:[.,][0-9]+)?"
)
_ERROR_VALUE = re.compile(
    r"#(?:N/?[A-Z]|[¡¿]?[^\W\da-z][^\s,;|a-z]*[!?])(?![^\s,;|])|#(?:#*|[^\W\da-z][^\s,;|a-z]*) *[,;|\t]"
)
"""A first cell such as `#N/A`, `#DIV/0!` or `####`, in any spreadsheet's language, or the heading `#`."""
_PROSE = re.compile(r"[^\t,;|/\\.]*[^\W\d] [^\W\d]")
"""A line that starts with words, and not with a number or a path."""
_SAMPLED_LINES = 100


class Row(NamedTuple):
    """The cells that start on line `line`, from 1, without quotes, padding or empty cells at the end."""

    line: int
    cells: tuple[str, ...]
    decimal_mark: str
    """The point or comma that the table's numbers use."""

    def cell(self, column: int) -> str:
        """The text in a column, which is empty past the end of the row."""
        return self.cells[column] if column < len(self.cells) else ""

    def is_number(self, column: int) -> bool:
        return bool(_NUMBER.fullmatch(self._numeral(column)))

    def number(self, column: int) -> float:
        """The finite number in a column, written with a decimal point or a decimal comma.

        `1,200` and `1.200` may be 1.2 or 1200. They are refused unless they have the table's decimal mark.
        """
        text = self._numeral(column)
        found = f"line {self.line}, column {column + 1}: {self.cell(column)[:40]!r}"
        if (grouped := _THOUSANDS.fullmatch(text)) and grouped[1] != self.decimal_mark:
            whole, fraction = text.replace(grouped[1], ""), text.replace(grouped[1], self.decimal_mark)
            raise InputError(f"{found} is ambiguous; write {whole} or {fraction}")
        if not self.is_number(column) or math.isinf(value := float(text.replace(",", "."))):
            raise InputError(f"{found} is not a finite number")
        return value

    def label(self, column: int) -> str:
        """The class in a column, so that `3.0` and `3` are one."""
        return f"{self.number(column):g}" if self.is_number(column) else self.cell(column)

    def _numeral(self, column: int) -> str:
        return _ungrouped(self.cell(column).replace("\N{MINUS SIGN}", "-"))


def _ungrouped(cell: str) -> str:
    """A number without the marks between its thousands, where they leave no doubt, as in `1,250.5`."""
    if not (grouped := _GROUPED.fullmatch(cell)) or _THOUSANDS.fullmatch(cell):
        return cell
    bare = cell.replace(grouped["group"], "")
    # `1,250,000` becomes `1250000.`, which tells the decimal mark of the table's other numbers.
    return bare + {",": ".", ".": ","}.get(grouped["group"], "") if bare.lstrip("+-").isdigit() else bare


def read_rows(text: str) -> list[Row]:
    """The non-empty rows, any header included, split at commas, semicolons, tabs, bars or else spaces.

    A line that starts with `#` is a comment, unless that starts a spreadsheet's error value.
    """
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    declared = _SEPARATOR_LINE.match(text)
    lines = ["\n" if _is_comment(line.lstrip()) else line for line in io.StringIO(text)]
    if declared:
        lines[0] = "\n"
    separator = declared[1] if declared else _guess_separator(lines)
    try:
        records = list(_records(lines, separator))
    except csv.Error:
        # A stray quote must spoil only its own line.
        records = [(number, _split(line, number, separator)) for number, line in enumerate(lines, start=1)]
    rows = {number: trimmed for number, cells in records if (trimmed := _trimmed(cells))}
    mark = _guess_decimal_mark(chain.from_iterable(islice(rows.values(), _SAMPLED_LINES)), separator)
    return [Row(number, cells, mark) for number, cells in rows.items()]


def _is_comment(line: str) -> bool:
    return line.startswith("#") and not _ERROR_VALUE.match(line)


def _guess_separator(lines: Sequence[str]) -> str:
    """Commas also occur inside numbers, so another separator wins if it splits at least half the lines."""
    sample = [_QUOTED.sub("_", line) for line in islice(filter(str.strip, lines), _SAMPLED_LINES)]
    # A title's punctuation must not outvote a short table.
    sample = list(dropwhile(_PROSE.match, sample)) or sample
    divided = [line for line in sample if any(mark in line.strip() for mark in "\t;|,")]
    if not divided:
        return " "
    for separator in "\t;|":
        if 2 * sum(_splits(line, separator) for line in divided) >= len(divided):
            return separator
    return ","


def _splits(line: str, separator: str) -> bool:
    """Whether the separator ends a first cell, and is neither padding nor part of a later cell."""
    first, found, _ = line.strip().partition(separator)
    return bool(found) and first.count(",") < 2 and not first.rstrip().endswith((",", ";"))


def _guess_decimal_mark(cells: Iterable[str], separator: str) -> str:
    """The mark of the numbers that leave no doubt, or else the one that goes with the separator."""
    numbers = (
        cell for cell in map(_ungrouped, cells) if _NUMBER.fullmatch(cell) and not _THOUSANDS.fullmatch(cell)
    )
    marks = {mark for number in numbers for mark in ".," if mark in number}
    if len(marks) == 1:
        return marks.pop()
    return "," if separator == ";" else "."


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    for cells in reader:
        yield start, cells
        start = reader.line_num + 1


def _split(line: str, number: int, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"line {number} cannot be read as a row of cells: {error}") from None


def _trimmed(cells: Sequence[str]) -> tuple[str, ...]:
    stripped = [cell.strip() for cell in cells]
    while stripped and not stripped[-1]:
        stripped.pop()
    return tuple(stripped)
