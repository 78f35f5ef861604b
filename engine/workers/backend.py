"""The interface between the pool and its workers, local or on a cluster, and what both kinds share."""

import time
from collections.abc import Sequence
from typing import Protocol

from ..errors import RunFailed
from .tasks import Supply

MOST_HELD_BYTES = 1 << 28
"""A worker that holds more supplies than this drops those that its next task does not need."""

_LONGEST_GAP = 2.0


class WorkersFailed(RunFailed):
    """The workers cannot go on. What they have finished is sound."""


class WorkerLost(Exception):
    """The worker went away before it replied."""


class HeartbeatTimer:
    """Measures for how long a worker's heartbeat has not changed.

    A long gap between two looks counts as a short one, since this process may have been suspended itself.
    """

    def __init__(self) -> None:
        self.seconds = 0.0
        self._value: object = self
        self._looked = time.monotonic()

    def look(self, value: object) -> float:
        """Record the present heartbeat, and return the seconds since it last changed."""
        now = time.monotonic()
        self.seconds = self.seconds + min(now - self._looked, _LONGEST_GAP) if value == self._value else 0.0
        self._value, self._looked = value, now
        return self.seconds


class Worker(Protocol):
    name: str
    heartbeat: object
    """A value that changes at least every few seconds while the worker's process runs."""

    def dismiss(self) -> None:
        """Stop using the worker. Its backend no longer lists it."""

    def call(self, request: bytes, supplies: Sequence[Supply]) -> bytes:
        """Run `serve` in the worker and return its reply, or raise `WorkerLost`. It is thread-safe."""


class WorkerBackend(Protocol):
    def workers(self) -> Sequence[Worker]:
        """The workers that are available now. It is called often, and by one thread."""

    def close(self) -> None:
        """Release the workers, and abandon their tasks."""


def evict(held: dict[bytes, int], supplies: Sequence[Supply]) -> list[bytes]:
    """Add `supplies` to `held`, a worker's sizes by key. Remove and return the keys that it must drop."""
    needed = {supply.key: len(supply.pickled) for supply in supplies}
    held |= needed
    dropped = [key for key in held if key not in needed] if sum(held.values()) > MOST_HELD_BYTES else []
    for key in dropped:
        del held[key]
    return dropped
