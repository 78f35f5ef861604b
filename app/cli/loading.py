"""The time limit of a run also cuts the loading of its files short."""

from collections.abc import Callable
from typing import TypeVar

from ...engine.cancellation import until
from ...engine.interruptible import run_interruptibly

T = TypeVar("T")

_LEAST_SECONDS = 1.0
"""Loading always gets so long. Under a tiny limit, a small problem then still gives a trace or its error."""


def load_in_time(load: Callable[[], T], started: float, timeout: float | None) -> T:
    """Raises Interrupted if it takes past `timeout` seconds from `started`, a `time.monotonic()`."""
    if timeout is None:
        return load()
    return run_interruptibly(load, until(started + max(timeout, _LEAST_SECONDS)))


def loading_was_cut(timeout: float | None) -> str:
    return f"the time limit of {timeout:g} s was reached while the files were loading"
