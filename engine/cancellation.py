"""Cancelling long work: it calls `check_cancelled` now and then, and that callback may raise."""

import time
from collections.abc import Callable

import psutil

from .errors import Interrupted, OverBudget

_SECONDS_BETWEEN_LOOKS = 0.02

CancelCheck = Callable[[], None]
"""Returns if the work should go on, and raises `Interrupted` if not. It never changes a result."""


def never_cancel() -> None:
    """The `check_cancelled` of work that always runs to its end."""


def until(deadline: float) -> CancelCheck:
    """A `check_cancelled` that raises `Interrupted` once `time.monotonic()` has passed `deadline`."""

    def check_cancelled() -> None:
        if time.monotonic() > deadline:
            raise Interrupted

    return check_cancelled


def within(megabytes: int | None, inner: CancelCheck = never_cancel) -> CancelCheck:
    """A `check_cancelled` that calls `inner`, and raises `OverBudget` once memory grows by `megabytes`."""
    if megabytes is None:
        return inner
    process, looked = psutil.Process(), time.monotonic()
    limit = process.memory_info().rss + megabytes * 2**20

    def check_cancelled() -> None:
        nonlocal looked
        inner()
        if (now := time.monotonic()) > looked + _SECONDS_BETWEEN_LOOKS:
            looked = now
            if process.memory_info().rss > limit:
                raise OverBudget(f"the memory budget of {megabytes:,} MB was reached")

    return check_cancelled
