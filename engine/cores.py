"""Spreads independent pieces of work over threads. The kernels and torch release the interpreter's lock.

Work stays on the calling thread unless it is inside `using_cores`. No result depends on how many there are.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import NamedTuple, TypeVar

from .cancellation import CancelCheck
from .threads import one_thread

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_SECONDS_BETWEEN_LOOKS = 0.02
_PIECES_A_CORE = 2
_QUOTA = Path("/sys/fs/cgroup/cpu.max")


class _Team(NamedTuple):
    size: int
    helpers: ThreadPoolExecutor


class _Dropped(Exception):
    """Ends a piece once another has failed, or the caller was cancelled."""


_TEAM = ContextVar[_Team | None]("team", default=None)


def available_cores() -> int:
    """How many cores this process may use, by its affinity and by a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, _QUOTA.read_text(encoding="ascii").split())
        cores = min(cores, math.ceil(quota / period))
    return cores


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    """Let this thread's calls of `spread` use `count` threads, itself included."""
    with ThreadPoolExecutor(max(count - 1, 1), "zonoscope-core") as helpers:
        token = _TEAM.set(_Team(count, helpers) if count > 1 else None)
        try:
            yield
        finally:
            _TEAM.reset(token)


def pieces_of(count: int, least: int, most: int) -> list[slice]:
    """Even slices of up to about `most` things, and more slices for more cores while each has `least`."""
    cores = team.size if (team := _TEAM.get()) else 1
    number = -(-count // max(most, 1))
    if cores > 1:
        number = max(number, min(count // max(least, 1), _PIECES_A_CORE * cores))
        number = min(-(-number // cores) * cores if number > cores else number, count)
    return [slice(count * k // number, count * (k + 1) // number) for k in range(number)]


def spread(
    work: Callable[[Piece, CancelCheck], Result], pieces: Sequence[Piece], check_cancelled: CancelCheck
) -> list[Result]:
    """`work(piece, check_cancelled)` for each piece, in order. When it returns or raises, all work has ended.

    Only the calling thread calls the given `check_cancelled`. A `spread` inside one of several is serial.
    """
    team, waiting, results, dropped = _TEAM.get(), deque(enumerate(pieces)), {}, threading.Event()

    def check_dropped() -> None:
        if dropped.is_set():
            raise _Dropped

    def take_pieces(check: CancelCheck) -> None:
        while waiting:
            check()
            try:
                number, piece = waiting.popleft()
            except IndexError:
                return
            results[number] = work(piece, check)

    if team is None or len(pieces) < 2:
        take_pieces(check_cancelled)
        return list(results.values())
    token, helping = _TEAM.set(None), []
    try:
        for _ in range(min(team.size, len(pieces)) - 1):
            helping.append(team.helpers.submit(copy_context().run, one_thread()(take_pieces), check_dropped))
        take_pieces(check_cancelled)
        while wait(helping, _SECONDS_BETWEEN_LOOKS).not_done:
            check_cancelled()
    finally:
        dropped.set()
        _TEAM.reset(token)
        wait(helping)
    for helper in helping:
        helper.result()
    return [results[number] for number in range(len(pieces))]


def in_turn(
    work: Callable[[Piece, CancelCheck], Result], pieces: Sequence[Piece], check_cancelled: CancelCheck
) -> Iterator[Result]:
    """As `spread`, but a few pieces at a time, for results that are too large to hold all at once."""
    size = 2 * _PIECES_A_CORE * team.size if (team := _TEAM.get()) else 1
    for start in range(0, len(pieces), size):
        yield from spread(work, pieces[start : start + size], check_cancelled)
