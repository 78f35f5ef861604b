"""When a display is drawn. It waits for the browser to paint, so a burst of keys costs one redraw."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from ..quotas.turns import Share

_PATIENCE = 0.2
"""Seconds for which a scene that is being worked out is held back, so that quick work does not flicker."""
_BREATH = 0.02
"""Seconds that a classroom's loop is left to others, between two slow pieces of work."""


class Pacer:
    def __init__(
        self, soon: Callable[[Callable[[], None]], None], refresh: Callable[[bool], bool], share: Share | None
    ) -> None:
        """`refresh` is called through `soon`. It is told whether it may decline, and says whether it drew."""
        self._soon, self._refresh, self._share = soon, refresh, share
        self._loop = asyncio.get_running_loop()
        self._stale = self._queued = self._painting = self._asked = self._closed = False
        self._declined_since: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._next_progress = 0.0
        """Until then, only an answer to the person is drawn."""

    def notice(self) -> None:
        """There may be something new to draw. Any thread may say so."""
        self._stale = True
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(self._wake)

    def answer(self) -> None:
        """Draw at once, if the browser is ready. It must be called where the document may be changed."""
        self._stale = self._asked = True
        self._draw()

    def painted(self) -> None:
        self._painting = False
        self._wake()

    def later(self, work: Callable[[], None]) -> None:
        """Have slow work called through `soon`, after whatever else is waiting."""
        scheduler = self._share.scheduler if self._share else None

        def run() -> None:
            try:
                work()
            finally:
                if scheduler:
                    scheduler.loop_free_at = time.monotonic() + _BREATH

        def start() -> None:
            if scheduler and time.monotonic() < scheduler.loop_free_at:
                self._loop.call_later(_BREATH, start)
            elif not self._closed:
                if scheduler:
                    scheduler.loop_free_at = time.monotonic() + 1  # It is set right once the work has run.
                self._soon(run)

        self._loop.call_soon(start)

    def close(self) -> None:
        self._closed = True

    @property
    def _due(self) -> bool:
        return self._stale and not (self._painting or self._closed)

    def _in(self, delay: float, callback: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(delay, callback)

    def _wake(self) -> None:
        if self._queued or not self._due:
            return
        if not self._asked and (rest := self._next_progress - time.monotonic()) > 0:
            self._in(rest, self._wake)
        else:
            self._queued = True
            self._soon(self._draw_queued)

    def _draw_queued(self) -> None:
        """A visitor pays for an answer. News of progress is only paced."""
        self._queued, asked, started = False, self._asked, time.thread_time()
        if self._draw() and self._share:
            seconds = time.thread_time() - started
            if asked:
                self._share.book(seconds)
            else:
                self._next_progress = time.monotonic() + self._share.pace(seconds)

    def _draw(self) -> bool:
        if not self._due:
            return False
        self._stale, self._declined_since = False, self._declined_since or time.monotonic()
        left = self._declined_since + _PATIENCE - time.monotonic()
        if not self._refresh(left > 0):
            self._in(left, self.notice)
            return False
        self._declined_since, self._painting, self._asked, self._next_progress = None, True, False, 0
        if self._timer:
            self._timer.cancel()
        return True
