"""Why a sub-problem has no finite bound: the neuron over whose range no two lines hold its function."""

import math
from enum import Enum, auto
from typing import NamedTuple

import torch

from ..domains.abstractions import Abstractions
from ..graph.network import Neuron


class Cause(Enum):
    DOMAIN = auto()
    """The range starts below the function's domain."""
    POLE = auto()
    """The range holds 0, where the function is infinite."""
    OVERFLOW = auto()
    INHERITED = auto()
    """The range itself is infinite."""


class Unbounded(NamedTuple):
    neuron: Neuron
    lower: float
    upper: float
    cause: Cause


def unbounded_at(state: Abstractions, neuron: Neuron) -> Unbounded | None:
    """None if the neuron's range is finite, and so is the noise of each result that it goes into."""
    layer, position = neuron
    relaxation, activation = state.relaxations[layer], state.network.activations[layer]
    lower, upper = float(relaxation.lower[position]), float(relaxation.upper[position])
    if not math.isfinite(upper - lower):
        return Unbounded(neuron, lower, upper, Cause.INHERITED)
    if not _infinite_noise(state, layer)[position]:
        return None
    least, greatest = relaxation.outer[:, position].tolist()
    if lower < activation.floor:
        return Unbounded(neuron, lower, upper, Cause.DOMAIN)
    pole = activation.elementwise and least <= 0 <= greatest and activation(torch.zeros(1).double()).isinf()
    return Unbounded(neuron, lower, upper, Cause.POLE if pole else Cause.OVERFLOW)


def first_unbounded(state: Abstractions) -> Unbounded | None:
    """The first neuron with infinite noise, from which the later ones inherit theirs."""
    for layer in state.relaxations:
        for position in _infinite_noise(state, layer).nonzero()[:1, 0].tolist():
            return unbounded_at(state, Neuron(layer, position))
    return None


def _infinite_noise(state: Abstractions, layer: int) -> torch.Tensor:
    """Booleans [neurons read]."""
    slope, _, noise = state.relaxations[layer].parallelogram
    return state.network.activations[layer].pull(torch.ones_like(slope), (~noise.isfinite()).double()) > 0
