"""Which requests are answered, and whose tabs they reach."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from tornado.httputil import HTTPServerRequest
from tornado.web import RequestHandler

from ..quotas.limits import Limits
from .tabs import Tabs

_OWN_NAMES = {"localhost", "127.0.0.1", "[::1]"}


class Refusal(NamedTuple):
    title: str
    advice: str


class Door(ABC):
    limits: Limits | None = None

    @abstractmethod
    def refusal(self, request: HTTPServerRequest) -> Refusal | None:
        """It is asked before any route is."""

    @abstractmethod
    def tabs(self, request: HTTPServerRequest) -> Tabs:
        """For a request that was not refused."""

    @abstractmethod
    def close(self) -> None: ...

    def welcome(self, page: RequestHandler) -> None:  # noqa: B027
        """Add to the answer that carries the page."""


class OwnMachine(Door):
    """One person on loopback."""

    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs

    def refusal(self, request: HTTPServerRequest) -> Refusal | None:
        """A foreign `Host` means that another site's name has been pointed at this machine."""
        if request.host_name in _OWN_NAMES:
            return None
        return Refusal("This server does not answer to that name", "Open the address that zonoscope printed.")

    def tabs(self, request: HTTPServerRequest) -> Tabs:
        return self._tabs

    def close(self) -> None:
        self._tabs.close()
