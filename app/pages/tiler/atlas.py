"""The maps of the scenes on offer, computed once for a whole class.

A map is a function of its scene, network and plan, and a snapshot of it never changes. So tabs can hold the
same one, and still share nothing that any of them can alter. Maps of uploaded networks never come here.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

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


@dataclass
class _Map:
    latest: Tiling | None = None
    computing: threading.Lock = field(default_factory=threading.Lock)


@dataclass
class _Cost:
    found: Forecast | None = None
    computing: threading.Lock = field(default_factory=threading.Lock)


class Atlas:
    def __init__(self, own: Network | None) -> None:
        """`own` is the network that the teacher has named, if any."""
        self._own, self._lock = own, threading.Lock()
        self._shipped: dict[int, Network | None] = {}
        """By the scene's identity, as a user's class need not be hashable. Each outlasts the class."""
        self._maps: LRUCache[tuple[int, Network, Plan], _Map] = LRUCache(_MOST_MAPS)
        self._costs: LRUCache[tuple[int, Network, Plan, Plan], _Cost] = LRUCache(_MOST_MAPS)

    def shipped_network(self, scene: Scene) -> Network | None:
        if id(scene) not in self._shipped:
            self._shipped.setdefault(id(scene), shipped_network(scene))
        return self._shipped[id(scene)]

    def forecast(self, scene: Scene, earlier: Tiling, plan: Plan, check_cancelled: CancelCheck) -> Forecast:
        """As the engine's. One tab works it out, and the others wait for that."""
        cost = _Cost()
        if self._shares(scene, earlier.network):
            with self._lock:
                cost = self._costs.setdefault((id(scene), earlier.network, earlier.plan, plan), cost)
        while not cost.computing.acquire(blocking=False):
            rest(_SECONDS_BETWEEN_LOOKS)
            check_cancelled()
        try:
            cost.found = cost.found or forecast(scene, earlier, plan, check_cancelled)
            return cost.found
        finally:
            cost.computing.release()

    def _shares(self, scene: Scene, network: Network) -> bool:
        return network is self._own or network is self._shipped.get(id(scene))

    def run_tiles(
        self, scene: Scene, network: Network, plan: Plan, resume: Tiling | None, check_cancelled: CancelCheck
    ) -> Iterator[Tiling]:
        """As the engine's. One tab computes and the others watch. If it stops, one of them goes on."""
        key, shared = (id(scene), network, plan.settled(scene)), None
        with self._lock:
            # What a tab would resume may come from a file, so that is never a start for others.
            if self._shares(scene, network):
                shared = self._maps.get(key) if resume else self._maps.setdefault(key, _Map())
        if shared is None:
            yield from run_tiles(scene, network, plan, resume, check_cancelled)
            return
        seen = None
        while not shared.computing.acquire(blocking=False):
            if (latest := shared.latest) and latest is not seen:
                yield (seen := latest)
                if latest.complete:
                    return
            rest(_SECONDS_BETWEEN_LOOKS)
            check_cancelled()
        try:
            if shared.latest and shared.latest.complete:
                yield shared.latest
                return
            for latest in run_tiles(scene, network, plan, shared.latest, check_cancelled):
                shared.latest = latest
                yield latest
        finally:
            shared.computing.release()
