"""The websocket of one page. Requests come in, and the parts of the page that changed go out.

News is sent only once the page has painted the last, so a burst of key presses costs one redraw.
"""

import asyncio
import json
import time
from contextlib import suppress

from tornado.websocket import WebSocketClosedError, WebSocketHandler

from ..requests import handle
from ..workbench.faults import bug_report
from .tabs import Tabs

_PATIENCE = 0.2
"""Seconds for which a scene that is being worked out is held back, so that quick work does not flicker."""


class Connection(WebSocketHandler):
    def initialize(self, tabs: Tabs) -> None:
        self._tabs, self._key = tabs, ""
        self._handled, self._painting = 0, False
        self._stale_since: float | None = None
        self._timer: asyncio.TimerHandle | None = None

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._loop = asyncio.get_running_loop()
        self._key, self._tab = self._tabs.connect(self.get_argument("tab", ""))
        self._tab.changed = self._changed
        self._tab.forget()
        self._mark_stale()

    def on_close(self) -> None:
        self._tabs.disconnect(self._key)

    def on_message(self, message: str | bytes) -> None:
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
            handle(self._tab, str(name), arguments)
        except Exception as error:
            self._tab.bench.tell(bug_report(error), error=True)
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
        if self._painting or self._stale_since is None or self.ws_connection is None:
            return
        left = self._stale_since + _PATIENCE - time.monotonic()
        try:
            news = self._tab.news(patient=left > 0)
        except Exception as error:
            news = {"notice": {"text": bug_report(error), "error": True}, "busy": False}
        if news is None:
            self._schedule(left)
            return
        self._stale_since, self._painting = None, True
        with suppress(WebSocketClosedError):
            self.write_message(
                json.dumps(news | {"tab": self._key, "handled": self._handled}, separators=(",", ":"))
            )
