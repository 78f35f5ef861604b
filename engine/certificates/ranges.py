"""A round of tightening that keeps the proof of each end, and goes on from what the checker accepts.

Only a trace's last round is made again: each end is proved once, over the final ranges before it.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import torch
from torch import Tensor

from ..cancellation import CancelCheck
from ..checker.bounds import Claim, Path
from ..checker.checking import Task, goal_of
from ..checker.quadratic import Forms
from ..checker.records import End, Line, Linear, Quadratic
from ..domains.abstractions import Abstractions
from ..domains.domain import Ranges, snapped
from ..domains.forms import Array, Indices
from ..kernels.jobs import Phases
from ..kernels.pool import pick
from ..kernels.ranges import Ends, Tightener
from ..kernels.semidefinite import Solution
from .leaves import Leaves, checked_bounds
from .numbering import Numbering

_NEGLIGIBLE, _UNDERFLOW = 1e-10, 1e-30
_WORTHWHILE = 1e-3
"""An end is written only if it takes this share off the range."""
_ROOM, _QUADRATIC_ROOM = 1e-8, 1e-4
"""The shares of a range by which a claim stays below its bound, for another machine's rounding."""


class ProvingTightener(Tightener):
    """After `propagate`, `lines` prove the ranges of `region`. Round 0 leaves them all to the checker."""

    def __init__(self, task: Task, numbering: Numbering, round: int) -> None:
        super().__init__({}, round)
        self.region, self.lines = task.region.under(task.path), list[Line]()
        self._task, self._numbering = task, numbering

    def ranges(
        self, state: Abstractions, layer: int, lower: Tensor, upper: Tensor, check_cancelled: CancelCheck
    ) -> Ranges:
        self.region = self.region.narrowed(number := self._numbering.layers[layer])
        found, leaves, forms = list[End](), None, None
        searches = self.searches(state, layer, self._known(layer), check_cancelled) if self._round else ()
        for positions, _, tuner, ends in searches:
            leaves = leaves or Leaves(tuner.reduced, self._numbering)
            forms = forms or cache(lambda listed=leaves.neurons: Forms(self.region, listed))
            neurons = self._numbering.starts[layer] + positions.numpy()
            found += self._proved(neurons, ends, leaves, state.free.numpy(), forms, check_cancelled)
        listed = leaves.neurons if leaves and found else []
        self.lines.append(Line(node=self._task.node, layers=[number], neurons=listed, ends=found))
        self.region = self.region.with_ends([(end.neuron, end.sign, end.least) for end in found])
        return self._known(layer)

    def _known(self, layer: int) -> Ranges:
        """Ends that have crossed meet, and one that is 0 but for rounding is 0, as the kernels expect."""
        own = self.region.network.steps[self.region.network.layers[self._numbering.layers[layer]]].neurons
        lower, upper = torch.from_numpy(self.region.ranges[:, own].copy())
        lower, upper, _ = snapped(lower, upper, _NEGLIGIBLE * (upper - lower) + _UNDERFLOW)
        return Ranges(lower, upper.maximum(lower), torch.zeros_like(lower))

    def _proved(
        self,
        neurons: Indices,
        ends: Ends,
        leaves: Leaves,
        free: Indices,
        forms: Callable[[], Forms],
        check_cancelled: CancelCheck,
    ) -> Iterator[End]:
        known = (self.region.ranges[:, neurons] * [[1], [-1]]).ravel()
        widths, opposite = -known - np.roll(known, len(neurons)), np.roll(ends.bounds, len(neurons))
        gains = (ends.bounds - known > _WORTHWHILE * widths) & (opposite < 0)
        for end in np.flatnonzero(gains | (ends.bounds >= 0)).tolist():
            check_cancelled()
            own, solution = np.flatnonzero(ends.leaves.first == end), ends.solutions.get(end)
            sign = 1 if end < len(neurons) else -1
            claim = End.model_construct(neuron=int(neurons[end % len(neurons)]), sign=sign, least=0.0)
            if solution and solution.bound > ends.leaf_bounds[own].min():
                proof = self._quadratic(solution, leaves.order, free)
                least = min(solution.bound - _QUADRATIC_ROOM * widths[end], 0.0)
                claimed = claim.model_copy(update={"least": least, "proof": proof})
                if forms().proves(*goal_of(self.region.network, claimed), proof):
                    yield claimed
                    continue
            items = list(_tree(ends.leaves.phases, own, self._task.path, leaves.numbers))
            jobs, paths = zip(*(item for item in items if not isinstance(item, int)), strict=True)
            written, (tensor, row) = (
                leaves.of(pick(ends.leaves, list(jobs)), paths),
                goal_of(self.region.network, claim),
            )
            claims = [
                Claim(row[None], path, leaves.neurons, leaf)
                for path, leaf in zip(paths, written, strict=True)
            ]
            least = min(float(checked_bounds(self.region, tensor, claims).min()) - _ROOM * widths[end], 0.0)
            if least > known[end]:
                rest = iter(written)
                tree: list[int | Linear] = [item if isinstance(item, int) else next(rest) for item in items]
                yield claim.model_copy(update={"least": least, "proof": tree})

    def _quadratic(self, solution: Solution, order: Indices, free: Indices) -> Quadratic:
        inputs = np.full(self.region.box.shape[1], solution.inputs.max() * 1e-12)
        inputs[free] = solution.inputs[: len(free)]
        parts = inputs, *(each[order] for each in solution[2:])
        return Quadratic(**dict(zip(Quadratic.model_fields, map(_short, parts), strict=True)))


def _short(values: Array) -> list[float]:
    return [float(f"{value:.5g}") for value in values.tolist()]


def _tree(phases: Phases, jobs: Indices, path: Path, numbers: Indices) -> Iterator[int | tuple[int, Path]]:
    """The tree whose leaves have these phases, in preorder: a neuron for a split, and a job with its path."""
    if len(jobs) == 1:
        yield int(jobs[0]), path
        return
    own = phases[jobs]
    place = int((own.all(axis=0) & (own != own[0]).any(axis=0)).argmax())
    yield (neuron := int(numbers[place]))
    for sign in (-1, 1):
        yield from _tree(phases, jobs[own[:, place] == sign], (*path, (neuron, sign)), numbers)
