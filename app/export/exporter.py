"""A session's export: one report at a time is made in the background, and waits until the page fetches it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import htpy as h

from ...engine.cancellation import CancelCheck
from ...engine.errors import InputError
from ...views.markup import on_click, own_name
from ...views.numbers import count
from ..quotas.turns import rest
from ..session.latest_task import LatestTask
from .progress import Follower, Progress

Make = Callable[[Follower, CancelCheck], bytes]

_SECONDS_BETWEEN_LOOKS = 0.1


@dataclass(eq=False)
class Export:
    title: str
    ahead: int = 0
    """How many reports of other sessions come first."""
    progress: Progress | None = None
    data: bytes | None = None


class ExportQueue:
    """Each report may fill a cache of its own, so the sessions of a classroom share a queue."""

    def __init__(self) -> None:
        self._lock, self._exports = threading.Lock(), list[Export]()

    @contextmanager
    def turn(self, export: Export, waiting: Callable[[int], None]) -> Iterator[None]:
        """`waiting` hears how many are ahead, until that is none. It may raise to give up."""
        with self._lock:
            self._exports.append(export)
        try:
            while ahead := self._place(export):
                waiting(ahead)
                rest(_SECONDS_BETWEEN_LOOKS)
            waiting(0)
            yield
        finally:
            with self._lock:
                self._exports.remove(export)

    def _place(self, export: Export) -> int:
        with self._lock:
            return self._exports.index(export)


class Exporter:
    def __init__(
        self, queue: ExportQueue | None, changed: Callable[[], None], complain: Callable[[str], None]
    ) -> None:
        self._queue, self._changed = queue or ExportQueue(), changed
        self._task = LatestTask(changed, complain)
        self._latest: Export | None = None

    @property
    def busy(self) -> bool:
        """Whether it computes. That lasts a moment beyond `cancel`."""
        return self._task.busy

    @property
    def under_way(self) -> Export | None:
        export = self._latest
        return export if export and export.data is None and self.busy else None

    @property
    def ready(self) -> Export | None:
        export = self._latest
        return export if export and export.data is not None else None

    def start(self, title: str, make: Make) -> None:
        export = self._latest = Export(title)

        def follow(progress: Progress) -> None:
            export.progress = progress
            self._changed()

        def run(check_cancelled: CancelCheck) -> None:
            def waiting(ahead: int) -> None:
                check_cancelled()
                if ahead != export.ahead:
                    export.ahead = ahead
                    self._changed()

            with self._queue.turn(export, waiting):
                export.data = make(follow, check_cancelled)

        self._task.start(run)

    def cancel(self) -> None:
        self._latest = None
        self._task.stop()

    def collect(self) -> tuple[str, bytes]:
        """The finished report's title and file, which are not kept any longer."""
        if (export := self._latest) is None or export.data is None:
            raise InputError("no report is ready: press Export")
        self._latest = None
        return export.title, export.data

    def close(self, wait: float = 0) -> None:
        self._task.close(wait)


def export_bar(export: Export | None) -> h.Node:
    if export is None:
        return None
    progress = export.progress
    amounts = {"value": str(progress.done), "max": str(progress.total)} if progress else {}
    waiting = f"waiting for {count(export.ahead, 'other report')}" if export.ahead else "starting"
    return [
        h.span(".spinner"),
        h.span(".label", title=export.title)["Exporting ", h.b[own_name(export.title)]],
        h.progress(amounts, aria_label="Export"),
        h.span(".amount")[str(progress or waiting)],
        h.button(on_click("cancel_export"), aria_label="Cancel export")["Cancel"],
    ]
