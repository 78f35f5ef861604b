"""`zonoscope check FOLDER --against CHALLENGE`: one row for each hand-in."""

import csv
import os
import stat
import sys
import time
from collections import deque
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from ...engine.cancellation import CancelCheck, until
from ...engine.challenges import Challenge, load_challenge
from ...engine.challenges.grading import Grade, grade_file, too_slow
from ...engine.challenges.reading import SUFFIX
from ...engine.errors import InputError, Interrupted
from ...engine.formats.results import as_text
from ...engine.workers import KILLED, Supply, Task, open_pool
from ...sample_models.course import FOLDER
from ...views.numbers import count
from .console import complain, plain, say, say_json
from .progress import ProgressLine

Form = Literal["table", "csv", "json"]

_GRACE = 5.0
"""Seconds past the time limit after which work that does not stop by itself is killed."""


class Row(NamedTuple):
    """Its fields are the table's columns."""

    file: str
    credit: bool
    verdict: str | None
    fixes: int | None
    par: int
    made_by: str
    reason: str

    @staticmethod
    def of(file: str, challenge: Challenge, grade: Grade) -> "Row":
        verdict, made_by = grade.verdict and grade.verdict.value, " + ".join(grade.made_by)
        return Row(file, grade.credit, verdict, grade.fixes, challenge.par, made_by, grade.reason)

    def cells(self) -> list[str]:
        words = self._replace(reason=" ".join(self.reason.split()))._asdict()
        words["credit"] = "yes" if self.credit else "no"
        return [plain("" if value is None else str(value)) for value in words.values()]


def print_grades(place: Path, against: str, seconds: float, form: Form) -> None:
    source = find_challenge(against)
    challenge, files = load_challenge(source), hand_ins(place, source)
    rows = []
    try:
        with ProgressLine() as line, closing(_grades(source, list(files.values()), seconds)) as grades:
            for number, name in enumerate(files, start=1):
                line.begin(f"checking {name}, {number} of {len(files)}")
                rows.append(Row.of(name, challenge, next(grades)))
    except KeyboardInterrupt:
        print_rows(challenge, rows, form)
        complain(f"interrupted: only {len(rows)} of the {len(files)} hand-ins are graded")
        raise
    print_rows(challenge, rows, form)


def find_challenge(name: str) -> Path:
    """The shipped challenge of that name, or else a file."""
    shipped = {path.stem: path for path in sorted((FOLDER / "challenges").glob(f"*{SUFFIX}"))}
    if name in shipped:
        return shipped[name]
    if not Path(name).suffix:
        raise InputError(
            f"there is no challenge {name[:100]!r}: expected a {SUFFIX} file, or one of {', '.join(shipped)}"
        )
    return Path(name)


def hand_ins(place: Path, challenge: Path) -> dict[str, Path]:
    """Every file in and below a folder, by its path from there, apart from hidden ones and the challenge."""
    try:
        if not stat.S_ISDIR(place.stat().st_mode):
            return {place.name: place}
    except (OSError, ValueError):
        raise InputError(f"{place}: there is no such file or folder") from None
    found, unreadable = list[Path](), list[OSError]()
    for folder, below, names in os.walk(place, onerror=unreadable.append):
        below[:] = (name for name in below if not name.startswith("."))
        found += (Path(folder, name) for name in names if not name.startswith("."))
    if unreadable:
        raise InputError(f"{unreadable[0].filename}: the folder cannot be read: {unreadable[0].strerror}")
    source = os.path.realpath(challenge)
    files = {path.relative_to(place).as_posix(): path for path in found if os.path.realpath(path) != source}
    if not files:
        raise InputError(f"{place}: the folder has no hand-ins")
    return dict(sorted(files.items()))


def _grades(source: Path, files: list[Path], seconds: float) -> Generator[Grade, None, None]:
    """They are worked out in another process, so that no file can stall this one or take it down."""
    supplies, waiting = (Supply.of(load_challenge, source),), deque(files)
    while waiting:
        with closing(open_pool(1, notify=complain)) as pool:
            list(pool.run([Task(_grade_there, supplies, None)]))  # Its start counts against no hand-in.
            while waiting:
                task = Task(_grade_there, supplies, (waiting.popleft(), seconds))
                try:
                    ((_, grade),) = pool.run([task], until(time.monotonic() + seconds + _GRACE))
                except Interrupted:
                    yield too_slow(seconds)
                    break
                except RuntimeError as error:
                    complain(str(error))
                    grade = Grade(False, "it was not checked: it meets a bug in zonoscope")
                yield Grade(False, "it was not checked: it kills the checker") if grade is KILLED else grade


def _grade_there(
    challenge: Challenge, order: tuple[Path, float] | None, check_cancelled: CancelCheck
) -> Grade | None:
    return None if order is None else grade_file(challenge, *order, check_cancelled)


def print_rows(challenge: Challenge, rows: list[Row], form: Form) -> None:
    if form == "json":
        listed = [row._asdict() for row in rows]
        say_json(
            {"challenge": challenge.title, "goal": challenge.goal, "par": challenge.par, "hand_ins": listed}
        )
        return
    table = [list(Row._fields), *(row.cells() for row in rows)]
    if form == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows(map(as_text, cells) for cells in table)
        return
    widths = [min(max(map(len, column)), 40) for column in zip(*table, strict=True)]
    for cells in table:
        say("  ".join(map(str.ljust, cells, widths)).rstrip())
    say(f"{challenge.title}: credit for {sum(row.credit for row in rows):,} of {count(len(rows), 'hand-in')}")
