"""Jobs: the work that a scene still lacks. Asking for a result gives it from the cache, or notes a job."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TypeVar

from ...engine.graph.network import Network
from ...engine.proofs.bound_cache import BoundCache
from ...engine.store import Missing, ReadOnlyStore
from ...views.debug.scene import Scene

T = TypeVar("T")

_FEW_NEURONS = 64


class Urgency(IntEnum):
    PICTURE = 0
    DIAGNOSIS = 1
    """Step needs these too, so it lets one finish."""
    EXTRA = 2


@dataclass(frozen=True)
class Job:
    key: Hashable
    urgency: Urgency
    label: str
    run: Callable[[BoundCache], object]


class Fetcher:
    """It computes nothing, so the server's own thread may use it."""

    def __init__(self, scene: Scene, cache: BoundCache) -> None:
        self._scene, self.jobs = scene, list[Job]()
        self.recall = recalling(cache)

    def __call__(
        self, key: tuple[Hashable, ...], urgency: Urgency, label: str, run: Callable[[BoundCache], T]
    ) -> T | None:
        """The result of work that the `BoundCache` keeps by itself."""
        try:
            return run(self.recall)
        except Missing:
            self.jobs.append(Job((self._scene.sub, *key), urgency, label, run))
            return None

    def postpone(self, key: tuple[Hashable, ...]) -> None:
        """Put a job behind those of its urgency that have been noted since."""
        self.jobs.sort(key=lambda job: job.key == (self._scene.sub, *key))

    def drawn(self, key: tuple[Hashable, ...], run: Callable[[BoundCache], T]) -> T | None:
        """The result of work for a picture, which is cached here."""
        key = self._scene.sub, self._scene.condition, *key
        boxed = self(key, Urgency.PICTURE, "Drawing", lambda a: a.store.remember(key, lambda: (run(a),)))
        return boxed[0] if boxed else None


def recalling(cache: BoundCache) -> BoundCache:
    """The same cache, but it raises `Missing` where it would have to compute."""
    return replace(cache, store=ReadOnlyStore(cache.store))


def tiny(network: Network) -> bool:
    """Whether even the dearer jobs are instant, so that they can be done unasked."""
    return sum(map(network.size, network.activations)) <= _FEW_NEURONS
