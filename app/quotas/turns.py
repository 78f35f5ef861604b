"""Visitors take turns at the processor.

Python runs one thread at a time, and busy threads slow each other far more than their number: every call into
torch gives up the interpreter, and then queues for it. So one piece of background work runs, and the others
sleep. At its checkpoints it hands over to the visitor who has had the least of late.

The visitor is known from the context, so background work needs no word of this. Outside a classroom there is
none, and nothing here does anything.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import psutil

from ...engine.errors import Interrupted, OverBudget
from ...engine.search.options import DEFAULT_MEGABYTES
from .limits import Limits, megabytes

_SLICE = 0.03
"""Seconds of one turn."""
_OVERDUE = 0.2
"""Work that has met no checkpoint for so long, as while it compiles or reads a file, loses its turn."""
_HALF_LIFE = 4.0
"""Seconds in which half of a visitor's use is forgotten."""
_LONG, _LONG_WEIGHT = 1.0, 4
"""Once work has had so many seconds, its visitor's use counts so many times against it."""
_READERS = 2
_BURST_SECONDS = 3
"""A visitor may send the messages of so many seconds at once."""
_LOOP_SHARE = 0.5
"""The most of the server's own thread that one visitor's messages may take, and all news of progress."""
_SLOWEST_PACE = 25
"""News of progress waits at most so many times as long as it takes to draw."""

_SHARE: ContextVar["Share | None"] = ContextVar("share", default=None)
_TURN: ContextVar["_Turn | None"] = ContextVar("turn", default=None)


class FairScheduler:
    """The work of a whole class: the one piece that runs, and those that wait."""

    def __init__(self) -> None:
        self.process = psutil.Process()
        self.readers = threading.Semaphore(_READERS)
        self.overdue: set[_Turn] = set()
        """Work that has lost its turn and still runs."""
        self.loop_idle = threading.Event()
        """Background work waits for it, so that an answer need not share the interpreter."""
        self.loop_idle.set()
        self.loop_free_at = 0.0
        """Until then the server's own thread begins no slow work, such as making a plot."""
        self._lock = threading.Lock()
        self._running: _Turn | None = None
        self._waiting: list[_Turn] = []
        self._since = 0.0

    @property
    def queue(self) -> int:
        return len(self._waiting)

    def wait(self, turn: "_Turn") -> None:
        with self._lock:
            self._waiting.append(turn)
            self._leave(turn)
        while not turn.called.wait(_OVERDUE / 2):
            with self._lock:
                if self._running and time.monotonic() > self._since + _OVERDUE:
                    self.overdue.add(self._running)
                    self._call_next()
        turn.called.clear()

    def leave(self, turn: "_Turn") -> None:
        with self._lock:
            self._leave(turn)

    def _leave(self, turn: "_Turn") -> None:
        self.overdue.discard(turn)
        if self._running in (None, turn):
            self._call_next()

    def _call_next(self) -> None:
        self._since = now = time.monotonic()
        self._running = min(self._waiting, key=lambda turn: turn.rank(now), default=None)
        if self._running:
            self._waiting.remove(self._running)
            self._running.called.set()


class Share:
    """One visitor's part of the server. All of the visitor's tabs draw on it."""

    def __init__(self, scheduler: FairScheduler, limits: Limits, folder: Path | None = None) -> None:
        """`folder` has the visitor's files."""
        self.scheduler, self.limits = scheduler, limits
        self.saving = False
        """Whether a file is being made for the visitor."""
        paths = [str(folder.resolve()), str(folder)] if folder else []
        self._spellings = dict.fromkeys(paths + [repr(path)[1:-1] for path in paths])
        self._booked = 0.0
        self._use = 0.0, 0.0
        """Seconds of the processor, and when they were counted."""

    def use(self, now: float) -> float:
        seconds, then = self._use
        return seconds * math.exp2(min(then - now, 0) / _HALF_LIFE)

    def charge(self, seconds: float) -> None:
        now = time.monotonic()
        self._use = self.use(now) + seconds, now

    def book(self, seconds: float) -> float:
        """Note that a message took so long to handle or to answer. Returns how long the next must wait."""
        now, cost = time.monotonic(), max(1 / self.limits.messages_a_second, seconds / _LOOP_SHARE)
        self._booked = max(self._booked, now - _BURST_SECONDS) + cost
        return max(self._booked - now, 0)

    def pace(self, seconds: float) -> float:
        """How long news of work under way waits, after news that took so long to draw."""
        return seconds * min((self.scheduler.queue + 1) / _LOOP_SHARE, _SLOWEST_PACE)

    def discreet(self, text: str) -> str:
        """Messages of the system may name a file by its whole path, which `repr` may have quoted."""
        for folder in self._spellings:
            text = text.replace(folder, "...")
        return text


