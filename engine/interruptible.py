"""Cancels work that calls no `check_cancelled`, such as reading a file, by giving it its own thread."""

import ctypes
import gc
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Generic, TypeVar

from .cancellation import CancelCheck

T = TypeVar("T")

_POLL_SECONDS = 0.05
_SECONDS_BETWEEN_TRIES = 0.25
_MOST_SECONDS_TO_END = 15.0
_IDLE_SHARE = 0.05
"""A process that uses less of a core than this is taken to be waiting, as for a disk."""


def run_interruptibly(work: Callable[[], T], check_cancelled: CancelCheck) -> T:
    """Return or raise what `work` does, unless `check_cancelled` raises or Ctrl-C comes first.

    Then the work gets a KeyboardInterrupt of its own. That cannot end a call into a library, so this waits
    while such a call computes, and what comes next has the core and the memory to itself. It does not wait
    for a call that is blocked, which ends the work when it returns.
    """
    thread = _Thread(work)
    try:
        thread.start()
        while not thread.done.wait(_POLL_SECONDS):
            check_cancelled()
    except BaseException:
        thread.abandon()
        raise
    return thread.outcome()


class _Thread(threading.Thread, Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__(name="zonoscope interruptible work", daemon=True)
        self.done = threading.Event()
        self._work = work
        self._values: list[T] = []
        self._errors: list[BaseException] = []
        self._lock = threading.Lock()
        self._working = False
        """Changed under the lock, so that no interruption lands in the code of `threading` itself."""

    def run(self) -> None:
        with suppress(KeyboardInterrupt):
            try:
                self._working = True
                self._values.append(self._work())
            except BaseException as error:
                self._errors.append(error)
            with self._lock:
                self._working = False
            self.done.set()

    def outcome(self) -> T:
        if self._errors:
            raise self._errors.pop()
        return self._values.pop()

    def abandon(self) -> None:
        ending = threading.Thread(target=self._end, daemon=True)
        ending.start()
        deadline = time.monotonic() + _MOST_SECONDS_TO_END
        while ending.is_alive() and time.monotonic() < deadline:
            used = time.process_time()
            ending.join(_SECONDS_BETWEEN_TRIES)
            if time.process_time() - used < _IDLE_SHARE * _SECONDS_BETWEEN_TRIES:
                break

    def _end(self) -> None:
        """Interrupt the work until it ends, since Python drops an exception that lands in a finaliser."""
        while self.is_alive():
            with self._lock:
                if self._working and not self._is_importing():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(self.ident or 0), ctypes.py_object(KeyboardInterrupt)
                    )
            self.join(_SECONDS_BETWEEN_TRIES)
        self._values.clear()
        self._errors.clear()
        gc.collect()

    def _is_importing(self) -> bool:
        """An import is never interrupted: a half-imported library could spoil later work."""
        top = sys._current_frames().get(self.ident or 0)
        frames = traceback.walk_stack(top) if top else ()
        return any(frame.f_code.co_filename.startswith("<frozen importlib") for frame, _ in frames)
