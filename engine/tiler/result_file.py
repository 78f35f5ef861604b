"""The file of a run. It is saved as the run goes on, and never replaces what another run wrote."""

import time
from pathlib import Path

from ..errors import InputError
from ..formats.atomic import is_device
from .storage import load_tiling, save_tiling
from .tiling import Tiling

_ADVICE = "Name another file, or replace this one with --overwrite (in Python, overwrite=True)"
_WORK_A_SAVE = 30
"""A run works at least this many times as long as its last save took, before it saves again."""


class ResultFile:
    """Without a path it keeps nothing."""

    def __init__(self, path: Path | None, seconds_between: float) -> None:
        self._path, self._seconds_between = path, seconds_between
        self._due = time.monotonic() + seconds_between
        self._stamp = self._current_stamp()
        self._holds: object = None

    def saved(self) -> Tiling | None:
        """The run that the file has, if any. Raises InputError if it has anything else."""
        if self._path is None or self._stamp is None:
            return None
        try:
            saved = load_tiling(self._path)
        except InputError as error:
            raise InputError(f"the file for the result exists already. {error}. {_ADVICE}") from None
        self._holds = _standing(saved)
        return saved

    def refusal(self, difference: str) -> InputError:
        return InputError(f"{self._path} holds another run: {difference}. {_ADVICE}")

    def keep(self, tiling: Tiling) -> None:
        """Save an unfinished run if it is time. A pipe gets only the result, from `save`."""
        if self._path and time.monotonic() >= self._due and not is_device(self._path):
            self.save(tiling)

    def save(self, tiling: Tiling) -> None:
        if self._path is None or self._holds == _standing(tiling):
            return
        if self._current_stamp() not in (None, self._stamp):
            raise InputError(f"{self._path}: something else wrote this file during the run")
        started = time.monotonic()
        try:
            save_tiling(tiling, self._path)
        finally:  # Ctrl-C may come just after the file was replaced.
            self._stamp = self._current_stamp()
        self._holds = _standing(tiling)
        self._due = time.monotonic() + max(self._seconds_between, _WORK_A_SAVE * (time.monotonic() - started))

    def _current_stamp(self) -> tuple[int, int] | None:
        """What changes when the file is written, or None if there is nothing in it to lose."""
        if self._path is None or not self._path.is_file():
            return None
        status = self._path.stat()
        return (status.st_size, status.st_mtime_ns) if status.st_size else None


def _standing(tiling: Tiling) -> object:
    return tiling.bounded, tiling.complete, tiling.plan, tiling.reason
