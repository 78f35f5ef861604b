"""Background work of which only the latest request matters."""

import threading
from collections.abc import Callable

from ...engine.cancellation import CancelCheck
from ...engine.errors import Interrupted
from ..quotas.turns import current_share, give_way, in_turn
from .faults import guarded

Task = Callable[[CancelCheck], None]


class LatestTask:
    """Runs one task at a time. A newer one cancels it, and replaces any that waits."""

    def __init__(self, done: Callable[[], None], complain: Callable[[str], None]) -> None:
        self._done, self._complain = done, complain
        self._share = current_share()
        self._lock = threading.Lock()
        self._wanted: Task | None = None
        self._thread: threading.Thread | None = None
        self._closed = False

    @property
    def busy(self) -> bool:
        return self._thread is not None

    def start(self, task: Task) -> None:
        with self._lock:
            if self._closed:
                return
            self._wanted = task
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="zonoscope task", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        with self._lock:
            self._wanted = None

    def close(self, wait: float = 0) -> None:
        """Stop for good. Other work, as it ends, may still ask for a task."""
        with self._lock:
            self._closed, self._wanted, thread = True, None, self._thread
        if wait and thread:
            thread.join(wait)

    def _serve(self) -> None:
        task: Task | None = None
        while self._has_more(task):
            with in_turn(self._share):
                if task := self._wanted:  # A newer one may have come while this waited for its turn.
                    self._run(task)
        self._done()

    def _has_more(self, last: Task | None) -> bool:
        with self._lock:
            if self._wanted is None or self._wanted is last:
                self._wanted = self._thread = None
            return self._wanted is not None

    def _run(self, task: Task) -> None:
        def check_cancelled() -> None:
            give_way()
            if self._wanted is not task:
                raise Interrupted

        guarded(lambda: task(check_cancelled), self._complain)
