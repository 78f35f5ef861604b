"""Fixes: the decisions of branch and bound. The branches of a fix always cover their parent."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..domains.abstractions import Abstractions
from ..domains.subproblem import Side, SubProblem
from ..errors import InputError
from ..graph.network import Neuron
from ..kernels.ranges import MOST_ROUNDS

MOST_TIGHTENINGS = 64
"""On one path. Each is worked out from the one before."""


class Fix:
    """k splits made together, which give 2^k branches. A tightening has none, and so one branch."""

    @property
    def splits(self) -> tuple["Split", ...]:
        return ()

    @staticmethod
    def of(splits: Sequence["Split"]) -> "Fix":
        """The fix that makes these splits."""
        return splits[0] if len(splits) == 1 else JointSplit(tuple(splits)) if splits else Tighten()

    @property
    def kind(self) -> Literal["split", "bisect", "tighten"]:
        """The user's word for it. A bisection is the split of one input."""
        return (
            "tighten" if not self.splits else "bisect" if [s.layer for s in self.splits] == [0] else "split"
        )

    @property
    def neurons(self) -> tuple[Neuron, ...]:
        return tuple(Neuron(split.layer, split.position) for split in self.splits)

    @property
    def branches(self) -> int:
        return 1 << len(self.splits)

    def sides(self, branch: int) -> tuple[Side, ...]:
        """What holds in a branch. Its bits, the first split's the highest, are 1 for "at least"."""
        bits = reversed(range(len(self.splits)))
        triples = zip(self.neurons, self.splits, bits, strict=True)
        return tuple(Side(neuron, split.at, bool(branch >> bit & 1)) for neuron, split, bit in triples)

    def apply(self, sub: SubProblem, branch: int = 0) -> SubProblem:
        """The sub-problem of one branch."""
        return sub.narrowed(*self.sides(branch))

    def check(self, state: Abstractions) -> None:
        """Raise InputError unless each split divides a range of `state` that a split can narrow."""
        for split, neuron in zip(self.splits, self.neurons, strict=True):
            layer, position = neuron
            name = (
                f"neuron {position} of layer {layer} cannot be split"
                if layer
                else f"input {position} cannot be bisected"
            )
            if not layer and not 0 <= position < len(state.lower):
                raise InputError(
                    f"input {position} does not exist: the network has {len(state.lower)} inputs"
                )
            if (layer and not state.is_relaxed(neuron)) or self.neurons.count(neuron) > 1:
                raise InputError(f"{name}: it is not undecided here")
            if layer and not (activation := state.network.activations[layer]).splittable:
                raise InputError(f"{name}: that would not make {activation.name} any thinner")
            lower, upper = (float(end[position]) for end in state.ends(layer))
            if not lower < split.at < upper:
                raise InputError(f"{name} at {split.at}: its range is {lower} to {upper}")


@dataclass(frozen=True)
class Split(Fix):
    """Element `position` of a layer's tensor lies below `at` in one branch, and above it in the other.

    Bisecting an input (layer 0), splitting a ReLU at 0 and splitting a sigmoid anywhere are all this.
    """

    layer: int
    position: int
    at: float = 0.0

    @property
    def splits(self) -> tuple["Split", ...]:
        return (self,)

    @staticmethod
    def bisecting(state: Abstractions, position: int) -> "Split":
        """An input's split at the middle of its range."""
        return Split(0, position, float(state.centre[position]))

    @staticmethod
    def at_best(state: Abstractions, layer: int, positions: Sequence[int]) -> list["Split"]:
        """The splits of some neurons of a layer, each at its activation's `split_points`."""
        if not (len(positions) and (each := state.relaxations.get(layer))):
            return [Split(layer, position) for position in positions]
        points = state.network.activations[layer].split_points(
            each.lower[list(positions)], each.upper[list(positions)]
        )
        return [Split(layer, *pair) for pair in zip(positions, points.tolist(), strict=True)]


@dataclass(frozen=True)
class JointSplit(Fix):
    """Two or more splits in one fix, as `surgeon` makes with k > 1."""

    parts: tuple[Split, ...]

    @property
    def splits(self) -> tuple[Split, ...]:
        return self.parts


@dataclass(frozen=True)
class Tighten(Fix):
    """Narrow the hidden ranges, and give each condition its best slopes. Each further round looks harder."""

    def apply(self, sub: SubProblem, branch: int = 0) -> SubProblem:
        return replace(sub, tightenings=(*sub.tightenings, sub.now))

    @staticmethod
    def allowed(sub: SubProblem) -> bool:
        """Whether it is within the limits on rounds. The domain must be DeepZ too."""
        return sub.rounds < MOST_ROUNDS and len(sub.tightenings) < MOST_TIGHTENINGS
