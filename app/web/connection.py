"""The websocket of one page. Requests come in, and the parts of the page that changed go out.

News is sent only once the page has painted the last, so a burst of key presses costs one redraw.
"""

import asyncio
import json
import time
from contextlib import suppress

from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ...engine.errors import InputError
from ..quotas.turns import acting_for
from ..requests import handle
from ..tab import Tab
from ..workbench.faults import bug_report
from .door import Door

_PATIENCE = 0.2
"""Seconds for which a scene that is being worked out is held back, so that quick work does not flicker."""
_GOODBYES = 1000, 1001
"""The codes with which a browser closes a socket when its page is closed or reloaded."""
_NO_ROOM = 4000


class Connection(WebSocketHandler):
    def initialize(self, door: Door) -> None:
        self._tabs, self._limits, self._key = door.tabs(self.request), door.limits, ""
        self._tab: Tab | None = None
        self._handled = self._answered = 0
        self._painting, self._writing = False, False
        self._stale_since: float | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._drawing, self._next_progress = 0.0, 0.0
        """The seconds that the last answer took to draw, and the time before which no progress is shown."""

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._loop = asyncio.get_running_loop()
        key, again = self.get_argument("tab", ""), bool(self.get_argument("again", ""))
        try:
            self._key, self._tab = self._tabs.connect(key, again, self._hang_up)
        except InputError as error:
            self.close(_NO_ROOM, str(error))
            return
        self._tab.changed = self._changed
        self._tab.forget()
        self._mark_stale()

    def on_close(self) -> None:
        if self._tab:
            self._tab = None
            self._tabs.disconnect(self._key, goodbye=self.close_code in _GOODBYES)

    def _hang_up(self) -> None:
        self._tab = None
        self.close()

    async def on_message(self, message: str | bytes) -> None:
        """The next message is not read until this returns."""
        if (tab := self._tab) is None:
            return
        started = time.thread_time()
        with acting_for(self._tabs.share):
            self._take(tab, message)
        seconds, self._drawing = time.thread_time() - started + self._drawing, 0
        if delay := self._tabs.delay(seconds):
            await asyncio.sleep(delay)

    def _take(self, tab: Tab, message: str | bytes) -> None:
        if self._limits and len(message) > (most := self._limits.message_bytes):
            self._handled += 1
            tab.bench.tell(
                f"This classroom server takes {most:,} characters at once: use a file.", error=True
            )
            return
        try:
            name, *arguments = json.loads(message)
        except (ValueError, TypeError, RecursionError):
            name, arguments = "unreadable", []
        if name == "painted":
            self._painting = False
            self._schedule(0)
            return
        self._handled += 1
        try:
            handle(tab, str(name), arguments)
        except Exception as error:
            tab.bench.tell(bug_report(error), error=True)
        self._mark_stale()

    def _changed(self) -> None:
        with suppress(RuntimeError):  # The server has shut down.
            self._loop.call_soon_threadsafe(self._mark_stale)

    def _mark_stale(self) -> None:
        self._stale_since = self._stale_since or time.monotonic()
        self._schedule(0)

    def _schedule(self, delay: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(delay, self._send)

    def _send(self) -> None:
        if self._painting or self._writing or self._stale_since is None or self._tab is None:
            return
        asked, now, started = self._handled > self._answered, time.monotonic(), time.thread_time()
        if not asked and now < self._next_progress:
            self._schedule(self._next_progress - now)
            return
        left = self._stale_since + _PATIENCE - now
        with acting_for(self._tabs.share):
            try:
                news = self._tab.news(patient=left > 0)
            except Exception as error:
                news = {"notice": {"text": bug_report(error), "error": True}, "busy": False}
        if news is None:
            self._schedule(left)
            return
        self._stale_since, self._painting, self._answered = None, True, self._handled
        news |= {"tab": self._key, "handled": self._handled} | ({"classroom": True} if self._limits else {})
        self._write(json.dumps(news, separators=(",", ":")))
        seconds = time.thread_time() - started
        if asked:
            self._drawing, self._next_progress = self._drawing + seconds, 0
        else:
            self._next_progress = time.monotonic() + self._tabs.pace(seconds)

    def _write(self, text: str) -> None:
        """Nothing piles up here for a page that does not read."""

        def written(outcome: asyncio.Future[None]) -> None:
            self._writing = False
            if not outcome.cancelled() and not outcome.exception():
                self._schedule(0)

        with suppress(WebSocketClosedError):
            asyncio.ensure_future(self.write_message(self._tabs.discreet(text))).add_done_callback(written)
            self._writing = True
