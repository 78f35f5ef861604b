"""What a pool needs of its workers, wherever they are."""

from collections.abc import Sequence
from typing import Protocol

from ..errors import InputError
from .tasks import Supply

MOST_HELD_BYTES = 1 << 28
"""A worker that holds more supplies than this drops those that its next task does not need."""


class WorkersFailed(InputError):
    """The workers cannot go on. What they have finished is sound."""


class WorkerLost(Exception):
    """The worker went away before it replied."""


class Worker(Protocol):
    def call(self, request: bytes, supplies: Sequence[Supply]) -> bytes:
        """Wait for the reply of `serve`, or raise `WorkerLost`. Several threads may call at once."""


class Crew(Protocol):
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
