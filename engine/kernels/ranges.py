"""Narrower ranges for the hidden neurons.

Layer by layer, each end of each unstable range gets slopes of its own, which approaches the linear program
over the triangle relaxation. From the second round on, each end also gets a small search of its own over the
phases of earlier neurons. A neuron whose range no longer spans 0 adds no noise, which helps all after it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from ..cancellation import CancelCheck
from ..domains.abstractions import Abstractions
from ..domains.deepz import DEEPZ, DeepZ
from ..domains.domain import Ranges
from ..domains.forms import Array, Indices
from ..ops import Activation, Parallelogram, Rectifier
from .jobs import Effort, Jobs, Tables
from .reduced import Reduced, Rows
from .tuning import Tuner, both_branches

SPLITS = (0, 16, 64, 256, 1024)
"""For each round, the most splits in the search of one end."""
MOST_ROUNDS = len(SPLITS)
_WORK_A_SPLIT = 6e7
"""A layer with more ends times `Tables.cost` than this gets fewer splits, in proportion."""
_FIRST = Effort(steps=24, rate=0.5, decay=0.9, patience=4, hope=1e6)
_BRANCH = Effort(steps=8, rate=0.4, decay=0.8, patience=4, hope=1e6)
_SETTLED = 1e-3
"""A search ends where no split promises this share of the range's width."""
_NUMBERS_AT_ONCE = 2**22


def ranges_of(state: Abstractions) -> dict[int, Ranges]:
    """The ranges that `state` was relaxed over, by layer."""
    return {layer: Ranges(each.lower, each.upper, each.error) for layer, each in state.relaxations.items()}


@dataclass(eq=False)
class KnownRanges(DeepZ):
    """DeepZ over the `known` ranges, by layer. `shares` are `tilt`'s, and are NaN for the chord's slope."""

    known: Mapping[int, Ranges]
    shares: Mapping[int, Tensor] = field(default_factory=dict)

    tightened = True

    def relax(self, layer: int, activation: Activation, lower: Tensor, upper: Tensor) -> list[Parallelogram]:
        plain = activation.relax(lower, upper)
        if (shares := self.shares.get(layer)) is None:
            return [plain]
        if not activation.elementwise:
            return [activation.tilt(lower, upper, shares.nan_to_num(0.5))]
        chosen = [(plain.noise > 0) & ~shares.isnan()] * 3
        return [Parallelogram(*map(torch.where, chosen, activation.tilt(lower, upper, shares), plain))]

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        return self.known[layer]


class WithinRanges(KnownRanges):
    """DeepZ's own ranges, cut by the `known` ones of a sub-problem that holds this one."""

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        if (
            old := self.known.get(layer)
        ) is not None:  # The intervals are cut first, to spare backward passes.
            lower, upper = _narrowed(lower, upper, old.lower - old.error, old.upper + old.error)
        new = DEEPZ.ranges(state, layer, lower, upper, check_cancelled)
        if old is None:
            return new
        return Ranges(*_narrowed(new.lower, new.upper, old.lower, old.upper), new.error + old.error)


class Tightener(WithinRanges):
    """One round of tightening, for one call of `propagate`. It reduces the sub-problem layer by layer."""

    def __init__(self, known: Mapping[int, Ranges], round: int) -> None:
        super().__init__(known)
        self._splits = SPLITS[min(round, MOST_ROUNDS) - 1]
        self._reduced: Reduced | None = None

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        ranges = lower, upper, _ = super().ranges(state, layer, lower, upper, check_cancelled)
        self._reduced = reduced = (self._reduced or Reduced.start(state)).caught_up(state, check_cancelled)
        activation = state.network.activations[layer]
        unclear = torch.nonzero(activation.unstable(lower, upper))[:, 0]
        if not (len(unclear) and reduced.unstable.any()):
            return ranges
        tables = Tables.of(reduced)
        splits = int(self._splits * min(_WORK_A_SPLIT / (2 * len(unclear) * tables.cost), 1))
        for chunk in torch.split(unclear, max(_NUMBERS_AT_ONCE // (reduced.size * (splits + 2)), 4)):
            rows = reduced.of_neurons(state, layer, chunk, check_cancelled)
            # A search ends when it passes 0. That settles a ReLU. Other ranges count from their middle.
            origin = (
                np.zeros(len(chunk))
                if isinstance(activation, Rectifier)
                else (lower + upper)[chunk].numpy() / 2
            )
            constant, error = rows.constant - origin, rows.error + state.rounding * np.abs(origin)
            matrix = sparse.vstack([rows.matrix, -rows.matrix], format="csr")
            ends = Rows(np.append(constant, -constant), matrix, np.tile(error, 2))
            low, high = _search(Tuner(reduced, tables, ends), splits, check_cancelled).reshape(2, -1)
            found = torch.from_numpy(origin + low), torch.from_numpy(origin - high)
            lower[chunk], upper[chunk] = _narrowed(lower[chunk], upper[chunk], *found)
        return ranges


def _narrowed(lower: Tensor, upper: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """Ends that would cross meet instead. That takes splits which cannot be met, or is within the error."""
    lower = torch.fmax(lower, low).minimum(upper)
    return lower, torch.fmin(upper, high).maximum(lower)


@np.errstate(all="ignore")
def _search(tuner: Tuner, splits: int, check_cancelled: CancelCheck) -> Array:
    """A lower bound for each goal: the neurons, then their negatives. Each splits its worst leaves first."""
    ends = np.arange(len(tuner.goals))
    leaves = tuner.fresh(ends, np.ones_like(ends))
    tuned = tuner.tune(leaves, _FIRST, check_cancelled)
    bounds, neurons, promise = tuned.bounds, tuned.blame.argmax(axis=1), tuned.blame.max(axis=1)
    spent = 0
    while True:
        order = np.lexsort((bounds, leaves.first))
        owner = leaves.first[order]
        starts = np.searchsorted(owner, ends)
        least: Array = bounds[order[starts]]
        opposite = np.roll(least, len(ends) // 2)
        wanted = (least < 0) & (opposite < 0) & (promise[order[starts]] > -_SETTLED * (least + opposite))
        each = min(max(spent // 3, 1), splits - spent)
        worst = np.arange(len(order)) - starts[owner] < each
        chosen = order[worst & wanted[owner] & (bounds[order] < 0) & (promise[order] >= 0)]
        if not len(chosen):
            return least
        spent += each
        twice = chosen.repeat(2)
        branches = leaves.split(twice, neurons[twice], both_branches(len(chosen)))
        tuned = tuner.tune(branches, _BRANCH, check_cancelled)
        bounds = _replaced(bounds, np.maximum(tuned.bounds, bounds[twice]), chosen)
        neurons = _replaced(neurons, tuned.blame.argmax(axis=1), chosen)
        promise = _replaced(promise, tuned.blame.max(axis=1), chosen)
        leaves = Jobs._make(_replaced(old, new, chosen) for old, new in zip(leaves, branches, strict=True))


def _replaced(old: Any, new: Any, gone: Indices) -> NDArray[Any]:
    return np.concatenate([np.delete(old, gone, axis=0), new])
