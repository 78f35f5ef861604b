"""The files that the Compare page opens: saved traces, and the tables of `batch` with their rows' traces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ....engine.errors import InputError
from ....engine.formats.files import naming, read_bytes, stem
from ....engine.formats.network_lists import cell_name
from ....engine.formats.result_rows import ResultRow, read_result_rows
from ....engine.proofs.difference import mismatch
from ....engine.traces import MAX_TRACE_BYTES, SUFFIX, Saved, load_trace, read_trace
from ....engine.traces.problems import fingerprint
from ....views.compare.run import Run
from ....views.compare.series import MOST_SERIES
from ....views.numbers import count
from ...session.vetting import vetted


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    rows: tuple[ResultRow, ...]
    folder: Path | None
    """Where `batch --traces` saves them, if the table was not dropped."""
    dropped: dict[int, Path] = field(default_factory=dict)
    """The traces that were dropped, by the number of their row."""

    def trace_file(self, number: int) -> Path | None:
        if number in self.dropped:
            return self.dropped[number]
        file = self.folder / f"{number}{SUFFIX}" if self.folder else None
        return file if file and file.is_file() else None

    def trace(self, number: int) -> Saved:
        """The trace of a row, counting from 1. One that another batch has left behind is refused."""
        row, name = self.rows[number - 1], f"{number}{SUFFIX}"
        if row.result == "error":
            raise InputError(f"Row {number} has no trace, as it could not be run: {row.message}")
        if (file := self.trace_file(number)) is None:
            raise InputError(
                f"Row {number} has no trace. Run batch with --traces, which saves it as "
                f"{stem(self.name)}.traces/{name}" + ("." if self.folder else ", and drop that file here.")
            )
        with naming(name):
            data = read_bytes(file, MAX_TRACE_BYTES)
            saved = vetted(partial(read_trace, data)) if number in self.dropped else read_trace(data)
            if fault := _other_problem(row, saved, data) or _other_run(row, saved):
                raise InputError(f"this is not the trace of row {number} of {self.name}: {fault}")
        return saved


def _other_problem(row: ResultRow, saved: Saved, data: bytes) -> str | None:
    """A row without a fingerprint tells only the names of its files."""
    name = saved.trace.problem.name
    if (own := row.fingerprint()) is not None:
        return None if own == fingerprint(data) else f"it is of another network or property ({name})"
    stems = map(cell_name, (row.network, row.property))
    return None if name == " · ".join(stems) else f"it is of another problem ({name})"


def _other_run(row: ResultRow, saved: Saved) -> str | None:
    result = saved.result
    if result.verdict == row.result and row.fixes in (None, result.fixes) and _took(row, result.seconds):
        return None
    fixes = count(result.fixes, "fix", "fixes")
    return (
        f"it records {result.verdict} after {fixes} and {result.seconds:.3f} s, so it comes from another run"
    )


def _took(row: ResultRow, seconds: float) -> bool:
    """To as many decimals as the row has, since a spreadsheet may have dropped some."""
    if row.seconds is None:
        return True
    places = next((places for places in range(3) if round(row.seconds, places) == row.seconds), 3)
    return abs(round(seconds, 3) - row.seconds) <= 0.501 * 10.0**-places


@dataclass(frozen=True)
class CompareStart:
    """What the page holds when a tab opens on it."""

    runs: tuple[Run, ...] = ()
    tables: tuple[Table, ...] = ()


def open_tables(files: Sequence[Path], in_place: bool) -> tuple[Table, ...]:
    """`in_place` says that the files are where `batch` wrote them, beside their traces."""
    check_room(len(files), "tables")
    return tuple(
        Table(
            name,
            read_result_rows(file),
            file.absolute().with_name(f"{stem(file)}.traces") if in_place else None,
        )
        for name, file in zip(_labels(files), files, strict=True)
    )


def open_runs(files: Sequence[Path], beside: Sequence[Run] = ()) -> tuple[Run, ...]:
    """The runs `beside`, and then those of the files, which must all be of one problem."""
    check_room(len(beside) + len(files), "runs")
    runs = list(beside)
    for label, file in zip(_labels(files), files, strict=True):
        saved = vetted(partial(load_trace, file))
        if runs and (what := mismatch(first := runs[0].snapshot.trace.problem, saved.trace.problem)):
            raise InputError(
                f"{runs[0].label} ({first.name}) and {label} ({saved.trace.problem.name}) cannot be "
                f"compared: they are of different problems, as their {what} differ"
            )
        runs.append(Run.ended(label, saved.result, saved.options, unchecked=True))
    return tuple(runs)


def check_room(wanted: int, what: str) -> None:
    if wanted > MOST_SERIES:
        raise InputError(f"at most {MOST_SERIES} {what} can be compared, and this would make {wanted}")


def _labels(files: Sequence[Path]) -> list[str]:
    """A file goes by its name, and by its folder too if another has that name."""
    names = [file.name for file in files]
    return [
        file.name if names.count(file.name) == 1 else f"{file.absolute().parent.name}/{file.name}"
        for file in files
    ]
