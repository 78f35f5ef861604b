"""When a display is drawn. It waits for the browser to paint, so a burst of keys costs one redraw."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from ..quotas.turns import Share

_PATIENCE = 0.2
"""Seconds for which a scene that is being worked out is held back, so that quick work does not flicker."""
_BREATH = 0.002


class Pacer:
    def __init__(
        self, soon: Callable[[Callable[[], None]], None], refresh: Callable[[bool], bool], share: Share | None
    ) -> None:
        """`refresh` is called through `soon`. It is told whether it may decline, and says whether it drew."""
        self._soon, self._refresh, self._share = soon, refresh, share
        self._loop = asyncio.get_running_loop()
        self._painting = self._asked = self._closed = False
        self._stale_since: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._next_progress = 0.0
        """Until then, only an answer to the person is drawn."""

    def notice(self) -> None:
        """There may be something new to draw. Any thread may say so."""
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(self._mark_stale)

    def asked(self) -> None:
        self._asked = True

    def painted(self) -> None:
        self._painting = False
        self._schedule(0)

    def later(self, work: Callable[[], None]) -> None:
        """Have it called through `soon`, after whatever else is waiting."""
        self._loop.call_later(_BREATH, lambda: None if self._closed else self._soon(work))

    def close(self) -> None:
        self._closed = True

    def _mark_stale(self) -> None:
        self._stale_since = self._stale_since or time.monotonic()
        self._schedule(0)

    def _schedule(self, delay: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(delay, self._wake)

    @property
    def _due(self) -> bool:
        return self._stale_since is not None and not (self._painting or self._closed)

    def _wake(self) -> None:
        if not self._due:
            return
        if not self._asked and (rest := self._next_progress - time.monotonic()) > 0:
            self._schedule(rest)
        else:
            self._soon(self._draw)

    def _draw(self) -> None:
        if not self._due or self._stale_since is None:
            return
        left, started = self._stale_since + _PATIENCE - time.monotonic(), time.thread_time()
        if not self._refresh(left > 0):
            self._schedule(left)
            return
        asked, seconds = self._asked, time.thread_time() - started
        self._stale_since, self._painting, self._asked, self._next_progress = None, True, False, 0
        if self._share and asked:
            self._share.book(seconds)
        elif self._share:
            self._next_progress = time.monotonic() + self._share.pace(seconds)
