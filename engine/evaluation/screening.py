"""Settles the easy inputs many at a time, by DeepZ's bound and by PGD. Most of a test set is easy.

Nothing here decides that an input is unknown: what it leaves goes to `verify`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..cancellation import CancelCheck
from ..domains.forms import Array
from ..domains.pgd import runs_in_float32, shrinking_steps, stack_conditions
from ..formats.load import pose
from ..graph.network import Network
from ..kernels.batched import BatchedDeepZ
from ..proofs.counterexample import confirm
from ..specs.property import Condition, Property, Region
from .data_set import DataSet

Places = NDArray[np.intp]

_NUMBERS_AT_ONCE, _MOST_INPUTS = 2**19, 128
_FIRST_STEPS, _AIMED_STEPS = (
    shrinking_steps(6, first=1.0, last=0.3),
    shrinking_steps(20, first=1.0, last=0.05),
)
_RIVALS = 3


class Screened(NamedTuple):
    """For each input, the largest radius proved or else -1, and by input the least broken, with its point."""

    proved: Array
    broken: dict[int, tuple[float, Array]]


def batch_size(network: Network, radii: int) -> int:
    return min(max(_NUMBERS_AT_ONCE // (network.widest * max(radii, _RIVALS)), 1), _MOST_INPUTS)


def screen(
    network: Network, data: DataSet, radii: Sequence[float], bound: bool, check_cancelled: CancelCheck
) -> Screened:
    """All the inputs have one label. Without `bound` they are only attacked."""
    batch, count = _Batch(network, data, radii, check_cancelled), len(data)
    proved, most = np.zeros(count, np.intp), np.full(count, len(radii))
    if bound:
        proved = _first_failing(batch.proves, proved, most)
    if data.norm == np.inf:
        _first_failing(batch.withstands, proved, most)
    return Screened(np.array([-1, *radii])[proved], batch.broken)


def _first_failing(holds: Callable[[Places, Places], NDArray[np.bool_]], low: Places, high: Places) -> Places:
    """For each input, bisect the places from `low` to `high` for the first radius that does not hold."""
    low, high = low.copy(), high.copy()
    while len(inputs := np.flatnonzero(low < high)):
        middle = (low + high)[inputs] // 2
        held = holds(inputs, middle)
        low[inputs[held]], high[inputs[~held]] = middle[held] + 1, middle[~held]
    return low


def _same(first: Sequence[Condition], second: Sequence[Condition]) -> bool:
    return len(first) == len(second) and all(
        a is b or (a.rows.equal(b.rows) and a.offsets.equal(b.offsets))
        for a, b in zip(first, second, strict=True)
    )


class _Batch:
    """One problem with a box for each input and radius, so that it is fitted and checked only once."""

    def __init__(
        self, network: Network, data: DataSet, radii: Sequence[float], check_cancelled: CancelCheck
    ) -> None:
        self._radii, self._check_cancelled = radii, check_cancelled
        self._ends = data.preparation.box(network, data.values[:, None], np.array(radii)[:, None])
        self._centres = data.preparation.normalise(network, data.values)
        (like,) = replace(data.form(0, 0), norm=np.inf).property(network).regions
        boxes = zip(*torch.from_numpy(self._ends).flatten(1, 2), strict=True)
        self._problem = pose(
            network, Property(tuple(Region(low, high, like.conditions) for low, high in boxes))
        )
        self._fitted = fitted = self._problem.network
        self._fast = fitted.in_float32 if runs_in_float32(fitted) else fitted
        self._deepz: BatchedDeepZ | None = None
        self.broken: dict[int, tuple[float, Array]] = {}
        regions = self._problem.property.regions
        self._rows, offsets = stack_conditions(regions[0].conditions)
        self._offsets = offsets[:, :, 0]
        self._usual = np.array([_same(region.conditions, regions[0].conditions) for region in regions])
        """Fitting may restate the conditions, and need not do so alike for every box."""

    def proves(self, inputs: Places, places: Places) -> NDArray[np.bool_]:
        self._deepz = self._deepz or BatchedDeepZ(self._fitted, self._centres[0])
        rows, offsets = self._rows, self._offsets
        low, high = self._ends[:, inputs, places]
        found = self._deepz.bound(low, high, rows.flatten(0, 1).numpy(), None, self._check_cancelled)
        lower = found.ends()[0].reshape(len(inputs), *offsets.shape)
        return np.asarray(
            np.all((lower > -offsets.numpy()).any(axis=2), axis=1)
            & self._usual[self._regions(inputs, places)]
        )

    def withstands(self, inputs: Places, places: Places) -> NDArray[np.bool_]:
        """A few steps towards whichever class is nearest, and then more towards each near rival."""
        standing = np.ones(len(inputs), np.bool_)
        for aimed in (False, True):
            own = np.flatnonzero(standing)
            if not len(own):
                break
            ends, starts = self._ends[:, inputs[own], places[own]], self._centres[inputs[own]]
            points, margins = self._descend(torch.from_numpy(starts), torch.from_numpy(ends), aimed)
            for k in np.flatnonzero(margins <= 0):
                index, at = int(inputs[own[k]]), places[own[k]]
                if found := confirm(self._problem, index * len(self._radii) + at, 0, points[k]):
                    self.broken[index], standing[own[k]] = (self._radii[at], found.inputs), False
        return standing

    def _regions(self, inputs: Places, places: Places) -> Places:
        return inputs * len(self._radii) + places

    def _margins(self, points: Tensor) -> Tensor:
        """[points, conditions]."""
        rows, offsets = self._rows.to(points.dtype), self._offsets.to(points.dtype)
        return (torch.einsum("cro,po->pcr", rows, self._fast(points)) + offsets).amax(dim=2)

    @torch.enable_grad()
    def _descend(self, starts: Tensor, ends: Tensor, aimed: bool) -> tuple[Array, Array]:
        """For each of `starts` [inputs, size], the best point found in its box, and its margin."""
        dtype = torch.float64 if self._fast is self._fitted else torch.float32
        points, ends, count = starts.to(dtype), ends.to(dtype), len(starts)
        aims = self._margins(points).argsort(dim=1)[:, :_RIVALS] if aimed else None
        each = 1 if aims is None else aims.shape[1]
        points, (lower, upper) = points.repeat_interleave(each, dim=0), ends.repeat_interleave(each, dim=1)
        reach = (upper - points).maximum(points - lower)
        best, least = points.clone(), points.new_full((len(points),), torch.inf)
        for size in [*(_AIMED_STEPS if aimed else _FIRST_STEPS), 0.0]:
            self._check_cancelled()
            margins = self._margins(points.requires_grad_())
            worst = margins.amin(dim=1)
            better = worst.detach() < least
            best[better], least[better] = points.detach()[better], worst.detach()[better]
            if not (size and margins.requires_grad):
                break
            loss = worst if aims is None else margins.gather(1, aims.reshape(-1, 1))
            (gradient,) = torch.autograd.grad(loss.sum(), points)
            points = points.detach().addcmul(gradient.sign_(), reach, value=-size).clamp_(lower, upper)
        least, winners = least.reshape(count, each).min(dim=1)
        return best.reshape(count, each, -1)[torch.arange(count), winners].double().numpy(), least.numpy()
