"""Hands tasks to whichever workers are free, and again to another if one is lost."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from ..checkpoint import Checkpoint, carry_on
from .crew import Crew, Worker, WorkerLost, WorkersFailed
from .local import Processes
from .tasks import Task, outcome

_MOST_TRIES = 3
_POLL_SECONDS = 0.1

KILLED = WorkersFailed(f"{_MOST_TRIES} workers in turn were killed at this work, perhaps for want of memory")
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
    """Close it after use, and once a `run` has been left unfinished."""

    def __init__(self, crew: Crew) -> None:
        self._crew = crew

    @property
    def size(self) -> int:
        return len(self._crew.workers())

    def run(
        self, tasks: Iterable[Task], checkpoint: Checkpoint = carry_on, queued: int = 1
    ) -> Iterator[tuple[int, Any]]:
        """Each task's number, from 0, and its result or `KILLED`, as they finish. Raises what a task raises.

        A worker has up to `queued` tasks at a time. `tasks` is read only one ahead of the workers.
        """
        fresh = (_Try(number, task) for number, task in enumerate(tasks))
        waiting = deque(islice(fresh, 1))
        load: Counter[Worker] = Counter()
        reports: SimpleQueue[_Report] = SimpleQueue()
        while waiting or load.total():
            checkpoint()
            workers = self._crew.workers()
            while waiting and workers and load[worker := min(workers, key=load.__getitem__)] < queued:
                load[worker] += 1
                threading.Thread(target=_call, args=(worker, waiting.popleft(), reports), daemon=True).start()
                waiting.extend(islice(fresh, 0 if waiting else 1))
            try:
                worker, tried, reply = reports.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            load[worker] -= 1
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


def open_pool(jobs: int, scheduler: str | None = None, notify: Callable[[str], None] = print) -> Pool:
    """The workers of the Dask scheduler at an address, or without one `jobs` processes of this machine.

    Raises:
        WorkersFailed: Dask is not installed, or the scheduler cannot be reached.
    """
    if scheduler is None:
        return Pool(Processes(jobs))
    if find_spec("distributed") is None:
        raise WorkersFailed("a cluster needs Dask, which is not installed: pip install distributed")
    from .cluster import Cluster

    return Pool(Cluster(scheduler, notify))


def _call(worker: Worker, tried: _Try, reports: SimpleQueue[_Report]) -> None:
    try:
        reports.put(_Report(worker, tried, worker.call(tried.task.request(), tried.task.supplies)))
    except Exception as error:
        reports.put(_Report(worker, tried, error))
