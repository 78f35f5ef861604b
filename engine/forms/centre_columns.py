"""Which columns of a table are a network's inputs, which is the label, and whether the first is an index."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..errors import InputError
from ..formats.tables import Row
from ..graph.network import Network
from ..graph.pixels import pixel_positions

LABEL_NAME = re.compile(
    r"(true.?|actual.?)?(labels?|class|target|digit|outcome|species)([ _.]?(id|index|name|label))?", re.I
)
INDEX_NAME = re.compile(r"|#|id|unnamed: 0", re.I)
MISSING = re.compile(r"|[-–—?.]+|#.+|[-+]?(nan|inf|infinity)|<?n/?a>?|null|none|missing", re.I)

# These may name a feature too, so they count only in a table that has a column to spare.
_LABEL_IF_SPARE = re.compile(r"y(.?true)?|category|diagnosis|(ground.?)?truth", re.I)
_INDEX_IF_SPARE = re.compile(r"index|idx|row|no\.?|nr\.?|sample|.+[ _.]id", re.I)

_FEWEST_TO_COUNT = 3
"""Rows that must count up before a column without a name is taken for an index."""
_NAME_IT = "Name the right one 'label' in a header, or remove it"


class Columns:
    """The indices of a table's `inputs` and `label` columns, and whether it `has_index`.

    Header names decide where there are any. Otherwise a spare first or last column is judged by its cells.

    Raises:
        InputError: the label could be either of two columns, or is no class.
    """

    def __init__(self, names: Sequence[str], rows: Sequence[Row], network: Network) -> None:
        self._names, self._rows = names, rows
        self._size, self._classes = network.size(0), network.size(network.depth)
        self._image = pixel_positions(network) is not None
        self.inputs = list(range(len(rows[0].cells)))
        self.label: int | None = None
        self.has_index = False
        self.text: list[int] = []
        """Columns of words beside the label, such as notes."""
        if self._is_named(0, INDEX_NAME):
            self._take_index()
        self._take_named_label([k for k in self.inputs if self._is_named(k, LABEL_NAME)])
        if self._spare() and not self.has_index and 0 in self.inputs and self._is_named(0, _INDEX_IF_SPARE):
            self._take_index()
        if self._spare() and self.label is None and "x" not in map(str.lower, names):
            self._take_named_label([k for k in self._ends() if self._is_named(k, _LABEL_IF_SPARE)])
        if self.label is not None:
            self._drop_text_columns()
        if self._spare() == 1 + (self.label is None) and 0 in self.inputs and self._is_sequence(0):
            self._take_index()
        if self._spare() == 1 and self.label is None:
            self._take_spare_column()

    def called(self, column: int) -> str:
        """The column as a message names it: its number from 1, and any header."""
        name = self._names[column] if column < len(self._names) else ""
        return f"{column + 1:,}" + f" ({name[:40]!r})" * bool(name)

    def _spare(self) -> int:
        return max(len(self.inputs) - self._size, 0)

    def _ends(self) -> list[int]:
        return [self.inputs[0], self.inputs[-1]]

    def _is_named(self, column: int, name: re.Pattern[str]) -> bool:
        return column < len(self._names) and bool(name.fullmatch(self._names[column]))

    def _take_index(self) -> None:
        self.inputs.remove(0)
        self.has_index = True

    def _take_label(self, column: int) -> None:
        if row := self._first_without_class(column):
            raise InputError(
                f"line {row.line}, column {self.called(column)}: {row.cell(column)[:40]!r} is no label: "
                f"expected a name in every row, or else a number from 0 to {self._classes - 1}"
            )
        self.inputs.remove(column)
        self.label = column

    def _take_named_label(self, columns: list[int]) -> None:
        if len(columns) > 1:
            raise InputError(f"{self._either(columns)}. Rename the other, or remove it")
        if columns:
            self._take_label(columns[0])

    def _drop_text_columns(self) -> None:
        """Only if that leaves the inputs, since a column of words may be a feature that was not encoded."""
        if self._spare() and len(text := list(filter(self._is_words, self.inputs))) == self._spare():
            self.text, self.inputs = text, [column for column in self.inputs if column not in text]

    def _take_spare_column(self) -> None:
        """Whole numbers outside the classes count too: they may be labels from 1, or a row's own number."""
        ends = [column for column in self._ends() if self._is_words(column) or self._is_whole(column)]
        if self._image:  # Pixels are whole numbers too, and a corner is often 0 in every image.
            ends = [k for k in ends if not self._first_without_class(k) or (k == 0 and self._is_sequence(k))]
            ends = [k for k in ends if self._is_words(k) or any(self._values(k))] or ends
        if len(ends) > 1:
            raise InputError(f"{self._surplus()}, and {self._either(ends)}. {_NAME_IT}")
        if ends == [0] and self._is_sequence(0) and self._first_without_class(0):
            self._take_index()
        elif ends and not (ends[0] == self.inputs[0] and self._may_be_a_feature(ends[0])):
            self._take_label(ends[0])
        else:
            raise InputError(f"{self._surplus()}, and no column is plainly the label. {_NAME_IT}")

    def _may_be_a_feature(self, column: int) -> bool:
        """A first column with a name, such as `sex`, may come before a target that is no class."""
        return column < len(self._names) and not self._image and not self._is_words(column)

    def _surplus(self) -> str:
        return f"its rows have {len(self.inputs):,} values, but the network takes {self._size:,}"

    def _either(self, columns: Sequence[int]) -> str:
        return f"the label could be column {self.called(columns[0])} or column {self.called(columns[1])}"

    def _first_without_class(self, column: int) -> Row | None:
        if self._is_words(column):
            return next((row for row in self._rows if _is_missing_name(row.cell(column))), None)
        classes = range(self._classes)
        return next(
            (r for r in self._rows if not (r.is_number(column) and r.number(column) in classes)), None
        )

    def _values(self, column: int) -> list[float]:
        return [row.number(column) for row in self._rows if row.is_number(column)]

    def _is_words(self, column: int) -> bool:
        return not any(row.is_number(column) for row in self._rows)

    def _is_whole(self, column: int) -> bool:
        """A cell that is no number is left to be refused, wherever the column belongs."""
        return all(value.is_integer() for value in self._values(column))

    def _is_sequence(self, column: int) -> bool:
        values = self._values(column)
        whole = len(values) == len(self._rows) >= _FEWEST_TO_COUNT and values[0] in (0, 1)
        return whole and all(after == before + 1 for before, after in pairwise(values))


def _is_missing_name(cell: str) -> bool:
    """A class may well be called "none"."""
    return bool(MISSING.fullmatch(cell)) and cell.lower() not in ("none", "missing", "-")
