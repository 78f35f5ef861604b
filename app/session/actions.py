"""What a click, a key or a field can ask of a store, by name.

Arguments come from a browser, so each action checks them before it uses them.
"""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from ...engine.errors import InputError
from .store import SessionStore

Action = TypeVar("Action", bound=Callable[..., None])


class Download(NamedTuple):
    name: str
    data: bytes


ACTIONS: dict[str, Callable[..., None]] = {}
DOWNLOADS: dict[str, Callable[[Any], Download]] = {}
"""Each makes a file from a store."""


def file_name(title: str, suffix: str) -> str:
    return (re.sub(r"[^\w.]+", "-", title).strip("-.")[:100] or "zonoscope") + suffix


def action(function: Action) -> Action:
    if ACTIONS.setdefault(function.__name__, function) is not function:
        raise ValueError(f"two actions are named {function.__name__}")
    return function


def handle(store: SessionStore, name: str, arguments: Sequence[object]) -> None:
    """Carry out one action. A bad one leaves a message on the page and changes nothing."""
    try:
        try:
            inspect.signature(ACTIONS[name]).bind(store, *arguments)
        except (KeyError, TypeError):
            raise InputError(f"the request {name[:40]!r} is not understood; reload the page") from None
        ACTIONS[name](store, *arguments)
    except InputError as error:
        store.complain(str(error))
    finally:
        store.changed()
