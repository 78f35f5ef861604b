"""Keeps the trace of a tab for recovery, in the background, each time that it changes."""

import logging
import threading
import time
from collections.abc import Callable

from ...engine.errors import InputError
from ...engine.search.options import Tactic
from .history import Moment
from .recovery import Recovery

_REST = 10
"""After a write, the writer rests for this many times as long as it took, so that a run is not slowed."""
_LOG = logging.getLogger(__name__)


class Autosave:
    """Writes one tab's work in the background. Changes that come faster than it can write are merged."""

    def __init__(self, recovery: Recovery, done: Callable[[], None], complain: Callable[[str], None]) -> None:
        self._recovery, self._done, self._complain = recovery, done, complain
        self._waiting: dict[str, tuple[Moment, Tactic]] = {}
        self._last: tuple[object, ...] = ()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._warned = False

    @property
    def busy(self) -> bool:
        return self._thread is not None

    def notice(self, moment: Moment, tactic: Tactic) -> None:
        """Keep the moment's trace, if it holds work that has not been kept yet."""
        trace = moment.trace
        state = moment.work, trace, moment.length, trace.refutation, trace.bookmarks, moment.detached
        with self._lock:
            if state == self._last or not moment.changed or trace.problem.network.original is None:
                return
            self._last, self._waiting[moment.work] = state, (moment, tactic)
            if self._thread is None:
                self._thread = threading.Thread(target=self._write, name="zonoscope autosave")
                self._thread.start()

    def finish(self, wait: float) -> None:
        if thread := self._thread:
            thread.join(wait)

    def _write(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._thread = None
                    break
                _, (moment, tactic) = self._waiting.popitem()
            started = time.thread_time()
            try:
                self._recovery.write(moment, tactic)
            except Exception as error:
                if not self._warned:
                    _LOG.warning(
                        "work cannot be kept for recovery", exc_info=not isinstance(error, InputError)
                    )
                    self._complain(f"Your work cannot be kept for recovery, so use Save. {error}")
                self._warned = True
            if self._waiting:
                time.sleep(min(_REST * (time.thread_time() - started), 2))
        self._done()
