"""A sub-problem: one of the property's input boxes, narrowed by splits, and perhaps tightened."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..graph.network import Neuron
from ..specs.input_groups import hull
from ..specs.property import Property


class Side(NamedTuple):
    """One side of a split: the neuron or input is at least `at` if `above`, and otherwise at most `at`."""

    neuron: Neuron
    at: float
    above: bool

    @property
    def sign(self) -> float:
        """The factor by which value - `at` is at least 0."""
        return 1.0 if self.above else -1.0


class Tightening(NamedTuple):
    """When the ranges were tightened: after so many cuts and so many splits."""

    cuts: int
    splits: int


@dataclass(frozen=True)
class SubProblem:
    """Everything computed about a sub-problem is a function of these fields, so it serves as a cache key."""

    region: int = 0
    """The number of the input box."""
    cuts: tuple[Side, ...] = ()
    """The sides of inputs. They narrow the box itself."""
    splits: tuple[Side, ...] = ()
    """The sides of hidden neurons. They are constraints on the box."""
    tightenings: tuple[Tightening, ...] = ()
    """From the first on, each condition has slopes of its own."""

    @property
    def now(self) -> Tightening:
        return Tightening(len(self.cuts), len(self.splits))

    @property
    def rounds(self) -> int:
        """How often it has been tightened since it was last divided."""
        return self.tightenings.count(self.now)

    @property
    def base(self) -> "SubProblem":
        """The same without the splits since the last tightening. There must be one."""
        return replace(self, splits=self.splits[: self.tightenings[-1].splits])

    def narrowed(self, *sides: Side) -> "SubProblem":
        """The part of it in which `sides` hold."""
        cuts = tuple(side for side in sides if not side.neuron.layer)
        splits = tuple(side for side in sides if side.neuron.layer)
        return SubProblem(self.region, self.cuts + cuts, self.splits + splits, self.tightenings)

    def box(self, of: Property) -> tuple[Tensor, Tensor]:
        """The lower and upper ends [inputs] under the cuts. With groups, the hull of what those allow.

        The ends cross if the cuts contradict each other.
        """
        region = of.regions[self.region]
        lower, upper = region.lower.numpy().copy(), region.upper.numpy().copy()
        for (_, position), at, above in self.cuts:
            end, tighter = (lower, max) if above else (upper, min)
            end[position] = tighter(end[position], at)
        if region.groups and self.cuts:
            (lower,), (upper,) = hull(region.groups, lower[None], upper[None])
        return torch.from_numpy(lower), torch.from_numpy(upper)

    def splits_in(self, layer: int) -> tuple[Side, ...]:
        return tuple(side for side in self.splits if side.neuron.layer == layer)


def stack_sides(sides: tuple[Side, ...]) -> tuple[Tensor, Tensor, Tensor]:
    """The positions, values and signs [sides] of the sides of one layer: sign·(x[position] - at) ≥ 0."""
    positions = torch.tensor([side.neuron.position for side in sides], dtype=torch.long)
    at, signs = torch.tensor(
        [[side.at for side in sides], [side.sign for side in sides]], dtype=torch.float64
    )
    return positions, at, signs


def clamp_to(sides: tuple[Side, ...], ends: Tensor) -> Tensor:
    """Move the `ends` [ends, neurons] of one layer onto the given sides, in place, and return them."""
    if sides:
        positions, at, signs = stack_sides(sides)
        for chosen, keep in ((signs > 0, "amax"), (signs < 0, "amin")):
            places = positions[chosen].expand(len(ends), -1)
            ends.scatter_reduce_(1, places, at[chosen].expand_as(places), keep)
    return ends
