"""Bounds for many boxes inside one of the property's input boxes. Each is a function of its box alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ..cancellation import CancelCheck
from ..cores import pieces_of, spread
from ..domains.abstractions import Abstractions
from ..domains.domain import Ranges
from ..domains.forms import Array
from ..domains.subproblem import Side
from ..graph.network import Network
from ..ops import Rectifier
from ..specs.input_groups import hull, undetermined
from ..specs.property import Condition, Region
from .box_tables import Bounded, Details, Layers, Room
from .boxes import bound_boxes
from .choice import Choice
from .curves import KINDS
from .pool import pick
from .reduced import COUNTED_BYTES, Reduced

_MOST_INPUTS, _MOST_WITH_GROUPS, MOST_NEURONS = 32, 256, 2048
_WORK_AT_ONCE = 1e9
"""Multiplications between two calls of `check_cancelled`, at the very most."""


def continuous_inputs(region: Region) -> int:
    """How many inputs can vary once every group has one alternative left."""
    varying = (region.lower < region.upper).numpy()
    for group in region.groups:
        varying[group.positions] = (group.ends[0] < group.ends[1]).any(axis=0)
    return int(varying.sum())


def suits_boxes(network: Network, region: Region) -> bool:
    """Whether the compiled forward pass can take this input box, and is worth trying."""
    return (
        0 < int((region.lower < region.upper).sum()) <= _MOST_WITH_GROUPS
        and continuous_inputs(region) <= _MOST_INPUTS
        and network.neurons <= MOST_NEURONS
        and all(isinstance(each, Rectifier) or type(each) in KINDS for each in network.activations.values())
    )


@dataclass(frozen=True, eq=False)
class Bisector:
    """Boxes are arrays [boxes, inputs that can vary]."""

    whole: Abstractions
    reduced: Reduced
    layers: Layers

    @staticmethod
    def of(whole: Abstractions, conditions: Sequence[Condition], check_cancelled: CancelCheck) -> "Bisector":
        """The bisector of the input box that has the abstractions `whole`."""
        reduced = Reduced.start(whole, whole=True).caught_up(whole, check_cancelled)
        goals = reduced.of_conditions(whole, conditions, check_cancelled)
        return Bisector(whole, reduced, Layers.of(reduced, goals, [len(each.rows) for each in conditions]))

    @property
    def nbytes(self) -> int:
        """For a cache."""
        return min(3 * self.layers.weights.nbytes + 2**16, COUNTED_BYTES)

    def inputs(self, points: Array) -> Array:
        """Points or corners [count, inputs], with the inputs that cannot vary put back."""
        inputs = np.tile(self.whole.lower.numpy(), (len(points), 1))
        inputs[:, self.whole.free.numpy()] = points
        return inputs

    def hull(self, lower: Array, upper: Array) -> tuple[Array, Array]:
        """The boxes, shrunk to what the groups allow."""
        if not self.whole.groups:
            return lower, upper
        ends = hull(self.whole.groups, self.inputs(lower), self.inputs(upper))
        return ends[0].take(self.whole.free.numpy(), axis=1), ends[1].take(self.whole.free.numpy(), axis=1)

    def undetermined(self, lower: Array, upper: Array) -> NDArray[np.bool_]:
        """For each box, the inputs that a group leaves open."""
        if not self.whole.groups:
            return np.zeros(lower.shape, np.bool_)
        return undetermined(self.whole.groups, self.inputs(lower), self.inputs(upper))[
            :, self.whole.free.numpy()
        ]

    def under(self, splits: Sequence[Side]) -> "Bisector":
        """For boxes in which these splits hold. It uses those at 0 of ReLUs that can be active."""
        sides = np.zeros_like(self.layers.sides)
        for block, start in zip(self.reduced.blocks[1:], self.layers.edges[1:], strict=False):
            for (layer, position), at, active in splits:
                if layer == block.layer and at == 0:
                    sides[start + np.flatnonzero(block.positions == position)] = 1 if active else -1
        return replace(self, layers=self.layers._replace(sides=sides))

    def bound(self, lower: Array, upper: Array, above: Array, check_cancelled: CancelCheck) -> Bounded:
        """Sound bounds and scores for boxes, given known bounds `above` [boxes, conditions]."""
        layers, out, size = self.layers, Bounded.unknown(lower, above), int(self.layers.edges[-1])

        def work(own: slice, _: CancelCheck) -> None:
            unwanted = Details(np.zeros((3, size)), np.zeros((0, 0)), np.zeros(0))
            bound_boxes(layers, lower[own], upper[own], Room.of(layers), pick(out, own), unwanted)

        at_once = int(_WORK_AT_ONCE / (size * (len(layers.weights) + 16 * size * above.shape[1])))
        spread(work, pieces_of(len(lower), at_once // 64, at_once), check_cancelled)
        return out

    def explain(self, lower: Array, upper: Array) -> tuple[dict[int, Ranges], list[Choice]]:
        """For one box [inputs that can vary], the ranges and each condition's slopes that give its bounds."""
        layers, conditions = self.layers, len(self.layers.firsts) - 1
        out = Bounded.unknown(lower[None], np.full((1, conditions), -np.inf))
        slopes = np.full((conditions, layers.edges[-1]), np.nan)
        details = Details(np.zeros((3, layers.edges[-1])), slopes, np.zeros(layers.firsts[-1]))
        bound_boxes(layers, lower[None].copy(), upper[None].copy(), Room.of(layers), out, details)

        # The kernel pads its blocks in its own way.
        places = np.zeros(self.reduced.size, np.intp)
        for block, start in zip(self.reduced.blocks, layers.edges, strict=False):
            places[block.variables] = start + np.arange(len(block.positions))
        lows, highs, errors = (self.reduced.by_layer(ends[places], np.nan) for ends in details.ranges)
        ranges = {}
        for layer, whole in self.whole.relaxations.items():
            kept = ~(lows[layer].isnan() | highs[layer].isnan())
            low, high = lows[layer].where(kept, whole.lower), highs[layer].where(kept, whole.upper)
            ranges[layer] = Ranges(low, high, errors[layer].where(kept, whole.error))
        choices = [
            Choice(self.reduced.by_layer(own[places], np.nan), details.weights[first:last], {})
            for own, (first, last) in zip(slopes, pairwise(layers.firsts), strict=True)
        ]
        return ranges, choices
