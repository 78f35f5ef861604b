"""Measures batches of tiles on a pool. The results, and their order, are those of one process."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from math import ceil

from ..cancellation import CancelCheck
from ..errors import InputError
from ..graph.network import Network
from ..workers import KILLED, Pool, Supply, Task
from .description import Description
from .guard import guarded
from .measure import Batch, Gauge
from .scene import Scene
from .tiles import Tiles
from .tiling import Tiling

_SECONDS_A_TASK = 0.5
"""A batch takes about as long as Dask needs to pass a task on, so a task is this much work."""
_QUEUED_EACH = 2
"""A worker has its next task at hand when it finishes one."""


class Workers:
    """Gives each worker of a pool the `Gauge` of `tiling`'s run. `scene` may be a function that makes it."""

    def __init__(self, pool: Pool, scene: Scene | Callable[[], Scene], tiling: Tiling) -> None:
        self._pool = pool
        self._batches_a_task = 1
        try:
            self._gauge = Supply.of(_gauge, scene, tiling.scene, tiling.network, tiling.plan.correlated)
        except Exception as error:  # Pickling runs the scene's own code.
            raise InputError(
                f"the scene cannot be sent to other processes, so use one job: {error}"
            ) from None

    def map(self, batches: Iterable[Batch], count: int, check_cancelled: CancelCheck) -> Iterator[Tiles]:
        """The measured tiles of each of the `count` batches, in order."""
        early: dict[int, list[Tiles]] = {}
        tasks, due = self._tasks(iter(batches), count), 0
        for number, result in self._pool.run(tasks, check_cancelled, _QUEUED_EACH):
            if result is KILLED:
                raise KILLED
            early[number], seconds_a_batch = result
            self._batches_a_task = 1 + int(_SECONDS_A_TASK / max(seconds_a_batch, 1e-3))
            while due in early:
                yield from early.pop(due)
                due += 1

    def _tasks(self, batches: Iterator[Batch], left: int) -> Iterator[Task]:
        """Towards the end tasks are smaller, so that the workers finish together."""
        while left > 0:
            size = min(self._batches_a_task, ceil(left / (_QUEUED_EACH * max(self._pool.size, 1))))
            yield Task(_measure, (self._gauge,), list(islice(batches, size)))
            left -= size


def _gauge(
    scene: Scene | Callable[[], Scene], description: Description, network: Network, correlated: bool
) -> Gauge:
    made = scene if isinstance(scene, Scene) else guarded(scene(), rounded=False)
    return Gauge(made, description, network, correlated)


def _measure(gauge: Gauge, batches: list[Batch], check_cancelled: CancelCheck) -> tuple[list[Tiles], float]:
    started = time.perf_counter()
    measured = [gauge(batch, check_cancelled) for batch in batches]
    return measured, (time.perf_counter() - started) / len(batches)