class _Turn:
    """One piece of work. As it runs alone, what the process grows by meanwhile is its own."""

    def __init__(self, share: Share, wanted: Callable[[], bool]) -> None:
        self.share, self.wanted, self.called = share, wanted, threading.Event()
        self.due = 0.0
        self.excess: str | None = None
        self._seconds, self._bytes = 0.0, 0

    def rank(self, now: float) -> tuple[float, float]:
        return self.share.use(now) * (1 + (_LONG_WEIGHT - 1) * min(self._seconds / _LONG, 1)), self._seconds

    def begin(self) -> None:
        scheduler = self.share.scheduler
        scheduler.wait(self)
        self._began, self._size = time.thread_time(), scheduler.process.memory_info().rss
        self._alone = not scheduler.overdue
        self.due = time.monotonic() + _SLICE

    def count(self) -> None:
        scheduler, limits, seconds = self.share.scheduler, self.share.limits, time.thread_time() - self._began
        self.share.charge(seconds)
        self._seconds += seconds
        if self._alone:
            self._bytes = max(self._bytes + scheduler.process.memory_info().rss - self._size, 0)
        if self._bytes > limits.job_bytes:
            self.excess = f"a job on this classroom server may use {megabytes(limits.job_bytes)} of memory"
        elif self._seconds > limits.job_seconds:
            self.excess = f"a job on this classroom server may compute for {limits.job_seconds:g} s at a time"


def current_share() -> Share | None:
    return _SHARE.get()


def current_limits() -> Limits | None:
    return share.limits if (share := _SHARE.get()) else None


def run_megabytes() -> int | None:
    """The budget for `within`. That measures the whole process, so in a classroom `give_way` measures."""
    return None if _SHARE.get() else DEFAULT_MEGABYTES


@contextmanager
def acting_for(share: Share | None) -> Iterator[None]:
    """Workers and tasks that are made meanwhile are this visitor's."""
    token = _SHARE.set(share)
    try:
        yield
    finally:
        _SHARE.reset(token)


@contextmanager
def answering(share: Share | None) -> Iterator[None]:
    """`acting_for`, on the server's own thread. Background work pauses meanwhile."""
    idle = share.scheduler.loop_idle if share and share.scheduler.loop_idle.is_set() else threading.Event()
    idle.clear()
    try:
        with acting_for(share):
            yield
    finally:
        idle.set()


@contextmanager
def in_turn(share: Share | None, wanted: Callable[[], bool] = lambda: True) -> Iterator[None]:
    """One piece of background work, which calls `give_way` at its checkpoints. It ends once not `wanted`."""
    if share is None:
        yield
        return
    turn = _Turn(share, wanted)
    turn.begin()
    token = _TURN.set(turn)
    try:
        with acting_for(share):
            yield
    finally:
        _TURN.reset(token)
        turn.count()
        share.scheduler.leave(turn)


def give_way() -> None:
    """Let others run, if the turn is up. Raises OverBudget from the moment that the work passes a limit."""
    if (turn := _TURN.get()) is None:
        return
    if not (idle := turn.share.scheduler.loop_idle).is_set():
        idle.wait(_OVERDUE / 2)
    if not turn.excess and time.monotonic() > turn.due:
        turn.count()
        turn.begin()
    if turn.excess:
        raise OverBudget(turn.excess)
    if not turn.wanted():
        raise Interrupted


def rest(seconds: float) -> None:
    """Sleep without holding up anybody."""
    if turn := _TURN.get():
        turn.count()
        turn.share.scheduler.leave(turn)
    time.sleep(seconds)
    if turn:
        turn.begin()


@contextmanager
def reading() -> Iterator[None]:
    """Readers have no checkpoints, and a small file can take much memory. So only a few run at once."""
    if (share := _SHARE.get()) is None:
        yield
        return
    while not share.scheduler.readers.acquire(blocking=False):
        rest(_OVERDUE)
    try:
        yield
    finally:
        share.scheduler.readers.release()
