"""One browser's tabs, files and kept work. No other visitor's request ever comes here."""

import copy
import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ....engine.errors import InputError
from ...quotas.turns import Share
from ...session.recovery import Recovery
from ...shell.store import AppStore, StoreStart
from ..registry import StoreRegistry


class Visitor(StoreRegistry):
    def __init__(
        self,
        start: StoreStart,
        share: Share,
        folder: Path,
        make_room: Callable[[], None],
        freed: Callable[[], None],
    ) -> None:
        """`make_room` raises InputError if the class can have no further tab. `freed` hears of each end."""
        recovery = Recovery(folder / "recovery", share.limits.kept, share.limits.map_bytes)
        super().__init__(replace(start, uploads=folder / "uploads"), recovery)
        self.share: Share = share
        self.seen = time.monotonic()
        self._folder, self._make_room, self._freed = folder, make_room, freed

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def new_store(self, twin: AppStore | None) -> AppStore:
        most = self.share.limits.tabs
        if len(self) >= most and not self.drop_one():
            raise InputError(f"You have {most} tabs open on this classroom server, the most. Close one.")
        self._make_room()
        # A copy of a user's strategy makes its own object, so what that remembers stays in this tab.
        self._start = replace(self._start, tactic=copy.deepcopy(self._start.tactic))
        return super().new_store(twin)

    def _grace(self, goodbye: bool) -> float:
        return self.share.limits.closed_seconds if goodbye else self.share.limits.dropped_seconds

    def _drop(self, key: str) -> None:
        super()._drop(key)
        self.seen = time.monotonic()
        self._freed()
