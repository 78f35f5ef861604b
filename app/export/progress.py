"""How far a report has come."""

from collections.abc import Callable
from typing import NamedTuple

from ...views.numbers import count


class Progress(NamedTuple):
    done: int
    total: int
    unit: str

    def __str__(self) -> str:
        return f"{self.done:,} of {count(self.total, self.unit)}"


Follower = Callable[[Progress], None]


def unfollowed(_: Progress) -> None:
    """The `Follower` of a report that nobody watches."""
