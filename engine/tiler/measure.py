"""The bounds and the sampled errors of one batch of tiles."""

from typing import NamedTuple

import numpy as np
import torch

from ..cancellation import CancelCheck, never_cancel
from ..errors import InputError
from ..formats.onnx import class_scores
from ..graph.network import Network
from ..kernels.batched import BatchedDeepZ
from .description import Description, probe_states
from .scene import Array, Scene, relative_sides
from .tiles import Status, Tiles, leads

__all__ = ["ENCLOSURE", "Batch", "Gauge"]

ENCLOSURE = "the enclosure"
_NUMBERS_A_BATCH = 1 << 17
"""About how many inputs the tiles of one batch have together. More would not fit in the processor's cache."""
_SLOW_BATCH = 4
"""The batch of a network whose tiles are bounded one by one."""
_CONTRADICTION = 1e-4
"""By how much, of the outputs' magnitude, a sampled error must pass its bound to convict the enclosure."""


class Batch(NamedTuple):
    """Tiles to measure, at `samples` states each. `seed` alone decides those states."""

    low: Array
    high: Array
    samples: int
    seed: tuple[int, ...]
    peaks: Array | None = None
    """[states, d]: any that lies in a tile is sampled too."""


class Gauge:
    """Measures tiles of one guarded scene for one network. The same batch always gives the same numbers."""

    def __init__(self, scene: Scene, description: Description, network: Network, correlated: bool) -> None:
        self._scene, self._description, self._correlated = scene, description, correlated
        self._original = network.original
        if scene.classes:  # A final softmax cannot change the class, so the scores before it are bounded.
            network = class_scores(network)
        seen = scene.observe(probe_states(scene))
        self._domain = BatchedDeepZ(network, np.median(seen, axis=0))
        self._weights = _sensitivity(network, seen) if correlated else np.zeros(0)

    @property
    def batch_size(self) -> int:
        if self._scene.certified and not self._domain.compiled:
            return _SLOW_BATCH
        return int(np.clip(_NUMBERS_A_BATCH // self._scene.inputs, _SLOW_BATCH, 256))

    def __call__(self, batch: Batch, check_cancelled: CancelCheck = never_cancel) -> Tiles:
        """Raises InputError if a sampled error shows that the scene's enclosure is unsound."""
        tiles = Tiles.pending(self._description, batch.low, batch.high)
        scene, random = self._scene, np.random.default_rng(batch.seed)
        worst_corner = None
        if scene.certified:
            tiles.truth_low[:], tiles.truth_high[:] = scene.truth_range(batch.low, batch.high)
            worst_corner = (self._bound_leads if scene.classes else self._bound_errors)(
                tiles, check_cancelled
            )
        for sample in range(batch.samples):
            check_cancelled()
            shares = (
                worst_corner if sample == 0 and worst_corner is not None else random.random(batch.low.shape)
            )
            self._sample(tiles, np.clip(batch.low + shares * (batch.high - batch.low), batch.low, batch.high))
        if batch.peaks is not None:
            inside = (batch.low[:, None] <= batch.peaks) & (batch.peaks <= batch.high[:, None])
            for row, peak in np.argwhere(inside.all(axis=2)):
                self._sample(tiles.at(slice(row, row + 1)), batch.peaks[peak, None])
        if scene.certified:
            self._refuse_contradiction(tiles)
        tiles.status[:] = self._status(tiles)
        return tiles

    def _enclose(self, tiles: Tiles) -> tuple[Array, Array, Array | None, tuple[Array, Array, Array] | None]:
        """A box, the shared generators that are added to it, and the truth in the same symbols."""
        if not self._correlated:
            return *self._scene.enclose(tiles.low, tiles.high), None, None
        centre, shared, private, *truth = self._scene.correlate(tiles.low, tiles.high)
        tiles.blame[:] = self._blame(tiles, shared, private)
        return centre - private, centre + private, shared, (truth[0], truth[1], truth[2])

    def _blame(self, tiles: Tiles, shared: Array, private: Array) -> Array:
        """Curvature and unstable neurons both grow with how far a variable moves the inputs that matter.

        What no symbol accounts for, such as an edge that crosses a pixel, is blamed on the widest sides.
        """
        sides = relative_sides(self._scene.variables, tiles.low, tiles.high)
        unexplained = np.maximum(private - self._scene.noise, 0) @ self._weights
        blame = np.abs(shared) @ self._weights + unexplained[:, None] * _shares(sides)
        return _shares(blame)

    def causes(self, tile: Tiles, output: int) -> list[tuple[str, float]]:
        """What the enclosure and each layer of activations add to the bound of one tile, given as a batch."""
        lower, upper, shared, truth = self._enclose(tile)
        row = np.eye(tile.output_low.shape[1])[output]
        own = (tile.truth_high - tile.truth_low)[0, output] / 2 if truth is None else truth[2][0, output]
        if self._scene.classes:
            unit, label = np.eye(len(row)), int(tile.truth_low[0, 0])
            rival = np.where(unit[label], -np.inf, tile.output_high[0]).argmax()
            row, own = unit[rival] - unit[label], 0.0
        inputs, layers = self._domain.sources(lower[0], upper[0], None if shared is None else shared[0], row)
        return [(ENCLOSURE, float(inputs + own)), *layers]

    def errors(self, states: Array) -> Array:
        """[states, K]."""
        seen, truth = self._scene.observe(states), self._scene.truth(states)
        outputs = self._domain.outputs(seen)
        for row in np.flatnonzero(~np.isfinite(outputs).all(axis=1))[:1]:
            raise InputError(
                f"in the state {self._scene.describe(states[row])}, the network's output is not finite"
            )
        return leads(outputs, truth)[:, None] if self._scene.classes else np.abs(outputs - truth)

    def _bound_errors(self, tiles: Tiles, check_cancelled: CancelCheck) -> Array | None:
        """Fill in the bounds. If the enclosure tells, return the corner [N, d] where the error is worst."""
        lower, upper, shared, truth = self._enclose(tiles)
        outputs = self._domain.bound(lower, upper, np.eye(tiles.bound.shape[1]), shared, check_cancelled)
        tiles.output_low[:], tiles.output_high[:] = outputs.ends()
        apart = np.maximum(tiles.output_high - tiles.truth_low, tiles.truth_high - tiles.output_low)
        tiles.bound[:] = _or_infinite(np.nextafter(apart, np.inf))
        if truth is None:
            return None
        errors = outputs.minus(*truth)
        least, greatest = errors.ends()
        tiles.bound[:] = _or_infinite(np.maximum(greatest, -least))
        each, worst = np.arange(len(lower)), tiles.bound.argmax(axis=1)
        corner: Array = (np.sign(errors.shared[each, :, worst] * errors.centre[each, worst, None]) + 1) / 2
        return np.nan_to_num(corner)

    def _bound_leads(self, tiles: Tiles, check_cancelled: CancelCheck) -> None:
        """Fill in the bounds. A tile that may hold several true classes is bounded for each of them."""
        lower, upper, shared, _ = self._enclose(tiles)
        classes = len(self._scene.classes)
        unit = np.eye(classes)
        tiles.output_low[:], tiles.output_high[:] = -np.inf, np.inf
        for label in range(classes):
            own = np.flatnonzero((tiles.truth_low[:, 0] <= label) & (label <= tiles.truth_high[:, 0]))
            if len(own):
                rows = np.vstack([unit, np.delete(unit, label, axis=0) - unit[label]])
                sets = lower[own], upper[own], rows, None if shared is None else shared[own]
                least, greatest = self._domain.bound(*sets, check_cancelled).ends()
                tiles.output_low[own], tiles.output_high[own] = least[:, :classes], greatest[:, :classes]
                lead = _or_infinite(greatest[:, classes:].max(axis=1))  # fmax would pass over a NaN.
                tiles.bound[own, 0] = np.fmax(tiles.bound[own, 0], lead)
        tiles.bound[:] = _or_infinite(tiles.bound)

    def _sample(self, tiles: Tiles, states: Array) -> None:
        """Keep each state [N, d] as its tile's witness, wherever its error is the greatest so far."""
        errors = self.errors(states)
        greater = ~(errors <= tiles.sampled)
        np.copyto(tiles.sampled, errors, where=greater)
        np.copyto(tiles.witness, states[:, None], where=greater[:, :, None])

    def _refuse_contradiction(self, tiles: Tiles) -> None:
        size = np.maximum(np.abs(tiles.output_low), np.abs(tiles.output_high)).max(axis=1, keepdims=True)
        for row, k in np.argwhere(tiles.sampled > tiles.bound + _CONTRADICTION * (size + 1))[:1]:
            raise InputError(
                f"the scene {self._scene.name} is unsound: the state "
                f"{self._scene.describe(tiles.witness[row, k])} has the error {tiles.sampled[row, k]:.6g}, "
                f"but the enclosure of its tile allows at most {tiles.bound[row, k]:.6g}"
            )

    def _status(self, tiles: Tiles) -> Status | np.typing.NDArray[np.int_]:
        if not self._scene.classes:
            return Status.BOUNDED if self._scene.certified else Status.SAMPLED
        unproved = Status.UNDECIDED if self._scene.certified else Status.SAMPLED
        status = np.where(tiles.bound[:, 0] < 0, Status.VERIFIED, unproved)
        suspects = np.flatnonzero(tiles.sampled[:, 0] >= 0)
        if len(suspects) and self._original is not None:  # The file itself has the last word on a failure.
            states = tiles.witness[suspects, 0]
            outputs = np.array([self._original(seen) for seen in self._scene.observe(states)])
            suspects = suspects[leads(outputs, self._scene.truth(states)) >= 0]
        status[suspects] = Status.FAILED
        return status


def _sensitivity(network: Network, seen: Array) -> Array:
    """[inputs]: the mean size of the outputs' gradients at some observations, or else all alike."""
    with torch.enable_grad():
        outputs = network(inputs := torch.tensor(seen, requires_grad=True))
        signs = torch.from_numpy(np.random.default_rng(0).choice([-1.0, 1.0], tuple(outputs.shape)))
        found = torch.autograd.grad(outputs, inputs, signs)[0].numpy() if outputs.requires_grad else 0 * seen
    weights = np.nan_to_num(np.abs(found), posinf=0).mean(axis=0)
    return np.asarray(weights + (weights.mean() / 10 or 1))


def _shares(amounts: Array) -> Array:
    return np.asarray(amounts / np.maximum(amounts.sum(axis=1, keepdims=True), np.finfo(np.float64).tiny))


def _or_infinite(bounds: Array) -> Array:
    return np.where(np.isnan(bounds), np.inf, bounds)
