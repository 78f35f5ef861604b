"""A run as a person asks for it: with defaults for what they leave open, a time limit, and a file."""

import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import TypeVar

from ..cancellation import never_cancel
from ..errors import InputError, Interrupted
from ..graph.network import Network
from ..workers import Pool
from .description import Description, describe_scene
from .guard import guarded
from .measure import Gauge
from .peaks import find_peaks
from .plan import MAX_TILES, UNDECIDED_GAP, Plan
from .regions import with_regions
from .result_file import ResultFile
from .run import difference, run_tiles
from .scene import Scene
from .spot_check import check_sizes
from .tiling import Tiling

T = TypeVar("T")

FIRST_SECONDS = 20.0
"""The time for a map of which nothing is asked."""
_SHARE_OF_ERROR, _LEAST_GAP, _TRIES = 0.05, 1e-4, 2000


@dataclass(frozen=True)
class Request:
    """The fields of a `Plan`, and a limit in seconds. Each is None if it is not given."""

    cell: tuple[float, ...] | None = None
    gap: float | None = None
    correlated: bool | None = None
    seed: int | None = None
    max_tiles: int | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        self.plan()
        if self.fixed_grid and self.max_tiles is not None:
            raise InputError("a cell alone asks for a fixed grid, so a limit on tiles needs --gap too")
        if self.timeout is not None and not self.timeout > 0:
            raise InputError(f"the time limit is {self.timeout:g}: expected a number of seconds above 0")

    @property
    def fixed_grid(self) -> bool:
        return self.cell is not None and self.gap is None

    def plan(self, earlier: Plan | None = None) -> Plan:
        """What is not given is as in the `earlier` run, but for its limit on tiles."""
        earlier = earlier or Plan()
        return Plan(
            _given(self.cell, earlier.cell),
            None if self.fixed_grid else _given(self.gap, earlier.gap),
            _given(self.correlated, earlier.correlated),
            _given(self.seed, earlier.seed),
            _given(self.max_tiles, MAX_TILES),
        )


class Job:
    """Raises InputError, before any work, if the request does not suit the scene or the file."""

    def __init__(
        self, scene: Scene, network: Network, request: Request, file: ResultFile, overwrite: bool = False
    ) -> None:
        self._scene, self._network, self._request, self._file = scene, network, request, file
        self.latest = saved = None if overwrite else file.saved()
        """The run as far as it has got."""
        description, plan = describe_scene(scene), request.plan()
        if saved and saved.scene.matches(description):
            plan = request.plan(saved.plan)
        elif not saved and plan.cell is None and plan.gap is None and scene.certified:
            plan = replace(plan, gap=first_gap(scene, description, network))
        self._plan = plan.settled(scene)
        if saved and (other := difference(saved, description, network, self._plan)):
            raise file.refusal(other)

    def run(
        self,
        follow: Callable[[Tiling], object],
        network_name: str = "",
        reference: str = "",
        pool: Pool | None = None,
        remake: Callable[[], Scene] | None = None,
    ) -> Tiling:
        """The result, with its regions, saved. It is not `complete` if the time ran out."""
        request, deadline = self._request, math.inf
        unasked = (request.cell, request.gap, request.max_tiles) == (None, None, None)
        seconds = _given(request.timeout, FIRST_SECONDS if unasked else math.inf)

        def check_cancelled() -> None:
            """Unasked, it waits for the first grid, without which there is no global bound."""
            refining = (now := self.latest) and now.plan.gap and now.done == now.tiles
            if time.monotonic() > deadline and (refining or request.timeout is not None):
                raise Interrupted

        scene, network, plan = self._scene, self._network, self._plan
        snapshots = run_tiles(
            scene, network, plan, self.latest, check_cancelled, reference=reference, pool=pool, remake=remake
        )
        with closing(snapshots):
            try:
                for snapshot in snapshots:
                    deadline = min(deadline, time.monotonic() + seconds)
                    self.latest = latest = snapshot.named(network_name)
                    follow(latest)
                    if not latest.complete:
                        self._file.keep(latest)
            except Interrupted:
                aim = f"The gap {plan.gap:g} was not reached" if plan.gap else "The grid was not finished"
                latest = replace(latest, reason=f"{aim} in {seconds:g} s.")
        self.latest = with_regions(latest, scene)
        self._file.save(self.latest)
        return self.latest

    def save(self) -> None:
        """For a run that something has cut short."""
        if self.latest:
            self._file.save(self.latest)


def first_gap(scene: Scene, description: Description, network: Network) -> float:
    """About a twentieth of the worst error that a short search finds, in the output where that is least."""
    if scene.classes:
        return UNDECIDED_GAP
    scene = guarded(scene, rounded=False)
    check_sizes(scene, network)
    gauge = Gauge(scene, description, network, correlated=False)
    errors = gauge.errors(find_peaks(gauge, scene.variables, _TRIES, 0, never_cancel)).max(axis=0)
    return max(float(f"{_SHARE_OF_ERROR * errors.min():.1g}"), _LEAST_GAP)


def _given(value: T | None, otherwise: T) -> T:
    return otherwise if value is None else value
