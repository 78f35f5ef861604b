"""One browser's tabs, files and kept work. No other visitor's request ever comes here."""

import copy
import json
import shutil
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from ...engine.errors import InputError
from ..quotas.turns import Share
from ..recovery import Recovery
from ..tab import Tab, TabStart
from ..web.tabs import Tabs

_BURST_SECONDS = 3
"""A visitor may send the messages of so many seconds at once."""
_LOOP_SHARE = 0.5
"""The most of the server's own thread that one visitor's requests may take, and all news of progress."""
_SLOWEST_PACE = 25
"""News of progress waits at most so many times as long as it takes to draw."""


class Visitor(Tabs):
    def __init__(
        self,
        start: TabStart,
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
        self._booked, self._saving = 0.0, False
        paths = [str(folder.resolve()), str(folder)]
        paths += [repr(path)[1:-1] for path in paths]
        self._spellings = dict.fromkeys(paths + [json.dumps(path)[1:-1] for path in paths])

    def delay(self, seconds: float) -> float:
        now, cost = time.monotonic(), max(1 / self.share.limits.messages_a_second, seconds / _LOOP_SHARE)
        self._booked = max(self._booked, now - _BURST_SECONDS) + cost
        return max(self._booked - now, 0)

    def pace(self, seconds: float) -> float:
        return seconds * min((self.share.scheduler.queue + 1) / _LOOP_SHARE, _SLOWEST_PACE)

    @asynccontextmanager
    async def saving(self, what: str) -> AsyncIterator[None]:
        """One file at a time. A report has been made before it is asked for, so it is always given."""
        if what == "report":
            yield
            return
        if self._saving:
            raise InputError("your last file is still being made: wait for it")
        self._saving = True
        try:
            yield
        finally:
            self._saving = False

    def discreet(self, text: str) -> str:
        """Messages of the system may name a file by its whole path, which `repr` and JSON may have quoted."""
        for folder in self._spellings:
            text = text.replace(folder, "...")
        return text

    def close(self) -> None:
        super().close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _open(self, twin: Tab | None) -> Tab:
        most = self.share.limits.tabs
        if len(self) >= most and not self.drop_one():
            raise InputError(f"You have {most} tabs open on this classroom server, the most. Close one.")
        self._make_room()
        # A copy of a user's strategy makes its own object, so what that remembers stays in this tab.
        self._start = replace(self._start, tactic=copy.deepcopy(self._start.tactic))
        return super()._open(twin)

    def _grace(self, goodbye: bool) -> float:
        return self.share.limits.closed_seconds if goodbye else self.share.limits.dropped_seconds

    def _drop(self, key: str) -> None:
        super()._drop(key)
        self.seen = time.monotonic()
        self._freed()
