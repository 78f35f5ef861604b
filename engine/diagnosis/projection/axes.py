"""The plane that a layer is projected onto."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import torch
from torch import Tensor

from ...domains.bounds import blame, input_blame
from ...domains.forms import Array
from ...domains.points import Runner
from ...domains.subproblem import SubProblem
from ...graph.network import Neuron
from ...proofs.bound_cache import BoundCache
from ...specs.property import Condition
from ..influence import influences
from ..terms import costliest_term


class Kind(StrEnum):
    NEURONS = "neurons"
    PRINCIPAL = "principal"
    MARGINS = "margins"


@dataclass(frozen=True)
class Axes:
    """Two neurons' positions (one, in a layer of one), or two indices into `inequalities`, or no picks."""

    layer: int
    kind: Kind
    picks: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Plane:
    """The coordinates rows·x + offsets of a layer x. Shapes: [2, size] and [2]."""

    rows: Tensor
    offsets: Tensor

    def __call__(self, values: Tensor) -> Array:
        """The coordinates [points, 2] of values [points, size]."""
        return torch.addmm(self.offsets, values, self.rows.T).numpy()


def inequalities(conditions: tuple[Condition, ...]) -> list[tuple[int, int]]:
    """Every (condition, row)."""
    return [(k, row) for k, condition in enumerate(conditions) for row in range(len(condition.rows))]


def suggest(cache: BoundCache, sub: SubProblem, condition: int) -> dict[tuple[int, Kind], Axes]:
    """For each layer and each kind of axes that it offers, the two that matter most to the condition."""
    network = cache.problem.network
    suggestions = {}
    for layer in range(network.depth + 1):
        # An activation's output keeps the axes of its input, so that the two pictures can be compared.
        ranked = layer - 1 if (before := network.activations.get(layer - 1)) and before.elementwise else layer
        picks = _weightiest(cache, sub, condition, ranked) if network.size(layer) > 2 else None
        suggestions[layer, Kind.NEURONS] = Axes(
            layer, Kind.NEURONS, picks or tuple(range(network.size(layer)))
        )
        if network.size(layer) > 2:
            suggestions[layer, Kind.PRINCIPAL] = Axes(layer, Kind.PRINCIPAL)

    bounds, listed = cache.bounds(sub), inequalities(cache.conditions(sub))
    if len(listed) > 1:
        best = condition, bounds[condition].best_row
        order = sorted(listed, key=lambda pair: (pair != best, pair[0] != condition, bounds[pair[0]].value))
        picks = listed.index(order[0]), listed.index(order[1])
        suggestions[network.depth, Kind.MARGINS] = Axes(network.depth, Kind.MARGINS, picks)
    return suggestions


def _weightiest(cache: BoundCache, sub: SubProblem, condition: int, layer: int) -> tuple[int, ...]:
    """The two neurons with the most blame, and after that the most influence over their range.

    A factor comes with the one that it is multiplied by.
    """
    state, bound = cache.abstractions(sub), cache.bounds(sub)[condition]
    influence = influences(cache, sub, condition)[layer]
    if relaxation := state.relaxations.get(layer):
        influence = influence * (relaxation.upper - relaxation.lower)
    shares = blame(state, bound, layer) if layer else input_blame(state, bound)
    varies = (state.lower < state.upper).numpy() if layer == 0 else np.ones(len(shares))
    first, second = np.lexsort((-influence.numpy(), -shares, 1 - varies))[:2].tolist()
    term = costliest_term(state, bound, Neuron(layer, first))
    return first, term.partner.position if term else second


def plane_of(cache: BoundCache, sub: SubProblem, axes: Axes) -> Plane:
    """The two rows that give a layer's coordinates on `axes`."""
    rows = torch.zeros(2, cache.problem.network.size(axes.layer), dtype=torch.float64)
    offsets = torch.zeros(2, dtype=torch.float64)
    if axes.kind is Kind.NEURONS:
        rows[range(len(axes.picks)), axes.picks] = 1
    elif axes.kind is Kind.MARGINS:
        conditions = cache.conditions(sub)
        for axis, (k, row) in enumerate(inequalities(conditions)[pick] for pick in axes.picks):
            rows[axis], offsets[axis] = conditions[k].rows[row], conditions[k].offsets[row]
    else:
        rows = _principal(cache, sub, axes.layer)
    return Plane(rows, offsets)


def _principal(cache: BoundCache, sub: SubProblem, layer: int) -> Tensor:
    """The two directions in which random corners of the zonotope spread most."""
    state = cache.abstractions(sub)
    corners = torch.from_numpy(cache.random(sub, "principal").choice([-1.0, 1.0], (128, state.symbols())))
    values = Runner(state).run(corners, torch.full((len(corners),), layer))[state.network.tensors[layer]]
    values = values.nan_to_num(0, 0, 0)
    directions: Tensor = torch.linalg.svd(values - values.mean(dim=0), full_matrices=False).Vh[:2]
    return directions * directions.gather(1, directions.abs().argmax(dim=1, keepdim=True)).sign()
