"""Interval gradients, as in ReluVal (Wang et al., USENIX Security 2018)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..domains.abstractions import Abstractions
from ..domains.subproblem import SubProblem
from ..graph.network import Node
from ..ops import Linear
from ..proofs.bound_cache import BoundCache


def influences(cache: BoundCache, sub: SubProblem, condition: int) -> dict[int, Tensor]:
    """By layer, the largest magnitude [neurons] that the gradient of the condition's best row can have.

    In a layer that does not lead to that row, it is the gradient of the sum of all the rows' outputs.
    """

    def compute() -> dict[int, Tensor]:
        state, rows = cache.abstractions(sub), cache.conditions(sub)[condition].rows
        best = interval_gradients(state, rows[cache.bounds(sub)[condition].best_row])
        if len(rows) == 1 or all(each.any() for each in best.values()):
            return best
        others = interval_gradients(state, rows.abs().sum(dim=0))
        return {layer: own if own.any() else others[layer] for layer, own in best.items()}

    return cache.store.remember(("influences", sub, condition), compute)


def interval_gradients(state: Abstractions, row: Tensor) -> dict[int, Tensor]:
    """By layer, the largest magnitude [neurons] that the gradient of row·outputs can have.

    An interval, as a middle and a radius, is pushed back from the outputs and multiplied by the range of each
    activation's derivative: [0, 1] at an unstable ReLU.
    """
    network = state.network
    largest = {
        layer: torch.zeros(network.size(layer), dtype=torch.float64) for layer in range(network.depth + 1)
    }

    def through(tensor: int, node: Node, interval: Tensor) -> Sequence[Tensor]:
        if tensor in network.layer_of:
            largest[network.layer_of[tensor]] = interval.abs().sum(dim=0)
        middle, radius = interval[:1], interval[1:]
        if isinstance(operation := node.operation, Linear):
            pairs = zip(operation.transpose(middle), operation.absolute.transpose(radius), strict=True)
            return [torch.cat(pair) for pair in pairs]
        relaxation = state.relaxations[network.layer_of[tensor - 1]]
        slopes = operation.slope_range(relaxation.lower, relaxation.upper)
        if not operation.elementwise:
            centre, reach = slopes[0] / 2 + slopes[1] / 2, slopes[1] / 2 - slopes[0] / 2
            spread = operation.pull(centre.abs(), radius) + operation.pull(reach, middle.abs() + radius)
            return (torch.cat([operation.pull(centre, middle), spread]),)
        products = torch.cat([end * slope for end in (middle - radius, middle + radius) for slope in slopes])
        least, greatest = products.aminmax(dim=0)
        return (torch.stack([(greatest + least) / 2, (greatest - least) / 2]),)

    seed = torch.stack([row, torch.zeros_like(row)])
    largest[0] = network.pull_back({len(network.nodes): seed}, through).abs().sum(dim=0)
    return largest
