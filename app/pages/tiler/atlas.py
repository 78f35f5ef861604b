"""The maps of the scenes on offer, computed once for a whole class.

A map is a function of its scene, network and plan, and a snapshot of it never changes. So sessions can hold
the same one, and still share nothing that any of them can alter. Maps of uploaded networks never come here.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cachetools import LRUCache

from ....engine.cancellation import CancelCheck
from ....engine.graph.network import Network
from ....engine.tiler.forecast import Forecast, forecast
from ....engine.tiler.plan import Plan
from ....engine.tiler.run import run_tiles
from ....engine.tiler.scene import Scene
from ....engine.tiler.tiling import Tiling
from ....sample_models.scenes import shipped_network
from ...quotas.turns import rest

_MOST_MAPS = 24
_SECONDS_BETWEEN_LOOKS = 0.5

T = TypeVar("T")


@dataclass
class _Shared(Generic[T]):
    """What one session at a time computes, and the others watch."""

    latest: T | None = None
    computing: threading.Lock = field(default_factory=threading.Lock)

    def watch(self, check_cancelled: CancelCheck) -> Iterator[T]:
        """Each new result of whoever computes. A caller that reads to the end holds `computing`."""
        seen = None
        while not self.computing.acquire(blocking=False):
            if (latest := self.latest) and latest is not seen:
                yield (seen := latest)
            rest(_SECONDS_BETWEEN_LOOKS)
            check_cancelled()


class Atlas:
    def __init__(self, own: Network | None) -> None:
        """`own` is the network that the teacher has named, if any."""
        self._own, self._lock = own, threading.Lock()
        self._shipped: dict[int, Network | None] = {}
        """By the scene's identity, as a user's class need not be hashable. Each outlasts the class."""
        self._maps: LRUCache[tuple[int, Network, Plan], _Shared[Tiling]] = LRUCache(_MOST_MAPS)
        self._costs: LRUCache[tuple[int, Network, Plan, Plan], _Shared[Forecast]] = LRUCache(_MOST_MAPS)

    def shipped_network(self, scene: Scene) -> Network | None:
        if id(scene) not in self._shipped:
            self._shipped.setdefault(id(scene), shipped_network(scene))
        return self._shipped[id(scene)]

    def forecast(self, scene: Scene, earlier: Tiling, plan: Plan, check_cancelled: CancelCheck) -> Forecast:
        """As the engine's. One session works it out, and the others wait for that."""
        cost = _Shared[Forecast]()
        if self._shares(scene, earlier.network):
            with self._lock:
                cost = self._costs.setdefault((id(scene), earlier.network, earlier.plan, plan), cost)
        if found := next(cost.watch(check_cancelled), None):
            return found
        try:
            cost.latest = cost.latest or forecast(scene, earlier, plan, check_cancelled)
            return cost.latest
        finally:
            cost.computing.release()

    def _shares(self, scene: Scene, network: Network) -> bool:
        return network is self._own or network is self._shipped.get(id(scene))

    def run_tiles(
        self, scene: Scene, network: Network, plan: Plan, resume: Tiling | None, check_cancelled: CancelCheck
    ) -> Iterator[Tiling]:
        """As the engine's. One session computes and the others watch. If it stops, one of them goes on."""
        key, shared = (id(scene), network, plan.settled(scene)), None
        with self._lock:
            # What a session would resume may come from a file, so that is never a start for others.
            if self._shares(scene, network):
                shared = self._maps.get(key) if resume else self._maps.setdefault(key, _Shared())
        if shared is None:
            yield from run_tiles(scene, network, plan, resume, check_cancelled)
            return
        for latest in shared.watch(check_cancelled):
            yield latest
            if latest.complete:
                return
        try:
            if shared.latest and shared.latest.complete:
                yield shared.latest
                return
            for latest in run_tiles(scene, network, plan, shared.latest, check_cancelled):
                shared.latest = latest
                yield latest
        finally:
            shared.computing.release()
