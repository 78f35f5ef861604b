"""Bokeh's websocket, which ties a session to one of its visitor's stores and holds the visitor to a pace."""

import asyncio
import time
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from bokeh.document import Document
from bokeh.protocol.message import Message
from bokeh.server.views.ws import WSHandler

from ...engine.errors import InputError
from ..components.display import Display
from ..components.surface import Surface
from ..shell.frame import app_views
from .policy import AccessPolicy

_GOODBYES = 1000, 1001
"""The codes with which a browser closes a socket when its page is closed or reloaded."""
_SOCKETS = WeakKeyDictionary[Document, "Socket"]()


def connect(document: Document, surface: Surface, key: str, again: bool) -> Display:
    """The display of a session whose page has said hello."""
    if (socket := _SOCKETS.get(document)) is None:
        raise InputError("This page is no longer connected: reload it.")
    return socket.connect(surface, key, again)


def _plain(value: object) -> bool:
    """Whether Bokeh can decode it without making a model or unpacking anything."""
    if isinstance(value, dict):
        return value.get("type", "map") in ("event", "map", "number") and all(map(_plain, value.values()))
    return all(map(_plain, value)) if isinstance(value, list) else True


class Socket(WSHandler):
    def initialize(self, policy: AccessPolicy, **_: Any) -> None:  # type: ignore[override]
        self._stores, self._key = policy.stores(self.request), ""
        self._surface: Surface | None = None
        self._document: Document | None = None
        self._seconds: float | None = None
        """What a message has cost, once its last fragment is in."""

    def check_origin(self, origin: str) -> bool:
        """The policy has done so, for every route."""
        return True

    def connect(self, surface: Surface, key: str, again: bool) -> Display:
        if self._key:
            raise InputError("This page is connected already.")
        self._key, store = self._stores.connect(key, again, self._hang_up)
        self._surface = surface
        self.set_nodelay(True)
        return Display(surface, store, app_views(store), key=self._key)

    async def on_message(self, fragment: str | bytes) -> None:
        """The next fragment is not read until this returns."""
        if isinstance(fragment, bytes):  # Bokeh would gather any number of buffers.
            self.close()
            return
        with suppress(asyncio.CancelledError):  # The server is shutting down.
            await super().on_message(fragment)
            seconds, self._seconds = self._seconds, None
            if seconds is not None and (share := self._stores.share) and (delay := share.book(seconds)):
                await asyncio.sleep(delay)

    async def _handle(self, message: Message[Any]) -> Any:
        """A page may ask for its document and send events. It may not change the document."""
        assert self.connection is not None
        document, started = self.connection.session.document, time.thread_time()
        if _SOCKETS.setdefault(document, self) is not self:
            self.close()
            return None
        self._document = document
        if message.msgtype == "PATCH-DOC":
            events = message.content["events"]
            events[:] = [event for event in events if event["kind"] == "MessageSent" and _plain(event)]
        pulling = message.msgtype == "PULL-DOC-REQ"
        reply = await super()._handle(message) if pulling or message.msgtype == "PATCH-DOC" else None
        self._seconds = time.thread_time() - started
        return reply if pulling else None  # No page waits for an OK, and it would hold up the answer.

    def on_close(self) -> None:
        if self._document:
            del _SOCKETS[self._document]
        if self._let_go():
            self._stores.disconnect(self._key, goodbye=self.close_code in _GOODBYES)
        super().on_close()

    def _hang_up(self) -> None:
        self._let_go()
        self.close()

    def _let_go(self) -> bool:
        """Whether it had a store."""
        surface, self._surface = self._surface, None
        if surface:
            surface.disconnect()
        return surface is not None
