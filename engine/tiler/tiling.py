"""A Tiler result, or a snapshot of a run on its way to one."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..graph.network import Network
from .description import Description
from .plan import Plan
from .scene import Array
from .tiles import Status, Tiles

__all__ = ["Tiling"]


@dataclass(frozen=True, eq=False)
class Tiling:
    """Tiles that cover the state space. It never changes, so any thread may read it.

    The arrays are those of `Tiles`, and read-only. Each is gathered when it is first asked for.
    """

    scene: Description
    plan: Plan
    """Settled: it has a width for each variable, and says which enclosure is used."""
    network: Network
    grid: tuple[int, ...] | None
    """For a fixed grid, the number of cells on each axis. The tiles are then in row-major order."""
    tiles: int
    done: int
    """How many of the tiles have been computed."""
    bounded: int
    """How many tiles have been computed in all, those that were split since included."""
    highest: Array
    """[K]: the greatest bound of the tiles that are done, or NaN."""
    lower: Array
    """[K]: the greatest error really seen, or NaN."""
    seconds: float
    column: Callable[[str], NDArray[Any]] = field(repr=False)
    """One array of `Tiles`, by its name."""
    complete: bool = False
    converged: bool = False
    """Whether the run did all that its plan asked. A refinement may have to end without."""
    reason: str = ""
    """A sentence on why the run ended."""
    network_name: str = ""
    """The name of the network's file, if that is known. It is only ever shown."""

    def named(self, network_name: str) -> "Tiling":
        return replace(self, network_name=network_name)

    @property
    def upper(self) -> Array | None:
        """The certified global bounds [K]: infinite until every tile is done, and None if not certified."""
        if not self.scene.certified:
            return None
        return self.highest if self.done == self.tiles else np.full(len(self.highest), np.inf)

    @property
    def progress(self) -> float:
        """From 0 to 1: the share of a grid that is done, or a refinement's gap over the gap left."""
        if self.complete:
            return 1.0
        if self.plan.gap is None or self.done < self.tiles:
            return self.done / self.tiles if self.plan.gap is None else 0.0
        left = self.shares[Status.UNDECIDED] if self.scene.classes else (self.highest - self.lower).max()
        return float(self.plan.gap / max(self.plan.gap, left))

    @cached_property
    def volume(self) -> Array:
        """Each tile's share of the state space."""
        return self.scene.volumes(self.low, self.high)

    @cached_property
    def shares(self) -> dict[Status, float]:
        """The share of the state space that has each status."""
        sums = np.bincount(self.status, self.volume, len(Status))
        return dict(zip(Status, (sums / sums.sum()).tolist(), strict=True))

    def row(self, tile: int) -> Tiles:
        """One tile's part of each array."""
        return Tiles._make(self.column(name)[tile] for name in Tiles._fields)

    @property
    def low(self) -> Array:
        return self.column("low")

    @property
    def high(self) -> Array:
        return self.column("high")

    @property
    def bound(self) -> Array:
        return self.column("bound")

    @property
    def sampled(self) -> Array:
        return self.column("sampled")

    @property
    def witness(self) -> Array:
        return self.column("witness")

    @property
    def output_low(self) -> Array:
        return self.column("output_low")

    @property
    def output_high(self) -> Array:
        return self.column("output_high")

    @property
    def truth_low(self) -> Array:
        return self.column("truth_low")

    @property
    def truth_high(self) -> Array:
        return self.column("truth_high")

    @property
    def status(self) -> NDArray[np.int8]:
        return self.column("status")
