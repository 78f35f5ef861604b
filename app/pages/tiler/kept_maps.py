"""The maps that a tab has made, so that showing another discards none. They are also kept for recovery."""

import hashlib
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from cachetools import LRUCache

from ....engine.errors import InputError
from ....engine.tiler.header import scene_json
from ....engine.tiler.plan import Plan
from ....engine.tiler.tiling import Tiling
from ....engine.traces import network_digest
from ....views.tiler.network import map_name
from ....views.tiler.sweep import plan_words
from ...quotas.turns import current_limits
from ...session.recovery import Kept, Kind, Recovery

MOST_TILES_HELD = 2_000_000
"""Beyond this, the maps that were shown longest ago are only on the disk."""
SECONDS_BETWEEN_SAVES = 30.0
_WORK_A_SAVE = 30
"""A run works at least this many times as long as its last save took, before it is saved again."""


def map_work(like: Tiling, plan: Plan, recorded: bool) -> str:
    """The name for recovery of the map with that plan, and with the scene and the network of `like`."""
    scene = scene_json(replace(like.scene, reference=""))
    facts = scene, network_digest(like.network) or id(like.network), plan, recorded
    return hashlib.sha256(ascii(facts).encode("ascii")).hexdigest()[:32]


class KeptMaps:
    def __init__(self, recovery: Recovery, complain: Callable[[str], None]) -> None:
        self._recovery, self._complain = recovery, complain
        limits = current_limits()
        most = 2 * limits.tiles if limits else MOST_TILES_HELD
        self._held = LRUCache[str, Tiling](most, getsizeof=lambda tiling: tiling.tiles)
        self._lock = threading.Lock()
        self._saving_seconds, self._warned = 0.0, False

    @property
    def interval(self) -> float:
        """The seconds after which a run under way is saved again."""
        return max(SECONDS_BETWEEN_SAVES, _WORK_A_SAVE * self._saving_seconds)

    def hold(self, tiling: Tiling, recorded: bool) -> None:
        work = map_work(tiling, tiling.plan, recorded)
        with self._lock, suppress(ValueError):  # It may be larger than the whole cache.
            self._held.pop(work, None)
            self._held[work] = tiling

    def keep(self, tiling: Tiling, recorded: bool) -> None:
        """Write it to the disk. A failure is reported once, and the work goes on."""
        if not tiling.done or tiling.network.original is None:
            return
        started, plan = time.monotonic(), tiling.plan
        name = f"{map_name(tiling)}, {'' if plan.gap else 'cell '}{plan_words(tiling.scene, plan)}"
        name += ", correlated" * bool(plan.correlated and not plan.gap)
        try:
            self._recovery.write_map(map_work(tiling, plan, recorded), name, tiling, recorded)
        except InputError as error:
            if not self._warned:
                self._complain(f"Your map cannot be kept for recovery, so use Save. {error}")
            self._warned = True
        self._saving_seconds = time.monotonic() - started

    def find(self, like: Tiling, plan: Plan, recorded: bool) -> Tiling | None:
        """The map with that plan, and with the scene and the network of `like`, if it is still there."""
        work = map_work(like, plan, recorded)
        with self._lock:
            held = self._held.get(work)
        if held is None and (kept := self._recovery.find(work)):
            with suppress(InputError):
                return replace(self.read(kept), network=like.network)
        return held

    def kept(self) -> list[Kept]:
        return [kept for kept in self._recovery.kept() if kept.kind is Kind.MAP]

    def read(self, kept: Kept) -> Tiling:
        return self._recovery.read_map(kept)
