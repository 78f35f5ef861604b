"""Narrower ranges for the hidden neurons.

Layer by layer, each end of each unstable range gets slopes of its own, which approaches the linear program
over the triangle relaxation. From the second round on, each end also gets a semidefinite relaxation where the
layers are dense and small enough, and a small search of its own over the phases of earlier neurons. A neuron
whose range no longer spans 0 adds no noise, which helps all after it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..cores import in_turn, pieces_of
from ..domains.abstractions import Abstractions
from ..domains.deepz import DEEPZ, DeepZ
from ..domains.domain import Ranges
from ..domains.forms import Array, Indices
from ..ops import Activation, Parallelogram, Rectifier
from .jobs import LANES, Effort, Jobs, Tuned
from .pool import RowPool, pick
from .reduced import Reduced, Rows
from .semidefinite import FEW_STEPS, MANY_STEPS, Semidefinite, Solution
from .tuning import Tuner, both_branches

SPLITS = (0, 16, 64, 256, 1024)
"""For each round, the most splits in the search of one end."""
MOST_ROUNDS = len(SPLITS)
_WORK_A_SPLIT = 6e7
"""A layer with more ends times `Tables.cost` than this gets fewer splits, in proportion."""
_FIRST = Effort(steps=16, rate=0.5, decay=0.87, patience=4, hope=1e6)
_BRANCH = Effort(steps=4, rate=0.3, decay=0.75, patience=4, hope=1e6)
_MINOR = 0.05
"""An end hardly moves the chord if the other end has less than this share of the range."""
_FEW_SPLITS = 12
_FEW_UNSTABLE = 8
"""Up to so many earlier neurons, a search over their phases beats the semidefinite relaxation."""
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


class Ends(NamedTuple):
    """Lower bounds of some rows and then of their negatives, and what proves them."""

    bounds: Array
    leaves: Jobs
    """Of the searches. Each one's `first` is its end."""
    leaf_bounds: Array
    solutions: dict[int, Solution]
    """By end."""


