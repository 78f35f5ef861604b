"""What a pool needs of its workers, wherever they are."""

import time
from collections.abc import Sequence
from typing import Protocol

from ..errors import InputError
from .tasks import Supply

MOST_HELD_BYTES = 1 << 28
"""A worker that holds more supplies than this drops those that its next task does not need."""

_LONGEST_GAP = 2.0


class WorkersFailed(InputError):
    """The workers cannot go on. What they have finished is sound."""


class WorkerLost(Exception):
    """The worker went away before it replied."""


class Silence:
    """For how long a value has not changed, while somebody was looking.

    A long gap between two looks counts as a short one, since this process may have been suspended itself.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self._value: object = self
        self._looked = time.monotonic()

    def look(self, value: object) -> float:
        now = time.monotonic()
        self.seconds = self.seconds + min(now - self._looked, _LONGEST_GAP) if value == self._value else 0.0
        self._value, self._looked = value, now
        return self.seconds


class Worker(Protocol):
    name: str
    heartbeat: object
    """It changes every few seconds at most for as long as the worker's process runs."""

    def dismiss(self) -> None:
        """Give up on it. The crew lists it no more."""

    def call(self, request: bytes, supplies: Sequence[Supply]) -> bytes:
        """Wait for the reply of `serve`, or raise `WorkerLost`. Several threads may call at once."""


class WorkerBackend(Protocol):
    def workers(self) -> Sequence[Worker]:
        """Those that are there now. It is called often, and by one thread."""

    def close(self) -> None:
        """Abandon the work in hand."""


def surplus(held: dict[bytes, int], supplies: Sequence[Supply]) -> list[bytes]:
    """Add the supplies to `held`, a worker's sizes by key. Take out and return the keys to drop."""
    needed = {supply.key: len(supply.recipe) for supply in supplies}
    held |= needed
    dropped = [key for key in held if key not in needed] if sum(held.values()) > MOST_HELD_BYTES else []
    for key in dropped:
        del held[key]
    return dropped
