"""The table of requests, by name."""

import inspect
from collections.abc import Callable, Sequence
from typing import TypeVar

from ...engine.errors import InputError
from ..tab import Tab

Handler = TypeVar("Handler", bound=Callable[..., None])

_HANDLERS: dict[str, Callable[..., None]] = {}


def request(handler: Handler) -> Handler:
    if _HANDLERS.setdefault(handler.__name__, handler) is not handler:
        raise ValueError(f"two requests are named {handler.__name__}")
    return handler


def handle(tab: Tab, name: str, arguments: Sequence[object]) -> None:
    """Carry out one request. A bad one leaves a message on the page and changes nothing."""
    try:
        try:
            inspect.signature(_HANDLERS[name]).bind(tab, *arguments)
        except (KeyError, TypeError):
            raise InputError(f"the request {name[:40]!r} is not understood; reload the page") from None
        _HANDLERS[name](tab, *arguments)
    except InputError as error:
        tab.bench.tell(str(error), error=True)
