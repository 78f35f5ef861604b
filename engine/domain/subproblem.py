"""A sub-problem: one of the property's input boxes, narrowed by cuts and by the phases decided so far."""

from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from ..model.network import Neuron
from ..model.property import Property


class Cut(NamedTuple):
    """Input `position` is at least `at` if `above`, and at most `at` otherwise."""

    position: int
    at: float
    above: bool


class Phase(NamedTuple):
    """The neuron is at least 0 if `active`, and at most 0 otherwise."""

    neuron: Neuron
    active: bool


@dataclass(frozen=True)
class SubProblem:
    """Everything computed about a sub-problem is a function of these fields, so it serves as a cache key."""

    region: int = 0
    cuts: tuple[Cut, ...] = ()
    phases: tuple[Phase, ...] = ()

    def box(self, of: Property) -> tuple[Tensor, Tensor]:
        region = of.regions[self.region]
        lower, upper = region.lower.clone(), region.upper.clone()
        for cut in self.cuts:
            (lower if cut.above else upper)[cut.position] = cut.at
        return lower, upper

    def phases_in(self, layer: int) -> tuple[Phase, ...]:
        return tuple(phase for phase in self.phases if phase.neuron.layer == layer)
