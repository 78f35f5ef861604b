"""The whole app in a notebook's cell: an iframe, served on loopback by a thread of the kernel."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import replace

import htpy as h
from tornado.httputil import HTTPHeaders
from tornado.netutil import bind_sockets
from tornado.web import OutputTransform

from ...engine.search.options import Tactic
from ...engine.search.stepping import Run
from ...engine.search.verify import Result
from ..recovery import Recovery
from ..tab import Tab, TabStart
from ..web.door import OwnMachine
from ..web.site import Site
from ..web.tabs import Tabs
from ..workbench.history import Moment
from .sources import Source, opening

_WIDTH, _HEIGHT = 1200, 740
_ANCESTORS = "http://localhost:* http://127.0.0.1:* https://localhost:* https://127.0.0.1:*"
_SAME_SITE = (
    "if (location.hostname === '127.0.0.1' && this.src.includes('localhost'))"
    " this.src = this.src.replace('localhost', location.hostname)"
)
"""The frame takes the notebook's name for this machine, as one from another site may be denied storage."""


class Debugger:
    """It works on a copy of the source's trace, and is served until `close` or the end of the process."""

    def __init__(self, source: Source, tactic: Tactic | None = None) -> None:
        moment, usual = opening(source)
        self._tabs = _Tabs(TabStart(moment, tactic or usual))
        self._sockets = bind_sockets(0, "127.0.0.1")
        self.url = f"http://localhost:{self._sockets[0].getsockname()[1]}/"
        self._closing = Future[None]()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="zonoscope server", daemon=True
        )
        self._thread.start()

    @property
    def result(self) -> Result:
        """The work on the page that was opened last, as far as it is on screen."""
        moment = self._tabs.moment
        found = Run(moment.trace.prefix(moment.cursor)).result
        return replace(found, computed=not moment.unchecked)

    def close(self) -> None:
        with suppress(InvalidStateError):
            self._closing.set_result(None)
        self._thread.join()

    def __repr__(self) -> str:
        return f"<zonoscope debugger{f' at {self.url}' if self._thread.is_alive() else ', closed'}>"

    def _repr_html_(self) -> str | None:
        """The page has a least width, so in a narrower cell it is scaled. tan ∘ atan2 divides two lengths."""
        if not self._thread.is_alive():
            return None
        box = f"container-type:inline-size;max-width:{_WIDTH}px;aspect-ratio:{_WIDTH}/{_HEIGHT}"
        frame = (
            f"position:absolute;border:0;transform-origin:0 0;transform:scale(tan(atan2(100cqw,{_WIDTH}px)))"
        )
        app = h.iframe(
            src=self.url, title="zonoscope", width=_WIDTH, height=_HEIGHT, style=frame, onload=_SAME_SITE
        )
        whole = h.div(style="width:100%")[
            h.div(style=f"{box};position:relative;overflow:hidden;outline:1px solid #8884;margin:1px")[app],
            h.a(href=self.url, target="_blank")["Open in a tab of its own"],
        ]
        return "".join(whole.iter_chunks())

    async def _serve(self) -> None:
        site = Site(OwnMachine(self._tabs))
        site.add_transform(_Framed)
        server = site.server()
        server.add_sockets(self._sockets)
        try:
            await asyncio.wrap_future(self._closing)
        finally:
            server.stop()
            self._tabs.close()
            await server.close_all_connections()


class _Tabs(Tabs):
    def __init__(self, start: TabStart) -> None:
        super().__init__(start, Recovery())
        self._first = start.moment
        self._newest: Tab | None = None

    @property
    def moment(self) -> Moment:
        return self._newest.bench.view.moment if self._newest else self._first

    def connect(self, key: str, again: bool, hang_up: Callable[[], None]) -> tuple[str, Tab]:
        key, self._newest = super().connect(key, again, hang_up)
        return key, self._newest


class _Framed(OutputTransform):
    """Lets a page from this machine frame the app, and still no other."""

    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        if policy := headers.get(name := "Content-Security-Policy"):
            headers[name] = policy.replace("frame-ancestors 'none'", f"frame-ancestors {_ANCESTORS}")
        return status_code, headers, chunk
