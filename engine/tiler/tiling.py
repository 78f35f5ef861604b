"""A Tiler result, or a snapshot of a run on its way to one."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..domains.forms import Indices
from ..graph.network import Network
from .description import Description
from .plan import Plan
from .region import Region
from .scene import Array
from .tiles import Status, Tiles

T = TypeVar("T", bound=np.generic)


class _Column(Generic[T]):
    """The attribute of a `Tiling` that gives the array of `Tiles` with the same name."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, tiling: "Tiling | None", _: type) -> NDArray[T]:
        return tiling.column(self._name) if tiling else self  # type: ignore[return-value]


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
    """How many tiles have been computed in all, including those that were later split."""
    highest: Array
    """[K]: the greatest bound of the tiles that are done, or NaN."""
    lower: Array
    """[K]: the greatest error really seen, or NaN."""
    seconds: float
    column: Callable[[str], NDArray[Any]] = field(repr=False)
    """One array of `Tiles`, by its name."""
    complete: bool = False
    converged: bool = False
    """Whether the run finished its grid or reached its gap."""
    reason: str = ""
    """A sentence on why the run ended."""
    network_name: str = ""
    """The name of the network's file, if that is known. It is only ever shown."""
    regions: tuple[Region, ...] = ()
    """The worst, with the causes of their slack, if those have been worked out."""

    low, high = _Column[np.float64](), _Column[np.float64]()
    bound, sampled, witness = _Column[np.float64](), _Column[np.float64](), _Column[np.float64]()
    output_low, output_high = _Column[np.float64](), _Column[np.float64]()
    truth_low, truth_high = _Column[np.float64](), _Column[np.float64]()
    blame, status = _Column[np.float64](), _Column[np.int8]()

    def named(self, network_name: str) -> "Tiling":
        return replace(self, network_name=network_name)

    @property
    def upper(self) -> Array | None:
        """The certified global bounds [K]: infinite until every tile is done, and None if not certified."""
        if not self.scene.certified:
            return None
        return self.highest if self.done == self.tiles else np.full(len(self.highest), np.inf)

    @property
    def limited(self) -> bool:
        """Whether a refinement has ended at its own limit on tiles."""
        return (
            self.complete
            and not self.converged
            and self.plan.max_tiles - self.tiles < 2 ** len(self.scene.variables)
        )

    @property
    def progress(self) -> float:
        """From 0 to 1: the share of a grid that is done, or the target gap over the present one."""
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

    def row(self, tile: int | Indices) -> Tiles:
        """One tile's part of each array, or a copy of several tiles'."""
        return Tiles._make(self.column(name)[tile] for name in Tiles._fields)
