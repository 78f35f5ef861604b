"""A least-recently-used cache that is limited by bytes and may be shared between threads."""

import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

from cachetools import LRUCache

from .graph.network import Network
from .specs.problem import Problem

T = TypeVar("T")


class Store:
    def __init__(self, limit: int) -> None:
        self._entries: LRUCache[Hashable, Any] = LRUCache(limit, getsizeof=_footprint)
        self._lock = threading.Lock()

    def peek(self, key: Hashable) -> Any:
        """The value if it is there, and otherwise None."""
        with self._lock:
            return self._entries.get(key)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The value, computed if it is not there. No lock is held meanwhile."""
        value: T = self.peek(key)
        if value is None:
            value = compute()
            with self._lock, suppress(ValueError):  # One that is larger than the whole cache is refused.
                self._entries[key] = value
        return value


class Missing(LookupError):
    """A value has not been computed yet."""


class ReadOnlyStore(Store):
    """A view of a cache that computes nothing, for a thread that must not wait."""

    def __init__(self, store: Store) -> None:
        self._entries, self._lock = store._entries, store._lock

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        value: T = self.peek(key)
        if value is None:
            raise Missing
        return value


def _footprint(value: object) -> int:
    """Roughly the bytes that `value` keeps alive, apart from the problem itself."""
    if hasattr(value, "nbytes"):
        return int(value.nbytes) + 200
    if isinstance(value, Network | Problem):
        return 0
    if isinstance(value, dict):
        return sum(map(_footprint, value.values())) + 100
    if isinstance(value, tuple | list):
        return sum(map(_footprint, value)) + 100
    if is_dataclass(value):
        return sum(_footprint(getattr(value, field.name)) for field in fields(value)) + 300
    return sys.getsizeof(value)
