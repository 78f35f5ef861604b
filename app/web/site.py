"""The routes, and the rule that only this machine's own names are answered."""

from pathlib import Path
from typing import Any

from bokeh.settings import settings as bokeh_settings
from tornado.httputil import HTTPServerRequest
from tornado.web import Application, ErrorHandler, RequestHandler, StaticFileHandler

from ..page.frame import frame
from .connection import Connection
from .tabs import Tabs
from .transfers import DownloadHandler, UploadHandler

_STATIC = Path(__file__).resolve().parents[1] / "static"
_OWN_NAMES = {"localhost", "127.0.0.1", "[::1]"}
_POLICY = "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}


class _Page(RequestHandler):
    def get(self) -> None:
        self.set_header("Content-Security-Policy", _POLICY)
        self.write(frame())


class _Static(StaticFileHandler):
    def get_content_type(self) -> str:
        """Windows takes types from its registry, which often has the wrong one for scripts."""
        return _TYPES.get(Path(self.absolute_path or "").suffix) or super().get_content_type()

    def set_extra_headers(self, path: str) -> None:
        self.set_header("Cache-Control", "no-cache")


class Site(Application):
    def __init__(self, tabs: Tabs) -> None:
        routes: list[Any] = [
            (r"/", _Page),
            (r"/socket", Connection, {"tabs": tabs}),
            (r"/upload", UploadHandler, {"tabs": tabs}),
            (r"/download/(\w+)", DownloadHandler, {"tabs": tabs}),
            (r"/static/(.*)", _Static, {"path": str(_STATIC)}),
            (r"/bokeh/(js/bokeh\.min\.js)", _Static, {"path": str(bokeh_settings.bokehjs_path())}),
        ]
        super().__init__(routes, websocket_ping_interval=20, log_function=lambda _: None)

    def find_handler(self, request: HTTPServerRequest, **kwargs: Any) -> Any:
        """A foreign `Host` means that another site's name has been pointed at this machine."""
        if request.host_name not in _OWN_NAMES:
            return self.get_handler_delegate(request, ErrorHandler, {"status_code": 403})
        return super().find_handler(request, **kwargs)
