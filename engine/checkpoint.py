"""How long work is abandoned: it calls a checkpoint now and then, and the checkpoint may raise."""

import time
from collections.abc import Callable

from .errors import Interrupted

Checkpoint = Callable[[], None]
"""Returns if the work should go on, and raises `Interrupted` if not. It never changes a result."""


def carry_on() -> None:
    """The checkpoint of work that always runs to its end."""


def until(deadline: float) -> Checkpoint:
    """A checkpoint that interrupts once `time.monotonic()` has passed `deadline`."""

    def checkpoint() -> None:
        if time.monotonic() > deadline:
            raise Interrupted

    return checkpoint