class Tightener(WithinRanges):
    """One round of tightening, for one call of `propagate`. It reduces the sub-problem layer by layer."""

    def __init__(self, known: Mapping[int, Ranges], round: int) -> None:
        super().__init__(known)
        self._round = min(round, MOST_ROUNDS)
        self._reduced: Reduced | None = None

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        ranges = lower, upper, _ = super().ranges(state, layer, lower, upper, check_cancelled)
        for positions, origin, _, ends in self.searches(state, layer, ranges, check_cancelled):
            low, high = ends.bounds.reshape(2, -1)
            found = torch.from_numpy(origin + low), torch.from_numpy(origin - high)
            lower[positions], upper[positions] = _narrowed(lower[positions], upper[positions], *found)
        return ranges

    def searches(
        self, state: Abstractions, layer: int, ranges: Ranges, check_cancelled: CancelCheck
    ) -> Iterator[tuple[Tensor, Array, Tuner, Ends]]:
        """For some unstable neurons at a time: their positions, the origins of their rows, and their ends."""
        lower, upper, _ = ranges
        self._reduced = reduced = (self._reduced or Reduced.start(state)).caught_up(state, check_cancelled)
        activation = state.network.activations[layer]
        unclear = torch.nonzero(activation.unstable(lower, upper))[:, 0]
        if not (len(unclear) and reduced.unstable.any()):
            return
        tuner = Tuner.of(reduced, Rows(np.zeros(0), np.zeros((0, 0)), np.zeros(0)))
        relaxation = None
        if self._round > 1 and reduced.unstable.sum() > _FEW_UNSTABLE:
            relaxation = Semidefinite.of(tuner, FEW_STEPS if self._round == 2 else MANY_STEPS)
        share = min(_WORK_A_SPLIT / (2 * len(unclear) * tuner.tables.cost), 1)
        splits = 0 if relaxation and self._round == 2 else int(SPLITS[self._round - 1] * share)
        together = max(_NUMBERS_AT_ONCE // (reduced.size * (splits + 2)), LANES // 2)
        for chunk in torch.split(unclear, max(_NUMBERS_AT_ONCE // reduced.size, 4)):
            rows = reduced.of_neurons(state, layer, chunk, check_cancelled)
            # A search ends when it passes 0. That settles a ReLU. Other ranges count from their middle.
            origin = (
                np.zeros(len(chunk))
                if isinstance(activation, Rectifier)
                else (lower + upper)[chunk].numpy() / 2
            )
            rows = Rows(rows.constant - origin, rows.matrix, rows.error + state.rounding * np.abs(origin))
            known = np.stack([lower[chunk].numpy() - origin, origin - upper[chunk].numpy()])
            work = partial(_bound_ends, tuner, relaxation, rows, known, splits)
            pieces = pieces_of(len(chunk), LANES, together)
            for own, ends in zip(pieces, in_turn(work, pieces, check_cancelled), strict=True):
                yield chunk[own], origin[own], tuner, ends


def _narrowed(lower: Tensor, upper: Tensor, low: Tensor, high: Tensor) -> tuple[Tensor, Tensor]:
    """Ends that would cross meet instead. That takes splits which cannot be met, or is within the error."""
    lower = torch.fmax(lower, low).minimum(upper)
    return lower, torch.fmin(upper, high).maximum(lower)


class _Leaves(NamedTuple):
    """Of the searches for some ends."""

    ends: Indices
    bounds: Array
    promise: Array
    """The most blame of any neuron, and -1 if none can be split."""
    nominees: Indices
    places: Indices
    """Of their jobs, in a pool."""


@np.errstate(all="ignore")
def _bound_ends(
    tuner: Tuner,
    relaxation: Semidefinite | None,
    rows: Rows,
    known: Array,
    splits: int,
    own: slice,
    check_cancelled: CancelCheck,
) -> Ends:
    """Those of the `own` rows, given the `known` bounds [2, rows]."""
    matrix, constant = rows.matrix[own].toarray(), rows.constant[own]
    goals = Rows(np.append(constant, -constant), np.vstack([matrix, -matrix]), np.tile(rows.error[own], 2))
    tuner, ends = replace(tuner, goals=goals), np.arange(len(goals))
    jobs = tuner.fresh(ends, np.ones_like(ends))
    tuned = tuner.tune(jobs, _FIRST, check_cancelled)
    best, tried = np.fmax(tuned.bounds, known[:, own].ravel()), np.zeros(len(ends), np.bool_)
    solutions = dict[int, Solution]()
    for least in (0.5, _MINOR):  # The end nearer to 0 may settle the neuron.
        if relaxation and len(some := np.flatnonzero(~tried & (_importance(best) >= least))):
            found = relaxation.solve(goals, pick(jobs, some), check_cancelled)
            best[some], tried[some] = np.maximum(best[some], [each.bound for each in found]), True
            solutions.update(zip(some.tolist(), found, strict=True))
    return Ends(*_search(tuner, jobs, tuned, best, splits, check_cancelled), solutions)


def _importance(bounds: Array) -> Array:
    """For each end, the other end's share of the range. It is 0 once the range no longer spans 0."""
    opposite = np.roll(bounds, len(bounds) // 2)
    return np.where((bounds < 0) & (opposite < 0), opposite / (bounds + opposite), 0)


def _search(
    tuner: Tuner, jobs: Jobs, roots: Tuned, known: Array, splits: int, check_cancelled: CancelCheck
) -> tuple[Array, Jobs, Array]:
    """Each end splits its worst leaves first. Its bound rises about as the logarithm of its splits does, so
    it gives up once that would not reach the `known` one."""
    ends, pool, spent = jobs.first, RowPool(jobs), 0
    leaves = _Leaves(ends, roots.bounds, roots.blame[:, 0], roots.nominees, pool.put(jobs))
    while True:
        leaves = pick(leaves, np.lexsort((leaves.bounds, leaves.ends)))
        starts = np.searchsorted(leaves.ends, ends)
        least: Array = np.maximum(leaves.bounds[starts], known)
        allowed, width = (
            splits * (2 * _importance(least)).clip(max=1) ** 2,
            -least - np.roll(least, len(ends) // 2),
        )
        wanted = (spent < allowed) & (leaves.promise[starts] > _SETTLED * width)
        if spent >= _FEW_SPLITS:
            gain = (leaves.bounds[starts] - roots.bounds) * np.log1p(allowed) / np.log1p(spent)
            wanted &= roots.bounds + gain >= known
        each = min(max(spent // 3, 1), splits - spent)
        worst = np.arange(len(leaves.ends)) - starts[leaves.ends] < each
        chosen = worst & wanted[leaves.ends] & (leaves.bounds < 0) & (leaves.promise >= 0)
        if not chosen.any():
            return least, pick(pool.rows, leaves.places), leaves.bounds
        spent, parents = spent + each, pick(leaves, chosen)
        neurons = parents.nominees[:, 0]
        jobs = pool.rows.split(parents.places.repeat(2), neurons.repeat(2), both_branches(len(neurons)))
        pool.release(parents.places)
        tuned = tuner.tune(jobs, _BRANCH, check_cancelled)
        bounds = np.maximum(tuned.bounds, parents.bounds.repeat(2))
        new = jobs.first, bounds, tuned.blame[:, 0], tuned.nominees, pool.put(jobs)
        leaves = _Leaves._make(map(np.concatenate, zip(pick(leaves, ~chosen), new, strict=True)))
