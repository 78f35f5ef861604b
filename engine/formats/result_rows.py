"""Reading the table that `batch` writes, also after a spreadsheet has saved it."""

import re
from typing import NamedTuple

from ..errors import InputError
from .files import AnyPath, naming, read_text
from .tables import Row, read_rows

_START = re.compile(rb"(?:\W*sep=.)?\W*network\W+property\W+result\W", re.IGNORECASE)
RESULTS = ("unsat", "sat", "unknown", "timeout", "error")
_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@])")
_FINGERPRINT = re.compile(r"\[problem ([0-9a-f]+)\]")
_MOST_BYTES = 64 << 20
_MOST = 1e12


class ResultRow(NamedTuple):
    """One instance's result. The fields are the table's columns."""

    network: str
    property: str
    result: str
    seconds: float | None
    fixes: int | None
    message: str
    bound: float | None = None
    """The least of any leaf. There is none before the first, or where every leaf is empty."""
    strategy: str = ""
    domain: str = ""
    seed: int | None = None

    def fingerprint(self) -> str | None:
        """The problem's fingerprint that `with_fingerprint` put in the message, if any."""
        found = _FINGERPRINT.search(self.message)
        return found[1] if found else None

    def reason(self) -> str:
        """The message without that fingerprint."""
        return _FINGERPRINT.sub("", self.message).rstrip()


def with_fingerprint(message: str, fingerprint: str) -> str:
    return f"{message} [problem {fingerprint}]"


_HEADER, _FURTHER = ResultRow._fields[:6], ResultRow._fields[6:]
"""A table of an earlier release has only the first."""


def is_result_table(head: bytes) -> bool:
    """Whether a file's first bytes are the table's header."""
    return bool(_START.match(head.replace(b"\0", b"")))


def read_result_rows(path: AnyPath) -> tuple[ResultRow, ...]:
    """The rows of a result table, in order. Columns of the user's own are ignored."""
    with naming(path):
        rows = read_rows(read_text(path, _MOST_BYTES))
        if not rows or tuple(cell.lower() for cell in rows[0].cells[: len(_HEADER)]) != _HEADER:
            raise InputError(f"this is not a result of batch: expected the columns {','.join(_HEADER)}")
        if len(rows) == 1:
            raise InputError("the table has no rows")
        heads = [cell.lower() for cell in rows[0].cells]
        further = {name: heads.index(name) for name in _FURTHER} if set(_FURTHER) <= set(heads) else {}
        return tuple(_with_further(_result(row), row, further) for row in rows[1:])


def _with_further(result: ResultRow, row: Row, columns: dict[str, int]) -> ResultRow:
    if not columns:
        return result
    bound, strategy, domain, seed = (_FORMULA_GUARD.sub("", row.cell(columns[name])) for name in _FURTHER)
    return result._replace(
        bound=row.number(columns["bound"]) if bound else None,
        strategy=strategy,
        domain=domain,
        seed=int(seed if seed.isdecimal() and len(seed) < 20 else row.number(columns["seed"]))
        if seed
        else None,
    )


def _result(row: Row) -> ResultRow:
    network, property, result, _, _, message = (
        _FORMULA_GUARD.sub("", row.cell(column)) for column in range(len(_HEADER))
    )
    if result not in RESULTS:
        raise InputError(
            f"line {row.line}: the result is {result[:40]!r}: expected one of {', '.join(RESULTS)}"
        )
    seconds, fixes = _amount(row, 3), _amount(row, 4)
    return ResultRow(network, property, result, seconds, None if fixes is None else int(fixes), message)


def _amount(row: Row, column: int) -> float | None:
    if not row.cell(column):
        return None
    if not 0 <= (amount := row.number(column)) <= _MOST:
        raise InputError(f"line {row.line}: the {_HEADER[column]} are {amount:g}: expected 0 to {_MOST:g}")
    return amount
