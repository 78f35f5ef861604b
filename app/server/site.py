"""Panel's routes, none of which is reached by a request that the policy refuses."""

import mimetypes
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from socket import socket
from typing import Any

import htpy as h
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from bokeh.server.views.ws import WSHandler
from panel.io.application import build_applications
from panel.io.server import DocHandler
from tornado.httpserver import HTTPServer
from tornado.httputil import HTTPHeaders, HTTPServerRequest
from tornado.ioloop import IOLoop
from tornado.web import ErrorHandler, OutputTransform, RequestHandler, stream_request_body

from ..components.transfers import CHUNK_BYTES
from .page import page
from .policy import AccessPolicy, Refusal
from .socket import Socket

_POLICY = (
    "default-src 'self'; script-src 'self' 'nonce-{}' 'wasm-unsafe-eval' blob:; img-src 'self' data:; "
    "connect-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors {}"
)
_REFUSAL_STYLE = "max-width:34em;margin:20vh auto;padding:0 1em;font:18px/1.5 system-ui,sans-serif"
_PRIVATE = {
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_IDLE_SECONDS = 60
_UNUSED_MS = 5000
"""A session holds no work, and one that has ended before its page connects is made again."""

mimetypes.add_type("text/javascript", ".js")  # Windows takes types from its registry, which is often wrong.


@stream_request_body
class _Refused(RequestHandler):
    """It answers before any body is read, and needs no other route."""

    def initialize(self, refusal: Refusal) -> None:
        self._refusal = refusal

    def prepare(self) -> None:
        title, advice = self._refusal
        head = h.head[
            h.meta(charset="utf-8"),
            h.meta(name="viewport", content="width=device-width, initial-scale=1"),
            h.meta(name="color-scheme", content="light dark"),
            h.link(rel="icon", href="data:,"),
            h.title["zonoscope"],
        ]
        self.set_status(403)
        self.set_header(
            "Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        )
        self.set_header("Cache-Control", "no-store")
        self.finish(str(h.html(lang="en")[head, h.body(style=_REFUSAL_STYLE)[h.h1[title], h.p[advice]]]))

    def data_received(self, chunk: bytes) -> None:
        pass


class _Private(OutputTransform):
    """No other site learns the page's address, or can use an answer."""

    def transform_first_chunk(
        self, status_code: int, headers: HTTPHeaders, chunk: bytes, finishing: bool
    ) -> tuple[int, HTTPHeaders, bytes]:
        headers.update(_PRIVATE)
        return status_code, headers, chunk


class _Page(DocHandler):
    application: "Site"

    def write(self, chunk: Any) -> None:
        """The page holds no text of a user's, so each script in it is its own. No other script may run."""
        if self.get_status() == 200:
            nonce = secrets.token_urlsafe(16)
            self.application.policy.welcome(self)
            self.set_header("Content-Security-Policy", _POLICY.format(nonce, self.application.ancestors))
            chunk = chunk.replace("<script", f'<script nonce="{nonce}"')
        super().write(chunk)


class Site(BokehTornado):
    """It serves the page, its websocket and the libraries' scripts. Panel's other routes are not needed."""

    def __init__(self, policy: AccessPolicy, ancestors: str = "'none'") -> None:
        """`ancestors` are the pages that may frame it."""
        self.policy, self.ancestors = policy, ancestors
        largest = 2 * CHUNK_BYTES if policy.limits else 16 * CHUNK_BYTES
        super().__init__(
            build_applications(page, title="zonoscope", location=False),
            secret_key=secrets.token_bytes(32),
            sign_sessions=True,
            include_headers=[],
            include_cookies=[],
            websocket_max_message_size_bytes=largest,
            websocket_ping_interval=20,
            keep_alive_milliseconds=0,
            unused_session_lifetime_milliseconds=_UNUSED_MS,
            check_unused_sessions_milliseconds=_UNUSED_MS,
            log_function=lambda _: None,
        )
        self.add_transform(_Private)

    @asynccontextmanager
    async def serving(self, sockets: list[socket]) -> AsyncIterator[None]:
        """On the running loop. At the end all work is stopped. No request has a body to speak of."""
        http = HTTPServer(self, max_body_size=1 << 16, idle_connection_timeout=_IDLE_SECONDS)
        http.add_sockets(sockets)
        server = BaseServer(IOLoop.current(), self, http)
        server.start()
        try:
            yield
        finally:
            server.stop()
            self.policy.close()
            await http.close_all_connections()

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> Any:
        if refusal := self.policy.refusal(request):
            return self.get_handler_delegate(request, _Refused, {"refusal": refusal})
        if request.path not in ("/", "/ws") and not request.path.startswith("/static/"):
            return self.get_handler_delegate(request, ErrorHandler, {"status_code": 404})
        for name in ("query_arguments", "arguments"):  # Bokeh would copy a class's token into the page.
            getattr(request, name).clear()
        found = super().find_handler(request, **kwargs)
        if issubclass(found.handler_class, DocHandler):
            return self.get_handler_delegate(request, _Page, found.handler_kwargs)
        if issubclass(found.handler_class, WSHandler):
            return self.get_handler_delegate(request, Socket, found.handler_kwargs | {"policy": self.policy})
        return found
