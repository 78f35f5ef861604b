"""The app on a free port of loopback, served by a thread of this process."""

import asyncio
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress

from tornado.netutil import bind_sockets

from .policy import OwnMachine
from .registry import StoreRegistry
from .site import Site

_ANCESTORS = "http://localhost:* http://127.0.0.1:* https://localhost:* https://127.0.0.1:*"
"""A page from this machine, such as a notebook, may frame it."""


class BackgroundServer:
    def __init__(self, stores: StoreRegistry) -> None:
        self._policy, self._sockets = OwnMachine(stores), bind_sockets(0, "127.0.0.1")
        self.url = f"http://localhost:{self._sockets[0].getsockname()[1]}/"
        self._closing = Future[None]()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="zonoscope server", daemon=True
        )
        self._thread.start()

    def close(self) -> None:
        with suppress(InvalidStateError):
            self._closing.set_result(None)
        self._thread.join()

    async def _serve(self) -> None:
        async with Site(self._policy, _ANCESTORS).serving(self._sockets):
            await asyncio.wrap_future(self._closing)
