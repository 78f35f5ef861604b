"""Batches measured by other processes of this machine. The results are those of one process, in order."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from ctypes import c_bool
from functools import cache
from typing import TYPE_CHECKING

from ..checkpoint import Checkpoint
from ..errors import InputError, Interrupted

if TYPE_CHECKING:  # A new process must get as far as `_start` before it spends seconds on importing torch.
    from .measure import Batch, Gauge
    from .tiles import Tiles

__all__ = ["Workers"]

_QUEUED_EACH = 4
_POLL_SECONDS = 0.1
_orders: list[tuple[bytes, c_bool]] = []
"""In a worker: the pickled arguments of its gauge, and the sign that its work is no longer wanted."""


class Workers:
    """`jobs` fresh processes, each with a `Gauge(*arguments)` of its own. Close it after use."""

    def __init__(self, jobs: int, *arguments: object) -> None:
        try:
            parcel = pickle.dumps(arguments)
        except Exception as error:  # Pickling runs the scene's own code.
            raise InputError(
                f"the scene cannot be sent to other processes, so use one job: {error}"
            ) from None
        self._queued = _QUEUED_EACH * jobs
        context = multiprocessing.get_context("spawn")
        self._closed = context.RawValue(c_bool, False)  # It has no lock that a killed worker could keep.
        self._pool = ProcessPoolExecutor(jobs, context, _start, (parcel, self._closed))

    def map(self, batches: "Iterable[Batch]", checkpoint: Checkpoint) -> "Iterator[Tiles]":
        waiting: deque[Future[Tiles]] = deque()
        try:
            for batch in batches:
                waiting.append(self._pool.submit(_measure, batch))
                if len(waiting) >= self._queued:
                    yield _result(waiting.popleft(), checkpoint)
            while waiting:
                yield _result(waiting.popleft(), checkpoint)
        except BrokenProcessPool:
            raise InputError(
                "a worker process was killed, perhaps for want of memory: try fewer jobs"
            ) from None

    def close(self) -> None:
        self._closed.value = True
        self._pool.shutdown(cancel_futures=True)


def _result(future: "Future[Tiles]", checkpoint: Checkpoint) -> "Tiles":
    while not wait([future], _POLL_SECONDS).done:
        checkpoint()
    return future.result()


def _start(parcel: bytes, closed: c_bool) -> None:
    """Leave Ctrl-C to the parent, end when it ends, and keep to one core."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _orders.append((parcel, closed))

    import threadpoolctl
    import torch

    threadpoolctl.threadpool_limits(1)
    torch.set_num_threads(1)


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@cache
def _gauge() -> "Gauge":
    from .measure import Gauge

    try:
        arguments = pickle.loads(_orders[0][0])
    except Exception as error:
        raise InputError(f"another process cannot load the scene, so use one job: {error}") from None
    return Gauge(*arguments)


def _checkpoint() -> None:
    if _orders[0][1].value:
        raise Interrupted


def _measure(batch: "Batch") -> "Tiles":
    _checkpoint()
    return _gauge()(batch, _checkpoint)
