"""The workers of a Dask cluster. This is the only module that needs the extra `cluster`.

Each task is bound to a worker by the pool. Left to itself, Dask would give a process as many tasks as it has
threads, and would queue them behind a long row where their network already is.
"""

import logging
import math
import threading
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import Any

import distributed

from .backend import HeartbeatTimer, WorkerLost, WorkersFailed, evict
from .tasks import Abandoned, Supply, serve

_SECONDS_TO_CONNECT = 10.0
_SECONDS_BETWEEN_REFRESHES = 0.5
_SECONDS_TO_ANSWER = 40.0
"""How long the scheduler may take to list its workers, and how long all of them may stay dismissed."""
_dask: Any = distributed
"""Most of its client has no type annotations."""


class Cluster:
    """A `WorkerBackend` that Dask workers may join and leave. `notify` is told when there is none."""

    def __init__(self, address: str, notify: Callable[[str], None]) -> None:
        self._address, self._notify = address, notify
        self._members: dict[str, _Member] = {}
        self._due, self._empty = -math.inf, False
        self._dismissed: dict[str, object] = {}
        """The last heartbeat of each, by address. A worker that beats again is taken back."""
        self._all_dismissed = HeartbeatTimer()
        # Scattered data would be lost with its worker, whereas the scheduler can send a task again.
        warnings.filterwarnings("ignore", "Sending large graph")
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # Its errors are also raised.
        if not address.strip():  # Dask would look for a scheduler elsewhere, or start one.
            raise WorkersFailed("the scheduler's address is empty: expected one such as tcp://HOST:8786")
        try:
            self._client = _dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except Exception as error:  # Dask's errors share no narrower base class.
            raise WorkersFailed(f"no Dask scheduler can be reached at {address}: {error}") from None

    def workers(self) -> "list[_Member]":
        if time.monotonic() >= self._due or any(member.lost for member in self._members.values()):
            self._refresh()
            self._due = time.monotonic() + _SECONDS_BETWEEN_REFRESHES
        return list(self._members.values())

    def close(self) -> None:
        with suppress(TimeoutError):
            self._client.close(_SECONDS_TO_CONNECT)

    def _refresh(self) -> None:
        try:
            request = self._client.scheduler.identity
            workers = self._client.sync(request, n_workers=-1, callback_timeout=_SECONDS_TO_ANSWER)["workers"]
        except TimeoutError:
            raise WorkersFailed(f"the Dask scheduler at {self._address} has stopped answering") from None
        except Exception:
            raise WorkersFailed(f"the connection to the Dask scheduler at {self._address} was lost") from None
        present = {address: facts["last_seen"] for address, facts in workers.items()}
        for address, member in list(self._members.items()):
            if member.dismissed:
                self._dismissed[address] = member.heartbeat
            if member.lost or address not in present:
                self._members.pop(address).dismiss()
        for address, heartbeat in present.items():
            if address not in self._members and heartbeat != self._dismissed.get(address):
                self._members[address] = _Member(self._client, address)
            if address in self._members:
                self._members[address].heartbeat = heartbeat
        if self._members or not present:
            self._all_dismissed = HeartbeatTimer()
        elif self._all_dismissed.look(None) > _SECONDS_TO_ANSWER:
            raise WorkersFailed(f"every worker of the cluster at {self._address} has stopped answering")
        if not present and not self._empty:
            self._notify(f"the cluster at {self._address} has no workers: waiting for one")
        self._empty = not present


class _Member:
    """One Dask worker. Its supplies are futures, which Dask frees even if this process is killed."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._lock = threading.Lock()
        self._held: dict[bytes, int] = {}
        self._supplies: dict[bytes, Any] = {}
        self._calls: set[Any] = set()
        self.name = f"the worker at {address}"
        self.heartbeat: object = None
        self.lost = self.dismissed = False

    def call(self, request: bytes, supplies: Sequence[Supply]) -> bytes:
        future = None
        try:
            with self._lock:
                if self.lost:
                    raise WorkerLost
                future = self._submit(_serve, _version(), request, *self._place(supplies))
                self._calls.add(future)
            reply: bytes = future.result()
        except Exception as error:
            cut_off = self._client.status != "running" or isinstance(error, OSError)
            if self.lost or cut_off or isinstance(error, CancelledError | distributed.KilledWorker):
                self.lost = True
                raise WorkerLost from None
            raise WorkersFailed(
                f"the worker at {self._address} cannot take the work. The scheduler and every worker need "
                f"zonoscope {_version()}: {error}"
            ) from None
        finally:
            with self._lock:
                self._calls.discard(future)
        return reply

    def dismiss(self) -> None:
        """Cancel this worker's calls, which Dask would otherwise keep until it returns."""
        with self._lock, suppress(OSError):
            self.lost = self.dismissed = True
            self._client.cancel([*self._calls, *self._supplies.values()])

    def _place(self, supplies: Sequence[Supply]) -> list[Any]:
        for key in evict(self._held, supplies):
            del self._supplies[key]
        for supply in supplies:
            if supply.key not in self._supplies:
                self._supplies[supply.key] = self._submit(Supply, supply.pickled)
        return [self._supplies[supply.key] for supply in supplies]

    def _submit(self, function: Callable[..., object], *arguments: object) -> Any:
        return self._client.submit(function, *arguments, workers=[self._address], pure=False)


@cache
def _version() -> str:
    return metadata.version("zonoscope")


def _serve(version: str, request: bytes, *supplies: Supply) -> bytes:
    """`serve` in a Dask worker. Dask cannot stop a thread, so `check_cancelled` reads the task's state."""
    if version != _version():
        raise WorkersFailed(f"it has zonoscope {_version()}")
    worker = _dask.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def check_cancelled() -> None:
        if task.state == "cancelled":
            raise Abandoned

    return serve(request, supplies, check_cancelled)
