"""A classroom's policy. The token in the printed URL is exchanged for a cookie, which names a visitor."""

import asyncio
import secrets
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler, create_signed_value, decode_signed_value

from ....engine.errors import InputError
from ...export.exporter import ExportQueue
from ...pages.tiler.atlas import Atlas
from ...quotas.limits import Limits
from ...quotas.memory import release_memory, short_of_memory
from ...quotas.turns import FairScheduler, Share
from ...shell.store import StoreStart
from ..policy import AccessPolicy, Refusal, same_origin
from .visitor import Visitor

_ALPHABET, _TOKEN_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 16
"""79 bits, without the characters that are misread from a projector."""
_RELEASE_AFTER = 1, 10
"""Seconds after a tab's end. By the first its threads have mostly met a checkpoint."""

_NO_TOKEN = Refusal(
    "This class needs its link",
    "Open the whole link that your teacher gave you, with the part that begins with ?token=. If you did, the "
    "server may have been started again, so ask for the new link. Cookies must be allowed for this site.",
)
_FOREIGN_HOST = Refusal(
    "This server does not answer to that name",
    "Open the link just as your teacher gave it. A teacher can add a name with --allow-host.",
)
_FOREIGN_ORIGIN = Refusal(
    "This request came from another site", "Open the link that your teacher gave you in a tab of its own."
)


class Classroom(AccessPolicy):
    def __init__(self, start: StoreStart, names: Sequence[str], port: int, limits: Limits) -> None:
        self.token = "".join(secrets.choice(_ALPHABET) for _ in range(_TOKEN_LENGTH))
        self.limits: Limits = limits
        self._start = replace(start, atlas=Atlas(start.tiler.network), exports=ExportQueue())
        self._names = frozenset(names)
        self._cookie = f"zonoscope-{port}"  # A browser sends a host's cookies to all of its ports.
        self._secret = secrets.token_bytes(32)
        self._folder = Path(tempfile.mkdtemp(prefix="zonoscope-class-"))
        self._scheduler = FairScheduler()
        self._visitors: dict[str, Visitor] = {}
        self._releases: dict[float, asyncio.TimerHandle] = {}

    def refusal(self, request: HTTPServerRequest) -> Refusal | None:
        if request.host_name not in self._names:
            return _FOREIGN_HOST
        if not same_origin(request):
            return _FOREIGN_ORIGIN
        return None if self._name(request) or self._has_token(request) else _NO_TOKEN

    def welcome(self, page: RequestHandler) -> None:
        """The cookie ends with the browser's session. A strict one would not follow another site's link."""
        if not self._name(page.request):
            signed = create_signed_value(self._secret, self._cookie, secrets.token_hex(16))
            page.set_cookie(self._cookie, signed, httponly=True, samesite="Lax")

    def stores(self, request: HTTPServerRequest) -> Visitor:
        name = str(self._name(request))
        if name not in self._visitors:
            self._forget_visitors()
            share = Share(self._scheduler, self.limits, folder := self._folder / name)
            self._visitors[name] = Visitor(self._start, share, folder, self._make_room, self._freed)
        return self._visitors[name]

    def close(self) -> None:
        for visitor in self._visitors.values():
            visitor.halt()
        for visitor in self._visitors.values():
            visitor.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _name(self, request: HTTPServerRequest) -> str | None:
        cookie = request.cookies.get(self._cookie)
        try:
            name = cookie and decode_signed_value(self._secret, self._cookie, cookie.value, min_version=2)
        except ValueError:
            return None
        return name.decode("ascii") if name else None

    def _has_token(self, request: HTTPServerRequest) -> bool:
        """Only the page takes it, so that every tab belongs to a visitor."""
        given = request.query_arguments.get("token", [b""])[-1].lower()
        return request.path == "/" and secrets.compare_digest(given, self.token.encode("ascii"))

    def _make_room(self) -> None:
        visitors = self._visitors.values()
        full = sum(map(len, visitors)) >= self.limits.class_tabs
        if (full and not any(visitor.drop_one() for visitor in visitors)) or short_of_memory():
            raise InputError("This classroom server is full. Your tab opens as soon as there is room.")

    def _forget_visitors(self) -> None:
        """Kept work goes only once there are more absent visitors than the class could have."""
        absent = [name for name, visitor in self._visitors.items() if not len(visitor)]
        absent.sort(key=lambda name: -self._visitors[name].seen)
        for name in absent[self.limits.class_tabs :]:
            self._visitors.pop(name).close()

    def _freed(self) -> None:
        loop = asyncio.get_running_loop()
        for delay in _RELEASE_AFTER:
            if timer := self._releases.get(delay):
                timer.cancel()
            self._releases[delay] = loop.call_later(delay, release_memory)
