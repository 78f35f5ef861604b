"""The kernels' slopes and multipliers, as a certificate writes them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..checker.bounds import NUMBERS_AT_ONCE, Claim, Path, Region
from ..checker.records import Linear
from ..domains.forms import Array
from ..kernels.jobs import Jobs
from ..kernels.reduced import Reduced
from ..kernels.tuning import convex
from .numbering import Numbering


class Leaves:
    """Writes the jobs of one reduced sub-problem. Their slopes are for the checker's `neurons`."""

    def __init__(self, reduced: Reduced, numbering: Numbering) -> None:
        self.numbers = numbering.numbers(reduced.neurons)
        """For each of the kernels' neurons."""
        self.places = {number: place for place, number in enumerate(self.numbers.tolist()) if number >= 0}
        self.order = np.argsort(self.numbers[reduced.unstable])
        """Takes the unstable neurons from the kernels' order to the checker's."""
        self._unstable, self._sides = np.flatnonzero(reduced.unstable)[self.order], reduced.sides
        self.neurons: list[int] = self.numbers[self._unstable].tolist()

    def of(self, jobs: Jobs, paths: Sequence[Path]) -> list[Linear]:
        settings = np.nan_to_num(jobs.settings).clip(min=0)
        slopes = slope_bytes(np.where(jobs.phases, 0, settings)[:, self._unstable])
        signs, weights, leaves = jobs.phases + self._sides, convex(jobs.weights, jobs.rows), []
        for job, path in enumerate(paths):
            places = [self.places.get(neuron) for neuron, _ in path]
            multipliers = [
                float(str(settings[job, place]))
                if place is not None and signs[job, place] == sign and place not in places[:k]
                else 0.0
                for k, (place, (_, sign)) in enumerate(zip(places, path, strict=True))
            ]
            own = weights[job, : jobs.rows[job]].tolist()
            leaves.append(Linear(slopes=slopes[job].tobytes(), multipliers=multipliers, weights=own))
        return leaves


def slope_bytes(slopes: Array) -> NDArray[np.uint8]:
    return np.asarray((slopes.clip(0, 1) * 255).round(), np.uint8)


def checked_bounds(region: Region, tensor: int, claims: Sequence[Claim]) -> Array:
    """The checker's own bounds, a batch at a time."""
    most = max(4 * NUMBERS_AT_ONCE // max(region.network.neurons, 1), 1)
    parts = (region.bounds(tensor, claims[start : start + most]) for start in range(0, len(claims), most))
    return np.concatenate([np.zeros(0), *parts])
