"""Hands tasks to whichever workers are free, and again to another if one is lost or silent."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.util import find_spec
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from ..cancellation import CancelCheck, never_cancel
from .crew import Silence, Worker, WorkerBackend, WorkerLost, WorkersFailed
from .local import Processes
from .tasks import Task, outcome

_MOST_TRIES = 3
_POLL_SECONDS = 0.1
_PATIENCE = 20.0
"""Seconds without a heartbeat. Each further try of a task gets three times as long, since one long call into
a library can hold the heartbeat up."""

KILLED = WorkersFailed(
    f"{_MOST_TRIES} workers in turn were killed or stopped answering at this work, perhaps for want of memory"
)
"""Stands for the result of a task that no worker survived."""


class _Try(NamedTuple):
    number: int
    task: Task
    tries: int = 1


class _Report(NamedTuple):
    worker: Worker
    tried: _Try
    reply: bytes | Exception


class Pool:
    """Close it after use, and once a `run` has been left unfinished. `notify` is told of silent workers."""

    def __init__(self, crew: WorkerBackend, notify: Callable[[str], None] = print) -> None:
        self._crew, self._notify = crew, notify
        self._silences: dict[Worker, Silence] = {}

    @property
    def size(self) -> int:
        return len(self._crew.workers())

    def run(
        self, tasks: Iterable[Task], check_cancelled: CancelCheck = never_cancel, queued: int = 1
    ) -> Iterator[tuple[int, Any]]:
        """Each task's number, from 0, and its result or `KILLED`, as they finish. Raises what a task raises.

        A worker has up to `queued` tasks at a time. `tasks` is read only one ahead of the workers.
        """
        fresh = (_Try(number, task) for number, task in enumerate(tasks))
        waiting = deque(islice(fresh, 1))
        in_hand: defaultdict[Worker, dict[int, _Try]] = defaultdict(dict)
        reports: SimpleQueue[_Report] = SimpleQueue()
        while waiting or any(in_hand.values()):
            check_cancelled()
            workers = self._answering(in_hand, reports)
            while waiting and workers:
                if len(in_hand[worker := min(workers, key=lambda each: len(in_hand[each]))]) >= queued:
                    break
                tried = waiting.popleft()
                in_hand[worker][tried.number] = tried
                threading.Thread(target=_call, args=(worker, tried, reports), daemon=True).start()
                waiting.extend(islice(fresh, 0 if waiting else 1))
            try:
                worker, tried, reply = reports.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if in_hand[worker].pop(tried.number, None) is None:  # A dismissed worker's calls end twice.
                continue
            if isinstance(reply, bytes):
                yield tried.number, outcome(reply)
            elif not isinstance(reply, WorkerLost):
                raise reply
            elif tried.tries < _MOST_TRIES:
                waiting.appendleft(tried._replace(tries=tried.tries + 1))
            else:
                yield tried.number, KILLED

    def close(self) -> None:
        self._crew.close()

    def _answering(
        self, in_hand: Mapping[Worker, Mapping[int, _Try]], reports: SimpleQueue[_Report]
    ) -> list[Worker]:
        """The workers that were heard of lately. One that has long been silent is dismissed, and reported."""
        self._silences = {worker: self._silences.get(worker) or Silence() for worker in self._crew.workers()}
        for worker, silence in self._silences.items():
            work = in_hand.get(worker, {}).values()
            patience = _PATIENCE * max((3 ** (tried.tries - 1) for tried in work), default=1)
            if silence.look(worker.heartbeat) > patience:
                self._notify(
                    f"{worker.name} has not answered for {patience:g} s: any work of its goes to another"
                )
                worker.dismiss()
                for tried in work:
                    reports.put(_Report(worker, tried, WorkerLost()))
        return [worker for worker, silence in self._silences.items() if silence.seconds < _PATIENCE / 2]


def open_pool(jobs: int, scheduler: str | None = None, notify: Callable[[str], None] = print) -> Pool:
    """The workers of the Dask scheduler at an address, or without one `jobs` processes of this machine.

    Raises:
        WorkersFailed: Dask is not installed, or the scheduler cannot be reached.
    """
    if scheduler is None:
        return Pool(Processes(jobs), notify)
    if find_spec("distributed") is None:
        raise WorkersFailed("a cluster needs Dask, which is not installed: pip install distributed")
    from .cluster import Cluster

    return Pool(Cluster(scheduler, notify), notify)


def _call(worker: Worker, tried: _Try, reports: SimpleQueue[_Report]) -> None:
    try:
        reports.put(_Report(worker, tried, worker.call(tried.task.request(), tried.task.supplies)))
    except Exception as error:
        reports.put(_Report(worker, tried, error))
