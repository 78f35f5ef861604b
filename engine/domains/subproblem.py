"""A sub-problem: one of the property's input boxes, narrowed by cuts and phases, and perhaps tightened."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..graph.network import Neuron
from ..specs.input_groups import hull
from ..specs.property import Property


class Cut(NamedTuple):
    """Input `position` is at least `at` if `above`, and at most `at` otherwise."""

    position: int
    at: float
    above: bool


class Phase(NamedTuple):
    """The neuron is at least 0 if `active`, and at most 0 otherwise."""

    neuron: Neuron
    active: bool


class Tightening(NamedTuple):
    """When the ranges were tightened: after so many cuts and so many phases."""

    cuts: int
    phases: int


@dataclass(frozen=True)
class SubProblem:
    """Everything computed about a sub-problem is a function of these fields, so it serves as a cache key."""

    region: int = 0
    cuts: tuple[Cut, ...] = ()
    phases: tuple[Phase, ...] = ()
    tightenings: tuple[Tightening, ...] = ()
    """From the first on, each condition has slopes of its own."""

    @property
    def now(self) -> Tightening:
        return Tightening(len(self.cuts), len(self.phases))

    @property
    def rounds(self) -> int:
        """How often it has been tightened since it was last divided."""
        return self.tightenings.count(self.now)

    @property
    def base(self) -> "SubProblem":
        """Without the splits since the last tightening. There must be one."""
        return replace(self, phases=self.phases[: self.tightenings[-1].phases])

    def box(self, of: Property) -> tuple[Tensor, Tensor]:
        """The input box under the cuts. With groups, it is the hull of the alternatives that are left."""
        region = of.regions[self.region]
        lower, upper = region.lower.clone(), region.upper.clone()
        for cut in self.cuts:
            (lower if cut.above else upper)[cut.position] = cut.at
        if region.groups and self.cuts:
            lower, upper = (
                torch.from_numpy(end[0])
                for end in hull(region.groups, lower.numpy()[None], upper.numpy()[None])
            )
        return lower, upper

    def phases_in(self, layer: int) -> tuple[Phase, ...]:
        return tuple(phase for phase in self.phases if phase.neuron.layer == layer)
