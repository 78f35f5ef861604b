"""How long a button's work may go on by itself, where nothing else would end it."""

import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from ...engine.cancellation import CancelCheck
from ...engine.errors import Interrupted
from ...engine.search.options import PAPER_SECONDS

SECONDS = PAPER_SECONDS


class OutOfTime(Interrupted):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"the time limit of {seconds:,g} s was reached")
        self.next = f"for up to {2 * seconds:,g} s"


class TimeLimit:
    """Work that ran out of time gets twice as much when it is asked for again.

    So even one step that is longer than the limit, and that starts over each time, comes to its end.
    """

    def __init__(self) -> None:
        self._longer: tuple[Hashable, float] | None = None

    @contextmanager
    def limiting(self, work: Hashable, inner: CancelCheck) -> Iterator[CancelCheck]:
        """`inner`, and `OutOfTime` once the time is up. `work` says what counts as asking again."""
        longer = self._longer
        seconds = longer[1] if longer and longer[0] == work else SECONDS
        deadline = time.monotonic() + seconds

        def check_cancelled() -> None:
            inner()
            if time.monotonic() >= deadline:
                raise OutOfTime(seconds)

        try:
            yield check_cancelled
        except OutOfTime:
            self._longer = work, 2 * seconds
            raise
