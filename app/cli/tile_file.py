"""The file of `tile --out`. It is saved as the run goes on, and never replaces what another run wrote."""

import time
from pathlib import Path

from ...engine.errors import InputError
from ...engine.graph.network import Network
from ...engine.tiler.description import Description
from ...engine.tiler.plan import Plan
from ...engine.tiler.run import difference
from ...engine.tiler.storage import load_tiling, save_tiling
from ...engine.tiler.tiling import Tiling
from .destinations import is_device

_ADVICE = "Name another file, or replace this one with --overwrite"
_WORK_A_SAVE = 30
"""A run works at least this many times as long as its last save took, before it saves again."""


class ResultFile:
    """Without a path it keeps nothing."""

    def __init__(self, path: Path | None, seconds_between: float) -> None:
        self._path, self._seconds_between = path, seconds_between
        self._due = time.monotonic() + seconds_between
        self._stamp = self._current_stamp()
        self._holds: tuple[int, bool] | None = None

    def resume(self, scene: Description, network: Network, plan: Plan) -> Tiling | None:
        """The same run as far as the file has it. Raises InputError if the file has anything else."""
        if self._path is None or self._stamp is None:
            return None
        try:
            saved = load_tiling(self._path)
        except InputError as error:
            raise InputError(f"--out names a file that exists already. {error}. {_ADVICE}") from None
        if other := difference(saved, scene, network, plan):
            raise InputError(f"--out {self._path} holds another run: {other}. {_ADVICE}")
        self._holds = saved.bounded, saved.complete
        return saved

    def keep(self, tiling: Tiling) -> None:
        """Save a snapshot if it is the last, or if it is time. A pipe gets only the last."""
        if tiling.complete or (self._path and time.monotonic() >= self._due and not is_device(self._path)):
            self.save(tiling)

    def save(self, tiling: Tiling) -> None:
        if self._path is None or self._holds == (tiling.bounded, tiling.complete):
            return
        if self._current_stamp() not in (None, self._stamp):
            raise InputError(f"--out {self._path}: something else wrote this file during the run")
        started = time.monotonic()
        try:
            save_tiling(tiling, self._path)
        finally:  # Ctrl-C may come just after the file was replaced.
            self._stamp = self._current_stamp()
        self._holds = tiling.bounded, tiling.complete
        self._due = time.monotonic() + max(self._seconds_between, _WORK_A_SAVE * (time.monotonic() - started))

    def _current_stamp(self) -> tuple[int, int] | None:
        """What changes when the file is written, or None if there is nothing in it to lose."""
        if self._path is None or not self._path.is_file():
            return None
        status = self._path.stat()
        return (status.st_size, status.st_mtime_ns) if status.st_size else None
