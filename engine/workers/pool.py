"""Hands tasks to whichever workers are free, and again to another if one is lost or silent."""

import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.util import find_spec
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from ..cancellation import CancelCheck, never_cancel
from .backend import HeartbeatTimer, Worker, WorkerBackend, WorkerLost, WorkersFailed
from .local import Processes
from .tasks import Task, unpack_reply

_MOST_TRIES = 3
_POLL_SECONDS = 0.1
_PATIENCE = 20.0
"""Seconds without a heartbeat. Each further try of a task gets three times as long, since one long call into
a library can hold the heartbeat up."""

KILLED = WorkersFailed(
    f"{_MOST_TRIES} workers in turn were killed or stopped answering at this work, perhaps for want of memory"
)
"""Stands for the result of a task that no worker survived."""


class _Attempt(NamedTuple):
    number: int
    task: Task
    tries: int = 1


_Report = tuple[Worker, _Attempt, bytes | Exception]


class Pool:
    """Runs tasks on a backend. Close it after use or an unfinished `run`. `notify` hears of stuck workers."""

    def __init__(self, backend: WorkerBackend, notify: Callable[[str], None] = print) -> None:
        self._backend, self._notify = backend, notify
        self._timers: dict[Worker, HeartbeatTimer] = {}

    @property
    def size(self) -> int:
        return len(self._backend.workers())

    def run(
        self, tasks: Iterable[Task], check_cancelled: CancelCheck = never_cancel, queued: int = 1
    ) -> Iterator[tuple[int, Any]]:
        """Yield (index, result or `KILLED`) for each task as it finishes. Raises what a task raises.

        A worker has up to `queued` tasks at a time. `tasks` is read only one ahead of the workers.
        """
        fresh = (_Attempt(number, task) for number, task in enumerate(tasks))
        waiting = deque(islice(fresh, 1))
        running: defaultdict[Worker, dict[int, _Attempt]] = defaultdict(dict)
        reports: SimpleQueue[_Report] = SimpleQueue()
        while waiting or any(running.values()):
            check_cancelled()
            workers = self._responsive(running, reports)
            while waiting and workers:
                if len(running[worker := min(workers, key=lambda each: len(running[each]))]) >= queued:
                    break
                attempt = waiting.popleft()
                running[worker][attempt.number] = attempt
                threading.Thread(target=_call, args=(worker, attempt, reports), daemon=True).start()
                waiting.extend(islice(fresh, 0 if waiting else 1))
            try:
                worker, attempt, reply = reports.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if running[worker].pop(attempt.number, None) is None:  # A dismissed worker's calls end twice.
                continue
            if isinstance(reply, bytes):
                yield attempt.number, unpack_reply(reply)
            elif not isinstance(reply, WorkerLost):
                raise reply
            elif attempt.tries < _MOST_TRIES:
                waiting.appendleft(attempt._replace(tries=attempt.tries + 1))
            else:
                yield attempt.number, KILLED

    def close(self) -> None:
        self._backend.close()

    def _responsive(
        self, running: Mapping[Worker, Mapping[int, _Attempt]], reports: SimpleQueue[_Report]
    ) -> list[Worker]:
        """The workers with a recent heartbeat. One long silent is dismissed, and its tasks count as lost."""
        self._timers = {each: self._timers.get(each) or HeartbeatTimer() for each in self._backend.workers()}
        for worker, timer in self._timers.items():
            work = running.get(worker, {}).values()
            patience = _PATIENCE * max((3 ** (attempt.tries - 1) for attempt in work), default=1)
            if timer.look(worker.heartbeat) > patience:
                self._notify(
                    f"{worker.name} has not answered for {patience:g} s: any work of its goes to another"
                )
                worker.dismiss()
                for attempt in work:
                    reports.put((worker, attempt, WorkerLost()))
        return [worker for worker, timer in self._timers.items() if timer.seconds < _PATIENCE / 2]


def open_pool(jobs: int, scheduler: str | None = None, notify: Callable[[str], None] = print) -> Pool:
    """A pool over the Dask scheduler at the address `scheduler`, or else over `jobs` local processes.

    Raises:
        WorkersFailed: Dask is not installed, or the scheduler cannot be reached.
    """
    if scheduler is None:
        return Pool(Processes(jobs), notify)
    if find_spec("distributed") is None:
        raise WorkersFailed("a cluster needs Dask, which is not installed: pip install distributed")
    from .cluster import Cluster

    return Pool(Cluster(scheduler, notify), notify)


def _call(worker: Worker, attempt: _Attempt, reports: SimpleQueue[_Report]) -> None:
    try:
        reports.put((worker, attempt, worker.call(attempt.task.request(), attempt.task.supplies)))
    except Exception as error:
        reports.put((worker, attempt, error))
