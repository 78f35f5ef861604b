"""The part of a state space that the maps show, and the tiles as seen through it."""

from dataclasses import dataclass

import numpy as np

from ...engine.diagnosis.projection.regions import Frame
from ...engine.domains.forms import Array
from ...engine.tiler.description import Description
from ...engine.tiler.raster import rasterise
from ...engine.tiler.scene import Quantity, Variable
from ...engine.tiler.tiles import Status
from ...engine.tiler.tiling import Tiling


@dataclass(frozen=True)
class Window:
    """Two variables over a frame of `size` pixels. The others are `fixed`, or else maximised over."""

    axes: tuple[int, int]
    frame: Frame
    size: tuple[int, int] = (300, 300)
    fixed: tuple[tuple[int, float], ...] = ()

    @staticmethod
    def whole(scene: Description, axes: tuple[int, int] | None = None) -> "Window":
        """All of two variables: by default, the first two that are continuous."""
        order = sorted(range(len(scene.variables)), key=lambda axis: scene.variables[axis].discrete)
        x, y = axes or (order[0], order[min(1, len(order) - 1)])
        return Window((x, y), Frame(*extent(scene.variables[x]), *extent(scene.variables[y])))

    def raster(self, tiling: Tiling, values: np.ndarray) -> tuple[Array, np.ndarray]:
        """The greatest value under each pixel and its tile, bottom row first."""
        return rasterise(tiling, values, self.axes, self.frame, *self.size, dict(self.fixed))

    def outline(self, scene: Description, low: Array, high: Array) -> Array:
        """The four corners of one tile."""
        (left, right), (bottom, top) = (extent(scene.variables[a], low[a], high[a]) for a in self.axes)
        if self.axes[0] == self.axes[1]:
            bottom, top = self.frame[2:]
        return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])

    def cuts(self, low: Array, high: Array) -> bool:
        """Whether a tile lies in the slice that is shown."""
        return all(low[axis] <= value <= high[axis] for axis, value in self.fixed)


def extent(variable: Variable, low: float | None = None, high: float | None = None) -> tuple[float, float]:
    """Where a range of a variable lies on an axis. Each discrete value has a band of width 1."""
    pad = 0.5 * variable.discrete
    return (variable.low if low is None else low) - pad, (variable.high if high is None else high) + pad


def with_unit(named: Variable | Quantity) -> str:
    return f"{named.name} ({named.unit})" if named.unit else named.name


def error_name(scene: Description, output: int) -> str:
    name = with_unit(scene.errors[output])
    return name if scene.classes else f"error of {name}"


def worst_tile(tiling: Tiling, output: int, window: Window, seen: bool = False) -> int | None:
    """In the window's slice, the tile with the greatest bound, or with the greatest sampled error if `seen`.

    A classifier's failure is always worse than any tile that is only undecided.
    """
    shown = tiling.status != Status.PENDING
    for axis, value in window.fixed:
        shown &= (tiling.low[:, axis] <= value) & (value <= tiling.high[:, axis])
    seen = seen or not tiling.scene.certified or bool((tiling.status[shown] == Status.FAILED).any())
    values = np.where(shown, (tiling.sampled if seen else tiling.bound)[:, output], np.nan)
    return None if np.isnan(values).all() else int(np.nanargmax(values))
