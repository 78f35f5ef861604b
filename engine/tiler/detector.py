"""The legal-input check: an input is legal if the box of some tile holds it.

Every observation of a state of the tiles is legal, with its noise. A legal input need not be an observation,
but box bounds hold for it all the same.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from ..domains.forms import Indices
from ..errors import InputError
from ..graph.network import Network
from ..threads import one_thread
from .scene import Array, Scene, single
from .spot_check import check_sizes
from .tile_tree import TileTree

_VALUES = 2**18
"""About how many input values are enclosed at once."""
_SLACK = 1e-6
"""The relative room left for rounding in a prediction and in a stored bound."""
_LEVELS = 255


@dataclass(frozen=True, eq=False)
class Detection:
    """The answer for one input. Tiles are numbered as they were given to the detector.

    Attributes:
        matches: Every tile whose box holds the input.
        searched: The tiles that the search covered: those that the prediction allows, or else all.
        prediction: The network's outputs.
        local_bound: The largest bounds of the matches, any of which may hold the true state. None without
            box bounds, for an illegal input, and for one that only lies within 8-bit rounding of a box.
    """

    matches: Indices
    searched: Indices
    prediction: Array
    local_bound: Array | None

    @property
    def legal(self) -> bool:
        return bool(len(self.matches))

    @property
    def tile(self) -> int | None:
        """The first match."""
        return int(self.matches[0]) if self.legal else None


class Detector:
    """Checks inputs against the tiles with the corners `low` and `high` [T, d]. It stores no box.

    `bounds` must be None unless they were proved over the tiles' boxes. They are error bounds [T, outputs].
    For classification they are [T] or [T, 1], and bound the lead of any rival over the true class, so that a
    verified tile has a negative one. NaN stands for no bound.

    With `prune`, a group of tiles is skipped if the box of its hull does not hold the input. That never
    loses an observation. It loses no other input either if a tile's box lies in the box of any larger
    tile, as it does for the shipped scenes and for interval arithmetic.
    """

    @one_thread()
    def __init__(
        self,
        scene: Scene,
        network: Network,
        low: Array,
        high: Array,
        bounds: Array | None = None,
        *,
        prune: bool = True,
    ) -> None:
        if not scene.certified:
            raise InputError(f"the scene {scene.name} can only observe, but the detector needs its boxes")
        check_sizes(scene, network)
        low, high = np.asarray(low, np.float64), np.asarray(high, np.float64)
        if not (len(low) and low.shape == high.shape == (len(low), len(scene.variables))):
            raise InputError(
                f"the tiles' corners have the shapes {low.shape} and {high.shape}: "
                f"expected (T, {len(scene.variables)}) for both, with at least one tile"
            )
        self._scene, self._network, self._prune = scene, network, prune
        self._bounds = None if bounds is None else _checked_bounds(scene, bounds, len(low))
        if self._bounds is not None:
            least, most = _prediction_ranges(scene, low, high, self._bounds)
            low, high = np.hstack([low, least]), np.hstack([high, most])
        self._low, self._high = low[:, : len(scene.variables)], high[:, : len(scene.variables)]
        self._tree = TileTree(scene.variables, low, high)
        self._everything = np.arange(len(low))
        self._batch = max(1, _VALUES // scene.inputs)
        sample = np.unique(np.linspace(0, len(low) - 1, self._batch).astype(np.intp))
        self._eight_bit = all(map(_is_eight_bit, scene.enclose(self._low[sample], self._high[sample])))

    @one_thread()
    def check(self, observation: ArrayLike, guided: bool = True) -> Detection:
        """Find the tiles whose boxes hold an observation, flat or in the scene's shape.

        A uint8 array is divided by 255. If it has only the 256 levels of an image file and the scene's boxes
        have finer ones, it is taken to have been rounded, and may lie half a level outside a box. The search
        is then never `guided`, which means kept to the tiles whose bounds allow the network's prediction.
        """
        inputs = self._inputs(observation)
        with torch.no_grad():
            prediction = self._network(torch.from_numpy(inputs)[None])[0].numpy()
        leeway = 0.5 / _LEVELS + _SLACK if not self._eight_bit and _is_eight_bit(inputs) else 0.0
        guided = guided and self._bounds is not None and not leeway and bool(np.isfinite(prediction).all())
        variables = len(self._scene.variables)

        def allowed(low: Array, high: Array) -> NDArray[np.bool_]:
            return self._allowed(prediction, low[:, variables:], high[:, variables:])

        def holding(low: Array, high: Array) -> NDArray[np.bool_]:
            kept = allowed(low, high) if guided else np.ones(len(low), np.bool_)
            kept[kept] = self._holding(inputs, leeway, low[kept, :variables], high[kept, :variables])
            return kept

        searched = self._tree.search(allowed) if guided else self._everything
        matches = self._tree.search(holding) if self._prune else self._matching(searched, inputs, leeway)
        local_bound = None
        if self._bounds is not None and len(self._matching(matches, inputs, 0.0) if leeway else matches):
            local_bound = self._bounds[matches].max(axis=0)
        return Detection(matches, searched, prediction, local_bound)

    def _inputs(self, observation: ArrayLike) -> Array:
        given, shape = np.asarray(observation), self._scene.shape
        sizes = [size for size in given.shape if size != 1]
        if given.size != self._scene.inputs or (len(sizes) > 1 and sizes != [n for n in shape if n > 1]):
            raise InputError(
                f"the observation has the shape {list(given.shape)}: "
                f"expected {list(shape)}, or {self._scene.inputs} values in a row"
            )
        if given.dtype.kind not in "fiub" or not (np.abs(given) <= np.finfo(np.float32).max).all():
            raise InputError("the observation holds something other than finite numbers")
        return single(given.ravel() / _LEVELS if given.dtype == np.uint8 else given.ravel())

    def _allowed(self, prediction: Array, least: Array, most: Array) -> NDArray[np.bool_]:
        """Whether each of the ranges [tiles, outputs] holds the prediction."""
        slack = _SLACK * (1 + np.abs(prediction))
        if self._scene.classes:
            leaders = np.flatnonzero(prediction + slack >= prediction.max())
            return np.asarray(((least <= leaders) & (leaders <= most)).any(axis=1))
        return np.asarray(((least <= prediction + slack) & (prediction - slack <= most)).all(axis=1))

    def _matching(self, tiles: Indices, inputs: Array, leeway: float) -> Indices:
        return tiles[self._holding(inputs, leeway, self._low[tiles], self._high[tiles])]

    def _holding(self, inputs: Array, leeway: float, low: Array, high: Array) -> NDArray[np.bool_]:
        """Whether the box of each tile comes within `leeway` of the inputs."""
        found = np.empty(len(low), np.bool_)
        for start in range(0, len(low), self._batch):
            part = slice(start, start + self._batch)
            lower, upper = self._scene.enclose(low[part], high[part])
            found[part] = ((lower <= inputs + leeway) & (inputs - leeway <= upper)).all(axis=1)
        return found


def _is_eight_bit(values: Array) -> bool:
    return bool((single(np.rint(values.clip(0, 1) * _LEVELS) / _LEVELS) == single(values)).all())


def _checked_bounds(scene: Scene, bounds: Array, tiles: int) -> Array:
    bounds, columns = np.asarray(bounds, np.float64), len(scene.outputs) or 1
    if bounds.shape not in ((tiles, columns), (tiles * columns,) if columns == 1 else None):
        raise InputError(f"the bounds have the shape {bounds.shape}: expected {(tiles, columns)}")
    return np.where(np.isnan(bounds), np.inf, bounds).reshape(tiles, columns)


def _prediction_ranges(scene: Scene, low: Array, high: Array, bounds: Array) -> tuple[Array, Array]:
    """For each tile, a range that holds the prediction for any input of its box.

    With the truth in [l, u] and the bound b, that is [u - b, l + b]. A verified tile predicts its own class.
    """
    least, most = scene.truth_range(low, high)
    if scene.classes:
        return np.where(bounds < 0, least, -np.inf), np.where(bounds < 0, most, np.inf)
    return most - bounds * (1 + _SLACK), least + bounds * (1 + _SLACK)
