"""Which requests are answered, and whose stores they reach."""

from abc import ABC, abstractmethod
from typing import NamedTuple
from urllib.parse import urlsplit

from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

from ..quotas.limits import Limits
from .registry import StoreRegistry

_OWN_NAMES = {"localhost", "127.0.0.1", "[::1]"}
_ADVICE = "Open the address that zonoscope printed."


class Refusal(NamedTuple):
    title: str
    advice: str


class AccessPolicy(ABC):
    limits: Limits | None = None

    @abstractmethod
    def refusal(self, request: HTTPServerRequest) -> Refusal | None:
        """It is asked before any route is."""

    @abstractmethod
    def stores(self, request: HTTPServerRequest) -> StoreRegistry:
        """For a request that was not refused."""

    @abstractmethod
    def close(self) -> None: ...

    def welcome(self, page: RequestHandler) -> None:  # noqa: B027
        """Add to the answer that carries the page."""


def same_origin(request: HTTPServerRequest) -> bool:
    """The scheme is not compared, as a proxy may have taken off HTTPS."""
    origin = request.headers.get("Origin", request.headers.get("Sec-Websocket-Origin"))
    try:
        return origin is None or urlsplit(origin).netloc.lower() == request.host.lower()
    except ValueError:
        return False


class OwnMachine(AccessPolicy):
    """One person on loopback."""

    def __init__(self, stores: StoreRegistry) -> None:
        self._stores = stores

    def refusal(self, request: HTTPServerRequest) -> Refusal | None:
        """A foreign `Host` means that another site's name has been pointed at this machine."""
        if request.host_name in _OWN_NAMES:
            return None if same_origin(request) else Refusal("This request came from another site", _ADVICE)
        return Refusal("This server does not answer to that name", _ADVICE)

    def stores(self, request: HTTPServerRequest) -> StoreRegistry:
        return self._stores

    def close(self) -> None:
        self._stores.close()
